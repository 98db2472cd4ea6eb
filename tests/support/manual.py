"""Reads the manual's pages."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def text(page):
    return (ROOT / "docs" / page).read_text()


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL)
    return [textwrap.dedent(block) for block in found]

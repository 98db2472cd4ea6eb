"""What a release put in its folder, and what is there now. No link is ever followed."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from app.results.policy import FileState, is_unchanged
from app.results.publish import Check, stamps_below

# By path, relative to the release's folder. Every folder on the way to an entry is listed too.
Inventory = dict[str, FileState]


def encode(inventory: Inventory) -> str:
    """Escaped, since a file's name need not be valid UTF-8."""
    return json.dumps(inventory, separators=(",", ":"))


def decode(text: str) -> Inventory:
    return {path: FileState(*entry) for path, entry in json.loads(text).items()}


def parents_of(path: str) -> Iterable[str]:
    while path := os.path.dirname(path):
        yield path


class Survey:
    """A release's folder, as it was found."""

    def __init__(self, root: Path, check: Check = lambda: None) -> None:
        self.root = root
        self.stamps = stamps_below(root, check)
        self._check = check

    def holds(self, path: str, state: FileState, *, thorough: bool) -> bool:
        if path not in self.stamps:  # It may lie behind a link.
            return False
        return is_unchanged(f"{self.root}/{path}", state, self._check, thorough=thorough)

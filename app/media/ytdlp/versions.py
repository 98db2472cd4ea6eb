"""Whether the installed yt-dlp and yt-dlp-ejs are fit for use, found without loading them."""

import re
import shlex
import sys
from datetime import UTC, date, datetime
from importlib.metadata import PackageNotFoundError, requires, version
from importlib.util import find_spec

# Sites change, and its extractors with them. yt-dlp calls itself outdated after as long.
STALE_AFTER_DAYS = 90


def describe_ytdlp(today: date | None = None) -> tuple[bool, str]:
    """Whether it is recent; and its version, its age and the command that updates it."""
    installed = version("yt-dlp")
    year, month, day = map(int, installed.split(".")[:3])
    days = max(((today or datetime.now(UTC).date()) - date(year, month, day)).days, 0)
    age = f"{days} day{'' if days == 1 else 's'} old"
    return days <= STALE_AFTER_DAYS, f"{installed}, {age}; update with {_update_command()}"


def describe_ejs() -> tuple[bool, str]:
    """YouTube needs yt-dlp-ejs, and yt-dlp refuses one of another major or minor version."""
    pin = re.search(r"yt-dlp-ejs ?==([\d.]+)", " ".join(requires("yt-dlp") or ()))
    try:
        installed = version("yt-dlp-ejs")
    except PackageNotFoundError:
        return False, f"YouTube needs it; install it with {_update_command()}"
    if pin is None or installed.split(".")[:2] == pin[1].split(".")[:2]:
        return True, installed
    return False, f"{installed}, but yt-dlp needs {pin[1]}; update both with {_update_command()}"


def _update_command() -> str:
    """Only yt-dlp's extras pin yt-dlp-ejs, so a bare `yt-dlp` would leave that behind."""
    python = shlex.quote(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install -p {python}"
    return f"{install} -U 'yt-dlp[default,curl-cffi]'"

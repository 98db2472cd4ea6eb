"""What an engine says about each thing in an archive."""

import re
import stat
from enum import Enum, auto
from typing import NamedTuple

from app.core.errors import PermanentError

_DEEPEST = 256  # Deeper trees defeat the tools that must later walk or delete them.
_DRIVE = re.compile(r"[A-Za-z]:/")

Parts = tuple[str, ...]


class MemberKind(Enum):
    FILE = auto()
    FOLDER = auto()
    SYMLINK = auto()
    HARD_LINK = auto()
    SPECIAL = auto()  # Devices, pipes and sockets, which are left out.


class ArchiveMember(NamedTuple):
    name: str  # With "/" between folders.
    kind: MemberKind = MemberKind.FILE
    size: int = 0  # As declared, which is not trusted.
    mode: int | None = None
    mtime_ns: int | None = None
    target: str | None = None  # A symlink without one has it as its data.


def kind_of(unix_mode: int, size: int) -> MemberKind:
    if stat.S_ISDIR(unix_mode):
        return MemberKind.FOLDER
    if stat.S_ISLNK(unix_mode):
        return MemberKind.SYMLINK
    # What was packed from a pipe has a pipe's mode, but it has content too.
    is_file = size or stat.S_IFMT(unix_mode) in (0, stat.S_IFREG)
    return MemberKind.FILE if is_file else MemberKind.SPECIAL


def filetime_to_ns(filetime: int) -> int:
    """Windows counts steps of 100 ns from 1601."""
    return (filetime - 116_444_736_000_000_000) * 100


def safe_parts(name: str, strip: int = 0) -> Parts:
    """A leading slash or drive is dropped, and `strip` counts a leading ".", as tar does."""
    if "\0" in name:
        raise unsafe(name, "is not a valid name")
    parts: list[str] = []
    steps = [step for step in (name[3:] if _DRIVE.match(name) else name).split("/") if step]
    for step in steps[strip:]:
        if step == "..":
            if not parts:
                raise unsafe(name, "would be written outside the folder")
            parts.pop()
        elif step != ".":
            parts.append(step)
    if len(parts) > _DEEPEST:
        raise unsafe(name, f"is more than {_DEEPEST} folders deep")
    return tuple(parts)


def unsafe(name: str, problem: str) -> PermanentError:
    return PermanentError("UNSAFE_ARCHIVE", f"The archive's entry {name[:200]!r} {problem}")

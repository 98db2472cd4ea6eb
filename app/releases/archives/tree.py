"""The only code that writes into the destination. Every engine hands its entries to it.

Links are made last, when every file and folder exists, so nothing is written through one.
"""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from app.errors import PermanentError
from app.releases.archives.failures import Damaged
from app.releases.archives.streams import BLOCK, drain
from app.units import format_size

_DEEPEST = 256  # Deeper trees defeat the tools that must later walk or delete them.
_LONGEST_LINK = 4096
_LARGE_FILE = 16 * 1024 * 1024
_DRIVE = re.compile(r"[A-Za-z]:/")

_Parts = tuple[str, ...]


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    SYMLINK = auto()
    HARD_LINK = auto()
    SPECIAL = auto()  # Devices, pipes and sockets, which are left out.


class Entry(NamedTuple):
    name: str  # With "/" between folders.
    kind: Kind = Kind.FILE
    size: int = 0  # As declared, which is not trusted.
    mode: int | None = None
    mtime_ns: int | None = None
    target: str | None = None  # A symlink without one has it as its data.


def kind_of(unix_mode: int, size: int) -> Kind:
    if stat.S_ISDIR(unix_mode):
        return Kind.FOLDER
    if stat.S_ISLNK(unix_mode):
        return Kind.SYMLINK
    # What was packed from a pipe has a pipe's mode, but it has content too.
    return Kind.FILE if size or stat.S_IFMT(unix_mode) in (0, stat.S_IFREG) else Kind.SPECIAL


def filetime_to_ns(filetime: int) -> int:
    """Windows counts steps of 100 ns from 1601."""
    return (filetime - 116_444_736_000_000_000) * 100


class Tree:
    def __init__(self, root: Path, max_bytes: int, max_entries: int) -> None:
        self._root = os.fspath(root)
        self._max_bytes, self._max_entries = max_bytes, max_entries
        self._folders: dict[_Parts, Entry | None] = {(): None}
        self._symlinks: dict[_Parts, Entry] = {}
        self.entries = 0
        self.files = 0
        self.size = 0
        self.bytes_written = 0  # Unlike `size`, it counts files that were replaced later.

    def expect(self, size: int, entries: int) -> None:
        """Refuse, before any work, what is declared to be too much."""
        self._check_entries(self.entries + entries)
        self.check_size(self.bytes_written + size)
        disk = os.statvfs(self._root)
        free = disk.f_bavail * disk.f_frsize
        if disk.f_blocks and size > free:  # Some network file systems report only zeros.
            raise PermanentError(
                "NO_SPACE",
                f"The archive needs {format_size(size)}, but the disk has only "
                f"{format_size(free)} free; make room and retry",
            )

    def check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise PermanentError(
                "LIMIT_EXCEEDED",
                f"The archive unpacks to more than {format_size(self._max_bytes)}; "
                "raise TUGLINE_MAX_EXTRACT_BYTES to allow it",
            )

    def _check_entries(self, entries: int) -> None:
        if entries > self._max_entries:
            raise PermanentError(
                "LIMIT_EXCEEDED",
                f"The archive has more than {self._max_entries:,} entries; "
                "raise TUGLINE_MAX_EXTRACT_ENTRIES to allow it",
            )

    def _count_entry(self) -> None:
        self.entries += 1
        self._check_entries(self.entries)

    def add(self, entry: Entry, data: Iterable[bytes] = ()) -> None:
        """Reads `data` to its end, where the engine verifies it."""
        parts = _safe_parts(entry.name)
        if entry.kind is Kind.FOLDER:
            self._make_folders(parts, entry)
            if self._folders[parts]:  # A repeat; the first was counted when it was made.
                self._count_entry()
            self._folders[parts] = entry
            drain(data)
            return
        self._count_entry()
        if entry.kind is Kind.SPECIAL or (not parts and not entry.size):
            drain(data)
            return
        if not parts:
            raise Damaged("a file has no name")
        self._make_folders(parts[:-1], entry)
        if parts in self._folders:
            raise _unsafe(entry.name, "has the name of a folder")
        if entry.kind is Kind.FILE:
            self._write_file(parts, entry, data)
        elif entry.kind is Kind.HARD_LINK:
            self._hard_link(parts, entry)
        else:
            self._note_symlink(parts, entry._replace(target=entry.target or _link_text(data)))

    def _path(self, parts: _Parts) -> str:
        return "/".join((self._root, *parts))

    def _make_folders(self, parts: _Parts, entry: Entry) -> None:
        if parts in self._folders:
            return
        for depth in range(1, len(parts) + 1):
            if (folder := parts[:depth]) in self._folders:
                continue
            if folder in self._symlinks:
                raise _unsafe(entry.name, "would be written through a link")
            self._count_entry()
            try:
                os.mkdir(self._path(folder))
            except FileExistsError:
                # Where the file system ignores case, one folder has several spellings.
                if not os.path.isdir(self._path(folder)):
                    raise _unsafe(entry.name, "needs a folder where a file is") from None
            self._folders[folder] = None

    def _remove_earlier(self, parts: _Parts) -> None:
        """The last entry of a name wins, as in an archive that was added to."""
        if self._symlinks.pop(parts, None):
            self.files -= 1
            return
        with suppress(FileNotFoundError):
            size = os.lstat(self._path(parts)).st_size
            os.unlink(self._path(parts))
            self.files -= 1
            self.size -= size

    def _write_file(self, parts: _Parts, entry: Entry, data: Iterable[bytes]) -> None:
        if entry.size >= _LARGE_FILE:
            self.expect(entry.size, 0)
        path, flags = self._path(parts), os.O_WRONLY | os.O_CREAT | os.O_EXCL
        if parts in self._symlinks:
            self._remove_earlier(parts)
        try:
            descriptor = os.open(path, flags, 0o666)
        except FileExistsError:
            self._remove_earlier(parts)
            descriptor = os.open(path, flags, 0o666)
        try:
            for chunk in data:
                self.check_size(self.bytes_written + len(chunk))
                self.bytes_written += len(chunk)
                self.size += len(chunk)
                while chunk:
                    chunk = chunk[os.write(descriptor, chunk) :]
            _set_attributes(descriptor, entry, stat.S_IRUSR)
        finally:
            os.close(descriptor)
        self.files += 1

    def _hard_link(self, parts: _Parts, entry: Entry) -> None:
        source = _safe_parts(entry.target or "")
        if source in self._symlinks:
            self._note_symlink(parts, self._symlinks[source]._replace(name=entry.name))
            return
        if not os.path.isfile(self._path(source)):
            raise _unsafe(entry.name, f"is a link to {entry.target!r}, which is not in the archive")
        if source == parts:
            return
        self._remove_earlier(parts)
        try:
            os.link(self._path(source), self._path(parts))
        except OSError:  # This file system has no hard links, or no more for this file.
            with open(self._path(source), "rb") as file:
                self._write_file(parts, entry, iter(lambda: file.read(BLOCK), b""))
        else:
            self.files += 1
            self.size += os.lstat(self._path(parts)).st_size

    def _note_symlink(self, parts: _Parts, entry: Entry) -> None:
        if not entry.target or "\0" in entry.target:
            raise Damaged(f"the link {entry.name!r} has no valid target")
        self._remove_earlier(parts)
        self._symlinks[parts] = entry
        self.files += 1

    def finish(self) -> None:
        for parts, link in self._symlinks.items():
            self._check_target(parts, link)
        for parts, link in self._symlinks.items():
            try:
                os.symlink(str(link.target), self._path(parts))
            except FileExistsError:
                raise _unsafe(link.name, "has the name of another entry") from None
            if link.mtime_ns is not None:
                with suppress(OSError, OverflowError):
                    os.utime(self._path(parts), ns=(link.mtime_ns,) * 2, follow_symlinks=False)
        for parts, folder in self._folders.items():
            if parts and folder:
                _set_attributes(self._path(parts), folder, stat.S_IRUSR | stat.S_IXUSR)

    def _check_target(self, parts: _Parts, link: Entry) -> None:
        """A link may climb only out of this tree's real folders.

        Going down cannot leave the tree while every link obeys that, so chains need no
        resolving, and the rule still holds after other archives are merged into the same folder.
        """
        target, place = str(link.target), parts[:-1]
        outside = _unsafe(link.name, f"is a link to {target!r}, which may lead out of the folder")
        if target.startswith("/"):
            raise outside
        for step in target.split("/"):
            if step == "..":
                if not place or place not in self._folders:
                    raise outside
                place = place[:-1]
            elif step not in ("", "."):
                place = (*place, step)


def _safe_parts(name: str) -> _Parts:
    """A leading slash or drive is dropped, as tar and unzip do."""
    if "\0" in name:
        raise _unsafe(name, "is not a valid name")
    parts: list[str] = []
    for part in (name[3:] if _DRIVE.match(name) else name).split("/"):
        if part == "..":
            if not parts:
                raise _unsafe(name, "would be written outside the folder")
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    if len(parts) > _DEEPEST:
        raise _unsafe(name, f"is more than {_DEEPEST} folders deep")
    return tuple(parts)


def _link_text(data: Iterable[bytes]) -> str:
    text = b""
    for chunk in data:
        text += chunk
        if len(text) > _LONGEST_LINK:
            raise Damaged("the target of a link is too long")
    return os.fsdecode(text)


def _set_attributes(file: int | str, entry: Entry, least_mode: int) -> None:
    # FAT and some network shares refuse both; the content matters more.
    with suppress(OSError, OverflowError):
        if entry.mtime_ns is not None:
            os.utime(file, ns=(entry.mtime_ns, entry.mtime_ns))
    with suppress(OSError):
        if entry.mode and entry.mode & 0o777:
            os.chmod(file, entry.mode & 0o777 | least_mode)


def _unsafe(name: str, problem: str) -> PermanentError:
    return PermanentError("UNSAFE_ARCHIVE", f"The archive's entry {name[:200]!r} {problem}")

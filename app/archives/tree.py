"""The only code that writes into the destination. Every engine hands its entries to it.

Links are made last, when every file and folder exists, so nothing is written through one.
"""

import os
import stat
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from app.archives.budget import Budget
from app.archives.entries import ArchiveMember, MemberKind, Parts, safe_parts, unsafe
from app.archives.failures import Damaged
from app.archives.streams import BLOCK, ChunkReader
from app.core.units import listed

_LARGE_FILE = 16 * 1024 * 1024
_LONGEST_LINK = 4096

_WARNINGS = {
    "LINK_LEFT_OUT": "Links that may lead out of the folder were left out",
    "ENTRY_LEFT_OUT": "Entries were left out",
    "ENTRY_RENAMED": "Stripping gave several files one name, so the later ones were numbered",
    "NAME_SHORTENED": "Names that are too long for this file system were shortened",
    "NESTED_LEFT_PACKED": "Inner archives were left packed",
    "END_UNCONFIRMED": "Nothing marks the end, so a cut there could not be noticed",
    "NOT_JOINED": "Files named like pieces hold no archive, and were kept as they are",
}


class Tree:
    def __init__(self, root: Path, budget: Budget, keep_links: bool, strip: int = 0) -> None:
        self.root, self.budget = root, budget
        self.warnings: dict[str, list[str]] = defaultdict(list)  # By code, what each is about.
        self._prefix = os.fspath(root)
        self._keep_links, self._strip = keep_links, strip
        self._folders: dict[Parts, ArchiveMember | None] = {(): None}
        self._symlinks: dict[Parts, ArchiveMember] = {}
        self._filled: set[Parts] = {()}  # Folders that hold something, or will hold a link.
        self._stripped_to: dict[Parts, Parts] = {}  # Where each file went, by its full name.
        self._uses: dict[Parts, int] = {}  # How many files each stripped name stands for.
        self._longest_name = os.pathconf(root, "PC_NAME_MAX")
        self._short_names: dict[str, str] = {}
        self.files = 0
        self.size = 0
        self.stripped = 0  # Files whose whole name was stripped.

    def warn(self, code: str, item: str) -> None:
        self.warnings[code].append(item[:200].encode(errors="backslashreplace").decode())

    def warning_messages(self) -> list[tuple[str, str]]:
        return [(c, f"{_WARNINGS[c]}: {listed(items)}") for c, items in self.warnings.items()]

    def add(self, entry: ArchiveMember, data: Iterable[bytes], default_name: str) -> None:
        """Reads `data` to its end, where the engine verifies it."""
        data = iter(data)
        parts = self._fitting(safe_parts(entry.name, self._strip))
        if entry.kind is MemberKind.FOLDER:
            self._make_folders(parts, entry)
            if self._folders[parts]:  # A repeat; the first was counted when it was made.
                self.budget.count_entry()
            self._folders[parts] = entry
            self._discard(data)
            return
        self.budget.count_entry()
        if not entry.name and entry.kind is MemberKind.FILE:
            parts = (default_name,)
        elif self._strip and parts:
            parts = self._distinct(parts, entry)
        if not parts and safe_parts(entry.name):
            self.stripped += 1
            self.warn("ENTRY_LEFT_OUT", f"{entry.name!r} (its whole name is stripped)")
        elif entry.kind is not MemberKind.SPECIAL and self._make_room_for(parts, entry):
            if entry.kind is MemberKind.FILE:
                self._write_file(parts, entry, data)
            elif entry.kind is MemberKind.HARD_LINK:
                self._hard_link(parts, entry, ChunkReader(data))
            else:
                self._defer_symlink(parts, entry._replace(target=entry.target or _link_text(data)))
        self._discard(data)

    def _fitting(self, parts: Parts) -> Parts:
        """Windows counts a name's characters, and other systems its bytes."""
        return tuple(map(self._shortened, parts))

    def _shortened(self, name: str) -> str:
        if len(raw := os.fsencode(name)) <= self._longest_name:
            return name
        if name not in self._short_names:
            # The hash keeps apart names that differ only in the part that is cut.
            ending = f"~{zlib.crc32(raw):08x}{os.path.splitext(name)[1][:12]}"
            start = raw[: self._longest_name - len(os.fsencode(ending))].decode(errors="ignore")
            self._short_names[name] = start + ending
            self.warn("NAME_SHORTENED", repr(start + ending))
        return self._short_names[name]

    def _distinct(self, parts: Parts, entry: ArchiveMember) -> Parts:
        """Stripping makes win/a.cfg and mac/a.cfg alike, so the second becomes "a (2).cfg"."""
        if (full := safe_parts(entry.name)) not in self._stripped_to:
            stem, suffix = os.path.splitext(parts[-1])
            free = parts
            while free in self._uses:
                self._uses[parts] += 1
                free = (*parts[:-1], f"{stem} ({self._uses[parts]}){suffix}")
            if free != parts:
                self.warn("ENTRY_RENAMED", f"{entry.name!r} is {'/'.join(free)!r}")
            self._stripped_to[full] = free
            self._uses[free] = 1
        return self._stripped_to[full]

    def _discard(self, data: Iterable[bytes]) -> None:
        size = 0
        for chunk in data:
            self.budget.check_size(size := size + len(chunk))

    def _path(self, parts: Parts) -> str:
        return "/".join((self._prefix, *parts))

    def is_taken(self, path: Path) -> bool:
        return path.relative_to(self.root).parts in self._symlinks or os.path.lexists(path)

    def _make_room_for(self, parts: Parts, entry: ArchiveMember) -> bool:
        self._make_folders(parts[:-1], entry, is_parent=True)
        self._filled.add(parts[:-1])
        if parts not in self._folders:
            return True
        if parts in self._filled:
            if entry.kind is MemberKind.FILE and not entry.size:
                return False  # Some writers list a folder as an empty file.
            raise unsafe(entry.name, "has the name of a folder")
        os.rmdir(self._path(parts))
        del self._folders[parts]
        return True

    def _make_folders(self, parts: Parts, entry: ArchiveMember, is_parent: bool = False) -> None:
        if parts in self._folders:
            return
        for depth in range(1, len(parts) + 1):
            if (folder := parts[:depth]) in self._folders:
                continue
            if folder in self._symlinks:
                if is_parent or folder != parts:
                    raise unsafe(entry.name, "would be written through a link")
                self._remove_earlier(folder)
            self.budget.count_entry()
            try:
                os.mkdir(path := self._path(folder))
            except FileExistsError:
                # Where the file system ignores case, one folder has several spellings.
                if not os.path.isdir(path):
                    if os.path.getsize(path):
                        name = "/".join(folder)
                        self.warn("ENTRY_LEFT_OUT", f"{name!r} (a folder took its name)")
                    self._remove_earlier(folder)
                    os.mkdir(path)
            self._folders[folder] = None
            self._filled.add(folder[:-1])

    def _remove_earlier(self, parts: Parts) -> None:
        """The last entry of a name wins, as in an archive that was added to."""
        if self._symlinks.pop(parts, None):
            self.files -= 1
            return
        with suppress(FileNotFoundError):
            size = os.lstat(self._path(parts)).st_size
            os.unlink(self._path(parts))
            self.files -= 1
            self.size -= size

    def _write_file(self, parts: Parts, entry: ArchiveMember, data: Iterable[bytes]) -> None:
        if entry.size >= _LARGE_FILE:
            self.budget.expect(entry.size, 0)
        path, flags = self._path(parts), os.O_WRONLY | os.O_CREAT | os.O_EXCL
        if parts in self._symlinks:
            self._remove_earlier(parts)
        try:
            descriptor = os.open(path, flags, 0o666)
        except FileExistsError:
            self._remove_earlier(parts)
            descriptor = os.open(path, flags, 0o666)
        self.files += 1
        self._fill(descriptor, entry, data)

    def _fill(
        self, descriptor: int, entry: ArchiveMember, data: Iterable[bytes], links: int = 1
    ) -> None:
        """A partly written file counts too, since the engine may add it again with another key."""
        before = self.budget.bytes_written
        try:
            for chunk in data:
                self.budget.spend(len(chunk))
                while chunk:
                    chunk = chunk[os.write(descriptor, chunk) :]
            _set_attributes(descriptor, entry, stat.S_IRUSR)
        finally:
            os.close(descriptor)
            self.size += (self.budget.bytes_written - before) * links

    def _hard_link(self, parts: Parts, entry: ArchiveMember, data: ChunkReader) -> None:
        target = entry.target or ""
        source = self._stripped_to.get(safe_parts(target)) or self._fitting(
            safe_parts(target, self._strip)
        )
        if source in self._symlinks:
            self._defer_symlink(parts, self._symlinks[source]._replace(name=entry.name))
            return
        if not os.path.isfile(path := self._path(source)):
            raise unsafe(entry.name, f"is a link to {entry.target!r}, which is not in the archive")
        if data.peek(1):  # cpio, and sometimes pax, keep the content with a file's last name.
            before = os.lstat(path)
            os.chmod(path, 0o600)
            self.size -= before.st_size * before.st_nlink
            self._fill(os.open(path, os.O_WRONLY | os.O_TRUNC), entry, data.rest(), before.st_nlink)
        if source == parts:
            return
        self._remove_earlier(parts)
        try:
            os.link(path, self._path(parts))
        except OSError:  # This file system has no hard links, or no more for this file.
            with open(path, "rb") as file:
                self._write_file(parts, entry, iter(lambda: file.read(BLOCK), b""))
        else:
            self.files += 1
            self.size += os.lstat(path).st_size

    def _defer_symlink(self, parts: Parts, entry: ArchiveMember) -> None:
        if not entry.target or "\0" in entry.target:
            self.warn("ENTRY_LEFT_OUT", f"{entry.name!r} (a link with no valid target)")
            return
        self._remove_earlier(parts)
        self._symlinks[parts] = entry
        self.files += 1

    def finish(self) -> None:
        for parts, link in self._symlinks.items():
            if not (self._keep_links or _stays_inside(parts, str(link.target), self._folders)):
                self.warn("LINK_LEFT_OUT", f"{link.name!r} -> {link.target!r}")
                self.files -= 1
                continue
            try:
                os.symlink(str(link.target), self._path(parts))
            except FileExistsError:
                raise unsafe(link.name, "has the name of another entry") from None
            if link.mtime_ns is not None:
                with suppress(OSError, OverflowError):
                    os.utime(self._path(parts), ns=(link.mtime_ns,) * 2, follow_symlinks=False)
        for parts, folder in self._folders.items():
            if parts and folder:
                _set_attributes(self._path(parts), folder, stat.S_IRUSR | stat.S_IXUSR)


def _stays_inside(link: Parts, target: str, folders: Container[Parts]) -> bool:
    """A link may climb only out of its own tree's real folders.

    Going down cannot leave the tree while every link obeys that, so chains need no
    resolving, and the rule still holds after other archives are merged into the same folder.
    """
    if target.startswith("/"):
        return False
    place = link[:-1]
    for step in target.split("/"):
        if step == "..":
            if not place or place not in folders:
                return False
            place = place[:-1]
        elif step not in ("", "."):
            place = (*place, step)
    return True


def _link_text(data: Iterable[bytes]) -> str:
    text = b""
    for chunk in data:
        text += chunk
        if len(text) > _LONGEST_LINK:
            raise Damaged("the target of a link is too long")
    return os.fsdecode(text)


def _set_attributes(file: int | str, entry: ArchiveMember, least_mode: int) -> None:
    # FAT and some network shares refuse both; the content matters more.
    with suppress(OSError, OverflowError):
        if entry.mtime_ns is not None:
            os.utime(file, ns=(entry.mtime_ns, entry.mtime_ns))
    with suppress(OSError):
        if entry.mode and entry.mode & 0o777:
            os.chmod(file, entry.mode & 0o777 | least_mode)

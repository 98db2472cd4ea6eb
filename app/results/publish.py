"""Makes finished files visible by rename, without ever replacing a user's file silently.

Publishing has two steps. `plan_file` and `plan_tree` do the slow part: copying across file
systems and comparing with what is already there. `Publication.apply` only renames, so it can run
in the transaction that completes the job. After a crash, both steps are safe to repeat.
"""

import ctypes
import errno
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from app.core.errors import InputError, PermanentError, Snooze

FOLDER = "folder"  # The fingerprint of every folder.
ABSENT = "absent"

_BLOCK = 1024 * 1024
_FLUSHED_ONE_BY_ONE = 50  # Beyond this, flushing the whole file system at once is quicker.
MOVES_IN_A_TRANSACTION = 2000
_SUFFIX = re.compile(r"(?<=.)((\.tar)?\.[A-Za-z0-9]{1,8})?$")

Check = Callable[[], None]


@dataclass
class Publication:
    overwrite: bool = False
    check: Check = lambda: None  # Called during slow steps; raises to stop them.
    keep_both: bool = False
    # Whether ours wins over a different file that related work put there. None for anyone else's.
    outranks: Callable[[Path], bool | None] = lambda path: None

    # What the plan made of the names that were taken.
    renamed: dict[Path, Path] = field(default_factory=dict)
    identical: set[Path] = field(default_factory=set)
    outranked: set[Path] = field(default_factory=set)
    replaced: set[Path] = field(default_factory=set)

    _moves: list[tuple[Path, Path]] = field(default_factory=list)
    _read_only: list[tuple[Path, int]] = field(default_factory=list)

    def plan_file(self, source: Path, destination: Path, staging: Callable[[], Path]) -> str:
        """Return the `fingerprint` that the destination will have.

        `staging` gives a folder beside the destination, for a source on another device.
        """
        place = self._place(source, destination)
        if place is None:
            return fingerprint(self.renamed.get(destination, destination))
        if not can_rename(source, place):
            copy = staging() / f"copy-{len(self._moves)}"
            copy_file(source, copy, self.check)
            source = copy
        self._plan_move(source, place)
        return fingerprint(source)

    def plan_tree(self, source: Path, destination: Path) -> None:
        """Merge a staged folder into `destination`, which other jobs and the user may share."""
        if not os.path.lexists(destination):
            self._plan_move(source, destination)
        elif destination.is_dir():
            self._merge(source, destination)
        else:
            raise conflict(destination, "a file where a folder is needed")

    @property
    def is_slow(self) -> bool:
        """Too many renames for a transaction, so they are to be applied just before it."""
        return len(self._moves) > MOVES_IN_A_TRANSACTION

    def apply(self) -> None:
        moves, self._moves = self._moves, []
        try:
            for folder, _ in self._read_only:
                make_writable(folder)
            for source, destination in moves:
                self._move(source, destination)
        finally:
            for folder, mode in self._read_only:
                folder.chmod(mode)

    def _merge(self, source: Path, destination: Path) -> None:
        mode = make_writable(source)
        if not mode & stat.S_IWUSR and mode == stat.S_IMODE(destination.stat().st_mode):
            self._read_only.append((destination, mode))  # As an archive made it, not the user.
        group = _handed_down_group(destination)
        for name in os.listdir(source):
            self.check()
            staged, existing = source / name, destination / name
            if not _is_real_dir(staged):
                if place := self._place(staged, existing):
                    _join_group(staged, group)
                    self._moves.append((staged, place))
            elif existing.is_symlink():
                # Following it could lead out of the target.
                raise conflict(existing, "a link where a folder is needed")
            else:
                self.plan_tree(staged, existing)

    def _plan_move(self, source: Path, destination: Path) -> None:
        take_group(source, destination.parent)
        self._moves.append((source, destination))

    def _place(self, source: Path, destination: Path) -> Path | None:
        """Where the file goes; None if it is there already, or gives way."""
        if not os.path.lexists(destination):
            return destination
        if _identical(source, destination, self.check):
            self.identical.add(destination)
            return None
        is_folder = _is_real_dir(destination)
        wins = None if is_folder else self.outranks(destination)
        if wins is False:
            self.outranked.add(destination)
            return None
        if self.keep_both and not wins:
            return self._beside(source, destination)
        if is_folder:
            raise conflict(destination, "a folder where a file is needed")
        if not (wins or self.overwrite):
            raise _different(destination)
        self.replaced.add(destination)
        return destination

    def _beside(self, source: Path, destination: Path) -> Path | None:
        for name in numbered_names(destination.name):
            if os.path.lexists(source.with_name(name)):
                continue  # The same archive brings a file of that name.
            self.renamed[destination] = other = destination.with_name(name)
            if not os.path.lexists(other):
                return other
            if _identical(source, other, self.check):
                self.identical.add(other)
                break
        return None

    def _move(self, source: Path, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        if _is_real_dir(source):
            self._move_folder(source, destination)
        elif destination in self.replaced:
            os.replace(source, destination)
        elif not _move_new_file(source, destination):
            if self.overwrite or self.keep_both:
                raise Snooze("FILE_EXISTS", f"{destination} appeared while it was being saved", 0)
            raise _different(destination)

    def _move_folder(self, source: Path, destination: Path) -> None:
        mode = make_writable(source)  # Moving a folder rewrites its ".." entry.
        try:
            os.rename(source, destination)
            destination.chmod(mode)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            # Another job created the folder since the plan was made.
            late = replace(self, check=lambda: None, _moves=[], _read_only=[])
            late.plan_tree(source, destination)
            late.apply()


def numbered_names(name: str) -> Iterator[str]:
    """`a (2).txt`, `a (3).txt` and so on."""
    stem, suffix = _SUFFIX.split(name, maxsplit=1)[:2]
    return (f"{stem} ({number}){suffix or ''}" for number in count(2))


def refuse_links(base: Path, path: Path) -> None:
    """Nothing is written through a link: below `base`, the way to the folder `path` has none."""
    for name in path.relative_to(base).parts:
        base /= name
        if base.is_symlink():
            raise conflict(base, "a link where a folder is needed")


def take_group(path: Path, folder: Path) -> None:
    """Give a file or tree the group that it would have, had it been created in `folder`."""
    group = _handed_down_group(nearest_existing(folder))
    _join_group(path, group)
    if group is not None and _is_real_dir(path):
        for parent, folders, files in os.walk(path):
            for name in (*folders, *files):
                _join_group(Path(parent, name), group)


def _handed_down_group(folder: Path) -> int | None:
    found = folder.stat()
    return found.st_gid if found.st_mode & stat.S_ISGID else None


def _join_group(path: Path, group: int | None) -> None:
    if group is not None:
        with suppress(PermissionError):  # Only a group's members can give it a file.
            os.chown(path, -1, group, follow_symlinks=False)
            if _is_real_dir(path):
                path.chmod(path.stat().st_mode | stat.S_ISGID)


def fingerprint(path: Path | str) -> str:
    """Changes when a file is edited, replaced or removed. A folder only has to be there."""
    try:
        found = os.lstat(path)
    except OSError:
        return ABSENT
    if stat.S_ISDIR(found.st_mode):
        return FOLDER
    return f"{found.st_size}-{found.st_mtime_ns:x}-{found.st_ino:x}"


def copy_file(source: Path, destination: Path, check: Check) -> None:
    with source.open("rb") as reader, destination.open("wb") as writer:
        while block := reader.read(_BLOCK):
            check()
            writer.write(block)
        writer.flush()
        os.fsync(writer.fileno())
    shutil.copystat(source, destination)


def flush_tree(tree: Path, entries: Sequence[str]) -> None:
    """Get a staged tree onto the disk, so that a power cut cannot hollow out a finished result."""
    if len(entries) <= _FLUSHED_ONE_BY_ONE:
        for path in (tree / entry for entry in entries):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
    elif sys.platform == "linux":
        descriptor = os.open(tree, os.O_RDONLY)
        try:
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        finally:
            os.close(descriptor)
    else:
        os.sync()


def check_writable(folder: Path) -> None:
    """Refuse a folder that results could not be saved in, before anything is fetched."""
    try:
        with tempfile.TemporaryFile(dir=nearest_existing(folder)):
            pass
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(f"Cannot write to {folder}: {error.strerror}") from None


def nearest_existing(path: Path) -> Path:
    return next(filter(os.path.lexists, chain([path], path.parents)))


def can_rename(source: Path, destination: Path) -> bool:
    """Two mounts of one device refuse a rename too, as Docker volumes do, so ask the kernel."""
    folder = nearest_existing(destination.parent)
    try:
        os.rename(source.with_name(".tugline-absent"), folder / ".tugline-absent")
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
    return source.lstat().st_dev == folder.stat().st_dev


def _move_new_file(source: Path, destination: Path) -> bool:
    """Unlike a rename, a link refuses a name that was taken since the plan was made."""
    try:
        os.link(source, destination, follow_symlinks=False)
    except (OSError, NotImplementedError):
        if os.path.lexists(destination):
            return _identical(source, destination, lambda: None)
        os.rename(source, destination)  # This file system has no hard links.
    return True


def _identical(first: Path, second: Path, check: Check) -> bool:
    if first.is_symlink():
        return second.is_symlink() and os.readlink(first) == os.readlink(second)
    if not second.is_file() or first.stat().st_size != second.stat().st_size:
        return False
    with first.open("rb") as one, second.open("rb") as other:
        while block := one.read(_BLOCK):
            check()
            if block != other.read(_BLOCK):
                return False
    return True


def _is_real_dir(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def make_writable(folder: Path) -> int:
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & 0o700 != 0o700:
        folder.chmod(mode | 0o700)
    return mode


def _different(path: Path) -> PermanentError:
    return PermanentError(
        "FILE_EXISTS", f"{path} already exists and is different; move it away, or overwrite it"
    )


def conflict(path: Path, what: str) -> PermanentError:
    return PermanentError("FILE_EXISTS", f"{path} is {what}; move it away")

"""Makes finished files visible by rename, without ever replacing a user's file silently.

Publishing has two steps. `plan_file` and `plan_tree` do the slow part: copying across file
systems and comparing with what is already there. `Publication.apply` only renames, so it can run
in the transaction that completes the job. After a crash, both steps are safe to repeat.
"""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.errors import InputError, PermanentError

_BLOCK = 1024 * 1024
_FLUSHED_ONE_BY_ONE = 50  # Beyond this, flushing the whole file system at once is quicker.

Check = Callable[[], None]


@dataclass
class Publication:
    overwrite: bool = False
    check: Check = lambda: None  # Called during slow steps; raises to stop them.
    _moves: list[tuple[Path, Path, bool]] = field(default_factory=list)
    _read_only: list[tuple[Path, int]] = field(default_factory=list)

    def plan_file(self, source: Path, destination: Path, staging: Callable[[], Path]) -> str:
        """Return the `fingerprint` that the destination will have.

        `staging` gives a folder beside the destination, for a source on another device.
        """
        if not self._is_needed(source, destination):
            return fingerprint(destination)
        if not _can_rename(source, destination):
            copy = staging() / f"copy-{len(self._moves)}"
            copy_file(source, copy, self.check)
            source = copy
        self._moves.append((source, destination, self.overwrite))
        return fingerprint(source)

    def plan_tree(self, source: Path, destination: Path) -> None:
        """Merge a staged folder into `destination`, which other jobs and the user may share."""
        if not os.path.lexists(destination):
            self._moves.append((source, destination, False))
        elif destination.is_dir():
            self._merge(source, destination)
        else:
            raise _conflict(destination, "a file where a folder is needed")

    def _merge(self, source: Path, destination: Path) -> None:
        mode = _make_writable(source)
        if not mode & stat.S_IWUSR and mode == stat.S_IMODE(destination.stat().st_mode):
            self._read_only.append((destination, mode))  # As an archive made it, not the user.
        for name in os.listdir(source):
            self.check()
            staged, existing = source / name, destination / name
            if not _is_real_dir(staged):
                if self._is_needed(staged, existing):
                    self._moves.append((staged, existing, self.overwrite))
            elif existing.is_symlink():
                # Following it could lead out of the target.
                raise _conflict(existing, "a link where a folder is needed")
            else:
                self.plan_tree(staged, existing)

    def _is_needed(self, source: Path, destination: Path) -> bool:
        if not os.path.lexists(destination):
            return True
        if _is_real_dir(destination):
            raise _conflict(destination, "a folder where a file is needed")
        if _identical(source, destination, self.check):
            return False
        if not self.overwrite:
            raise _different(destination)
        return True

    def apply(self) -> None:
        try:
            for folder, _ in self._read_only:
                _make_writable(folder)
            self._move_all()
        finally:
            for folder, mode in self._read_only:
                folder.chmod(mode)

    def _move_all(self) -> None:
        for source, destination, replace in self._moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            if _is_real_dir(source):
                self._move_folder(source, destination)
            elif replace:
                os.replace(source, destination)
            else:
                _move_new_file(source, destination)

    def _move_folder(self, source: Path, destination: Path) -> None:
        mode = _make_writable(source)  # Moving a folder rewrites its ".." entry.
        try:
            os.rename(source, destination)
            destination.chmod(mode)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            # Another job created the folder since the plan was made.
            late = Publication(self.overwrite)
            late.plan_tree(source, destination)
            late.apply()


def fingerprint(path: Path | str) -> str:
    """Changes when a file is edited, replaced or removed. A folder only has to be there."""
    try:
        found = os.lstat(path)
    except OSError:
        return "absent"
    if stat.S_ISDIR(found.st_mode):
        return "folder"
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
        import ctypes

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
    return next(folder for folder in (path, *path.parents) if os.path.lexists(folder))


def _can_rename(source: Path, destination: Path) -> bool:
    """Two mounts of one device refuse a rename too, as Docker volumes do, so ask the kernel."""
    folder = nearest_existing(destination.parent)
    try:
        os.rename(source.with_name(".tugline-absent"), folder / ".tugline-absent")
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
    return source.stat().st_dev == folder.stat().st_dev


def _move_new_file(source: Path, destination: Path) -> None:
    """Unlike a rename, a link refuses a name that was taken since the plan was made."""
    try:
        os.link(source, destination, follow_symlinks=False)
    except (OSError, NotImplementedError):
        if not os.path.lexists(destination):
            os.rename(source, destination)  # This file system has no hard links.
        elif not _identical(source, destination, lambda: None):
            raise _different(destination) from None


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


def _make_writable(folder: Path) -> int:
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & 0o700 != 0o700:
        folder.chmod(mode | 0o700)
    return mode


def _different(path: Path) -> PermanentError:
    return PermanentError(
        "FILE_EXISTS",
        f"{path} already exists and is different; move it away, or pass --overwrite",
    )


def _conflict(path: Path, what: str) -> PermanentError:
    return PermanentError("FILE_EXISTS", f"{path} is {what}; move it away")

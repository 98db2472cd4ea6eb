"""The file system operations that saving and deleting are made of."""

import ctypes
import errno
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from app.core.errors import InputError, PermanentError

FOLDER = "folder"  # The fingerprint of every folder.
ABSENT = "absent"

_BLOCK = 1024 * 1024
_FLUSHED_ONE_BY_ONE = 50  # Beyond this, flushing the whole file system at once is quicker.
_SUFFIX = re.compile(r"(?<=.)((\.tar)?\.[A-Za-z0-9]{1,8})?$")

Check = Callable[[], None]
_MEANS_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)


def numbered_names(name: str) -> Iterator[str]:
    """`a (2).txt`, `a (3).txt` and so on."""
    suffix = suffix_of(name)
    return (f"{name.removesuffix(suffix)} ({number}){suffix}" for number in count(2))


def suffix_of(name: str) -> str:
    return match[0] if (match := _SUFFIX.search(name)) else ""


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
    if group is not None and is_real_dir(path):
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
            if is_real_dir(path):
                path.chmod(path.stat().st_mode | stat.S_ISGID)


def fingerprint(path: Path | str) -> str:
    """Changes when a file is edited, replaced or removed. A folder only has to be there."""
    try:
        found = os.lstat(path)
    except OSError as error:
        if error.errno in _MEANS_ABSENT:
            return ABSENT
        raise  # A failing drive or a closed folder says nothing of what is there.
    if stat.S_ISDIR(found.st_mode):
        return FOLDER
    return f"{found.st_size}-{found.st_mtime_ns:x}-{found.st_ino:x}"


def stamps_below(folder: Path, check: Check = lambda: None) -> dict[str, str]:
    """The fingerprint of everything in a folder, parents first. What cannot be read is left out."""
    stamps, skip = {}, len(os.path.join(folder, ""))
    for parent, folders, files in os.walk(folder):
        check()
        for name in (*folders, *files):
            path = os.path.join(parent, name)
            stamps[path[skip:]] = fingerprint(path)
    return stamps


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


def flush_folders(folders: Iterable[Path]) -> None:
    """Get renames onto the disk, or a power cut could leave a completed job with no file."""
    for folder in folders:
        with suppress(OSError):  # Some network file systems cannot flush a folder.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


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


def is_real_dir(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def make_writable(folder: Path) -> int:
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & 0o700 != 0o700:
        folder.chmod(mode | 0o700)
    return mode


@contextmanager
def writable(folders: Iterable[Path | str]) -> Iterator[None]:
    """Archives can carry read-only folders."""
    modes = {}
    for folder in map(Path, set(folders)):
        if fingerprint(folder) == FOLDER and not os.access(folder, os.W_OK):
            modes[folder] = make_writable(folder)
    try:
        yield
    finally:
        for folder, mode in modes.items():
            if fingerprint(folder) == FOLDER:
                folder.chmod(mode)


def conflict(path: Path, what: str) -> PermanentError:
    return PermanentError("FILE_EXISTS", f"{path} is {what}; move it away")

"""Changes a folder from one version to another, so that a crash leaves one or the other.

A clone of the folder is made of hard links and brought to the new version. One system call
exchanges the two. The folder itself is then changed out of sight and exchanged back, so that a
shell, a bind mount or a watcher that has it open is not left with a deleted one.

Without hard links or that call, the folder is changed where it is, and a crash is made good by
the next attempt.
"""

import ctypes
import os
import shutil
import stat
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from app.core.errors import Snooze
from app.files.releases.changes import Changes
from app.files.releases.inventory import FolderScan
from app.jobs.running.context import JobContext
from app.results.publish import (
    ABSENT,
    FOLDER,
    Check,
    copy_file,
    fingerprint,
    flush_folders,
    flush_tree,
    stamps_below,
    take_group,
    writable,
)

_AT_FDCWD = -100
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP.


def switch(context: JobContext, scan: FolderScan, changes: Changes) -> None:
    root = scan.root.resolve()
    root.mkdir(parents=True, exist_ok=True)
    staging, clone = context.staging, context.staging / "clone"
    incoming = _stage_files(context, changes, root, staging / "incoming")
    has_clone = (
        len(changes.paths) > 1  # One change is atomic as it is.
        and not staging.is_relative_to(root)
        and _make_clone(root, scan.stamps, clone, changes, incoming, context.alive)
    )
    made = stamps_below(clone, context.alive)
    _check_untouched(scan, changes)
    context.check()
    if not (has_clone and exchange(clone, root)):
        apply(changes, root, incoming, os.replace)
        return
    # If this fails, the clone stays in the folder's place, and is the new version all the same.
    with suppress(OSError):
        apply(changes, clone, incoming, os.replace)
        if exchange(clone, root):
            _rescue_new_files(clone, made, root)
    flush_folders([root.parent])


def exchange(first: Path, second: Path) -> bool:
    library, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    try:
        if sys.platform == "darwin":
            return not library.renamex_np(one, other, _EXCHANGE)
        return not library.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)
    except AttributeError:
        return False


def apply(
    changes: Changes, folder: Path, incoming: Mapping[str, Path], move: Callable[[Path, Path], None]
) -> None:
    parents = {folder / os.path.dirname(path) for path in changes.paths}
    with writable(parents):
        for path in changes.delete:
            (folder / path).unlink(missing_ok=True)
        for path in sorted(changes.old_folders, reverse=True):
            with suppress(OSError):  # The user has something in it.
                (folder / path).rmdir()
        for path in sorted(changes.new_folders):
            (folder / path).mkdir(exist_ok=True)
        for path in changes.put:
            move(incoming[path], folder / path)
    for path, source in changes.new_folders.items():
        if source and os.path.isdir(source):
            inherited = (folder / path).stat().st_mode & stat.S_ISGID
            (folder / path).chmod(stat.S_IMODE(os.stat(source).st_mode) | inherited)
    flush_folders(parents)


def _check_untouched(scan: FolderScan, changes: Changes) -> None:
    for path in (*changes.delete, *changes.put):
        is_new = os.path.dirname(path) in changes.new_folders  # Its folder may still be a link.
        found = fingerprint(os.path.join(scan.root, path))
        if not is_new and found != scan.stamps.get(path, ABSENT):
            raise Snooze("FILE_EXISTS", f"{scan.root / path} changed during the update", 0)


def link_or_copy(context: JobContext, source: Path, destination: Path) -> None:
    context.alive()
    try:
        os.link(source, destination, follow_symlinks=False)
    except OSError:
        if source.is_symlink():
            destination.symlink_to(os.readlink(source))
        else:
            context.reserve(destination.parent, source.stat().st_size)
            copy_file(source, destination, context.alive)


def _stage_files(
    context: JobContext, changes: Changes, root: Path, folder: Path
) -> dict[str, Path]:
    """Link or copy the new files onto the folder's file system. A retry needs the originals."""
    folder.mkdir()
    incoming = {path: folder / str(number) for number, path in enumerate(changes.put)}
    for path, staged in incoming.items():
        link_or_copy(context, Path(changes.put[path]), staged)
        take_group(staged, (root / path).parent)
    flush_tree(folder, [staged.name for staged in incoming.values()])
    return incoming


def _make_clone(
    root: Path,
    stamps: Mapping[str, str],
    clone: Path,
    changes: Changes,
    incoming: Mapping[str, Path],
    check: Check,
) -> bool:
    folders = ["", *(path for path, stamp in stamps.items() if stamp == FOLDER)]
    try:
        for path in folders:
            os.listdir(root / path)  # The scan has left out what it could not read.
            (clone / path).mkdir()
        for path, stamp in stamps.items():
            check()
            if stamp != FOLDER and path not in changes.put:
                os.link(f"{root}/{path}", f"{clone}/{path}", follow_symlinks=False)
        for path in folders:
            found = (root / path).stat()
            with suppress(PermissionError):
                os.chown(clone / path, found.st_uid, found.st_gid)
            shutil.copystat(root / path, clone / path)
        apply(changes, clone, incoming, lambda new, to: os.link(new, to, follow_symlinks=False))
    except OSError:
        return False
    return True


def _rescue_new_files(clone: Path, made: Mapping[str, str], root: Path) -> None:
    """Somebody may have saved a file while the clone was in the folder's place."""
    for path, stamp in stamps_below(clone).items():
        if made.get(path) != stamp and stamp != fingerprint(root / path):
            if stamp == FOLDER:
                (root / path).mkdir(exist_ok=True)
            else:
                os.replace(clone / path, root / path)

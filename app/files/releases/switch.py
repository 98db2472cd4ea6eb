"""Changes a folder from one version to another, so that a crash leaves one or the other.

A twin of the folder is made of hard links and brought to the new version. One system call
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
from app.files.releases.inventory import Survey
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


def switch(context: JobContext, survey: Survey, changes: Changes) -> None:
    root = survey.root.resolve()
    root.mkdir(parents=True, exist_ok=True)
    staging, twin = context.staging, context.staging / "twin"
    incoming = _bring_near(context, changes, root, staging / "incoming")
    has_twin = (
        changes.count > 1  # One change is atomic as it is.
        and not staging.is_relative_to(root)
        and _make_twin(root, survey.stamps, twin, changes, incoming, context.alive)
    )
    made = stamps_below(twin, context.alive)
    _check_untouched(survey, changes)
    context.check()
    if not (has_twin and exchange(twin, root)):
        apply(changes, root, incoming, os.replace)
        return
    # If this fails, the twin stays in the folder's place, and is the new version all the same.
    with suppress(OSError):
        apply(changes, twin, incoming, os.replace)
        if exchange(twin, root):
            _rescue_newcomers(twin, made, root)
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
    touched = (*changes.delete, *changes.old_folders, *changes.new_folders, *changes.put)
    parents = {folder / os.path.dirname(path) for path in touched}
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


def _check_untouched(survey: Survey, changes: Changes) -> None:
    for path in (*changes.delete, *changes.put):
        is_new = os.path.dirname(path) in changes.new_folders  # Its place may be a link as yet.
        found = fingerprint(os.path.join(survey.root, path))
        if not is_new and found != survey.stamps.get(path, ABSENT):
            raise Snooze("FILE_EXISTS", f"{survey.root / path} changed during the update", 0)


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


def _bring_near(context: JobContext, changes: Changes, root: Path, folder: Path) -> dict[str, Path]:
    """The new files, on the folder's file system. What is held stays, for another attempt."""
    folder.mkdir()
    incoming = {path: folder / str(number) for number, path in enumerate(changes.put)}
    for path, near in incoming.items():
        link_or_copy(context, Path(changes.put[path]), near)
        take_group(near, (root / path).parent)
    flush_tree(folder, [near.name for near in incoming.values()])
    return incoming


def _make_twin(
    root: Path,
    stamps: Mapping[str, str],
    twin: Path,
    changes: Changes,
    incoming: Mapping[str, Path],
    check: Check,
) -> bool:
    folders = ["", *(path for path, stamp in stamps.items() if stamp == FOLDER)]
    try:
        for path in folders:
            os.listdir(root / path)  # The survey has left out what it could not read.
            (twin / path).mkdir()
        for path, stamp in stamps.items():
            check()
            if stamp != FOLDER and path not in changes.put:
                os.link(f"{root}/{path}", f"{twin}/{path}", follow_symlinks=False)
        for path in folders:
            found = (root / path).stat()
            with suppress(PermissionError):
                os.chown(twin / path, found.st_uid, found.st_gid)
            shutil.copystat(root / path, twin / path)
        apply(changes, twin, incoming, lambda new, to: os.link(new, to, follow_symlinks=False))
    except OSError:
        return False
    return True


def _rescue_newcomers(twin: Path, made: Mapping[str, str], root: Path) -> None:
    """Somebody may have saved a file while the twin stood in for the folder."""
    for path, stamp in stamps_below(twin).items():
        if made.get(path) != stamp and stamp != fingerprint(root / path):
            if stamp == FOLDER:
                (root / path).mkdir(exist_ok=True)
            else:
                os.replace(twin / path, root / path)

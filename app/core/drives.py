"""The drives that results are saved on, and the one rule for a drive that is away.

An unmounted drive leaves an empty folder, which looks just like one whose files were deleted. So
each mount point that is used gets a file in the home folder, since mounts differ by machine.
"""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from app.core.errors import FolderUnavailable

_LOOK_AGAIN_S = 300  # A reconciler with the same home folder ends the wait much sooner.


class DriveUnavailable(FolderUnavailable):
    def __init__(self, mount: Path, problem: str) -> None:
        super().__init__("DRIVE_UNAVAILABLE", f"{about(mount)}{problem}", _LOOK_AGAIN_S)
        self.mount = mount


def about(mount: Path) -> str:
    """How every message on this drive begins."""
    return f"The drive at {mount} is "


def mount_of(path: Path | str) -> Path:
    real = Path(os.path.realpath(path))
    return next(filter(os.path.ismount, (real, *real.parents)))


class Drives:
    def __init__(self, home: Path) -> None:
        self._folder = home / "drives"

    def known(self) -> list[Path]:
        names = os.listdir(self._folder) if self._folder.is_dir() else []
        return sorted(Path(unquote(name, errors="surrogateescape")) for name in names)

    def require(self, folder: Path | str, *, to_write: bool = True) -> None:
        """Raise `DriveUnavailable` if the folder's drive is missing or read-only."""
        real = Path(os.path.realpath(folder))
        mount = max(filter(real.is_relative_to, [*self.known(), mount_of(real)]))
        if not os.path.ismount(mount):
            raise DriveUnavailable(
                mount,
                "not mounted. If the folder is no longer on a drive, "
                "run `tugline drives --forget` on it",
            )
        # Not the mount point, since a sandbox may make only some folders of a drive writable.
        nearest = next(filter(os.path.exists, (real, *real.parents)))
        if to_write and os.statvfs(nearest).f_flag & os.ST_RDONLY:
            raise DriveUnavailable(mount, "read-only")

    def remember(self, folder: Path | str) -> None:
        with suppress(OSError):  # A full disk must not stop the work on another.
            if not (record := self._record(mount_of(folder))).exists():
                self._folder.mkdir(exist_ok=True)
                record.touch()

    def forget(self, mount: Path) -> None:
        self._record(mount).unlink(missing_ok=True)

    def problem(self, folder: Path | str) -> str | None:
        try:
            self.require(folder)
        except DriveUnavailable as error:
            return error.message
        return None

    def awaited(self) -> dict[Path, str]:
        """The mount points that jobs wait for, each with one of those jobs' folders."""
        found = {mount: os.fsdecode(self._record(mount).read_bytes()) for mount in self.known()}
        return {mount: folder for mount, folder in found.items() if folder}

    def set_awaited(self, mount: Path, folder: str) -> None:
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            self._record(mount).write_bytes(os.fsencode(folder))

    def _record(self, mount: Path) -> Path:
        return self._folder / quote(os.fsencode(mount), safe="")

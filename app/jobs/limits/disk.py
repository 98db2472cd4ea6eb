"""Room on the disk. Work leaves a reserve, and jobs that fit one at a time take turns.

A running job's claim counts against the others until it has written those bytes. A job that was
refused waits in SQL, and the reconciler wakes it when the room is there.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.core.drives import mount_of
from app.core.errors import DISK_FULL_DELAY_S, PermanentError, Snooze
from app.core.settings import Settings
from app.core.units import format_size
from app.jobs.limits.pacing import lock_gate
from app.jobs.models import DiskClaim, Job, Status
from app.jobs.running import workspace
from app.jobs.store import JobStore

TOO_SMALL = "DISK_TOO_SMALL"

_DEFAULT_RESERVE = 1024**3
_DEFAULT_SHARE = 0.05
# A write of at most this share of the room is not worth a transaction.
_NEGLIGIBLE_SHARE = 1 / 256
_SMALL_WRITE = 256 * 1024
_MOST_WOKEN = 100


@dataclass(frozen=True)
class Disk:
    folder: Path  # The nearest one that exists.
    device: int
    total: int
    free: int
    reserve: int

    @classmethod
    def at(cls, path: Path, settings: Settings) -> "Disk":
        folder = next(found for found in chain([path], path.parents) if os.path.isdir(found))
        usage = os.statvfs(folder)
        total, reserve = usage.f_blocks * usage.f_frsize, settings.min_free_bytes
        if reserve is None:
            reserve = min(_DEFAULT_RESERVE, int(total * _DEFAULT_SHARE))
        return cls(folder, folder.stat().st_dev, total, usage.f_bavail * usage.f_frsize, reserve)

    @property
    def key(self) -> str:
        """With the size, since other machines number their devices alike."""
        return f"{self.device}/{self.total}"

    @property
    def room(self) -> int:
        return self.free - self.reserve


@dataclass
class Allowance:
    """How many more bytes may be written below a folder without a claim in SQL."""

    disk: Disk
    left: float


class Reservations:
    """One attempt's requests for room."""

    def __init__(self, store: JobStore, job: Job, allowances: dict[Path, Allowance]) -> None:
        """The jobs of a batch share `allowances`, and so mostly share one look at the disk."""
        self._store = store
        self._job = job
        self._allowances = allowances
        self._granted_on: set[int] = set()

    def reserve(self, path: Path, size: int, bytes_done: int) -> None:
        allowance = self._allowances.get(path)
        if allowance is None or size > min(allowance.left, _SMALL_WRITE):
            disk = Disk.at(path, self._store.settings)
            allowance = self._allowances[path] = Allowance(disk, disk.room * _NEGLIGIBLE_SHARE)
        disk = allowance.disk
        # Some network and FUSE file systems report no size at all.
        if size <= 0 or not disk.total or size <= allowance.left:
            allowance.left -= size
            self._granted_on.add(disk.device)
            return
        with self._store.db.write() as session:
            lock_gate(session, "disk")
            promised = _promised(session, disk, self._job.id)
            if fits := size <= disk.room - promised:
                self._record(session, disk, size, bytes_done, granted=True)
        if not fits:
            raise self._refusal(disk, size, promised)
        self._granted_on.add(disk.device)

    def _refusal(self, disk: Disk, size: int, promised: int) -> PermanentError | Snooze:
        staged = _size_on(disk, workspace.staging_roots(self._job))
        written = staged + _size_on(disk, [self._job.work_directory])
        capacity = max(disk.total - disk.reserve, 0)
        holds = (
            f"the disk at {mount_of(disk.folder)} holds {format_size(capacity)} above its reserve"
        )
        if written + size > capacity:
            needed = format_size(written + size)
            return PermanentError(TOO_SMALL, f"It needs at least {needed}, and {holds}")
        is_growing = disk.device in self._granted_on
        if is_growing and size > disk.room and written > capacity / 2:
            message = f"It was still growing at {format_size(written)}, and {holds}"
            return PermanentError(TOO_SMALL, message)
        with self._store.db.write() as session:
            # Staged files are deleted when the attempt ends, so their room is needed again.
            # A file of unknown length is expected to double.
            wanted = size + staged + (written if is_growing and size > disk.room else 0)
            self._record(session, disk, wanted, 0, granted=False)
        spare = format_size(max(disk.room - promised, 0))
        needs = f"it needs {format_size(size)}, and {mount_of(disk.folder)} has {spare} to spare"
        why = "The disk is full" if size > disk.room else "Other jobs have the disk's room for now"
        return Snooze("DISK_FULL", f"{why}: {needs}", DISK_FULL_DELAY_S)

    def _record(self, session: Session, disk: Disk, size: int, done: int, *, granted: bool) -> None:
        where = {"disk": disk.key, "folder": str(disk.folder)}
        job = {"job_id": self._job.id, "fence": self._job.fence}
        session.merge(DiskClaim(**job, **where, size=size, bytes_done=done, granted=granted))


def wake_those_that_fit(store: JobStore, runtime: str | None = None) -> None:
    refused = (
        select(DiskClaim, Job.next_attempt_after)
        .join(Job, Job.id == DiskClaim.job_id)
        # Not `status = PENDING`, for which SQLite would scan every pending job.
        .where(~DiskClaim.granted, Job.fence == DiskClaim.fence + 1, Job.finished_at.is_(None))
        .where(~Job.paused, *([Job.runtime == runtime] if runtime else []))
        .order_by(Job.next_attempt_after.is_not(None), Job.priority.desc(), Job.turn, Job.seq)
    )
    room: dict[str, int] = {}
    woken = []
    with store.db.read() as session:
        for claim, sleeps_until in session.execute(refused.limit(_MOST_WOKEN)).all():
            if claim.disk not in room:
                disk = Disk.at(Path(claim.folder), store.settings)
                is_here = disk.key == claim.disk
                room[claim.disk] = disk.room - _promised(session, disk, "") if is_here else 0
            if claim.size <= room[claim.disk]:
                room[claim.disk] -= claim.size  # Also for one that is awake and yet to start.
                if sleeps_until is not None:
                    woken.append(claim.job_id)
    if woken:
        with store.db.write() as session:
            due = update(Job).where(Job.id.in_(woken)).values(next_attempt_after=None, snoozes=0)
            session.connection().execute(due)


def _promised(session: Session, disk: Disk, but_to: str) -> int:
    """The bytes that running jobs were granted and have yet to write."""
    claims = select(DiskClaim.size, Job.bytes_done - DiskClaim.bytes_done).where(
        Job.status == Status.IN_PROGRESS,
        Job.id != but_to,
        Job.id == DiskClaim.job_id,
        Job.fence == DiskClaim.fence,
        DiskClaim.disk == disk.key,
        DiskClaim.granted,
    )
    return sum(max(size - max(written, 0), 0) for size, written in session.execute(claims))


def _size_on(disk: Disk, folders: Iterable[str]) -> int:
    total = 0
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    found = os.lstat(os.path.join(parent, name))
                    total += found.st_blocks * 512 if found.st_dev == disk.device else 0
    return total

"""What a running body sees of the engine."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from app.core.errors import Interrupted
from app.jobs.batch import with_warning
from app.jobs.config import read_config
from app.jobs.lane import LIMIT_RATE
from app.jobs.limits.disk import Allowance, Reservations
from app.jobs.models import Job
from app.jobs.running import workspace
from app.jobs.store import JobStore
from app.jobs.transitions import Progress

T = TypeVar("T")

_LIMIT_IS_FRESH_FOR_S = 0.5
_SMALL_FILE = 1024 * 1024


@dataclass
class BatchReads:
    """The jobs of one batch, and what has been read for all of them."""

    jobs: Sequence[Job]
    results: dict[object, Any] = field(default_factory=dict)
    allowances: dict[Path, Allowance] = field(default_factory=dict)
    speed_limit: int | None = None
    speed_limit_read_at: float = float("-inf")


@dataclass
class JobContext:
    """`check`, `alive`, `sleep` and `progress` are cheap, and safe to call from any thread."""

    store: JobStore
    job: Job  # A detached snapshot from the moment of the claim.
    secrets: dict[str, Any]
    batch: BatchReads | None = None  # By default it runs alone.
    # False while the lease may have run out unrenewed, such as just after a freeze.
    lease_is_fresh: Callable[[], bool] = lambda: True
    # Settles the rest of the job's batch, so that the job's own commit waits for no other job.
    leave_batch: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        self.db = self.store.db
        self.settings = self.store.settings
        self.stopped = Event()
        self.last_active = time.monotonic()
        self.latest = Progress(self.job.progress_percent, self.job.bytes_done, self.job.bytes_total)
        self._unflushed: list[int] = []
        self._reads = self.batch or BatchReads([self.job])

    def check(self) -> None:
        """Raise `Interrupted` if the job was cancelled, rescued, timed out or handed back."""
        while not (self.lease_is_fresh() or self.stopped.wait(0.05)):
            pass
        if self.stopped.is_set():
            raise Interrupted

    def alive(self) -> None:
        """`check`, for slow work that has no progress to report but is not stalled."""
        self.last_active = time.monotonic()
        self.check()

    def sleep(self, seconds: float) -> None:
        """A deliberate wait: it can be interrupted, and does not count as a stall."""
        self.last_active = time.monotonic() + seconds
        self.stopped.wait(seconds)
        self.check()

    def progress(
        self, done: int, total: int | None, *, percent: float | None = None, note: str | None = None
    ) -> None:
        """Report bytes. `percent` defaults to their ratio; only completion makes it 100."""
        if percent is None:
            percent = 100 * done / total if total else 0
        self._report(Progress(min(int(percent), 99), done, total, note))

    def note(self, text: str | None, percent: float | None = None) -> None:
        """Say what the job is doing when there are no bytes to count."""
        shown = self.latest.percent if percent is None else min(int(percent), 99)
        self._report(self.latest._replace(note=text, percent=shown))

    def warn(self, code: str, message: str) -> None:
        """Add to what the user is told if this attempt completes."""
        self.job.warnings = with_warning(self.job, code, message)

    def read_for_batch(self, read: Callable[[Connection, Sequence[Job]], Mapping[str, T]]) -> T:
        """This job's entry in what `read` returns, by id. It runs once for the whole batch."""

        def read_all() -> Mapping[str, T]:
            with self.db.engine.connect() as connection:
                return read(connection, self._reads.jobs)

        return self.once_for_batch(read, read_all)[self.job.id]

    def once_for_batch(self, key: object, make: Callable[[], T]) -> T:
        """The batch's later jobs get the same value for this key."""
        if key not in self._reads.results:
            self._reads.results[key] = make()
        value: T = self._reads.results[key]
        return value

    def reserve(self, path: Path | str, size: int) -> None:
        """Call before writing `size` more bytes below `path`; for an unknown length, now and then.

        Raises a `Snooze` if the disk has no room for them now, and fails the job if it never can.
        """
        self._reservations.reserve(Path(path), size, self.latest.bytes_done)

    def flush_later(self, descriptor: int) -> None:
        """Have an open file flushed before the job completes, together with its batch's files."""
        self._unflushed.append(os.dup(descriptor))
        if os.fstat(descriptor).st_size < _SMALL_FILE and hasattr(os, "posix_fadvise"):
            # This starts the write now. It would also drop a large file from the cache.
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def flush(self) -> None:
        for descriptor in self._unflushed:
            os.fsync(descriptor)

    def close(self) -> None:
        self.stopped.set()  # Ends any thread that the body left behind.
        while self._unflushed:
            os.close(self._unflushed.pop())

    @property
    def speed_limit(self) -> int | None:
        """Bytes a second for all of this machine's transfers. It can change while a job runs."""
        reads = self._reads
        if time.monotonic() - reads.speed_limit_read_at > _LIMIT_IS_FRESH_FOR_S:
            with suppress(DBAPIError), self.db.engine.connect() as connection:
                reads.speed_limit = read_config(connection, LIMIT_RATE) or None
            reads.speed_limit_read_at = time.monotonic()
        return reads.speed_limit

    @cached_property
    def _reservations(self) -> Reservations:
        return Reservations(self.store, self.job, self._reads.allowances)

    def _report(self, progress: Progress) -> None:
        if progress != self.latest:
            self.latest = progress
            self.last_active = time.monotonic()
        self.check()

    @cached_property
    def workdir(self) -> Path:
        """This attempt's folder for partial files, holding what earlier attempts left."""
        return workspace.adopt_workdir(self.job)

    @cached_property
    def staging(self) -> Path:
        """An empty hidden folder on the target's file system, removed when the attempt ends."""
        return workspace.create_staging(self.job)

"""Jobs that wait for other jobs, as a folder's does for its downloads. They hold no slot."""

import time

from sqlalchemy import select, update

from app.core.errors import Snooze
from app.jobs.faults import contained
from app.jobs.kind import kind_of
from app.jobs.limits.readiness import ENDLESS
from app.jobs.models import Job, Status, snapshot
from app.jobs.store import JobStore


class Awaiting(Snooze):
    """The body runs again once its kind's `awaited` finds nothing left to wait for."""

    def __init__(self, message: str) -> None:
        super().__init__("AWAITING", message, ENDLESS.total_seconds())


class Waker:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._due = 0.0

    def run_once(self) -> bool:
        """Wake the jobs whose wait is over, and update the others. Return whether any waited."""
        db, started = self._store.db, time.monotonic()
        if started < self._due:
            return True
        waiting = select(Job.__table__).where(Job.next_attempt_after > db.now() + ENDLESS / 2)
        with db.engine.connect() as connection:
            jobs = list(map(snapshot, connection.execute(waiting).all()))
        for job in jobs:
            with contained(job, "follow the progress of"):
                self._update(job)
        # Counting a large folder's jobs is slow, so this runs only a twentieth of the time.
        self._due = started + min(20 * (time.monotonic() - started), 5)
        return any(not job.paused for job in jobs)

    def _update(self, job: Job) -> None:
        db = self._store.db
        with db.read() as session:
            progress = kind_of(self._store, job.kind).awaited(session, job)
        if progress and progress.note == job.note:
            return
        same = update(Job).filter_by(id=job.id, fence=job.fence, status=Status.PENDING)
        if progress:
            same = same.values(progress_percent=progress.percent, note=progress.note)
            same = same.values(bytes_done=progress.bytes_done, bytes_total=progress.bytes_total)
        else:
            same = same.values(next_attempt_after=None)
        with db.write() as session:
            session.connection().execute(same.values(updated_at=db.now()))

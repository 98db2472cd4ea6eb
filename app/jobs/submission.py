"""A submission counts only when all of it is recorded.

A long one takes many short transactions. Until the last of them seals it, its jobs cannot start,
and if it never gets there they are deleted.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import count

from sqlalchemy import delete, select, update
from sqlalchemy.exc import DBAPIError

from app.core.bulk import among
from app.core.errors import ConflictError
from app.core.machine import is_known_dead, process_id
from app.jobs.batch import Batch, Terms, commit
from app.jobs.models import Job, OpenSubmission
from app.jobs.store import JobStore, sharing_the_lock

# Adds or finds some of a request's jobs, in one short transaction. It may be run twice.
Step = Callable[[Batch], Sequence[Job]]

_ABANDONED_AFTER = timedelta(minutes=5)
_SLICE = 500
_MOST_KEPT = 2000


class Submission:
    def __init__(self, store: JobStore, terms: Terms) -> None:
        self._store = store
        self._terms = terms
        self._is_open = False
        self._borrowed: set[str] = set()  # Joined jobs that another open submission had added.
        self._queues: set[str] = set()
        self.jobs: dict[str, Job | str] = {}  # Of a long list's later jobs, only the ids are kept.

    def record(self, steps: Iterable[Step], seal: Callable[[Step], Sequence[Job]]) -> None:
        """`seal` commits the last step, and may send messages with it."""
        later = iter(steps)
        if (step := next(later, None)) is None:
            return
        discard_abandoned(self._store)
        is_long = False
        try:
            for following in sharing_the_lock(self._store, later):
                is_long = True
                self._keep(commit(self._store, partial(self._continue, step), self._terms))
                self._is_open, step = True, following
            self._keep(seal(partial(self._finish, step)))
        except BaseException:
            if is_long:
                with suppress(DBAPIError):  # The reconciler will see to it.
                    _discard(self._store, self._terms.trace_id)
            raise

    def _keep(self, jobs: Sequence[Job]) -> None:
        is_long = len(self.jobs) >= _MOST_KEPT
        self.jobs |= {job.id: job.id if is_long else job for job in jobs}
        self._queues |= {job.queue for job in jobs}

    def _continue(self, step: Step, batch: Batch) -> Sequence[Job]:
        if not self._is_open:
            mine = {"trace_id": batch.trace_id, "process": process_id(), "seen_at": batch.now}
            batch.session.add(OpenSubmission(**mine))
        return self._run(step, batch)

    def _finish(self, step: Step, batch: Batch) -> Sequence[Job]:
        jobs = self._run(step, batch)
        batch.unblocked |= self._queues  # The earlier steps' jobs can start now too.
        connection = batch.session.connection()
        is_draft = Job.trace_id.in_(select(OpenSubmission.trace_id))
        if ids := self._borrowed:
            adopted = update(Job).where(among(Job.id, ids), is_draft)
            connection.execute(adopted.values(trace_id=batch.trace_id))
            if len(connection.execute(select(Job.id).where(among(Job.id, ids))).all()) < len(ids):
                raise _overtaken()
        if self._is_open:
            connection.execute(delete(OpenSubmission).filter_by(trace_id=batch.trace_id))
        return jobs

    def _run(self, step: Step, batch: Batch) -> Sequence[Job]:
        connection = batch.session.connection()
        if self._is_open:
            mine = update(OpenSubmission).filter_by(trace_id=batch.trace_id, process=process_id())
            if not connection.execute(mine.values(seen_at=batch.now)).rowcount:
                raise _overtaken()
        jobs = step(batch)
        batch.take_on(jobs)
        if others := {job.trace_id for job in jobs} - {batch.trace_id}:
            others &= set(connection.scalars(select(OpenSubmission.trace_id)))
            self._borrowed |= {job.id for job in jobs if job.trace_id in others}
        return jobs


def discard_abandoned(store: JobStore) -> None:
    with store.db.engine.connect() as connection:
        found = connection.execute(select(OpenSubmission.__table__)).all()
    for trace_id, process, seen_at in found:
        if not process or is_known_dead(process) or seen_at < store.db.now() - _ABANDONED_AFTER:
            _discard(store, trace_id)


def _discard(store: JobStore, trace_id: str) -> None:
    """Does nothing to a submission that was sealed after all."""
    with store.db.write() as session:
        # From here on its submitter, if that only froze, can neither add to it nor seal it.
        disowned = update(OpenSubmission).filter_by(trace_id=trace_id).values(process=None)
        if not session.connection().execute(disowned).rowcount:
            return
    some = select(Job.seq).filter_by(trace_id=trace_id).limit(_SLICE)
    doomed = delete(Job).where(Job.seq.in_(some), Job.trace_id == trace_id)
    for _ in sharing_the_lock(store, count()):
        with store.db.write() as session:
            connection = session.connection()
            if not connection.execute(doomed).rowcount and not connection.scalar(some):
                connection.execute(delete(OpenSubmission).filter_by(trace_id=trace_id))
                return


def _overtaken() -> ConflictError:
    return ConflictError("The submission was interrupted, and nothing was queued. Submit it again")

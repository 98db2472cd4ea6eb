"""The reconciler of one command's private workers, which run that command's jobs and no others."""

from collections.abc import Callable, Iterable

from sqlalchemy import case, exists, or_, select, update

from app.core.bulk import chunks
from app.jobs.models import LIVE, WITH_ITS_PARTS, Child, Job, Status
from app.jobs.sending.deliveries import Dispatcher
from app.jobs.store import JobStore, sharing_the_lock
from app.jobs.upkeep.reconciler import Reconciler


class PrivateReconciler(Reconciler):
    """It marks its jobs in SQL, so that its workers know them too."""

    def __init__(self, store: JobStore, dispatcher: Dispatcher, runtime: str) -> None:
        super().__init__(store, dispatcher, runtime)
        self._runtime = runtime
        self._job_ids: set[str] = set()
        self._has_new_jobs = False

    def take(self, job_ids: Iterable[str]) -> None:
        known = len(self._job_ids)
        self._job_ids.update(job_ids)
        self._has_new_jobs |= len(self._job_ids) > known

    def _sending(self, queues: list[str]) -> dict[str, Callable[[], object]]:
        return {"mark its jobs": lambda: self._mark(queues)} | super()._sending(queues)

    def _mark(self, queues: list[str]) -> None:
        """Marks new jobs, and in an idle queue also those that another command took and left."""
        is_in_flight = or_(Job.status == Status.IN_PROGRESS, Job.sent_stamp > WITH_ITS_PARTS)
        is_waiting = Job.status == Status.PENDING, Job.runtime.is_distinct_from(self._runtime)
        with self._store.db.read() as session:
            if not self._has_new_jobs:
                busy = exists().where(
                    Job.status.in_(LIVE), Job.runtime == self._runtime, is_in_flight
                )
                queues = [
                    q for q in queues if not session.scalar(select(busy.where(Job.queue == q)))
                ]
            # A folder's job stands for its downloads, which the command does not name.
            with_parents = select(Job.id, Child.parent_id).outerjoin(
                Child, Child.child_id == Job.id
            )
            found = session.execute(with_parents.where(*is_waiting, Job.queue.in_(queues)))
            mine = [row.id for row in found if not self._job_ids.isdisjoint(row)]
        # A message on another broker is of no use here. A job that waits for parts stays aside.
        stamp = case((Job.sent_stamp == WITH_ITS_PARTS, WITH_ITS_PARTS))
        for ids in sharing_the_lock(self._store, chunks(mine)):
            # Not `status = PENDING`, for which SQLite would pass over every pending job.
            marked = update(Job).where(Job.id.in_(ids), Job.status != Status.IN_PROGRESS)
            with self._store.db.write() as session:
                session.connection().execute(marked.values(runtime=self._runtime, sent_stamp=stamp))
        self._has_new_jobs = False

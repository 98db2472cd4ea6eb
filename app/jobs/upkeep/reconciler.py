"""Makes the broker agree with SQL: rescues dead workers' jobs and sends missing messages.

Any number of reconcilers may run at once. The worst they can do is send a message twice, and
the second one claims nothing.
"""

import logging
from collections import Counter
from collections.abc import Callable
from functools import partial

from sqlalchemy import bindparam, exists, literal, select, true, union_all, update

from app.core.db import UtcDateTime
from app.core.machine import is_known_dead
from app.jobs import transitions
from app.jobs.awaiting import Waker
from app.jobs.faults import contained
from app.jobs.limits import hosts
from app.jobs.limits.disk import wake_those_that_fit
from app.jobs.limits.folders import wake_for_returned_drives
from app.jobs.models import LIVE, Job, OpenSubmission, Status, snapshot
from app.jobs.sending.admission import Admission
from app.jobs.sending.deliveries import Dispatcher
from app.jobs.sending.lost import LostMessages
from app.jobs.store import JobStore
from app.jobs.submission import discard_abandoned
from app.jobs.upkeep.chore_errors import ChoreErrors
from app.jobs.upkeep.clock import end_waits_from_the_future
from app.jobs.upkeep.tidy import tidy_finished

log = logging.getLogger(__name__)

_RUNNING = select(Job.__table__).where(Job.status == Status.IN_PROGRESS)


PASS_EVERY_S = 0.5
_IDLE_REST_S = 1.0  # Whoever submits also sends, so no job waits for this.
_AWAITING_REST_S = 0.2
_SHORTEST_REST_S = 0.02
_MOST_DUE = 5000

_UNTIDY, _UNSEALED = " untidy", " unsealed"  # No queue has such a name.
_DUE = select(Job.seq).where(Job.next_attempt_after <= bindparam("now", type_=UtcDateTime))
_END_DELAYS = (
    update(Job)
    .where(Job.seq.in_(_DUE.limit(_MOST_DUE).with_for_update(skip_locked=True)))
    .values(next_attempt_after=None)
)


class Reconciler:
    def __init__(
        self,
        store: JobStore,
        dispatcher: Dispatcher,
        runtime: str | None = None,
        chore_errors: ChoreErrors | None = None,
    ) -> None:
        """With `runtime`, it sends only the jobs of one command's private workers."""
        self._store = store
        self._dispatcher = dispatcher
        self._admission = Admission(store, runtime)
        self._chore_errors = chore_errors or ChoreErrors()
        queues = store.registry.queues
        self._lost = {
            name: LostMessages(store, dispatcher, self._admission, name) for name in queues
        }
        checks = {name: exists().where(Job.status.in_(LIVE), Job.queue == name) for name in queues}
        checks[_UNTIDY] = exists().where(Job.needs_tidy == true())
        checks[_UNSEALED] = exists(select(OpenSubmission))
        work = union_all(*(select(literal(name)).where(check) for name, check in checks.items()))
        # As plain text, because this one statement is all that an idle service does.
        self._work = str(work.compile(store.db.engine, compile_kwargs={"literal_binds": True}))
        self._rest_s = PASS_EVERY_S
        self._waker = Waker(store)

    def run_once(self) -> float:
        """Return how long the next pass can wait."""
        self._rest_s, work = PASS_EVERY_S, []
        with (
            self._chore_errors.contained("look for work"),
            self._store.db.engine.connect() as reading,
        ):
            work = list(reading.exec_driver_sql(self._work).scalars())
        for name, chore in self._chores(work).items():
            with self._chore_errors.contained(name):
                chore()
        return self._rest_s if work else _IDLE_REST_S

    def rescue(self) -> None:
        """Take jobs from workers that died or froze."""
        store = self._store
        now = store.db.now()
        with store.db.engine.connect() as connection:
            running = connection.execute(_RUNNING).all()
        batch_sizes = Counter((row.worker, row.started_at) for row in running)
        dead = {worker for worker, _ in batch_sizes if is_known_dead(worker or "")}
        for row in running:
            if row.lease_expires_at is None or row.lease_expires_at < now or row.worker in dead:
                job = snapshot(row)
                with contained(job, "rescue"), store.db.write() as session:
                    is_free = transitions.lock_if_free(session, job.id)
                    is_batched = batch_sizes[job.worker, job.started_at] > 1
                    if is_free and transitions.rescue(store, session, job, is_batched):
                        log.warning("Rescued %s from a dead or frozen worker", job.name)

    def send(self, queue: str) -> None:
        if deliveries := self._admission.admit([queue]):
            self._dispatcher.send(deliveries)

    def _chores(self, work: list[str]) -> dict[str, Callable[[], object]]:
        store, chores = self._store, dict[str, Callable[[], object]]()
        if queues := [name for name in work if name in self._lost]:
            chores["rescue jobs"] = self.rescue
            chores["end delays"] = self._end_delays
            chores["wake waiting jobs"] = self._wake
            chores["find room"] = partial(wake_those_that_fit, store, self._admission.runtime)
            chores["find drives"] = partial(wake_for_returned_drives, store)
            chores["follow the clock"] = partial(end_waits_from_the_future, store.db)
            chores |= self._sending(queues)
        if _UNTIDY in work:
            chores["tidy up"] = partial(tidy_finished, store)
        if _UNSEALED in work:
            chores["discard interrupted submissions"] = partial(discard_abandoned, store)
        return chores

    def _sending(self, queues: list[str]) -> dict[str, Callable[[], object]]:
        chores: dict[str, Callable[[], object]] = {}
        for queue in queues:
            chores[f"resend to {queue}"] = self._lost[queue].repair
            chores[f"share {queue} among hosts"] = partial(self._admission.preempt, queue)
            chores[f"send to {queue}"] = partial(self.send, queue)
        return chores

    def _wake(self) -> None:
        if self._waker.run_once():
            self._rest_s = min(self._rest_s, _AWAITING_REST_S)

    def _end_delays(self) -> None:
        db = self._store.db
        now = db.now()
        with db.read() as session:
            is_any_due = session.connection().scalar(_DUE.limit(1), {"now": now}) is not None
            # A slowed host may be ready again long before the next pass.
            for busy in hosts.held(session, now):
                ready_in_s = max((busy.held_until - now).total_seconds(), busy.gap_s / 4)
                self._rest_s = max(min(self._rest_s, ready_in_s), _SHORTEST_REST_S)
        if is_any_due:
            with db.write() as session:
                session.connection().execute(_END_DELAYS, {"now": now})

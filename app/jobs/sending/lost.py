"""Finds the messages that the broker lost, and those that should no longer be waited for."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, bindparam, select

from app.jobs.limits.readiness import IS_READY
from app.jobs.models import WITH_ITS_PARTS, Job
from app.jobs.sending.admission import AHEAD, Admission, withdraw
from app.jobs.sending.backlog import Backlog
from app.jobs.sending.deliveries import Dispatcher, deliveries_of
from app.jobs.store import JobStore

GRACE_S = 1.0
_MAX_GRACE_S = 30.0
_MOST_AT_ONCE = 5000
_SLOW_LOOK_S = 0.05

_SENT = (
    select(Job.id, Job.sent_stamp, Job.priority, Job.runtime)
    .where(Job.queue == bindparam("queue"), Job.sent_stamp.is_not(None), IS_READY)
    .order_by(Job.sent_stamp, Job.seq)
    .limit(_MOST_AT_ONCE)
)


@dataclass
class _Missing:
    """A ready job whose message is not in its queue."""

    since: float
    resends: int = 0


class LostMessages:
    """Watches one queue."""

    def __init__(
        self, store: JobStore, dispatcher: Dispatcher, admission: Admission, queue: str
    ) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._admission = admission
        self._queue = queue
        self._backlog = Backlog(queue, admission.runtime)
        self._missing: dict[tuple[str, int], _Missing] = {}
        self._rests_until = 0.0

    def repair(self) -> None:
        if time.monotonic() < self._rests_until:
            return
        db, runtime, started = self._store.db, self._admission.runtime, time.monotonic()
        with db.engine.connect() as connection:
            sent = connection.execute(_SENT, {"queue": self._queue, "now": db.now()}).all()
            sent = [row for row in sent if runtime in (None, row.runtime)]
            top = next(self._backlog.by_priority(connection, db.now()), None) if sent else None
        # The query scans every extraction that waits for its parts, and there may be 100,000.
        if (took := time.monotonic() - started) > _SLOW_LOOK_S:
            self._rests_until = started + min(10 * took, 5)
        overdue = self._overdue(sent)
        # Another runtime's message was on another broker, so its job goes through admission again.
        to_withdraw = self._out_of_place(sent, top and top[0])
        to_withdraw |= {row.id for row in overdue if row.runtime != runtime}
        if to_withdraw:
            with db.write() as session:
                withdraw(session, sorted(to_withdraw))
        by_stamp = defaultdict(list)
        for row in overdue:
            if row.id not in to_withdraw:
                by_stamp[row.sent_stamp].append(row.id)
        for stamp, job_ids in by_stamp.items():
            # With the same stamp, so that the first message still counts if it was only slow.
            with db.read() as session:
                deliveries = deliveries_of(session, job_ids, stamp)
            self._dispatcher.send(deliveries)

    def _out_of_place(self, sent: Sequence[Row[Any, Any, Any, Any]], top: int | None) -> set[str]:
        """Chord callbacks bypass admission, so they can overfill a queue or jump it."""
        most = 2 * (self._admission.slots(self._queue) + AHEAD)
        priorities = [top, *(row.priority for row in sent)]
        best = max((priority for priority in priorities if priority is not None), default=0)
        jumped = [row for row in sent if row.sent_stamp == WITH_ITS_PARTS and row.priority < best]
        return {row.id for row in (*sent[most:], *jumped)}

    def _overdue(self, sent: Sequence[Row[Any, Any, Any, Any]]) -> list[Row[Any, Any, Any, Any]]:
        """A message that just left is with a worker. One that stays unclaimed was lost."""
        queued = self._dispatcher.queued_job_ids(self._queue) if sent else set()
        now, known, overdue = time.monotonic(), self._missing, []
        self._missing = {}
        for row in sent:
            key = row.id, row.sent_stamp
            if row.id in queued:
                continue
            missing = self._missing[key] = known.get(key) or _Missing(now)
            if now > missing.since + self._grace_s(missing.resends):
                self._missing[key] = _Missing(now, missing.resends + 1)
                overdue.append(row)
        return overdue

    def _grace_s(self, resends: int) -> float:
        # A worker holds rate-limited messages before it claims their jobs.
        interval_s = self._store.registry.queues[self._queue].interval_s(self._store.settings)
        held_s = self._admission.slots(self._queue) * interval_s
        return min(GRACE_S * 2.0 ** min(resends, 10), _MAX_GRACE_S) + held_s

"""The state of the queues and the processes that serve them."""

import os
import tempfile
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.core.db import unavailable
from app.jobs.config import get_config
from app.jobs.lane import LIMIT_RATE
from app.jobs.limits import holds, hosts
from app.jobs.limits.pacing import lock_gate
from app.jobs.models import LIVE, Heartbeat, Job, Status
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats
from app.jobs.views.documents import HostView, QueueView, StatusView, WorkerView
from app.results.publish import nearest_existing


def read_status(
    session: Session, names: Iterable[str], now: datetime, broker: Literal["up", "down", "none"]
) -> StatusView:
    processes = heartbeats.alive(session, now)
    shared = [process for process in processes if not process.private]
    live = select(Job.queue, Job.status, func.count()).where(Job.status.in_(LIVE))
    counts = {(q, s): n for q, s, n in session.execute(live.group_by(Job.status, Job.queue))}
    held = {(hold.queue, hold.type): hold for hold in holds.active(session, now)}

    def describe(queue: str) -> QueueView:
        pending = counts.get((queue, Status.PENDING), 0)
        waiting = select(Job).filter_by(status=Status.PENDING, queue=queue).order_by(Job.seq)
        oldest = session.scalar(waiting.limit(1)) if pending else None
        cooldown = held.get((queue, holds.COOLDOWN))
        return QueueView(
            name=queue,
            pending=pending,
            running=counts.get((queue, Status.IN_PROGRESS), 0),
            oldest_waiting_s=(now - oldest.queued_at).total_seconds() if oldest else None,
            oldest_waiting_job=oldest.id if oldest else None,
            workers=sum(queue in process.queues for process in shared),
            paused=(queue, holds.PAUSE) in held,
            cooldown_until=cooldown.ends_at if cooldown else None,
        )

    queues = [describe(queue) for queue in names]
    reconcilers = sum(process.role == heartbeats.RECONCILER for process in shared)
    warnings = [
        f"No worker serves the {queue.name} queue, which has {queue.pending} waiting."
        for queue in queues
        if queue.pending and not any(queue.name in process.queues for process in processes)
    ]
    warnings += [
        f"The {process.role} keeps failing to {chore}; see its log."
        for process in processes
        for chore in process.failing_chores
    ]
    if broker == "down":
        warnings.append("The broker does not answer. Jobs are safe, and run when it is back.")
    if not reconcilers:
        warnings.append(
            "No reconciler is running, so retries and rescues wait. "
            "Start `tugline up` or `tugline reconcile`."
        )
    return StatusView(
        broker=broker,
        queues=queues,
        workers=[_worker(process) for process in processes],
        reconcilers=reconcilers,
        speed_limit=get_config(session, LIMIT_RATE) or None,
        hosts=[
            HostView(
                host=busy.host,
                reason=busy.reason,
                held_until=busy.held_until if busy.held_until > now else None,
                gap_s=round(busy.gap_s, 2),
            )
            for busy in hosts.held(session, now)
        ],
        warnings=warnings,
    )


def _worker(row: Heartbeat) -> WorkerView:
    return WorkerView(
        role=row.role,
        host=row.process.partition("/")[0],
        pid=int(row.process.rpartition("/")[2]),
        queues=row.queues,
        concurrency=row.concurrency,
        private=row.private,
        started_at=row.started_at,
        seen_at=row.seen_at,
    )


def why_unwritable(store: JobStore) -> str | None:
    """Makes a trial write, since free room says nothing of quotas or permissions."""
    settings = store.settings
    for path in (settings.home, settings.parts_dir, settings.output_dir):
        folder = nearest_existing(path)
        try:
            with tempfile.TemporaryFile(dir=folder, prefix=".tugline-") as trial:
                os.write(trial.fileno(), b"\1")
        except OSError as error:
            return f"Cannot write to {folder}: {error.strerror}"
    try:
        with store.db.write() as session:
            lock_gate(session, "health").turn += 1
    except DBAPIError as error:
        return unavailable(error).message
    return None

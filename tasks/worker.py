"""What a worker does besides running tasks: its store, heartbeat, logs and shutdown.

The prefork parent never keeps a database connection or a thread, since a child forked in the
middle of its transaction would find SQLite locked for good. The first child beats for it.
"""

import gc
import logging
import os
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from billiard.process import current_process
from celery import signals
from sqlalchemy.exc import DBAPIError

import celeryconfig
from app.core.errors import TuglineError
from app.core.log import configure_logging
from app.core.machine import process_id
from app.core.settings import load_settings
from app.jobs.running.lease import Shutdown
from app.jobs.running.runner import TaskRun, run_job
from app.jobs.sending.admission import Admission
from app.jobs.sending.deliveries import BrokerUnavailable, Delivery, Ticket
from app.jobs.store import JobStore
from app.jobs.upkeep.heartbeats import WORKER, HeartbeatThread, sign_off
from app.lanes import REGISTRY
from app.runtime.private import PRIVATE_VARIABLE
from app.runtime.storage import open_store, preload_kinds
from tasks.dispatch import CeleryDispatcher

log = logging.getLogger(__name__)

_CLAIMS_NOTHING = -1  # No job has this stamp.


@dataclass
class _Worker:
    process: str = ""
    queues: list[str] = field(default_factory=list)
    concurrency: int = 1
    shutdown: Shutdown = field(default_factory=Shutdown)


_worker = _Worker()


@cache
def worker_store() -> JobStore:
    return open_store(load_settings())


@cache
def _admission() -> Admission:
    return Admission(worker_store(), os.environ.get(PRIVATE_VARIABLE))


@cache
def _dispatcher() -> CeleryDispatcher:
    return CeleryDispatcher(celeryconfig.broker_url)


def run(job_id: str, stamp: int | None, how: str, *, is_in_chord: bool) -> str | None:
    # A chord's callback waits for this task, so it takes no further jobs.
    task = TaskRun(_worker.shutdown, None if is_in_chord else _admission())
    status = run_job(worker_store(), job_id, stamp=stamp, how=how, task=task)
    if not _worker.shutdown.is_set():
        _follow_up(task, job_id)
    return status and status.value


def _follow_up(task: TaskRun, job_id: str) -> None:
    """So that neither the slot that is now free nor any child job waits for a reconciler."""
    # A batch's job that did not complete gets a task of its own, whose ending Flower shows.
    others = [Ticket(job.id, job.kind) for job in task.incomplete if job.id != job_id]
    deliveries = [Delivery(_CLAIMS_NOTHING, (ticket,)) for ticket in others]
    try:
        deliveries += _admission().admit(task.added_to)
        deliveries += _admission().admit(_worker.queues, only_if_low=True)
        if deliveries:
            _dispatcher().send(deliveries)
    except (DBAPIError, BrokerUnavailable) as error:
        log.info("The next job was left for the reconciler: %s", type(error).__name__)


@signals.setup_logging.connect
def _set_up_logging(**_: Any) -> None:
    configure_logging(load_settings(), "worker")


@signals.celeryd_after_setup.connect
def _prepare(instance: Any, **_: Any) -> None:
    _worker.process = process_id()
    _worker.queues = [
        name for name in REGISTRY.queues if name in instance.app.amqp.queues.consume_from
    ]
    _worker.concurrency = instance.concurrency
    _worker.shutdown = Shutdown(may_exit=True)
    configure_logging(load_settings(), ",".join(_worker.queues))
    try:
        worker_store().db.close()
    except TuglineError as error:
        raise SystemExit(error.message) from None  # Celery would swallow an ordinary exception.
    preload_kinds(_worker.queues)
    instance.app.backend  # noqa: B018 - made here, so that each child need not make its own
    gc.freeze()  # A collection in a child would otherwise copy the pages that it shares.


@signals.worker_process_init.connect
def _start_heartbeat(**_: Any) -> None:
    if not getattr(current_process(), "index", 0):
        HeartbeatThread(
            worker_store().db,
            _worker.process,
            WORKER,
            queues=_worker.queues,
            concurrency=_worker.concurrency,
            private=PRIVATE_VARIABLE in os.environ,
        ).start()


@signals.worker_shutting_down.connect
def _hand_jobs_back(**_: Any) -> None:
    _worker.shutdown.set()


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    sign_off(worker_store().db, _worker.process)

"""One task for each kind of job. It takes the job's id: a message is only a hint to look at SQL.

    download ─┐
    download ─┼─ chord ─> extract          media          fic (rate-limited)
    download ─┘

A task ends as its job did, and counts toward its chord either way, so a callback always fires.
"""

import re
from contextlib import suppress
from typing import Any, NoReturn

from celery import shared_task, states
from celery.exceptions import Ignore, Retry
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from app.jobs.models import Job, Status
from app.lanes import REGISTRY
from tasks.dispatch import STAMP_HEADER
from tasks.worker import run, worker_store

_QUERY = re.compile(r"(https?://[^\s?#]*)[?#]\S*")


class JobFailed(Exception):
    pass


class JobWaits(Exception):
    pass


def _end_unsuccessfully(task: Any, job: Job | None) -> NoReturn:
    if job and job.status is Status.FAILED:
        raise JobFailed(_message(job, f"{job.error_message} [{job.error_code}]"))
    # Celery counts a chord's part only when it succeeds or fails.
    if task.request.chord:
        task.backend.on_chord_part_return(task.request, states.SUCCESS, None)
    if job and job.status.is_live:
        # Raised by hand, this only reports: the reconciler sends the job again.
        raise Retry(exc=JobWaits(_message(job, job.note or "It is not this message's turn")))
    if task.app.conf.worker_send_task_events:
        task.send_event("task-revoked", retry=False)
    raise Ignore


def _message(job: Job, reason: str) -> str:
    """Without URLs' queries, which may hold signatures."""
    return _QUERY.sub(r"\1", f"{job.name}: {reason}")


def _run(task: Any, *arguments: Any) -> str | None:
    """`task(job_id)`, or as a chord's callback `task(the parts' results, job_id)`."""
    *results, job_id = arguments
    how = f"as the chord callback of {len(results[0])} part(s)" if results else ""
    status = run(job_id, task.request.get(STAMP_HEADER), how, is_in_chord=bool(task.request.chord))
    if status != Status.COMPLETED:
        with suppress(DBAPIError):
            if not (job := _look_up(job_id)) or job.status is not Status.COMPLETED:
                _end_unsuccessfully(task, job)
    return status


def _look_up(job_id: str) -> Job | None:
    with worker_store().db.read() as session:
        return session.scalar(select(Job).where(Job.id == job_id))


def _task(kind: str) -> Any:
    def task(self: Any, *arguments: Any, job_id: str | None = None) -> str | None:
        return _run(self, *arguments, *filter(None, [job_id]))

    task.__name__ = task.__qualname__ = kind
    return shared_task(name=f"tugline.{kind}", bind=True, throws=(JobFailed,))(task)


TASKS = {kind: _task(kind) for kind in REGISTRY.kinds}


def __getattr__(kind: str) -> Any:
    """`from tasks.jobs import fic`"""
    if kind not in TASKS:
        raise AttributeError(kind)
    return TASKS[kind]

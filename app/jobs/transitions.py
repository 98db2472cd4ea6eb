"""Every change of a job's status. Each is one conditional UPDATE, so no two can both win.

    PENDING -> IN_PROGRESS                 claim
    IN_PROGRESS -> COMPLETED               complete
    IN_PROGRESS -> PENDING or FAILED       settle_error, hand_back, rescue
    PENDING or IN_PROGRESS -> CANCELLED    cancel
    PENDING or IN_PROGRESS -> FAILED       abandon
    finished -> PENDING                    requeue

A function returns the changed job, or None if its condition did not hold. The fence rises with
every claim and whenever a job is taken from its worker, and all that a worker writes is
conditional on the fence it claimed.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import BindParameter, ColumnElement, and_, bindparam, delete, exists, insert, or_
from sqlalchemy import update as sql_update
from sqlalchemy.orm import Session, aliased

from app.db import UtcDateTime
from app.errors import JobError, PermanentError, Snooze
from app.jobs import holds
from app.jobs.kind import Outcome
from app.jobs.models import LIVE, Dependency, EventType, Hold, Job, JobEvent, JobSecret, Status
from app.jobs.store import JobStore
from app.urls import redact

MAX_MESSAGE_LENGTH = 2000


@dataclass(frozen=True)
class Progress:
    percent: int
    bytes_done: int
    bytes_total: int | None
    note: str | None = None

    def columns(self) -> dict[str, Any]:
        return {
            "progress_percent": self.percent,
            "bytes_done": self.bytes_done,
            "bytes_total": self.bytes_total,
            "note": self.note,
        }


def is_ready(now: datetime | BindParameter[datetime]) -> ColumnElement[bool]:
    """The condition under which a job may start."""
    part = aliased(Job)
    return and_(
        Job.status == Status.PENDING,
        Job.attempt < Job.max_attempts,
        or_(Job.next_attempt_after.is_(None), Job.next_attempt_after <= now),
        ~exists().where(Hold.queue == Job.queue, holds.in_force(now)).correlate(Job),
        ~exists()
        .where(
            Dependency.extract_job_id == Job.id,
            Dependency.download_job_id == part.id,
            part.finished_at.is_(None),
        )
        .correlate(Job),
    )


def record(session: Session, job_id: str, event: EventType, message: str, now: datetime) -> None:
    row = {"job_id": job_id, "type": event, "message": _shown(message), "created_at": now}
    session.connection().execute(insert(JobEvent), row)


def claim(store: JobStore, session: Session, job_id: str, worker: str, how: str = "") -> Job | None:
    now = store.db.now()
    job = _change(
        session,
        [Job.id == job_id, _is_ready_at_parameter().params(ready_at=now)],
        status=Status.IN_PROGRESS,
        attempt=Job.attempt + 1,
        fence=Job.fence + 1,
        worker=worker,
        lease_expires_at=now + timedelta(seconds=store.settings.lease_s),
        next_attempt_after=None,
        sent_stamp=None,
        note=None,
        started_at=now,
        updated_at=now,
    )
    if job:
        host, pid = worker.partition("/")[0], worker.rpartition("/")[2]
        message = f"Attempt {job.attempt} of {job.max_attempts} on {host} (pid {pid}) {how}"
        record(session, job.id, EventType.STARTED, message.strip(), now)
    return job


def renew(
    store: JobStore, session: Session, held: Job, progress: Progress, speed: int | None
) -> Job | None:
    now = store.db.now()
    return _change(
        session,
        _still_held(held),
        lease_expires_at=now + timedelta(seconds=store.settings.lease_s),
        updated_at=now,
        bytes_per_second=speed,
        **progress.columns(),
    )


def complete(
    store: JobStore, session: Session, held: Job, outcome: Outcome, progress: Progress
) -> Job | None:
    now = store.db.now()
    job = _change(
        session,
        _still_held(held),
        **_finishing(Status.COMPLETED, None, now),
        progress_percent=100,
        bytes_done=progress.bytes_done,
        bytes_total=progress.bytes_total,
        output=outcome.output and str(outcome.output),
        result=outcome.result,
        name=outcome.name or held.name,
    )
    if job:
        # The row is locked and the fence checked, so no rescue or cancel can come in between.
        if outcome.publish:
            outcome.publish(session)
        session.connection().execute(delete(JobSecret).where(JobSecret.job_id == held.id))
        _announce(store, session, job, job.output or "", now)
    return job


def settle_error(store: JobStore, session: Session, held: Job, error: JobError) -> Job | None:
    if isinstance(error, Snooze):
        delay = store.settings.retry_delay_s if error.delay_s is None else error.delay_s
        return _wait(store, session, _still_held(held), EventType.SNOOZED, error.message, delay)
    if isinstance(error, PermanentError) or held.attempt >= held.max_attempts:
        return _end(store, session, _still_held(held), Status.FAILED, error)
    reason = f"Attempt {held.attempt} of {held.max_attempts} failed: {error.message}"
    delay = store.settings.retry_delay_s
    return _wait(store, session, _still_held(held), EventType.RETRY_SCHEDULED, reason, delay)


def hand_back(store: JobStore, session: Session, held: Job) -> Job | None:
    reason = "Its worker was stopped"
    return _wait(store, session, _still_held(held), EventType.HANDED_BACK, reason, 0)


def rescue(store: JobStore, session: Session, seen: Job) -> Job | None:
    """Take a job from a worker that died or froze. A renewal since it was `seen` prevents it."""
    unchanged = [*_still_held(seen), Job.lease_expires_at == seen.lease_expires_at]
    event = EventType.RECOVERED_FROM_RESTART
    reason = f"Its worker died or froze in attempt {seen.attempt} of {seen.max_attempts}"
    if seen.attempt >= seen.max_attempts:
        return _end(store, session, unchanged, Status.FAILED, PermanentError(event, reason))
    return _wait(store, session, unchanged, event, reason, 0)


def cancel(store: JobStore, session: Session, job_id: str) -> Job | None:
    job = _end(store, session, [Job.id == job_id, Job.status.in_(LIVE)], Status.CANCELLED, None)
    if job:
        joined = or_(Dependency.extract_job_id == job_id, Dependency.download_job_id == job_id)
        session.execute(delete(Dependency).where(joined))
    return job


def abandon(store: JobStore, session: Session, job_id: str, error: JobError) -> Job | None:
    """Fail a live job from outside its worker, such as one that waited too long."""
    return _end(store, session, [Job.id == job_id, Job.status.in_(LIVE)], Status.FAILED, error)


def requeue(store: JobStore, session: Session, seen: Job, reason: str) -> Job | None:
    """Give a job a fresh set of attempts, due at once, if its status is still the one `seen`."""
    now = store.db.now()
    job = _change(
        session,
        [Job.id == seen.id, Job.status == seen.status, Job.fence == seen.fence],
        **_releasing(Status.PENDING, now),
        attempt=0,
        max_attempts=store.settings.max_attempts,
        next_attempt_after=None,
        note=None,
        progress_percent=0,
        bytes_done=0,
        output=None,
        result={},
        error_code=None,
        error_message=None,
        needs_tidy=False,
        queued_at=now,
        finished_at=None,
    )
    if job:
        record(session, job.id, EventType.REQUEUED, reason, now)
    return job


@cache
def _is_ready_at_parameter() -> ColumnElement[bool]:
    return is_ready(bindparam("ready_at", type_=UtcDateTime))


def _still_held(held: Job) -> list[ColumnElement[bool]]:
    return [Job.id == held.id, Job.status == Status.IN_PROGRESS, Job.fence == held.fence]


def _change(session: Session, where: list[ColumnElement[bool]], **values: Any) -> Job | None:
    statement = sql_update(Job).where(*where).values(values).returning(Job)
    options = {"synchronize_session": False, "populate_existing": True}
    return session.scalars(statement, execution_options=options).one_or_none()


def _releasing(status: Status, now: datetime) -> dict[str, Any]:
    return {
        "status": status,
        "fence": Job.fence + 1,
        "lease_expires_at": None,
        "sent_stamp": None,
        "bytes_per_second": None,
        "updated_at": now,
    }


def _finishing(status: Status, error: JobError | None, now: datetime) -> dict[str, Any]:
    return _releasing(status, now) | {
        "error_code": error and str(error.code),
        "error_message": error and _shown(error.message),
        "next_attempt_after": None,
        "note": None,
        "needs_tidy": True,
        "finished_at": now,
    }


def _wait(
    store: JobStore,
    session: Session,
    where: list[ColumnElement[bool]],
    event: EventType,
    reason: str,
    delay_s: float,
) -> Job | None:
    now = store.db.now()
    refunded = event in (EventType.SNOOZED, EventType.HANDED_BACK)
    job = _change(
        session,
        where,
        **_releasing(Status.PENDING, now),
        attempt=Job.attempt - int(refunded),
        next_attempt_after=now + timedelta(seconds=delay_s) if delay_s > 0 else None,
        note=_shown(reason),
    )
    if job:
        record(session, job.id, event, reason, now)
    return job


def _end(
    store: JobStore,
    session: Session,
    where: list[ColumnElement[bool]],
    status: Status,
    error: JobError | None,
) -> Job | None:
    now = store.db.now()
    job = _change(session, where, **_finishing(status, error, now))
    if job:
        _announce(store, session, job, f"{error.code}: {error.message}" if error else "", now)
    return job


def _announce(store: JobStore, session: Session, job: Job, message: str, now: datetime) -> None:
    record(session, job.id, EventType(job.status), message, now)
    store.kind(job.kind).on_finished(session, job)
    for listener in store.listeners:
        listener(session, job)


def _shown(message: str) -> str:
    return redact(message)[:MAX_MESSAGE_LENGTH]

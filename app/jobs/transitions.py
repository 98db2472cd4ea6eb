"""Every change of a job's status. Each is one conditional UPDATE, so no two can both win.

    PENDING -> IN_PROGRESS                 claim
    IN_PROGRESS -> COMPLETED               complete
    IN_PROGRESS -> PENDING or FAILED       settle_error, hand_back, rescue
    PENDING or IN_PROGRESS -> PENDING      pause
    PENDING or IN_PROGRESS -> CANCELLED    cancel
    PENDING or IN_PROGRESS -> FAILED       abandon
    any -> PENDING                         requeue

A function returns the changed job, or None if its condition did not hold. The fence rises with
every change of status, and all that a worker writes is conditional on the fence it claimed.

The statements are built once, since building one costs more than running it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Executable,
    and_,
    bindparam,
    delete,
    exists,
    insert,
    or_,
    select,
    true,
    update,
)
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from app.core.errors import HostBusy, JobError, PermanentError, Snooze
from app.core.urls import redact
from app.jobs.faults import contained
from app.jobs.limits import holds, hosts
from app.jobs.limits.readiness import IS_READY
from app.jobs.models import LIVE, Dependency, EventType, Job, JobEvent, JobSecret, Status, stamp_at
from app.jobs.store import JobStore

MAX_MESSAGE_LENGTH = 2000
MOST_SNOOZES = 100
_PROMPT_SNOOZES = 3
_LONGEST_BACKOFF_S = 900

_TABLES = Job.metadata.tables
_jobs = _TABLES[Job.__tablename__]
_COLUMNS = _jobs.c.keys()

_IS_THE_JOB = _jobs.c.id == bindparam("job")
_SAME_FENCE = _jobs.c.fence == bindparam("seen_fence")
_SAME_LEASE = and_(_SAME_FENCE, _jobs.c.lease_expires_at == bindparam("seen_lease"))
_IS_LIVE = _jobs.c.status.in_(LIVE)
_IS_RUNNING = _jobs.c.status == Status.IN_PROGRESS
_IS_PAUSED = _jobs.c.paused == true()
_CAN_PAUSE = and_(_jobs.c.status == Status.PENDING, ~_jobs.c.paused)
_IS_READY_FOR_STAMP = and_(IS_READY, _jobs.c.sent_stamp == bindparam("stamp"))
_ADD_EVENT = insert(_TABLES[JobEvent.__tablename__])
_UNJOIN = delete(Dependency).where(
    or_(
        Dependency.extract_job_id == bindparam("job"),
        Dependency.download_job_id == bindparam("job"),
    ),
    exists().where(_IS_THE_JOB, _jobs.c.status != Status.COMPLETED),
)
_ERASE_SECRETS = delete(JobSecret).where(JobSecret.job_id == bindparam("job"))


@dataclass(frozen=True)
class Progress:
    percent: int
    bytes_done: int
    bytes_total: int | None
    note: str | None = None


@dataclass(frozen=True)
class Completion:
    output: Path | None = None
    result: dict[str, Any] = field(default_factory=dict)
    name: str | None = None
    # Runs in the transaction that completes the job, and only if the worker still holds it.
    # Renames and row changes belong here; slow work does not. It may raise a `JobError`.
    publish: Callable[[Session], None] | None = None


class _Where(NamedTuple):
    condition: ColumnElement[bool]
    parameters: dict[str, Any]


def claim(
    store: JobStore,
    session: Session,
    job_id: str,
    worker: str,
    how: str = "",
    stamp: int | None = None,
) -> Job | None:
    """With a message's stamp, only if that message was not withdrawn or replaced."""
    now = store.db.now()
    parameters = {"job": job_id, "now": now, "stamp": stamp}
    job = _change(
        session,
        _Where(IS_READY if stamp is None else _IS_READY_FOR_STAMP, parameters),
        attempts=1,
        status=Status.IN_PROGRESS,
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
        _record(session, job, EventType.STARTED, message.strip())
        hosts.note_start(session, job, now)
    return job


def is_held(session: Session, held: Job) -> bool:
    where = _held(held)
    query = select(_jobs.c.id).where(_IS_THE_JOB, where.condition)
    return session.connection().scalar(query, where.parameters) is not None


def lock_if_free(session: Session, job_id: str) -> bool:
    """A frozen worker may hold the row's lock, and the other jobs must not wait for it."""
    free = select(_jobs.c.id).where(_jobs.c.id == job_id)
    return session.scalar(free.with_for_update(key_share=True, skip_locked=True)) is not None


def renew(
    store: JobStore, session: Session, held: Job, progress: Progress, speed: int | None
) -> Job | None:
    now = store.db.now()
    return _change(
        session,
        _held(held),
        lease_expires_at=now + timedelta(seconds=store.settings.lease_s),
        updated_at=now,
        progress_percent=progress.percent,
        bytes_done=progress.bytes_done,
        bytes_total=progress.bytes_total,
        bytes_per_second=speed,
        note=progress.note,
    )


def complete(
    store: JobStore, session: Session, held: Job, outcome: Completion, progress: Progress
) -> Job | None:
    job = _change(
        session,
        _held(held),
        **_finishing(Status.COMPLETED, None, store.db.now()),
        progress_percent=100,
        bytes_done=progress.bytes_done,
        bytes_total=progress.bytes_total,
        output=outcome.output and str(outcome.output),
        result=outcome.result,
        name=outcome.name or held.name,
        warnings=held.warnings,
    )
    if job:
        # The row is locked and the fence checked, so no rescue or cancel can come in between.
        if outcome.publish:
            outcome.publish(session)
        session.connection().execute(_ERASE_SECRETS, {"job": job.id})
        _record(session, job, EventType.COMPLETED, job.output or "")
        for listener in store.listeners:
            listener(session, job)
    return job


def settle_error(
    store: JobStore, session: Session, held: Job, error: JobError, bytes_done: int = 0
) -> Job | None:
    now, where = store.db.now(), _held(held)
    if isinstance(error, HostBusy) and is_held(session, held):
        error = hosts.note_refusal(session, held, error, now)
    delay = store.settings.retry_delay_s
    if isinstance(error, Snooze) and error.delay_s is not None:
        delay = error.delay_s
    line = {"turn": stamp_at(now + timedelta(seconds=delay))} if error.to_back else {}
    if isinstance(error, Snooze):
        line["snoozes"] = count = _snoozes(session, held, bytes_done, now)
        if count > _PROMPT_SNOOZES:
            delay = max(
                delay, min(max(delay, 1) * 2 ** (count - _PROMPT_SNOOZES), _LONGEST_BACKOFF_S)
            )
        if count <= MOST_SNOOZES:
            line["bytes_done"] = max(bytes_done, held.bytes_done)
            return _wait(store, session, where, EventType.SNOOZED, error.message, delay, **line)
        error = PermanentError(error.code, f"{error.message}, {count} times in a row")
    if isinstance(error, PermanentError) or held.attempt >= held.max_attempts:
        return _end(store, session, where, Status.FAILED, error)
    reason = f"Attempt {held.attempt} of {held.max_attempts} failed: {error.message}"
    return _wait(store, session, where, EventType.RETRY_SCHEDULED, reason, delay, **line)


def _snoozes(session: Session, held: Job, bytes_done: int, now: datetime) -> int:
    """How many in a row, with this one. Under a hold none counts, since the hold backs off."""
    if any(holds.covers(hold, held) for hold in holds.active(session, now, held.queue)):
        return 0
    return 1 if bytes_done > held.bytes_done else held.snoozes + 1


def hand_back(
    store: JobStore, session: Session, held: Job, reason: str = "Its worker was stopped"
) -> Job | None:
    return _wait(store, session, _held(held), EventType.HANDED_BACK, reason, 0)


def pause(store: JobStore, session: Session, job_id: str) -> Job | None:
    """A running job is taken from its worker, and keeps its attempt and its partial files."""
    running = _Where(_IS_RUNNING, {"job": job_id})
    _wait(store, session, running, EventType.HANDED_BACK, "It was paused", 0)
    return _set_paused(store, session, _Where(_CAN_PAUSE, {"job": job_id}), True)


def resume(store: JobStore, session: Session, job_id: str) -> Job | None:
    return _set_paused(store, session, _Where(_IS_PAUSED, {"job": job_id}), False)


def rescue(store: JobStore, session: Session, seen: Job) -> Job | None:
    """Take a job from a worker that died or froze. A renewal since it was `seen` prevents it."""
    unrenewed = _Where(_SAME_LEASE, _held(seen).parameters | {"seen_lease": seen.lease_expires_at})
    event = EventType.RECOVERED_FROM_RESTART
    reason = f"Its worker died or froze in attempt {seen.attempt} of {seen.max_attempts}"
    if seen.attempt >= seen.max_attempts:
        return _end(store, session, unrenewed, Status.FAILED, PermanentError(event, reason))
    return _wait(store, session, unrenewed, event, reason, 0)


def cancel(store: JobStore, session: Session, job_id: str) -> Job | None:
    """A job that has already failed stays so, but loses its join rows too."""
    job = _end(store, session, _Where(_IS_LIVE, {"job": job_id}), Status.CANCELLED, None)
    session.connection().execute(_UNJOIN, {"job": job_id})
    return job


def abandon(store: JobStore, session: Session, job_id: str, error: JobError) -> Job | None:
    """Fail a live job from outside its worker, such as one that waited too long."""
    return _end(store, session, _Where(_IS_LIVE, {"job": job_id}), Status.FAILED, error)


def requeue(store: JobStore, session: Session, seen: Job, reason: str) -> Job | None:
    """Give a job a fresh set of attempts, due at once, if its status is still the one `seen`."""
    now = store.db.now()
    job = _change(
        session,
        _held(seen),
        attempts=-seen.attempt,
        **_releasing(Status.PENDING, now),
        max_attempts=store.settings.max_attempts,
        next_attempt_after=None,
        note=None,
        progress_percent=0,
        bytes_done=0,
        output=None,
        result={},
        error_code=None,
        error_message=None,
        warnings=[] if seen.status is Status.COMPLETED else seen.warnings,
        needs_tidy=False,
        paused=False,
        snoozes=0,
        turn=stamp_at(now),
        queued_at=now,
        finished_at=None,
    )
    if job:
        _record(session, job, EventType.REQUEUED, reason)
    return job


def _held(held: Job) -> _Where:
    return _Where(_SAME_FENCE, {"job": held.id, "seen_fence": held.fence})


@cache
def _statement(condition: ColumnElement[bool]) -> Executable:
    return (
        update(_jobs)
        .where(_IS_THE_JOB, condition)
        .values(
            fence=_jobs.c.fence + bindparam("fences"),
            attempt=_jobs.c.attempt + bindparam("attempts"),
        )
        .returning(*_jobs.c)
    )


def _change(session: Session, where: _Where, attempts: int = 0, **columns: Any) -> Job | None:
    session.flush()
    steps = {"attempts": attempts, "fences": int("status" in columns)}
    changed = session.connection().execute(
        _statement(where.condition), where.parameters | steps | columns
    )
    if (values := changed.one_or_none()) is None:
        return None
    row = dict(zip(_COLUMNS, values, strict=True))
    job: Job | None = session.identity_map.get(session.identity_key(Job, row["seq"]))
    if job is None:
        job = Job()
        vars(job).update(row)  # A snapshot outside the session, with no changes to track.
    else:
        for name, value in row.items():
            set_committed_value(job, name, value)
    return job


def _releasing(status: Status, now: datetime) -> dict[str, Any]:
    return {
        "status": status,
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
        "paused": False,
        "needs_tidy": True,
        "finished_at": now,
    }


def _wait(
    store: JobStore,
    session: Session,
    where: _Where,
    event: EventType,
    reason: str,
    delay_s: float,
    **columns: Any,
) -> Job | None:
    now = store.db.now()
    job = _change(
        session,
        where,
        attempts=-1 if event in (EventType.SNOOZED, EventType.HANDED_BACK) else 0,
        **_releasing(Status.PENDING, now),
        next_attempt_after=now + timedelta(seconds=delay_s) if delay_s > 0 else None,
        note=_shown(reason),
        **columns,
    )
    if job:
        _record(session, job, event, reason)
    return job


def _set_paused(store: JobStore, session: Session, where: _Where, paused: bool) -> Job | None:
    job = _change(session, where, paused=paused, sent_stamp=None, updated_at=store.db.now())
    if job:
        _record(session, job, EventType.PAUSED if paused else EventType.RESUMED, "")
    return job


def _end(
    store: JobStore, session: Session, where: _Where, status: Status, error: JobError | None
) -> Job | None:
    job = _change(session, where, **_finishing(status, error, store.db.now()))
    if job:
        _record(session, job, EventType(status), f"{error.code}: {error.message}" if error else "")
        for listener in store.listeners:
            # A broken hook must not leave a job that can neither fail nor be cancelled.
            with contained(job, "announce the end of"), session.begin_nested():
                listener(session, job)
    return job


def _record(session: Session, job: Job, event: EventType, message: str) -> None:
    row = {"type": event.value, "message": _shown(message), "created_at": job.updated_at}
    session.connection().execute(_ADD_EVENT, {"job_id": job.id, **row})


def _shown(message: str) -> str:
    return redact(message)[:MAX_MESSAGE_LENGTH]

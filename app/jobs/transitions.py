"""Every change of a job's status. Each is one conditional UPDATE, so no two can both win.

    PENDING -> IN_PROGRESS                 claim, claim_all
    IN_PROGRESS -> COMPLETED               complete
    IN_PROGRESS -> PENDING or FAILED       settle_error, hand_back, hand_back_unstarted, rescue
    PENDING or IN_PROGRESS -> PENDING      pause
    PENDING or IN_PROGRESS -> CANCELLED    cancel, cancel_all
    PENDING or IN_PROGRESS -> FAILED       abandon
    any -> PENDING                         requeue, requeue_stopped

A function returns the jobs for which its condition held, as they are now. The fence rises with
every change of status, and all that a worker writes is conditional on the fence it claimed.

The statements are built once, since building one costs more than running it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Executable,
    Text,
    and_,
    bindparam,
    cast,
    delete,
    exists,
    select,
    true,
    update,
)
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from app.core.bulk import among, insert_many
from app.core.errors import FolderUnavailable, HostBusy, JobError, PermanentError, Snooze
from app.core.urls import redact
from app.jobs.faults import contained
from app.jobs.limits import holds, hosts
from app.jobs.limits.readiness import IS_DUE, JOBS
from app.jobs.models import (
    JOB_COLUMNS,
    Dependency,
    EventType,
    Job,
    JobEvent,
    JobSecret,
    Status,
    snapshot,
    stamp_at,
)
from app.jobs.store import JobStore

MAX_MESSAGE_LENGTH = 2000
MOST_SNOOZES = 100
_PROMPT_SNOOZES = 3
_LONGEST_BACKOFF_S = 900

_jobs, _twin = JOBS, JOBS.alias("twin")

_IS_THE_JOB = _jobs.c.id == bindparam("job")
_JOB_IDS: BindParameter[str] = bindparam("jobs")
_IS_AMONG = among(_jobs.c.id, _JOB_IDS)
_SAME_FENCE = _jobs.c.fence == bindparam("seen_fence")
_SAME_FENCES = among(_jobs.c.id + ":" + cast(_jobs.c.fence, Text), bindparam("seen_fences"))
_SAME_LEASE = and_(_SAME_FENCE, _jobs.c.lease_expires_at == bindparam("seen_lease"))
# Given many ids and a plain condition on the status, SQLite would scan that status's index.
_status = cast(_jobs.c.status, Text)
_IS_LIVE = _jobs.c.finished_at.is_(None)
_IS_RUNNING = _status == Status.IN_PROGRESS.value
_IS_PAUSED = _jobs.c.paused == true()
_CAN_PAUSE = and_(_status == Status.PENDING.value, ~_jobs.c.paused)
_CAN_RESTART = and_(
    _status.in_([Status.FAILED.value, Status.CANCELLED.value]),
    ~exists().where(_twin.c.dedupe_key == _jobs.c.dedupe_key, _twin.c.finished_at.is_(None)),
)
_IS_READY = and_(_status == Status.PENDING.value, IS_DUE)
_IS_READY_FOR_STAMP = and_(_IS_READY, _jobs.c.sent_stamp == bindparam("stamp"))
_incomplete = select(_jobs.c.id).where(_IS_AMONG, _status != Status.COMPLETED.value)
_UNJOIN = delete(Dependency).where(
    Dependency.extract_job_id.in_(_incomplete) | Dependency.download_job_id.in_(_incomplete)
)
_FENCES = select(_jobs.c.id, _jobs.c.fence).where(_IS_AMONG)
_LOCKED_FENCES = _FENCES.order_by(_jobs.c.seq).with_for_update(key_share=True)
_SET_RESULT = update(_jobs).where(_IS_THE_JOB, _SAME_FENCE)
_ERASE_SECRETS = delete(JobSecret).where(among(JobSecret.job_id, _JOB_IDS))


class Progress(NamedTuple):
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


class Finished(NamedTuple):
    """A job whose body has returned."""

    job: Job  # As it was claimed.
    outcome: Completion
    progress: Progress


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
    return next(iter(claim_all(store, session, [job_id], worker, how, stamp)), None)


def claim_all(
    store: JobStore,
    session: Session,
    job_ids: Sequence[str],
    worker: str,
    how: str,
    stamp: int | None = None,
) -> list[Job]:
    """Jobs of one host. Their common `worker` and `started_at` mark them as one batch."""
    now = store.db.now()
    parameters = {"jobs": job_ids, "now": now, "stamp": stamp}
    jobs = _change_all(
        session,
        _Where(_IS_READY if stamp is None else _IS_READY_FOR_STAMP, parameters),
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
    where = f"on {worker.partition('/')[0]} (pid {worker.rpartition('/')[2]}) {how}".strip()
    _record(
        session,
        jobs,
        EventType.STARTED,
        lambda j: f"Attempt {j.attempt} of {j.max_attempts} {where}",
    )
    if jobs:
        hosts.note_start(session, jobs[0], now)
    return jobs


def is_held(session: Session, held: Job, *, lock: bool = False) -> bool:
    return bool(held_among(session, [held], lock=lock))


def held_among(session: Session, claimed: Sequence[Job], *, lock: bool) -> set[str]:
    """The ids of those that are still their worker's. A `lock` keeps them so until the commit."""
    query, ids = _LOCKED_FENCES if lock else _FENCES, [job.id for job in claimed]
    fences = dict(session.connection().execute(query, {"jobs": ids}).all())
    return {job.id for job in claimed if fences.get(job.id) == job.fence}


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


def complete(store: JobStore, session: Session, finished: Sequence[Finished]) -> list[Job]:
    """Follow it with `record_completed`, in the same transaction."""
    if not finished:
        return []
    results = [
        {
            **_held(job).parameters,
            "bytes_done": progress.bytes_done,
            "bytes_total": progress.bytes_total,
            "output": outcome.output and str(outcome.output),
            "result": outcome.result,
            "name": outcome.name or job.name,
            "warnings": job.warnings,
        }
        for job, outcome, progress in finished
    ]
    session.flush()
    session.connection().execute(_SET_RESULT, results)
    hooks = {job.id: outcome.publish for job, outcome, _ in finished}
    held = _all_held([job for job, _, _ in finished])
    columns = _finishing(Status.COMPLETED, None, store.db.now())
    jobs = _change_all(session, held, progress_percent=100, **columns)
    # The rows are locked and the fences checked, so no rescue or cancel can come in between.
    for job in jobs:
        if publish := hooks[job.id]:
            publish(session)
    return jobs


def record_completed(store: JobStore, session: Session, jobs: Sequence[Job]) -> None:
    if jobs:
        session.connection().execute(_ERASE_SECRETS, {"jobs": [job.id for job in jobs]})
        _record(session, jobs, EventType.COMPLETED, lambda job: job.output or "")
        for listener in store.listeners:
            listener(session, jobs)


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
    if isinstance(error, FolderUnavailable):  # It waits for as long as that takes.
        return _wait(store, session, where, EventType.SNOOZED, error.message, delay)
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
        return _fail(store, session, where, error)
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


def hand_back_unstarted(store: JobStore, session: Session, held: Sequence[Job]) -> None:
    """They get no note, so they may join another batch."""
    reason = "Its batch ended before its turn"
    _wait(store, session, _all_held(held), EventType.HANDED_BACK, reason, 0, note=None)


def pause(store: JobStore, session: Session, job_ids: Sequence[str]) -> list[Job]:
    """A running job is taken from its worker, and keeps its attempt and its partial files."""
    running = _Where(_IS_RUNNING, {"jobs": job_ids})
    _wait(store, session, running, EventType.HANDED_BACK, "It was paused", 0)
    return _set_paused(store, session, _Where(_CAN_PAUSE, {"jobs": job_ids}), True)


def resume(store: JobStore, session: Session, job_ids: Sequence[str]) -> list[Job]:
    return _set_paused(store, session, _Where(_IS_PAUSED, {"jobs": job_ids}), False)


def rescue(store: JobStore, session: Session, seen: Job, is_batched: bool = False) -> Job | None:
    """Take a job from a worker that died or froze. A renewal since it was `seen` prevents it.

    Nobody knows which job of a batch was running, so none loses an attempt. Each runs alone next.
    Nor does a job that got further than ever before, as between two sleeps of a laptop.
    """
    unrenewed = _Where(_SAME_LEASE, _held(seen).parameters | {"seen_lease": seen.lease_expires_at})
    event = EventType.RECOVERED_FROM_RESTART
    if is_batched:
        reason = "The worker of its batch died or froze"
        return _wait(store, session, unrenewed, event, reason, 0, attempts=-1)
    if seen.bytes_done > seen.furthest_bytes:
        reason = "Its worker died or froze after making progress"
        columns: dict[str, Any] = {"attempts": -1, "furthest_bytes": seen.bytes_done}
        return _wait(store, session, unrenewed, event, reason, 0, **columns)
    reason = f"Its worker died or froze in attempt {seen.attempt} of {seen.max_attempts}"
    if seen.attempt >= seen.max_attempts:
        return _fail(store, session, unrenewed, PermanentError(event, reason))
    return _wait(store, session, unrenewed, event, reason, 0)


def cancel(store: JobStore, session: Session, job_id: str) -> Job | None:
    return next(iter(cancel_all(store, session, [job_id])), None)


def cancel_all(store: JobStore, session: Session, job_ids: Sequence[str]) -> list[Job]:
    """A job that has already failed stays so, but loses its join rows too."""
    jobs = _end(store, session, _Where(_IS_LIVE, {"jobs": job_ids}), Status.CANCELLED, None)
    session.connection().execute(_UNJOIN, {"jobs": job_ids})
    return jobs


def abandon(store: JobStore, session: Session, job_id: str, error: JobError) -> Job | None:
    """Fail a live job from outside its worker, such as one that waited too long."""
    return _fail(store, session, _Where(_IS_LIVE, {"job": job_id}), error)


def requeue(store: JobStore, session: Session, seen: Job, reason: str) -> Job | None:
    """Give a job a fresh set of attempts, due at once, if its status is still the one `seen`."""
    warnings = [] if seen.status is Status.COMPLETED else seen.warnings
    return next(iter(_requeue(store, session, _held(seen), reason, warnings=warnings)), None)


def requeue_stopped(
    store: JobStore, session: Session, job_ids: Sequence[str], reason: str
) -> list[Job]:
    """Requeue those that failed or were cancelled, unless another job is doing their work."""
    return _requeue(store, session, _Where(_CAN_RESTART, {"jobs": job_ids}), reason)


def _requeue(
    store: JobStore, session: Session, where: _Where, reason: str, **columns: Any
) -> list[Job]:
    now = store.db.now()
    jobs = _change_all(
        session,
        where,
        attempts=None,
        **_releasing(Status.PENDING, now),
        max_attempts=store.settings.max_attempts,
        next_attempt_after=None,
        note=None,
        progress_percent=0,
        bytes_done=0,
        furthest_bytes=0,
        output=None,
        result={},
        error_code=None,
        error_message=None,
        needs_tidy=False,
        paused=False,
        snoozes=0,
        turn=stamp_at(now),
        queued_at=now,
        finished_at=None,
        **columns,
    )
    _record(session, jobs, EventType.REQUEUED, reason)
    return jobs


def _held(held: Job) -> _Where:
    return _Where(_SAME_FENCE, {"job": held.id, "seen_fence": held.fence})


def _all_held(held: Sequence[Job]) -> _Where:
    fences = [f"{job.id}:{job.fence}" for job in held]
    return _Where(_SAME_FENCES, {"jobs": [job.id for job in held], "seen_fences": fences})


@cache
def _statement(condition: ColumnElement[bool], is_for_many: bool, resets: bool) -> Executable:
    attempt = 0 if resets else _jobs.c.attempt + bindparam("attempts")
    return (
        update(_jobs)
        .where(_IS_AMONG if is_for_many else _IS_THE_JOB, condition)
        .values(fence=_jobs.c.fence + bindparam("fences"), attempt=attempt)
        .returning(*_jobs.c)
    )


def _change(session: Session, where: _Where, **columns: Any) -> Job | None:
    return next(iter(_change_all(session, where, **columns)), None)


def _change_all(
    session: Session, where: _Where, attempts: int | None = 0, **columns: Any
) -> list[Job]:
    """`attempts` is added to each job's count, and None resets it."""
    session.flush()
    steps = {"fences": int("status" in columns)}
    if attempts is not None:
        steps["attempts"] = attempts
    statement = _statement(where.condition, "jobs" in where.parameters, attempts is None)
    jobs = []
    for values in session.connection().execute(statement, where.parameters | steps | columns).all():
        job = snapshot(values)
        if session.identity_map and (
            loaded := session.identity_map.get(session.identity_key(Job, job.seq))
        ):
            job = loaded
            for name, value in zip(JOB_COLUMNS, values, strict=True):
                set_committed_value(job, name, value)
        jobs.append(job)
    return sorted(jobs, key=lambda job: (job.turn, job.seq))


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
    defaults: dict[str, Any] = {
        "attempts": -1 if event in (EventType.SNOOZED, EventType.HANDED_BACK) else 0,
        "next_attempt_after": now + timedelta(seconds=delay_s) if delay_s > 0 else None,
        "note": _shown(reason),
    }
    jobs = _change_all(session, where, **_releasing(Status.PENDING, now) | defaults | columns)
    _record(session, jobs, event, reason)
    return next(iter(jobs), None)


def _set_paused(store: JobStore, session: Session, where: _Where, paused: bool) -> list[Job]:
    jobs = _change_all(session, where, paused=paused, sent_stamp=None, updated_at=store.db.now())
    _record(session, jobs, EventType.PAUSED if paused else EventType.RESUMED, "")
    return jobs


def _fail(store: JobStore, session: Session, where: _Where, error: JobError) -> Job | None:
    return next(iter(_end(store, session, where, Status.FAILED, error)), None)


def _end(
    store: JobStore, session: Session, where: _Where, status: Status, error: JobError | None
) -> list[Job]:
    jobs = _change_all(session, where, **_finishing(status, error, store.db.now()))
    _record(session, jobs, EventType(status), f"{error.code}: {error.message}" if error else "")
    for listener in store.listeners if jobs else ():
        # A broken hook must not leave a job that can neither fail nor be cancelled.
        with suppress(Exception), session.begin_nested():
            listener(session, jobs)
            continue
        for job in jobs:
            with contained(job, "announce the end of"), session.begin_nested():
                listener(session, [job])
    return jobs


def _record(
    session: Session, jobs: Sequence[Job], event: EventType, message: str | Callable[[Job], str]
) -> None:
    if not jobs:
        return
    messages = map(_shown, map(message, jobs)) if callable(message) else repeat(_shown(message))
    shared = {"type": event.value, "created_at": jobs[0].updated_at}
    rows = [{"job_id": job.id, "message": text} for job, text in zip(jobs, messages, strict=False)]
    insert_many(session.connection(), JobEvent, rows, **shared)


def _shown(message: str) -> str:
    return redact(message)[:MAX_MESSAGE_LENGTH]

"""Runs one attempt of one job: claim, hold, settle."""

import logging
import time
from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import bindparam, select, update
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError
from sqlalchemy.orm import Session

from app.core.db import unavailable
from app.core.errors import (
    Interrupted,
    JobError,
    PermanentError,
    RetryableError,
    Snooze,
    TuglineError,
    from_os_error,
)
from app.core.log import job_context
from app.core.machine import process_id
from app.jobs import transitions
from app.jobs.batch import Batch, Terms
from app.jobs.config import VALUE, config_from
from app.jobs.lane import LIMIT_RATE, load
from app.jobs.limits.readiness import IS_UNBLOCKED
from app.jobs.models import WITH_ITS_PARTS, Job, JobSecret, Status
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.running.lease import Lease, Shutdown
from app.jobs.store import JobStore
from app.jobs.upkeep.tidy import tidy

log = logging.getLogger(__name__)

_secrets = JobSecret.__table__.c
_SECRETS = select(_secrets.data).where(_secrets.job_id == bindparam("job"))
_SECRETS_AND_LIMIT = select(_SECRETS.scalar_subquery(), VALUE.scalar_subquery())
_SPEND = (
    update(Job)
    .where(Job.id == bindparam("job"), Job.sent_stamp == bindparam("stamp"))
    .where(
        (Job.sent_stamp != WITH_ITS_PARTS) | IS_UNBLOCKED
    )  # A later part brings another callback.
    .values(sent_stamp=None)
)


def run_job(
    store: JobStore,
    job_id: str,
    *,
    stamp: int | None = None,
    how: str = "",
    shutdown: Shutdown | None = None,
    added_to: set[str] | None = None,
) -> Status | None:
    """Return the status that this attempt left, or None if there was nothing to claim.

    Never raises for a job's sake: a chord's callback must fire however its parts ended.
    `added_to` gains the queues of the job's children.
    """
    shutdown = shutdown or Shutdown()
    try:
        context = None if shutdown.is_set() else _claim(store, job_id, stamp, how)
    except DBAPIError as error:
        log.warning("Job %s was left for the reconciler. %s", job_id, unavailable(error))
        return None
    if context is None:
        return None
    job = context.job
    with job_context(job.id, job.trace_id):
        log.info("Started %s %s, attempt %d", job.kind, job.name, job.attempt)
        try:
            with Lease(context, shutdown):
                settled = _attempt(context, set() if added_to is None else added_to)
            settled = settled or _reload(store, job)
            if settled:
                _log_result(settled)
                tidy(store, settled if settled.status is not Status.IN_PROGRESS else job)
        except DBAPIError as error:
            log.warning("Could not record the result. %s", unavailable(error))
            return None
        except Exception:
            log.exception("Could not run the job; it is rescued when its lease ends")
            return None
        return settled.status if settled else None


def _claim(store: JobStore, job_id: str, stamp: int | None, how: str) -> JobContext | None:
    with store.db.write() as session:
        job = transitions.claim(store, session, job_id, process_id(), how, stamp)
        if job is None:
            if stamp is not None:
                # This message came too early and is now spent: have another sent when it is time.
                session.connection().execute(_SPEND, {"job": job_id, "stamp": stamp})
            return None
        keys = {"job": job_id, "key": LIMIT_RATE.name}
        secrets, limit = session.connection().execute(_SECRETS_AND_LIMIT, keys).one()
    context = JobContext(store, job, secrets or {})
    context.learn_speed_limit(config_from(LIMIT_RATE, limit))
    return context


def _attempt(context: JobContext, added_to: set[str]) -> Job | None:
    store, job = context.store, context.job
    try:
        outcome = load(store.registry.kinds[job.kind].body)(context)
        with store.db.write() as session:
            whole = _with_children(store, job, outcome, added_to)
            return transitions.complete(store, session, job, whole, context.latest)
    except Interrupted:
        return None  # Whoever stopped the body has changed the row.
    except Exception as error:
        return _settle_error(context, _classified(error))
    except BaseException:
        with store.db.write() as session:
            transitions.hand_back(store, session, job)
        raise


def _with_children(store: JobStore, job: Job, outcome: Outcome, added_to: set[str]) -> Outcome:
    if (children := outcome.children) is None:
        return outcome

    def publish(session: Session) -> None:
        if outcome.publish:
            outcome.publish(session)
        # Read again, since its priority may have changed while it ran.
        batch = Batch(store, session, Terms.below(session.get_one(Job, job.seq)))
        try:
            found = children(batch)
            found = found if isinstance(found, Iterable) else [found]
            batch.take_on(child for child in found if isinstance(child, Job))
            batch.close()
            added_to.update(batch.queues)
        except IntegrityError:
            raise Snooze("CONFLICT", "Another process added the same work first", 0) from None

    return replace(outcome, publish=publish)


def _settle_error(context: JobContext, error: JobError) -> Job | None:
    """Outlast a database restart rather than leave the job to a rescue, which costs an attempt."""
    deadline = time.monotonic() + context.settings.lease_s
    while True:
        try:
            with context.db.write() as session:
                done = context.latest.bytes_done
                return transitions.settle_error(context.store, session, context.job, error, done)
        except OperationalError as outage:
            # The disk that stopped the job may hold the database too.
            is_full = "disk is full" in str(outage.orig) and not context.stopped.is_set()
            if time.monotonic() > deadline and not is_full:
                raise
            context.last_active = time.monotonic()
            time.sleep(0.02 if is_full else 0.2)


def _classified(error: Exception) -> JobError:
    if isinstance(error, JobError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    if isinstance(error, DBAPIError) and (
        isinstance(error, OperationalError) or error.connection_invalidated
    ):
        outage = unavailable(error)
        return Snooze(outage.code, outage.message, 1)
    if isinstance(error, TuglineError):
        return PermanentError(error.code, error.message)
    log.error("The job's code failed", exc_info=error)
    return RetryableError("INTERNAL_ERROR", f"Unexpected {type(error).__name__}; see the log")


def _reload(store: JobStore, job: Job) -> Job | None:
    with store.db.read() as session:
        return session.scalar(select(Job).where(Job.id == job.id))


def _log_result(job: Job) -> None:
    if job.status is Status.FAILED:
        log.error("Failed: %s (%s)", job.error_message, job.error_code)
    elif job.status is Status.PENDING:
        log.warning("Waiting: %s", job.note)
    elif job.status is Status.IN_PROGRESS:
        log.warning("Stopped: another worker has the job now")
    else:
        log.info("%s %s", job.status.capitalize(), job.output or job.name)

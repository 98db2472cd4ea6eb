"""The one condition under which a job may start. Its parts take the parameter `now`."""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, bindparam, exists, or_

from app.core.db import UtcDateTime
from app.jobs.limits import holds
from app.jobs.models import BusyHost, Dependency, Hold, Job, OpenSubmission, Status

# The delay of a job that waits for other jobs, which keeps it out of admission's index.
ENDLESS = timedelta(days=36_500)

JOBS, _joins, _holds, _hosts, _open = (
    Job.metadata.tables[model.__tablename__]
    for model in (Job, Dependency, Hold, BusyHost, OpenSubmission)
)
_part = JOBS.alias("part")
_now = bindparam("now", type_=UtcDateTime)


def is_open_to(queue: ColumnElement[str], host: ColumnElement[str]) -> ColumnElement[bool]:
    """Neither the queue nor the host is held."""
    covers = or_(_holds.c.host.is_(None), _holds.c.host == host)
    held = exists().where(_holds.c.queue == queue, covers, holds.in_force(_now))
    busy = exists().where(_hosts.c.host == host, _hosts.c.held_until > _now)
    return and_(~held.correlate_except(_holds), ~busy.correlate_except(_hosts))


AWAITS_PARTS = (
    exists()
    .where(
        _joins.c.extract_job_id == JOBS.c.id,
        _joins.c.download_job_id == _part.c.id,
        _part.c.finished_at.is_(None),
    )
    .correlate(JOBS)
)
# Its submission is sealed, and none of its parts is unfinished.
IS_UNBLOCKED = and_(
    JOBS.c.attempt < JOBS.c.max_attempts,
    ~exists().where(_open.c.trace_id == JOBS.c.trace_id).correlate(JOBS),
    ~AWAITS_PARTS,
)
IS_DUE = and_(
    ~JOBS.c.paused,
    or_(JOBS.c.next_attempt_after.is_(None), JOBS.c.next_attempt_after <= _now),
    IS_UNBLOCKED,
    is_open_to(JOBS.c.queue, JOBS.c.host),
)
IS_READY = and_(JOBS.c.status == Status.PENDING, IS_DUE)

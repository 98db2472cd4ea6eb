"""Hosts that asked us to wait or to slow down. One refusal affects all of the host's jobs.

A refusal doubles the gap between two starts on the host, and each start shortens it a little, so
the pace settles just under what the host allows and recovers when the host does.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, and_, bindparam, delete, exists, or_, select
from sqlalchemy.orm import Session

from app.core.errors import HostBusy, JobError, RetryableError, Snooze
from app.core.urls import redact, site_part
from app.jobs.limits.pacing import insert_if_absent
from app.jobs.models import BusyHost, Job, Status

_FIRST_GAP_S = 0.25
_LONGEST_GAP_S = 60.0
_SHORTEST_GAP_S = 0.05
_RECOVERY = 0.9
_SERVED_LATELY_S = 5
_DOUBT_S = 1.0
# A URL that is refused this often in a row says more about itself than about its host.
_MOST_REFUSALS_THAT_SLOW = 2

_IS_BUSY = select(BusyHost.__table__.c.gap_s).where(BusyHost.__table__.c.host == bindparam("host"))


def host_of(url: str | None) -> str:
    """The name, with the port if that is unusual. Empty for a file on this machine."""
    return _host_of(site_part(url or ""))


@lru_cache(maxsize=64)
def _host_of(site: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(site)
        if parts.scheme in ("http", "https", "ftp", "ftps") and parts.hostname:
            return parts.hostname + ("" if parts.port in (None, 21, 80, 443) else f":{parts.port}")
    return ""


def note_start(session: Session, job: Job, now: datetime) -> None:
    if session.connection().scalar(_IS_BUSY, {"host": job.host}) is None:
        return
    if busy := session.get(BusyHost, job.host, with_for_update=True):
        busy.held_until = max(busy.held_until, now + timedelta(seconds=busy.gap_s))
        busy.gap_s *= _RECOVERY
        if busy.gap_s < _SHORTEST_GAP_S:
            session.delete(busy)


def note_refusal(session: Session, job: Job, refusal: HostBusy, now: datetime) -> JobError:
    """Hold or slow the job's host, and return what the refusal means for the job itself."""
    code, message = refusal.code, refusal.message
    if refusal.delay_s is not None:
        _slow(session, job, message, now, refusal.delay_s)
        return Snooze(code, message, refusal.delay_s or None, to_back=True)
    busy = session.get(BusyHost, job.host)
    if _serves_others(session, job, now, busy.gap_s if busy else 0):
        if job.snoozes < _MOST_REFUSALS_THAT_SLOW:
            _slow(session, job, message, now, 0)
        return Snooze(code, message, _DOUBT_S, to_back=True)
    if (
        job.attempt == 1
        and not job.snoozes
        and _has_other(session, job, Job.status == Status.IN_PROGRESS)
    ):
        return Snooze(code, message, _DOUBT_S, to_back=True)  # Wait to see how the others fare.
    if busy:
        busy.gap_s = 0  # The host is down, not busy, so slowing would only delay the failures.
    return RetryableError(code, message)


def held(session: Session, now: datetime) -> list[BusyHost]:
    """Those that are held, or were slowed so lately that it may still matter."""
    lately = now - timedelta(seconds=_LONGEST_GAP_S)
    is_slowed = and_(BusyHost.gap_s > 0, BusyHost.held_until > lately)
    found = select(BusyHost).where(or_(BusyHost.held_until > now, is_slowed))
    return list(session.scalars(found.order_by(BusyHost.host)))


def release(session: Session, host: str) -> bool:
    gone = session.connection().execute(delete(BusyHost).where(BusyHost.host == host))
    return bool(gone.rowcount)


def _slow(session: Session, job: Job, reason: str, now: datetime, delay_s: float) -> None:
    if not job.host:
        return
    started_at = job.started_at or now
    fresh = {"reason": "", "gap_s": 0, "held_until": now, "slowed_at": started_at}
    insert_if_absent(session, BusyHost, host=job.host, **fresh)
    busy = session.get_one(BusyHost, job.host, with_for_update=True, populate_existing=True)
    # Requests that were under way together are refused together, and count once.
    if started_at >= busy.slowed_at:
        busy.gap_s = min(max(2 * busy.gap_s, _FIRST_GAP_S), _LONGEST_GAP_S)
        busy.slowed_at = now
    until = now + timedelta(seconds=delay_s or busy.gap_s)
    if until >= busy.held_until:
        busy.held_until, busy.reason = until, redact(reason)


def _serves_others(session: Session, job: Job, now: datetime, gap_s: float) -> bool:
    lately = now - timedelta(seconds=_SERVED_LATELY_S + 3 * gap_s)
    is_served = or_(
        Job.status == Status.COMPLETED, and_(Job.status == Status.IN_PROGRESS, Job.bytes_done > 0)
    )
    return _has_other(session, job, Job.updated_at > lately, is_served)


def _has_other(session: Session, job: Job, *conditions: ColumnElement[bool]) -> bool:
    others = exists().where(Job.host == job.host, Job.started_at.is_not(None), Job.id != job.id)
    return bool(job.host and session.scalar(select(others.where(*conditions))))

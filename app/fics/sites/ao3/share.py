"""Keeps background requests within a share of the requests that AO3's interval allows in a day."""

import random
from datetime import datetime, time, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.fics.lane import CHECK_KIND, QUEUE, STALE_PRIORITY
from app.fics.models import Ao3State
from app.jobs.models import LIVE, Job

SHARE = 0.2

_DAY = timedelta(days=1)
_REQUESTS_IN_A_CHECK = 2  # A work with chapters redirects to its first.


def is_background(job: Job) -> bool:
    return job.kind == CHECK_KIND or job.priority == STALE_PRIORITY


def count_request(state: Ao3State, settings: Settings, now: datetime) -> None:
    state.check_requests, state.checked_at = _spent(state, settings, now) + 1, now


def room_at(session: Session, settings: Settings, now: datetime) -> datetime:
    """Now, or else a random time tomorrow, which gives each waiting follow the same chance."""
    if _fetches_left(session, settings, now, _allowance(settings)) > 0:
        return now
    return datetime.combine(now.date(), time(), now.tzinfo) + _DAY * random.uniform(1, 2)


def room_for_stale(session: Session, settings: Settings, now: datetime) -> int:
    """Stale recs leave the second half of the day's share to follows."""
    half = max(_allowance(settings) // 2, _REQUESTS_IN_A_CHECK)
    return _fetches_left(session, settings, now, half)


def _fetches_left(session: Session, settings: Settings, now: datetime, requests: int) -> int:
    state = session.get(Ao3State, 1)
    live = select(func.count()).where(
        Job.status.in_(LIVE),
        Job.queue == QUEUE,
        (Job.kind == CHECK_KIND) | (Job.priority == STALE_PRIORITY),
    )
    spent = _spent(state, settings, now) if state else 0
    return (requests - spent) // _REQUESTS_IN_A_CHECK - session.scalars(live).one()


def _allowance(settings: Settings) -> int:
    in_a_day = _DAY / timedelta(milliseconds=max(settings.ao3_min_request_interval_ms, 1))
    return max(int(SHARE * in_a_day), _REQUESTS_IN_A_CHECK)


def _spent(state: Ao3State, settings: Settings, now: datetime) -> int:
    """A long series or an outage can overdraw a day, and the next then has that much less."""
    days = (now.date() - (state.checked_at or now).date()).days
    return max(state.check_requests - max(days, 0) * _allowance(settings), 0)

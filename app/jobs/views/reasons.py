"""Why a pending job waits."""

from datetime import datetime
from functools import cached_property, lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.jobs.limits import holds, hosts
from app.jobs.limits.readiness import ENDLESS
from app.jobs.models import BusyHost, Hold, Job, OpenSubmission, Status
from app.jobs.views.documents import WaitingView


class Reasons:
    def __init__(self, session: Session, now: datetime) -> None:
        self._session = session
        self._now = now

    def of(self, job: Job, unfinished_parts: int) -> WaitingView | None:
        if job.status is not Status.PENDING:
            return None
        if job.paused:
            return WaitingView(reason="Paused", until=None)
        if job.next_attempt_after and job.next_attempt_after > self._now + ENDLESS / 2:
            return _routine(job.note or "Waiting for other jobs")
        if hold := next((hold for hold in self._holds if holds.covers(hold, job)), None):
            return WaitingView(reason=hold.reason, until=hold.ends_at)
        busy = self._hosts.get(job.host)
        if job.next_attempt_after and job.next_attempt_after > self._now:
            until = max(job.next_attempt_after, busy.held_until if busy else self._now)
            return WaitingView(reason=job.note or "Delayed", until=until)
        if busy and (busy.held_until - self._now).total_seconds() > 2 * busy.gap_s:
            return WaitingView(reason=f"{job.host} asked us to wait", until=busy.held_until)
        if job.trace_id in self._open:
            return _routine("Its submission is still being recorded")
        if unfinished_parts:
            return _routine(f"Waiting for {unfinished_parts} part{'s' * (unfinished_parts > 1)}")
        return _routine(f"{job.host} asked us to slow down" if busy else "Waiting for a worker")

    @cached_property
    def _holds(self) -> list[Hold]:
        return holds.active(self._session, self._now)[::-1]

    @cached_property
    def _hosts(self) -> dict[str, BusyHost]:
        return {busy.host: busy for busy in hosts.held(self._session, self._now)}

    @cached_property
    def _open(self) -> set[str]:
        return set(self._session.scalars(select(OpenSubmission.trace_id)))


@lru_cache
def _routine(reason: str) -> WaitingView:
    return WaitingView(reason=reason, until=None, is_routine=True)

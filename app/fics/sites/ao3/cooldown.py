"""Backs off from AO3 while it is down, and announces an outage's start and end once each."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.core.db import Database
from app.core.errors import JobError, RetryableError, Snooze
from app.fics.lane import AO3_GATE, COOLDOWN_MS, QUEUE
from app.fics.links import AO3_HOST
from app.fics.models import Ao3State
from app.fics.recs import member_requests, outbox, queue
from app.fics.recs.outbox import ToQueueChannel
from app.fics.recs.servers import queue_channels
from app.fics.sites import paced
from app.fics.sites.ao3 import share
from app.fics.sites.ao3.refusals import Outage
from app.jobs.config import get_config
from app.jobs.limits import holds
from app.jobs.limits.pacing import Gate, insert_if_absent, lock_gate
from app.jobs.models import LIVE, Hold, Job
from app.jobs.running.context import JobContext

ERRORS_BEFORE_COOLDOWN = 3
MOST_DOUBLINGS = 4
_SHORTEST_SNOOZE_S = 0.5


def back_off(context: JobContext, outage: Outage) -> JobError:
    """What becomes of the job that met the outage."""
    first_failure = context.workdir / "first-failure"
    with context.db.write() as session:
        gate, now = lock_gate(session, AO3_GATE), context.db.now()
        if outage.may_be_the_page:
            answers = str(lock_state(session).answers)
            if not first_failure.exists():
                first_failure.write_text(answers)
            has_served_others = first_failure.read_text() != answers
            if has_served_others and gate.errors_in_a_row < ERRORS_BEFORE_COOLDOWN:
                message = f"AO3 fails on this page with HTTP {outage.status}, but serves others"
                return RetryableError("SERVER_ERROR", message)
        _note_outage(session, gate, outage, now)
    delay_s = max(context.settings.ao3_min_request_interval_ms / 1000, _SHORTEST_SNOOZE_S)
    return Snooze("AO3_UNAVAILABLE", outage.reason, delay_s, to_back=True)


def lock_state(session: Session) -> Ao3State:
    lock_gate(session, AO3_GATE)
    insert_if_absent(session, Ao3State, id=1, answers=0, login_failed=False)
    return session.get_one(Ao3State, 1)


def _note_outage(session: Session, gate: Gate, outage: Outage, now: datetime) -> None:
    gate.errors_in_a_row += 1
    wait_s = outage.retry_after_s or 0
    if (beyond := gate.errors_in_a_row - ERRORS_BEFORE_COOLDOWN) >= 0:
        base_s = (get_config(session, COOLDOWN_MS) or 0) / 1000
        wait_s = max(wait_s, base_s * 2 ** min(beyond, MOST_DOUBLINGS))
    if wait_s > 0:
        until = now + timedelta(seconds=wait_s)
        holds.cool_down(session, QUEUE, now, until, outage.reason, host=AO3_HOST)
        _announce(session, gate, outage.reason, now)


def note_answer(session: Session, now: datetime) -> None:
    """AO3 sent a page, or said for certain that it will not."""
    lock_state(session).answers += 1
    _end_outage(session, lock_gate(session, AO3_GATE), now)


@contextmanager
def turn(context: JobContext) -> Iterator[None]:
    """Wait until AO3 may be asked. During a cooldown, even a running job is snoozed."""

    def refuse_while_cooling(session: Session) -> None:
        now = context.db.now()
        if hold := _cooldown(session, now):
            # The hold does not cover a job that came here by another site's short link.
            left_s = ((hold.ends_at or now) - now).total_seconds()
            delay_s = 0 if context.job.host == AO3_HOST else left_s
            raise Snooze("COOLDOWN", f"Cooling down: {hold.reason}", delay_s)

    interval_s = context.settings.ao3_min_request_interval_ms / 1000
    with paced.turn(context, AO3_GATE, interval_s, refuse_while_cooling):
        if share.is_background(context.job):
            with context.db.write() as session:
                share.count_request(lock_state(session), context.settings, context.db.now())
        yield


def end_if_idle(db: Database) -> None:
    """With no job left to try AO3 again, the outage ends when its cooldown does."""
    with db.read() as session:
        gate = session.get(Gate, AO3_GATE)
    if gate and gate.cooling_down:
        with db.write() as session:
            gate, now = lock_gate(session, AO3_GATE), db.now()
            is_busy = exists().where(Job.status.in_(LIVE), Job.queue == QUEUE, Job.host == AO3_HOST)
            if not _cooldown(session, now) and not session.scalar(select(is_busy)):
                _end_outage(session, gate, now)


def _end_outage(session: Session, gate: Gate, now: datetime) -> None:
    gate.errors_in_a_row = 0
    if not _cooldown(session, now):
        _announce(session, gate, None, now)


def _cooldown(session: Session, now: datetime) -> Hold | None:
    return queue.cooldown_among(holds.active(session, now, QUEUE))


def _announce(session: Session, gate: Gate, reason: str | None, now: datetime) -> None:
    if gate.cooling_down != (reason is not None):
        gate.cooling_down = reason is not None
        for channel_id in sorted(queue_channels(session)):
            outbox.post(session, ToQueueChannel(channel_id=channel_id, cooldown_reason=reason))
        if reason:
            member_requests.list_entered_by_hand(session, now)
        queue.announce_places(session)

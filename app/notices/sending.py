"""Sends a notice to each Apprise URL when a submission or a check ends, or a login expires."""

import hashlib
import json
import re
from functools import partial

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from app.core.errors import InputError
from app.core.settings import Settings
from app.follows.models import Follow
from app.follows.records import checked_by
from app.follows.results import CheckResult
from app.jobs.lane import load
from app.jobs.models import Job, Status
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats
from app.jobs.views.documents import NoticeUrlView
from app.net.saved_logins import Login, expiry_message
from app.notices.models import GroupCheck, Message
from app.notices.outbox import GIVE_UP_AFTER, NotAccepted, add_message, announce_finished, deliver
from app.notices.wording import Notice, notice_of

_BETWEEN_URLS = re.compile(r"[\s,;]+(?=[A-Za-z0-9]+://)")  # A URL may hold commas of its own.
_FAILURES_TOLD = (1, 3)  # Announce a follow's first failure and a lasting one.
_SEND = "app.notices.services:send"  # Apprise is slow to import.
_TEST = Notice("Test from Tugline", "Notices from Tugline reach you here.", "info")


def _targets(settings: Settings) -> dict[str, str]:
    """The Apprise URLs, by names that can be stored: the URLs themselves are secrets."""
    urls = filter(None, _BETWEEN_URLS.split((settings.notify_urls or "").strip(" \t\r\n,;")))
    return {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls}


def record_finished(session: Session, job: Job) -> None:
    if job.status is Status.FAILED and (follow_id := checked_by(job)):
        failures = session.scalar(select(Follow.failures).filter_by(id=follow_id))
        if failures not in _FAILURES_TOLD:
            return
    if not CheckResult.of(job.result).is_quiet:
        session.add(GroupCheck(trace_id=job.trace_id))


def _announce_expired_logins(store: JobStore) -> None:
    """Once for each login. The jobs that it fails are left out of the other notices."""
    is_news = Login.expired_at.is_not(None), ~Login.is_announced
    with store.db.read() as session:
        if not session.scalar(select(exists().where(*is_news))):
            return
    with store.db.write() as session:
        announced = update(Login).where(*is_news).values(is_announced=True)
        for site in session.scalars(announced.returning(Login.site)).all():
            notice = Notice(f"Sign in to {site} again", expiry_message(site), "failure")
            _add_notice(store, session, notice)


def _add_notice(store: JobStore, session: Session, notice: Notice) -> None:
    """It also drops the old notices for any URL that is no longer set."""
    urls, now = _targets(store.settings), store.db.now()
    for target in urls:
        add_message(session, notice._asdict(), now, target)
    is_orphan = Message.target.is_not(None), Message.target.not_in(urls)
    session.execute(delete(Message).where(*is_orphan, Message.created_at < now - GIVE_UP_AFTER))


def send_due(store: JobStore) -> None:
    """Each URL has its own copy of a notice, so one that is down holds up and repeats no other."""
    _announce_expired_logins(store)
    announce_finished(store.db, GroupCheck.trace_id, notice_of, partial(_add_notice, store))
    for number, (target, url) in enumerate(_targets(store.settings).items(), 1):
        name = f"URL {number} of TUGLINE_NOTIFY_URLS"
        deliver(store.db, target, name, partial(_send_message, url))


def send_unless_served(store: JobStore) -> None:
    """For a command that has seen its jobs through with no service, as from cron."""
    with store.db.read() as session:
        alive = heartbeats.alive(session, store.db.now())
    if not any(row.role == heartbeats.RECONCILER for row in alive):
        send_due(store)


def report(store: JobStore, *, test: bool = False) -> list[NoticeUrlView]:
    """Each URL with its last error. With `test`, the error is that of a test notice sent now."""
    urls, views = _targets(store.settings), []
    if test and not urls:
        raise InputError("There is nowhere to send a notice: set TUGLINE_NOTIFY_URLS")
    for number, (target, url) in enumerate(urls.items(), 1):
        waiting = select(Message.error).filter_by(target=target).order_by(Message.created_at.desc())
        with store.db.read() as session:
            errors = session.scalars(waiting).all()
        error = _test(store, target, url) if test else next(filter(None, errors), None)
        views.append(NoticeUrlView(number=number, waiting=len(errors), error=error))
    return views


def _test(store: JobStore, target: str, url: str) -> str | None:
    try:
        load(_SEND)(url, _TEST, [])
    except NotAccepted as failure:
        return str(failure)
    with store.db.write() as session:  # It works, so its notices need wait no longer.
        failed = update(Message).where(Message.target == target, Message.error.is_not(None))
        session.execute(failed.values(next_attempt_at=store.db.now(), error=None))
    return None


def _send_message(url: str, message: Message) -> None:
    load(_SEND)(url, Notice(**json.loads(message.body)), message.delivered)

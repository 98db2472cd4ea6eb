"""Puts one notice in the outbox for each submission or check that has come to its end."""

import hashlib
import json
import re
import secrets

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.core.settings import Settings
from app.follows.models import Follow
from app.follows.records import checked_by
from app.jobs.models import Job, Status
from app.jobs.store import JobStore
from app.net.saved_logins import Login, expiry_message
from app.notices.delivery import GIVE_UP_AFTER
from app.notices.models import GroupCheck, Message
from app.notices.outbox import add_message
from app.notices.wording import Notice, notice_of

_BETWEEN_URLS = re.compile(r"[\s,;]+(?=[A-Za-z0-9]+://)")  # A URL may hold commas of its own.
_FAILURES_TOLD = (1, 3)  # Announce a follow's first failure and a lasting one.


def targets(settings: Settings) -> dict[str, str]:
    """The Apprise URLs, by names that can be stored: the URLs themselves are secrets."""
    urls = filter(None, _BETWEEN_URLS.split((settings.notify_urls or "").strip(" \t\r\n,;")))
    return {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls}


def record_finished(session: Session, job: Job) -> None:
    if job.status is Status.FAILED and (follow_id := checked_by(job)):
        failures = session.scalar(select(Follow.failures).filter_by(id=follow_id))
        if failures not in _FAILURES_TOLD:
            return
    if not job.result.get("is_quiet"):
        session.add(GroupCheck(id=secrets.token_hex(12), trace_id=job.trace_id))


def record_finished_groups(store: JobStore) -> None:
    db = store.db
    _announce_expired_logins(store)
    checks: dict[str, list[str]] = {}
    with db.read() as session:
        for check_id, trace_id in session.execute(select(GroupCheck.id, GroupCheck.trace_id)):
            checks.setdefault(trace_id, []).append(check_id)
    for trace_id, check_ids in checks.items():
        is_live = exists().where(Job.trace_id == trace_id, Job.finished_at.is_(None))
        with db.read() as session:
            if is_over := not session.scalar(select(is_live)):
                # Read again, for those that were left in between.
                theirs = select(GroupCheck.id).filter_by(trace_id=trace_id)
                check_ids = list(session.scalars(theirs))
            notice = notice_of(session, trace_id) if is_over else None
        with db.write() as session:
            # A live job will leave a check of its own. Whoever deletes the checks announces.
            doomed = (delete(GroupCheck).where(GroupCheck.id.in_(i)) for i in chunks(check_ids))
            if sum(session.connection().execute(some).rowcount for some in doomed) and notice:
                _add_notice(store, session, notice)
                _drop_unsendable(store, session)


def _announce_expired_logins(store: JobStore) -> None:
    """Once for each login. The jobs that it fails are left out of the other notices."""
    is_news = Login.expired_at.is_not(None), ~Login.is_announced
    with store.db.read() as session:
        if not session.scalar(select(exists().where(*is_news))):
            return
    with store.db.write() as session:
        announced = update(Login).where(*is_news).values(is_announced=True)
        for site in session.scalars(announced.returning(Login.site)).all():
            _add_notice(
                store, session, Notice(f"Sign in to {site} again", expiry_message(site), "failure")
            )


def _add_notice(store: JobStore, session: Session, notice: Notice) -> None:
    for target in targets(store.settings):
        add_message(session, json.dumps(notice._asdict()), store.db.now(), target)


def _drop_unsendable(store: JobStore, session: Session) -> None:
    """Those for a URL that is no longer set."""
    is_orphan = Message.target.is_not(None), Message.target.not_in(targets(store.settings))
    is_old = Message.created_at < store.db.now() - GIVE_UP_AFTER
    session.execute(delete(Message).where(*is_orphan, is_old))

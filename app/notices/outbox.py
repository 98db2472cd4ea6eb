"""The outbox: messages wait in SQL, and each is tried until its receiver accepts it."""

import json
import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeVar

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.bulk import among
from app.core.db import Database
from app.jobs.models import Job
from app.notices.models import Message

T = TypeVar("T")

log = logging.getLogger(__name__)

MAX_DELAY_S = 3600
GIVE_UP_AFTER = timedelta(days=3)

# If the sender dies, its message is due again after this long.
_CLAIM = timedelta(seconds=30)


class NotAccepted(Exception):
    def __init__(self, reason: str, wait_s: float | None = None) -> None:
        super().__init__(reason)
        self.wait_s = wait_s or 0


def add_message(session: Session, body: object, now: datetime, target: str | None = None) -> None:
    session.add(Message(target=target, body=json.dumps(body), next_attempt_at=now, created_at=now))


def announce_finished(
    db: Database,
    group: InstrumentedAttribute[str],
    describe: Callable[[Session, str], T | None],
    announce: Callable[[Session, T], None],
) -> None:
    """Announce, once, each release or submission whose last job has ended.

    A job cannot tell that it is the last, since a sibling may be committing at the same moment. So
    each leaves a row with its `group`, and whoever deletes the rows of an ended group announces it.
    """
    table = group.class_
    with db.read() as session:
        groups = session.scalars(select(group).distinct()).all()
    for name in groups:
        rows = select(table.id).where(group == name)
        is_live = exists().where(getattr(Job, group.key) == name, Job.finished_at.is_(None))
        with db.read() as session:
            ids, news = session.scalars(rows).all(), None
            if not session.scalar(select(is_live)):  # A live job will leave a row of its own.
                ids, news = session.scalars(rows).all(), describe(session, name)
        with db.write() as session:
            deleted = session.connection().execute(delete(table).where(among(table.id, ids)))
            if deleted.rowcount and news:
                announce(session, news)


def deliver(db: Database, target: str | None, name: str, send: Callable[[Message], None]) -> None:
    """Stops at the first failure, so that a receiver in trouble gets one request a pass."""
    while message := _claim(db, target):
        try:
            send(message)
        except NotAccepted as failure:
            _postpone(db, message, name, failure)
            if not message.delivered:  # Otherwise the service works, and only a recipient is bad.
                return
        else:
            _forget(db, message)


def _claim(db: Database, target: str | None) -> Message | None:
    now = db.now()
    clock_went_back = Message.next_attempt_at > now + timedelta(seconds=2 * MAX_DELAY_S)
    is_due = (Message.next_attempt_at <= now) | clock_went_back
    due = select(Message).where(is_due, Message.target == target)
    due = due.order_by(Message.next_attempt_at).limit(1)
    with db.read() as session:
        if session.scalar(due) is None:
            return None  # The usual case, which needs no write lock.
    with db.write() as session:
        if message := session.scalar(due.with_for_update(skip_locked=True)):
            message.attempts += 1
            message.next_attempt_at = now + _CLAIM
        return message


def _postpone(db: Database, message: Message, name: str, failure: NotAccepted) -> None:
    now = db.now()
    if message.attempts > 1 and now - message.created_at > GIVE_UP_AFTER:
        log.error("Gave up telling %s of %s: %s", name, message.id, failure)
        _forget(db, message)
        return
    delay_s = min(max(2 ** min(message.attempts - 1, 20), failure.wait_s), MAX_DELAY_S)
    log.warning("Could not tell %s of %s; next try in %d s: %s", name, message.id, delay_s, failure)
    later = update(Message).values(
        next_attempt_at=now + timedelta(seconds=delay_s),
        error=str(failure),
        delivered=message.delivered,
    )
    with db.write() as session:
        session.execute(later.filter_by(id=message.id, attempts=message.attempts))


def _forget(db: Database, message: Message) -> None:
    with db.write() as session:
        session.execute(delete(Message).filter_by(id=message.id))

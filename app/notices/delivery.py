"""Takes messages out of the outbox, and tries each until its receiver accepts it."""

import logging
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import delete, select, update

from app.core.db import Database
from app.notices.models import Message

log = logging.getLogger(__name__)

MAX_DELAY_S = 3600
GIVE_UP_AFTER = timedelta(days=3)

# If the sender dies, its message is due again after this long.
_CLAIM = timedelta(seconds=30)


class NotAccepted(Exception):
    def __init__(self, reason: str, wait_s: float | None = None) -> None:
        super().__init__(reason)
        self.wait_s = wait_s or 0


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

"""Sends the notices that are due, and reports on the URLs that they go to."""

import json
from functools import partial

from sqlalchemy import select, update

from app.core.errors import InputError
from app.jobs.lane import load
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats
from app.jobs.views.documents import NoticeUrlView
from app.notices.delivery import NotAccepted, deliver
from app.notices.groups import record_finished_groups, targets
from app.notices.models import Message
from app.notices.wording import Notice

_TEST = Notice("Test from Tugline", "Notices from Tugline reach you here.", "info")


def send_due(store: JobStore) -> None:
    """Each URL has its own copy of a notice, so one that is down holds up and repeats no other."""
    record_finished_groups(store)
    for number, (target, url) in enumerate(targets(store.settings).items(), 1):
        deliver(
            store.db, target, f"URL {number} of TUGLINE_NOTIFY_URLS", partial(_send_message, url)
        )


def send_unless_served(store: JobStore) -> None:
    """For a command that has seen its jobs through with no service, as from cron."""
    with store.db.read() as session:
        alive = heartbeats.alive(session, store.db.now())
    if not any(row.role == heartbeats.RECONCILER for row in alive):
        send_due(store)


def report(store: JobStore, *, test: bool = False) -> list[NoticeUrlView]:
    """Each URL with its last error. With `test`, the error is that of a test notice sent now."""
    urls, views = targets(store.settings), []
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
        _send(url, _TEST, [])
    except NotAccepted as failure:
        return str(failure)
    with store.db.write() as session:  # It works, so its notices need wait no longer.
        failed = update(Message).where(Message.target == target, Message.error.is_not(None))
        session.execute(failed.values(next_attempt_at=store.db.now(), error=None))
    return None


def _send_message(url: str, message: Message) -> None:
    _send(url, Notice(**json.loads(message.body)), message.delivered)


def _send(url: str, notice: Notice, delivered: list[str]) -> None:
    load("app.notices.services:send")(url, notice, delivered)  # Apprise is slow to import.

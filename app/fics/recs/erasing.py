"""Erases a member or a server, and stops the work of a server that removed the bot."""

import logging
from collections.abc import Collection
from functools import partial

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.core.bulk import chunks
from app.fics.following import members
from app.fics.models import (
    Approval,
    Channel,
    Dismissal,
    MemberRequest,
    Note,
    Notice,
    OptOut,
    Rec,
    Refresh,
    Review,
    SavedSearch,
    Server,
)
from app.fics.recs import editing, fulltext, member_requests, outbox
from app.fics.recs.editing import Member
from app.fics.recs.outbox import ToOperator
from app.fics.recs.servers import check_id, lock_server
from app.fics.request import Transact
from app.jobs.batch import Batch

log = logging.getLogger(__name__)


def erase(transact: Transact, server_id: int, user_id: int | None = None) -> int:
    """Erase a member, or else the server. Returns how many recommendations or recs went."""
    check_id(server_id, "server")
    if user_id is None:
        _stop_work(transact, server_id)
        return transact(lambda batch: _erase_server(batch.session, server_id))
    _unfollow(transact, server_id, check_id(user_id, "member"))
    return transact(lambda batch: _erase_member(batch, server_id, user_id))


def note_servers(transact: Transact, present: Collection[int]) -> None:
    """Record which servers have the bot, which finds those that removed it while it was off."""

    def record(batch: Batch) -> set[int]:
        known = set(batch.session.scalars(select(Server.id).filter_by(has_bot=True)))
        for server_id in sorted(set(present) - known):
            lock_server(batch.session, server_id).has_bot = True
        return known - set(present)

    for server_id in transact(record):
        note_removal(transact, server_id)


def note_removal(transact: Transact, server_id: int) -> None:
    """The library stays until the operator erases it."""
    text = (
        f"Server {server_id} no longer has the bot. Its library is kept. "
        f"To erase it, run: tugline recs forget --server {server_id}"
    )

    def record(batch: Batch) -> None:
        server = lock_server(batch.session, server_id)
        if server.has_bot is not False:
            server.has_bot = False
            log.warning("%s", text)
            outbox.post(batch.session, ToOperator(text=text))

    _stop_work(transact, server_id)
    transact(record)


def _stop_work(transact: Transact, server_id: int) -> None:
    def drop_all(batch: Batch) -> list[str]:
        session = batch.session
        lock_server(session, server_id)
        requests = delete(MemberRequest).where(MemberRequest.server_id == server_id)
        recs = select(Rec.id).where(Rec.server_id == server_id)
        refreshes = delete(Refresh).where(Refresh.rec_id.in_(recs))
        job_ids = {
            *session.scalars(requests.returning(MemberRequest.job_id)),
            *session.scalars(refreshes.returning(Refresh.job_id)),
        }
        session.execute(delete(Review).where(Review.server_id == server_id))
        return sorted(filter(None, job_ids))

    for some in chunks(transact(drop_all)):
        transact(partial(member_requests.cancel_unwanted, job_ids=some))
    _unfollow(transact, server_id)


def _unfollow(transact: Transact, server_id: int, user_id: int | None = None) -> None:
    for follower in transact(lambda batch: members.in_server(batch.session, server_id, user_id)):
        transact(partial(members.drop, follower=follower))


def _erase_member(batch: Batch, server_id: int, user_id: int) -> int:
    session = batch.session
    member_requests.drop_requests(batch, server_id, user_id)
    theirs = select(Rec.id).join(Note).where(Rec.server_id == server_id, Note.user_id == user_id)
    rec_ids = session.scalars(theirs).all()
    for rec_id in rec_ids:
        editing.withdraw(session, Member(server_id, user_id, ""), rec_id)
    session.execute(delete(OptOut).filter_by(server_id=server_id, user_id=user_id))
    session.execute(
        update(Approval).filter_by(server_id=server_id, mod_id=user_id).values(mod_id=0)
    )
    _erase_messages(session, server_id, user_id)
    return len(rec_ids)


def _erase_server(session: Session, server_id: int) -> int:
    server = lock_server(session, server_id)
    rec_ids = session.scalars(select(Rec.id).where(Rec.server_id == server_id)).all()
    for some in chunks(rec_ids):
        fulltext.drop(session, some)
    for table in (Rec, OptOut, Approval, Dismissal, Channel):
        session.execute(delete(table).filter_by(server_id=server_id))
    _erase_messages(session, server_id, None)
    session.delete(server)
    return len(rec_ids)


def _erase_messages(session: Session, server_id: int, user_id: int | None) -> None:
    """Unsent notices and saved searches name their server and members only inside their JSON."""
    for notice in session.scalars(select(Notice)).all():
        if notice.body.get("server_id") == server_id and user_id in (None, notice.body["user_id"]):
            session.delete(notice)
    for saved in session.scalars(select(SavedSearch)).all():
        named = None, saved.user_id, saved.query.get("recommender_id")
        if saved.query["server_id"] == server_id and user_id in named:
            session.delete(saved)

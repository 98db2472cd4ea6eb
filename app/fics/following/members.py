"""Discord members as followers. One follow serves all who want a fic, from any server."""

import re
from collections.abc import Callable, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.fics.following import changes
from app.fics.following.changes import Progress
from app.fics.following.source import followable
from app.fics.lane import FOLLOW_TYPE
from app.fics.links import Link
from app.fics.models import Rec
from app.fics.recs import library, outbox
from app.fics.recs.editing import Member
from app.fics.recs.outbox import ToFollower
from app.follows import records
from app.follows.models import Follow, Follower
from app.jobs.batch import Batch
from app.net.http.access import build_access

MOST_FOLLOWED = 200  # By one member in one server.

_NAME = re.compile(r"discord:(\d+):(\d+)")


def can_be_followed(rec: Rec) -> bool:
    if rec.fetched.type not in ("work", "series") or rec.unavailable == "deleted":
        return False
    return not (rec.fetched.id and changes.is_finished(rec.fetched))


def follow(batch: Batch, member: Member, link: Link) -> str:
    """News counts from the server's card, or else from the first check. Returns the fic's name."""
    session, url = batch.session, followable(link).url
    rec = library.find(session, member.server_id, link.key)
    if rec and not can_be_followed(rec):
        state = "was deleted" if rec.unavailable == "deleted" else "is complete"
        raise InputError(f"That {link.type} {state}. If that has changed, run /rec update first")
    theirs = {one.url for one in followed_by(session, member)}
    if url not in theirs and len(theirs) >= MOST_FOLLOWED:
        raise InputError(f"You follow {MOST_FOLLOWED} fics, which is the most. Unfollow one first")
    secrets = {"access": build_access().model_dump(mode="json")}
    name = _name(member.server_id, member.user_id)
    # A member sets none of its options, so joining costs the operator's follow no trust.
    trusted = bool((shared := _find(session, link)) and shared.trusted)
    plan = records.Plan(url, FOLLOW_TYPE, trusted=trusted, secrets=secrets)
    found = records.add(batch, plan, name)
    if found.ended:  # The operator's ended follows are kept, and a fic can be continued.
        found.ended, found.next_check_at = None, batch.now
    # What a member or an import typed may be wrong, so only AO3's own counts are taken.
    if not found.state and rec and (fic := rec.fetched).id:
        known = Progress().after(fic).model_copy(update={"unavailable": rec.unavailable})
        found.title, found.state = fic.title, known.model_dump(mode="json")
    return records.name_of(found)


def unfollow(batch: Batch, user_id: int, link: Link) -> str:
    """In every server, since the member asks for the DMs to stop. Returns the fic's name."""
    found = _find(batch.session, link)
    servers = [id for id, user in of(batch.session, found) if user == user_id] if found else []
    if not (found and servers):
        raise NotFoundError(f"You do not follow that {link.type}")
    name = records.name_of(found)
    for server_id in servers:
        records.remove(batch, found, _name(server_id, user_id))
    return name


def followed_by(session: Session, member: Member) -> Sequence[Follow]:
    return records.followed_by(session, _name(member.server_id, member.user_id))


def of(session: Session, follow: Follow) -> list[tuple[int, int]]:
    """The server and the user of each member who follows it."""
    names = map(_NAME.fullmatch, records.followers(session, follow.id))
    return sorted((int(name[1]), int(name[2])) for name in names if name)


def tell(batch: Batch, follow: Follow, news_in: Callable[[int], Sequence[str]]) -> None:
    """One DM for each user. `news_in` gives a server's lines. An ended follow drops them."""
    session, following = batch.session, of(batch.session, follow)
    lines = {server_id: news_in(server_id) for server_id in dict(following)}
    for user_id, news in {user: lines[id] for id, user in following if lines[id]}.items():
        about = {"title": follow.title, "url": follow.url, "is_last": bool(follow.ended)}
        outbox.post(session, ToFollower(user_id=user_id, news=news, **about))
    if follow.ended:
        theirs = Follower.name.startswith("discord:")
        session.execute(delete(Follower).where(Follower.follow_id == follow.id, theirs))
        if not records.followers(session, follow.id):
            session.delete(follow)


def in_server(session: Session, server_id: int, user_id: int | None = None) -> Sequence[Follower]:
    theirs = Follower.name.like(f"discord:{server_id}:{user_id or '%'}")
    return session.scalars(select(Follower).where(theirs)).all()


def drop(batch: Batch, follower: Follower) -> None:
    if found := batch.session.get(Follow, follower.follow_id):
        records.remove(batch, found, follower.name)


def _find(session: Session, link: Link) -> Follow | None:
    return session.scalar(select(Follow).filter_by(url=link.url, type=FOLLOW_TYPE))


def _name(server_id: int, user_id: int) -> str:
    return f"discord:{server_id}:{user_id}"

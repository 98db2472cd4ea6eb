"""Each server's recs: what was fetched, what members entered by hand, and their notes."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import delete, exists, insert, select
from sqlalchemy.orm import Session

from app.core.errors import NotFoundError
from app.fics.details import Details, maturity
from app.fics.links import link_of
from app.fics.models import Indexed, Note, Rec
from app.fics.recs import fulltext
from app.fics.recs.servers import lock_server
from app.jobs.store import JobStore, sharing_the_lock

_SLICE = 100
# Why a fic cannot be read, by the error of its fetch.
UNAVAILABLE = {
    "NOT_FOUND": "deleted",
    "HIDDEN": "hidden",
    "UNREVEALED": "hidden",
    "RESTRICTED": "locked",
    "LOGIN_EXPIRED": "locked",
    "LOGIN_REQUIRED": "locked",
}


def details_of(rec: Rec) -> Details:
    return Details.of(rec.fetched, rec.manual)


def maturity_of(rec: Rec) -> int:
    """A rating by hand can raise the author's, but not lower it."""
    ratings = {details_of(rec).rating, Details.of(rec.fetched).rating} - {None, "Not Rated"}
    return max(map(maturity, ratings or [None]))


def fits(rec: Rec, highest_rating: str | None) -> bool:
    return maturity_of(rec) <= maturity(highest_rating)


def find(session: Session, server_id: int, key: str) -> Rec | None:
    return session.scalar(select(Rec).where(Rec.server_id == server_id, Rec.key == key))


def get(session: Session, server_id: int, rec_id: int) -> Rec:
    rec = session.get(Rec, rec_id)
    if rec is None or rec.server_id != server_id:
        raise NotFoundError(f"This server has no rec {rec_id}")
    return rec


def create(session: Session, server_id: int, fetched: dict[str, Any], now: datetime) -> Rec:
    """Here and below, the caller holds the server's lock, and calls `index` when it is done."""
    key = link_of(fetched).key
    rec = Rec(server_id=server_id, key=key, fetched=fetched, manual={}, created_at=now, notes=[])
    session.add(rec)
    return rec


def renew(rec: Rec, result: dict[str, Any]) -> None:
    if result["type"] == "page":
        # A page says little of itself, so the rest of what an import gave stays.
        result = result | rec.fetched | {name: value for name, value in result.items() if value}
    rec.fetched = result | {"summary": ""} if result.get("restricted") else result
    rec.unavailable = None


def note_failure(session: Session, rec: Rec, error_code: str | None) -> bool:
    """True if the error means that the fic can no longer be read."""
    was_known_locked = error_code == "LOGIN_EXPIRED" and rec.fetched.get("restricted")
    if was_known_locked or error_code not in UNAVAILABLE:
        return False
    rec.unavailable = UNAVAILABLE[error_code]
    index(session, rec)
    return True


def rekey(session: Session, rec: Rec, key: str) -> Rec:
    """Give a rec the key that it turned out to have. Of two with one key, the older stays."""
    twin = find(session, rec.server_id, key)
    if twin and twin is not rec:
        rec, newer = sorted((rec, twin), key=lambda one: one.id)
        rec.manual = newer.manual | rec.manual
        rec.fetched = rec.fetched if rec.fetched.get("title") else newer.fetched
        for note in newer.notes:
            absorb(rec, note.user_id, note.user_name, note.text, note.tags)
        discard(session, newer)
    rec.key = key
    return rec


def absorb(rec: Rec, user_id: int | None, name: str, text: str, tags: Iterable[str]) -> bool:
    """Add what the rec lacks of a note from elsewhere. False if that is nothing."""
    known = {tag for note in rec.notes for tag in note.tags}
    new_tags = [tag for tag in tags if tag not in known]
    for note in rec.notes:
        if note.user_id == user_id if user_id and note.user_id else note.user_name == name:
            is_new_text = text not in note.text
            note.text = f"{note.text}\n\n{text}".strip() if is_new_text else note.text
            note.tags = note.tags + new_tags
            return is_new_text or bool(new_tags)
    rec.notes.append(Note(user_id=user_id, user_name=name, text=text, tags=new_tags))
    return True


def discard(session: Session, rec: Rec) -> None:
    fulltext.drop(session, rec.id)
    session.delete(rec)
    session.flush()


def index(session: Session, rec: Rec) -> None:
    session.flush()
    fic = details_of(rec)
    tags = [*fic.tags, *(tag for note in rec.notes for tag in note.tags)]
    tags += ["AU"] * any("alternate universe" in tag.lower() for tag in tags)
    rest = [
        fic.rating or "",
        fic.site or "",
        *(text for n in rec.notes for text in (n.user_name, n.text)),
    ]
    rest += [fic.summary, *(work.title for work in fic.works), *(s.title for s in fic.series)]
    texts: dict[fulltext.Field, list[str]]
    texts = {"title": [fic.title], "authors": fic.authors, "tags": tags, "rest": rest}
    fulltext.put(session, rec.id, texts)
    facts = fic.model_dump(include={"rating", "words", "complete"})
    facts |= {"maturity": maturity_of(rec), "available": not rec.unavailable}
    session.connection().execute(delete(Indexed).where(Indexed.rec_id == rec.id))
    session.connection().execute(
        insert(Indexed), {"rec_id": rec.id, "server_id": rec.server_id, **facts}
    )


def catch_up(store: JobStore) -> None:
    """Index the recs of an earlier version, and merge those that turn out to be one story."""
    is_indexed = exists().where(Indexed.rec_id == Rec.id)
    with store.db.read() as session:
        behind = select(Rec.server_id, Rec.id).where(~is_indexed).order_by(Rec.server_id, Rec.id)
        found = session.execute(behind).all()
    for start in sharing_the_lock(store, range(0, len(found), _SLICE)):
        with store.db.write() as session:
            for server_id, rec_id in found[start : start + _SLICE]:
                lock_server(session, server_id)
                if rec := session.get(Rec, rec_id):
                    link = link_of(rec.fetched)
                    rec.fetched = rec.fetched | {"url": link.url}
                    index(session, rekey(session, rec, link.key))

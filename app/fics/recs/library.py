"""Each server's recs, and what is shown of them.

A function that changes a rec expects the caller to hold the server's lock, and to call `index`.
"""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, delete, insert, select, update
from sqlalchemy.orm import Session

from app.core.errors import NotFoundError
from app.fics.details import RATINGS, TAG_GROUPS, Fic, highest_of, maturity
from app.fics.models import Card, Indexed, Note, Rec, Server
from app.fics.recs import fulltext, outbox, terms
from app.fics.recs.outbox import ToCard
from app.fics.recs.servers import lock_server
from app.jobs.store import JobStore, sharing_the_lock

NO_NAME = "an import"  # Who recommends a row that names no one.
REFRESH_UNFINISHED_AFTER = timedelta(days=14)
REFRESH_FINISHED_AFTER = timedelta(days=90)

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


def details_of(rec: Rec) -> Fic:
    """Each detail comes from the first source that has it."""
    site, imported = rec.fetched.flattened(), dict(rec.imported)
    known = {warning.casefold() for warning in (*site.warnings, "No Archive Warnings Apply")}
    added = [one for one in imported.pop("warnings", ()) if one.casefold() not in known]
    if is_private(rec):
        imported.pop("summary", None)  # A sheet's summary is usually a copy of the author's.
    if site.id:
        # AO3's blanks among the counts are facts, such as an unknown number of chapters.
        imported = {name: imported.get(name) for name in ("summary", *TAG_GROUPS)}
    sources = [
        rec.corrections,
        *(note.details for note in rec.notes if note.overrides),
        # Another site's metadata may describe the whole blog, so it only fills gaps.
        *((imported, dict(site)) if site.type == "page" else (dict(site), imported)),
        *(note.details for note in rec.notes),
    ]
    values = {
        name: value
        for source in reversed(sources)
        for name, value in source.items()
        if value not in (None, "", [])
    }
    # Members can raise a rating, and only a mod can lower it.
    ratings = {site.rating or imported.get("rating"), *(n.details.get("rating") for n in rec.notes)}
    values["rating"] = rec.corrections.get("rating", highest_of(ratings))
    values["content_warnings"] = added
    return site.model_copy(update=values)


def is_private(rec: Rec) -> bool:
    """An author who locks or hides a fic keeps its summary from the public too."""
    return rec.unavailable in ("locked", "hidden") or rec.fetched.restricted


def maturity_of(rec: Rec) -> int:
    """An unrated work, or a series with one, stays explicit until a mod rates it."""
    if rating := rec.corrections.get("rating"):
        return maturity(rating)
    by_site = [work.rating for work in rec.fetched.works]
    by_site = by_site or [rec.fetched.rating or rec.imported.get("rating")]
    by_members = {note.details.get("rating") for note in rec.notes} - {None, "Not Rated"}
    return max(map(maturity, [*by_site, *by_members]))


def fits(rec: Rec, highest_rating: str | None) -> bool:
    return maturity_of(rec) <= maturity(highest_rating)


def find(session: Session, server_id: int, key: str) -> Rec | None:
    return session.scalar(select(Rec).where(Rec.server_id == server_id, Rec.key == key))


def everywhere(key: str) -> Select[Any]:
    """A fic's rec in each library. Naming the servers lets the query use the index."""
    return select(Rec).where(Rec.server_id.in_(select(Server.id)), Rec.key == key)


def get(session: Session, server_id: int, rec_id: int) -> Rec:
    rec = session.get(Rec, rec_id)
    if rec is None or rec.server_id != server_id:
        raise NotFoundError(f"This server has no rec {rec_id}")
    return rec


def unsaved(fetched: Fic) -> Rec:
    """This is also how a fic that is in no library gets a card."""
    rec = Rec(fetched=fetched, imported={}, corrections={}, revision=0, notes=[])
    _drop_private_summary(rec)
    return rec


def new_note(user_id: int | None, name: str, **columns: Any) -> Note:
    blank = {"text": "", "tags": [], "details": {}, "overrides": False}
    return Note(user_id=user_id, user_name=name, **(blank | columns))


def create(session: Session, server_id: int, fetched: Fic, now: datetime) -> Rec:
    rec = unsaved(fetched)
    rec.server_id, rec.key, rec.created_at = server_id, fetched.link.key, now
    schedule_refresh(rec, now)
    session.add(rec)
    return rec


def schedule_refresh(rec: Rec, now: datetime) -> None:
    is_final = rec.fetched.complete or rec.unavailable == "deleted"
    if rec.fetched.type != "page":
        rec.refresh_at = now + (REFRESH_FINISHED_AFTER if is_final else REFRESH_UNFINISHED_AFTER)


def renew(session: Session, rec: Rec, result: Fic, now: datetime) -> None:
    was_private, limit = is_private(rec), maturity_of(rec)
    was_rated = maturity(rec.fetched.flattened().rating) if rec.fetched.id else 0
    rec.fetched, rec.unavailable = result, None
    _drop_private_summary(rec)
    rating = result.flattened().rating
    if rating in RATINGS[1:] and maturity(rating) > max(was_rated, limit):
        # A mod who set a lower rating had not seen this one.
        rec.corrections = {name: v for name, v in rec.corrections.items() if name != "rating"}
    if is_private(rec) != was_private or maturity_of(rec) > limit:
        redraw_cards(session, rec)
    schedule_refresh(rec, now)


def note_failure(session: Session, rec: Rec, error_code: str | None) -> bool:
    """True if the error means that the fic can no longer be read."""
    was_known_locked = error_code == "LOGIN_EXPIRED" and rec.fetched.restricted
    if was_known_locked or error_code not in UNAVAILABLE:
        return False
    if rec.unavailable != UNAVAILABLE[error_code]:
        rec.unavailable = UNAVAILABLE[error_code]
        _drop_private_summary(rec)
        redraw_cards(session, rec)
        index(session, rec)
    return True


def _drop_private_summary(rec: Rec) -> None:
    if is_private(rec) and rec.fetched.summary:
        rec.fetched = rec.fetched.model_copy(update={"summary": ""})


def rekey(session: Session, rec: Rec, key: str) -> Rec:
    """Give a rec the key that it turned out to have. Of two with one key, the older stays."""
    twin = find(session, rec.server_id, key)
    if twin and twin is not rec:
        rec, newer = sorted((rec, twin), key=lambda one: one.id)
        merge(rec, newer)
        session.execute(update(Card).where(Card.rec_id == newer.id).values(rec_id=rec.id))
        discard(session, newer)
    rec.key = key
    return rec


def merge(rec: Rec, other: Rec) -> int:
    """Add what the rec lacks of another rec of the same fic. Returns how many notes that is."""
    warnings = [*rec.imported.get("warnings", ()), *other.imported.get("warnings", ())]
    rec.imported = other.imported | rec.imported
    if warnings:
        rec.imported = rec.imported | {"warnings": list(dict.fromkeys(warnings))}
    rec.corrections = other.corrections | rec.corrections
    if other.fetched.title and not rec.fetched.title:
        rec.fetched = other.fetched
        _drop_private_summary(rec)
    return sum(add_note(rec, note) for note in other.notes)


def add_note(rec: Rec, new: Note) -> bool:
    """Add what the rec lacks of a note from elsewhere. False if that is nothing."""

    def is_same_member(note: Note) -> bool:
        if new.user_id:
            return note.user_id == new.user_id
        # A member with the same name may be someone else, unless they wrote these very words.
        is_copy = note.user_name == new.user_name and new.text and new.text in note.text
        return bool(is_copy) or note.imported_as == new.user_name

    if rec.notes and new.user_name == NO_NAME and not (new.text or new.tags):
        return False
    if (note := next(filter(is_same_member, rec.notes), None)) is None:
        copied = {name: getattr(new, name) for name in ("text", "tags", "details", "imported_as")}
        rec.notes.append(new_note(new.user_id, new.user_name, overrides=new.overrides, **copied))
        return True
    before = note.text, note.tags, note.details
    if new.text not in note.text:
        note.text = f"{note.text}\n\n{new.text}".strip()
    note.tags = list(dict.fromkeys(note.tags + new.tags))
    note.details = new.details | note.details
    note.imported_as = note.imported_as or new.imported_as
    return before != (note.text, note.tags, note.details)


def discard(session: Session, rec: Rec) -> None:
    redraw_cards(session, rec)
    fulltext.drop(session, [rec.id])
    session.delete(rec)
    session.flush()


def index(session: Session, rec: Rec) -> None:
    session.flush()
    fic = details_of(rec)
    fulltext.put(session, rec.id, terms.words_by_field(fic, rec.notes))
    facts = {
        "rating": fic.rating,
        "words": fic.words,
        "complete": fic.complete,
        "kudos": sum(work.kudos or 0 for work in fic.works) if fic.works else fic.kudos,
        "maturity": maturity_of(rec),
        "available": not rec.unavailable,
        "added_at": rec.created_at,
    }
    session.connection().execute(delete(Indexed).where(Indexed.rec_id == rec.id))
    session.connection().execute(
        insert(Indexed), {"rec_id": rec.id, "server_id": rec.server_id, **facts}
    )


def index_missing(store: JobStore) -> None:
    """The index is derived from the recs, so a migration or a restore may leave it empty."""
    with store.db.read() as session:
        indexed = fulltext.indexed(session).intersection(session.scalars(select(Indexed.rec_id)))
        recs = session.execute(select(Rec.server_id, Rec.id).order_by(Rec.server_id, Rec.id))
        missing = [(server_id, id) for server_id, id in recs if id not in indexed]
    for start in sharing_the_lock(store, range(0, len(missing), _SLICE)):
        with store.db.write() as session:
            for server_id, rec_id in missing[start : start + _SLICE]:
                lock_server(session, server_id)
                if rec := session.get(Rec, rec_id):
                    index(session, rec)


def remember_card(session: Session, shown: Rec, channel_id: int, message_id: int) -> None:
    """`shown` is the rec as it was read for the card, and may have changed since."""
    lock_server(session, shown.server_id)
    card = Card(message_id=message_id, channel_id=channel_id, rec_id=shown.id)
    revision = session.scalar(select(Rec.revision).where(Rec.id == shown.id))
    if revision is not None:
        session.merge(card)
    if revision != shown.revision:
        _redraw(session, card, shown)


def redraw_cards(session: Session, rec: Rec) -> None:
    """Have the posted cards edited, so that text removed from a rec leaves them too."""
    rec.revision += 1
    for card in session.scalars(select(Card).where(Card.rec_id == rec.id)).all():
        _redraw(session, card, rec)


def _redraw(session: Session, card: Card, rec: Rec) -> None:
    notice = ToCard(channel_id=card.channel_id, message_id=card.message_id, rec_id=rec.id)
    outbox.post(session, notice)

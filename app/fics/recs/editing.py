"""What members and mods may do to a rec."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.fics.details import RATINGS, MemberInput
from app.fics.models import Note, Rec
from app.fics.recs import library
from app.fics.recs.servers import lock_server


@dataclass(frozen=True)
class Member:
    server_id: int
    user_id: int
    name: str
    is_mod: bool = False


def recommend(session: Session, rec: Rec, member: Member, entry: MemberInput) -> None:
    """Add the member's note. Their details only fill gaps, unless they recommended it first."""
    details = entry.manual.given()
    if rec.id and (details or note_of(rec, member)):
        library.redraw_cards(session, rec)
    if entry.by_mod and "rating" in details:
        rec.corrections = rec.corrections | {"rating": details.pop("rating")}
    _write_note(rec, member, entry, details)


def edit(session: Session, member: Member, rec_id: int, entry: MemberInput, reset: bool) -> Rec:
    """`reset` first drops the member's details by hand, or for a mod, everyone's."""
    rec, details = _locked(session, member, rec_id), entry.manual.given()
    if entry.is_empty and not reset:
        return rec
    if member.is_mod:
        rec.corrections, details = details if reset else rec.corrections | details, {}
    elif details or (reset and not note_of(rec, member)):
        _check_may_change(rec, member, details)
    for note in rec.notes:
        if reset and (member.is_mod or note.user_id == member.user_id):
            note.details = {}
    if details or entry.note is not None or entry.tags is not None:
        _write_note(rec, member, entry, details)
    if reset and not library.details_of(rec).title:
        raise InputError(f"Nothing was fetched for rec {rec_id}, so it needs a title by hand")
    _changed(session, rec)
    return rec


def _check_may_change(rec: Rec, member: Member, details: dict[str, Any]) -> None:
    if not _is_first(rec, member):
        raise InputError(
            f"Only the member who first added rec {rec.id}, or a mod, can change its details. "
            "You can add notes and tags of your own."
        )
    if corrected := sorted(details.keys() & rec.corrections.keys()):
        raise InputError(f"A mod set its {' and '.join(corrected)}, so only a mod can change that")
    rating = library.details_of(rec).rating or RATINGS[0]
    if RATINGS.index(details.get("rating", rating)) < RATINGS.index(rating):
        raise InputError(f"Rec {rec.id} is rated {rating}, and only a mod can lower a rating")


def note_of(rec: Rec, member: Member) -> Note | None:
    return next((note for note in rec.notes if note.user_id == member.user_id), None)


def withdraw(session: Session, member: Member, rec_id: int) -> bool:
    """Take back the member's own recommendation. True if the rec went with it, as the last."""
    rec = _locked(session, member, rec_id)
    if (note := note_of(rec, member)) is None:
        imported = any(note.user_id is None for note in rec.notes)
        advice = ". If it was imported under your name, use /rec claim first" if imported else ""
        raise InputError(f"Rec {rec_id} is not yours; only a mod can remove it{advice}")
    if rec.notes == [note]:
        library.discard(session, rec)
        return True
    rec.notes.remove(note)
    _changed(session, rec)
    return False


def remove_note(session: Session, mod: Member, rec_id: int, whose: str) -> str:
    """`whose` is a mention or a name. The rec stays. Returns the name."""
    require_mod(mod, "remove another's note")
    rec, whose = _locked(session, mod, rec_id), whose.strip()
    named = [
        note
        for note in rec.notes
        if whose == f"<@{note.user_id}>"
        or whose.removeprefix("@").casefold() == note.user_name.removeprefix("@").casefold()
    ]
    if not named:
        names = ", ".join(note.user_name for note in rec.notes) or "no one"
        raise NotFoundError(f"Rec {rec_id} has no note from {whose}; it has notes from {names}")
    if len(named) > 1:
        named = [note for note in named if note.user_id is None]
    if len(named) != 1:
        raise InputError(f"Several members are called {whose}; choose one from the list")
    rec.notes.remove(named[0])
    _changed(session, rec)
    return named[0].user_name


def remove(session: Session, mod: Member, rec_id: int) -> None:
    """The rec, with everyone's notes."""
    require_mod(mod, "remove a whole rec")
    library.discard(session, _locked(session, mod, rec_id))


def unclaimed_names(session: Session, server_id: int) -> dict[str, int]:
    """The names that imports gave without a member's id, and how many recs each has."""
    counts = select(Note.user_name, func.count()).join(Rec).group_by(Note.user_name)
    unclaimed = counts.where(Rec.server_id == server_id, Note.user_id.is_(None))
    return {name: count for name, count in session.execute(unclaimed) if name != library.NO_NAME}


def grant_claim(session: Session, mod: Member, member: Member) -> int:
    """Give the member the notes that were imported under `member.name`. Returns how many."""
    name = member.name
    require_mod(mod, "approve a claim")
    lock_server(session, mod.server_id)
    named = select(Note.rec_id).where(Note.user_id.is_(None), Note.user_name == name)
    recs = session.scalars(
        select(Rec).where(Rec.server_id == mod.server_id, Rec.id.in_(named))
    ).all()
    for rec in recs:
        for note in [n for n in rec.notes if n.user_id is None and n.user_name == name]:
            if note_of(rec, member):
                rec.notes.remove(note)
                session.flush()
                note.user_id = member.user_id
                library.add_note(rec, note)
            else:
                note.user_id = member.user_id
        library.index(session, rec)
    return len(recs)


def require_mod(member: Member, act: str) -> None:
    if not member.is_mod:
        raise InputError(f"Only a mod, with the Manage Messages permission, can {act}")


def _locked(session: Session, member: Member, rec_id: int) -> Rec:
    lock_server(session, member.server_id)
    return library.get(session, member.server_id, rec_id)


def _changed(session: Session, rec: Rec) -> None:
    library.redraw_cards(session, rec)
    library.index(session, rec)


def _is_first(rec: Rec, member: Member) -> bool:
    return any(note.user_id == member.user_id for note in rec.notes[:1])


def _write_note(rec: Rec, member: Member, entry: MemberInput, details: dict[str, Any]) -> None:
    if (note := note_of(rec, member)) is None:
        note = library.new_note(member.user_id, member.name)
        rec.notes.append(note)
    if details:
        note.details, note.overrides = note.details | details, _is_first(rec, member)
    note.user_name = member.name
    if entry.note is not None:
        note.text = entry.note
    if entry.tags is not None:
        note.tags = entry.tags

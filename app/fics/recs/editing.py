"""What members and mods may do to a rec."""

from dataclasses import dataclass

from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.fics.details import Details, Manual
from app.fics.models import Note, Rec
from app.fics.recs import library
from app.fics.recs.servers import lock_server


@dataclass(frozen=True)
class Member:
    server_id: int
    user_id: int
    name: str
    is_mod: bool = False


class Entry(BaseModel):
    """What a member gave besides the link. None leaves the note or the tags as they are."""

    note: str | None = None
    tags: list[str] | None = None
    manual: Manual = Manual()

    @property
    def is_empty(self) -> bool:
        return self == Entry()


def recommend(rec: Rec, member: Member, entry: Entry) -> None:
    """Add the member's note. Details by hand only fill gaps, unless they may edit the rec."""
    _write_note(rec, member, entry)
    manual = entry.manual.given()
    if not _may_edit(rec, member):
        known = library.details_of(rec)
        manual = {name: value for name, value in manual.items() if not getattr(known, name)}
    rec.manual = rec.manual | manual


def edit(session: Session, member: Member, rec_id: int, entry: Entry, reset: bool) -> Rec:
    """`reset` first drops the details that were entered by hand."""
    rec = _locked(session, member, rec_id)
    manual = entry.manual.given()
    if (manual or reset) and not _may_edit(rec, member):
        raise InputError(
            f"Only the member who first added rec {rec_id}, or a mod, can change its details. "
            "You can add notes and tags of your own."
        )
    manual = manual if reset else rec.manual | manual
    if reset and not Details.of(rec.fetched, manual).title:
        raise InputError(f"Nothing was fetched for rec {rec_id}, so it needs a title by hand")
    rec.manual = manual
    if entry.note is not None or entry.tags is not None:
        _write_note(rec, member, entry)
    library.index(session, rec)
    return rec


def note_of(rec: Rec, member: Member) -> Note | None:
    return next((note for note in rec.notes if note.user_id == member.user_id), None)


def withdraw(session: Session, member: Member, rec_id: int) -> bool:
    """Take back the member's own recommendation. True if the rec went with it, as the last."""
    rec = _locked(session, member, rec_id)
    if (note := note_of(rec, member)) is None:
        raise InputError(f"Rec {rec_id} is not yours; only a mod can remove it")
    if rec.notes == [note]:
        library.discard(session, rec)
        return True
    rec.notes.remove(note)
    library.index(session, rec)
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
    library.index(session, rec)
    return named[0].user_name


def remove(session: Session, mod: Member, rec_id: int) -> None:
    """The rec, with everyone's notes."""
    require_mod(mod, "remove a whole rec")
    library.discard(session, _locked(session, mod, rec_id))


def require_mod(member: Member, act: str) -> None:
    if not member.is_mod:
        raise InputError(f"Only a mod, with the Manage Messages permission, can {act}")


def _locked(session: Session, member: Member, rec_id: int) -> Rec:
    lock_server(session, member.server_id)
    return library.get(session, member.server_id, rec_id)


def _may_edit(rec: Rec, member: Member) -> bool:
    return member.is_mod or any(note.user_id == member.user_id for note in rec.notes[:1])


def _write_note(rec: Rec, member: Member, entry: Entry) -> None:
    note = note_of(rec, member)
    if note is None:
        note = Note(user_id=member.user_id, text="", tags=[])
        rec.notes.append(note)
    note.user_name = member.name
    if entry.note is not None:
        note.text = entry.note
    if entry.tags is not None:
        note.tags = entry.tags

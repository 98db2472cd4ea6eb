"""A server's library as CSV that is safe to open in a spreadsheet."""

import csv
import io
import unicodedata
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.fics.details import Fic, Manual
from app.fics.links import Link
from app.fics.models import Rec
from app.fics.recs import library

_DETAILS = (
    *("type", "title", "authors", "url", "rating", "warnings", "categories", "fandoms"),
    *("relationships", "characters", "freeforms", "language", "words", "chapters_posted"),
    *("chapters_total", "work_count", "complete", "published", "updated", "summary"),
)
_ABOUT_THE_REC = ("recommended_by", "notes", "member_tags", "added", "availability", "members_ids")
_LONGEST_CELL = 32_000  # Excel spills a longer one into the next row.


class _SavedNote(BaseModel, from_attributes=True):
    user_id: int | None = Field(gt=0, lt=2**63)
    user_name: str
    imported_as: str | None = None
    text: str = ""
    tags: list[str] = []
    details: Manual = Manual()
    overrides: bool = False


class _Sources(BaseModel, from_attributes=True):
    """The `sources` column: who gave each of a rec's details, so that an import loses nothing."""

    fetched: Fic
    imported: dict[str, Any] = {}
    corrections: Manual = Manual()
    notes: list[_SavedNote] = []
    unavailable: Literal["deleted", "locked", "hidden"] | None = None
    created_at: AwareDatetime


def export_csv(session: Session, server_id: int) -> bytes:
    recs = select(Rec).where(Rec.server_id == server_id).order_by(Rec.id)
    rows = [
        [_cell(rec.id), *cells_of(rec).values(), *_sources_cells(rec)]
        for rec in session.scalars(recs.execution_options(yield_per=200))
    ]
    headings = ["id", *_DETAILS, *_ABOUT_THE_REC, "sources"]
    width = max(map(len, (headings, *rows)))
    out = io.StringIO()
    # Quoting every cell keeps a spreadsheet that splits on semicolons from starting one mid-text.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(headings + [f"sources ({n})" for n in range(2, width - len(headings) + 2)])
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return out.getvalue().encode("utf-8-sig", errors="replace")


def cells_of(rec: Rec) -> dict[str, str]:
    """The columns that people read."""
    fic = library.details_of(rec)
    values = {name: getattr(fic, name) for name in _DETAILS}
    values["warnings"] = fic.warnings + fic.content_warnings
    about_the_rec = (
        [note.user_name for note in rec.notes],
        "\n".join(f"{note.user_name}: {note.text}" for note in rec.notes if note.text),
        list(dict.fromkeys(tag for note in rec.notes for tag in note.tags)),
        rec.created_at.date(),
        rec.unavailable or ("restricted" if fic.restricted else ""),
        "\n".join(f"<@{n.user_id}> {n.user_name}" if n.user_id else n.user_name for n in rec.notes),
    )
    values.update(zip(_ABOUT_THE_REC, about_the_rec, strict=True))
    return {name: _cell(value) for name, value in values.items()}


def _sources_cells(rec: Rec) -> list[str]:
    """JSON, over several cells if need be. A mark at each end keeps spaces from being trimmed."""
    private = {"imported": {"summary"}} if library.is_private(rec) else None
    text = _Sources.model_validate(rec).model_dump_json(exclude_defaults=True, exclude=private)
    return [f"~{text[at : at + _LONGEST_CELL]}~" for at in range(0, len(text), _LONGEST_CELL)]


def restore(cells: str, link: Link) -> Rec:
    """The rec of a row's `sources` cells, one a line. Raises `ValueError` if they are damaged."""
    saved = _Sources.model_validate_json("".join(cell[1:-1] for cell in cells.split("\n")))
    if (saved.fetched.url, saved.fetched.type) != (link.url, link.type):
        raise ValueError("They belong to another link")
    rec = library.unsaved(saved.fetched)
    rec.imported = Fic.model_validate(saved.imported).model_dump(
        include=set(_DETAILS[1:]) - {"url"}
    )
    rec.corrections, rec.unavailable = saved.corrections.given(), saved.unavailable
    rec.created_at = saved.created_at
    for note in saved.notes:
        columns = note.model_dump(exclude={"user_id", "user_name"}, exclude_none=True)
        rec.notes.append(library.new_note(note.user_id, note.user_name, **columns))
    return rec


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = ", ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    start = unicodedata.normalize("NFKC", text.lstrip()[:1])
    is_formula = start in ("=", "+", "-", "@") or text.startswith(("\t", "\r"))
    return (f"'{text}" if is_formula else text)[:_LONGEST_CELL]

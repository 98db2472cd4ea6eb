"""Reads one row of an import as a rec."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from typing import Any

from app.core.errors import InputError
from app.core.links import find_links
from app.fics.details import TAG_GROUPS
from app.fics.links import Link
from app.fics.recs.member_requests import member_link
from app.fics.recs.sheet_dates import DATE_COLUMNS, Dates
from app.fics.recs.sheets import Row
from app.fics.recs.words import words_of

NO_NAME = "an import"

_RATINGS = {
    "General Audiences": "g ga gen general generalaudiences generalaudience k",
    "Teen And Up Audiences": "t teen teenup teenandup teenandupaudiences teenupaudiences pg pg13",
    "Mature": "m mature r",
    "Explicit": "e explicit nc17 ma",
    "Not Rated": "nr notrated unrated",
}
_COMPLETION = {
    True: "yes y true 1 x complete completed finished done oneshot ✓ ✔ ✅",
    False: "no n false 0 wip incomplete inprogress ongoing unfinished abandoned hiatus",
}
_MOST = 10**9


@dataclass
class ImportedNote:
    user_id: int | None
    name: str
    text: str = ""
    tags: list[str] = field(default_factory=list)


@dataclass
class ImportedRec:
    link: Link
    details: dict[str, Any]
    notes: list[ImportedNote]
    added: datetime | None
    unavailable: str | None
    remarks: list[str]  # On what was left out of a row that could be used.


def read_row(row: Row, dates: Dates, ao3_base_url: str) -> ImportedRec:
    """Raises `InputError` for a row with no link to a fic."""
    cells = row.cells
    if not (links := find_links(cells["url"])):
        raise InputError("It has no link")
    link = member_link(links[0], ao3_base_url)
    remarks = [f"Only its first link was taken, not {url}" for url in links if url != links[0]]
    if row.overflow:
        remarks.append("It has more cells than there are headings; check its details")
    details: dict[str, Any] = {"type": link.type, "url": link.url}
    for name, read in (_READERS | dict.fromkeys(DATE_COLUMNS, dates.read)).items():
        if name in cells and words_of(cells[name]) not in ([], ["n", "a"]):
            if (value := read(cells[name])) is None:
                remarks.append(_left_out(name, cells[name]))
            else:
                details[name] = value
    added = datetime.combine(details.pop("added"), time(12), UTC) if "added" in details else None
    details |= {name: details[name].isoformat() for name in DATE_COLUMNS if name in details}
    if chapters := re.fullmatch(r"\d+ ?/ ?(\d{1,6})", cells.get("chapters_posted", "")):
        details["chapters_total"] = int(chapters[1])
    details |= {name: cells[name] for name in ("title", "summary") if name in cells}
    state = cells.get("availability", "").lower()
    details |= {"restricted": True} if state == "restricted" else {}
    unavailable = state if state in ("deleted", "locked", "hidden") else None
    return ImportedRec(link, details, _notes(row), added, unavailable, remarks)


def _left_out(column: str, cell: str) -> str:
    if column in DATE_COLUMNS:
        return f"Its date {column}, “{cell[:80]}”, is unclear and was left out; write 2024-01-31"
    return f"Its {column.replace('_', ' ')}, “{cell[:80]}”, was left out"


def _notes(row: Row) -> list[ImportedNote]:
    """Our own export gives each member a line, and starts each note with its writer's name."""
    lines = row.cells.get("members", "").splitlines() or _items(row.cells.get("recommended_by", ""))
    notes = []
    for line in lines or [NO_NAME]:
        found = re.fullmatch(r"<@!?([0-9]{1,19})> ?(.*)", line)
        is_member = found and int(found[1]) < 2**63
        notes.append(
            ImportedNote(int(found[1]), found[2])
            if found and is_member
            else ImportedNote(None, line)
        )
    writer, later = notes[0], list(notes)
    for line in row.cells.get("notes", "").split("\n"):
        named = next((n for n, note in enumerate(later) if line.startswith(f"{note.name}: ")), None)
        if named is not None:
            writer, later = later[named], later[named + 1 :]
        text = line if named is None else line.removeprefix(f"{writer.name}: ")
        writer.text += f"\n{text}"
    for note in notes:
        note.text = note.text.strip()
    notes[0].tags = _items(row.cells.get("member_tags", ""))
    return notes


def _items(text: str) -> list[str]:
    parts = re.split(r"[,\n]" if "," in text else r"[;\n]", text)
    return list(dict.fromkeys(filter(None, (" ".join(part.split()) for part in parts))))


def _count(text: str) -> int | None:
    """These are whole numbers, so a mark before three digits can only group thousands."""
    text = re.sub(r"[\s'’_~+]|words?|/.*", "", unicodedata.normalize("NFKC", text).lower())
    if re.fullmatch(
        r"[0-9]{1,3}([.,][0-9]{2,3})*[.,][0-9]{3}([.,]00?)?|[0-9]{1,10}([.,]00?)?", text
    ):
        number = float(re.sub(r"[.,]00?$|[.,]", "", text))
    elif found := re.fullmatch(r"([0-9]{1,9}([.,][0-9]{1,9})?)(k|m|e[0-9]{1,2})", text):
        power = {"k": "e3", "m": "e6"}.get(found[3], found[3])
        number = float(found[1].replace(",", ".") + power)
    else:
        return None
    return round(number) if number <= _MOST else None


def _one_of(spellings: dict[Any, str]) -> Callable[[str], Any]:
    meanings = {name: meaning for meaning, names in spellings.items() for name in names.split()}
    return lambda text: meanings.get("".join(words_of(text)))


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("authors", *TAG_GROUPS), _items),
    **dict.fromkeys(("words", "chapters_posted", "chapters_total", "work_count"), _count),
    "language": str,
    "rating": _one_of(_RATINGS),
    "complete": _one_of(_COMPLETION),
}

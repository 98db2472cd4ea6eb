"""Reads one row of an import as a rec."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from dateutil import parser

from app.core.errors import InputError
from app.core.links import find_links
from app.fics.details import TAG_GROUPS, Fic
from app.fics.links import Link
from app.fics.models import Note, Rec
from app.fics.recs import export, library
from app.fics.recs.library import NO_NAME
from app.fics.recs.member_requests import member_link
from app.fics.recs.sheets import Row, tidy
from app.fics.recs.words import words_of

_DATE_COLUMNS = ("added", "published", "updated")

_SERIALS_BEGIN = date(1899, 12, 30)
_DAY_OR_MONTH_FIRST = re.compile(r"([0-9]{1,2})[-./ ]+([0-9]{1,2})[-./ ]+[0-9]")
_NO_YEAR = datetime(4, 1, 1, tzinfo=UTC)  # dateutil takes the parts that a text lacks from this.
_NOTE_COLUMNS = ("members_ids", "recommended_by", "notes", "member_tags")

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
class ImportedRec:
    link: Link
    rec: Rec  # Not saved.
    remarks: list[str]  # On what was left out of a row that could be used.


def read_row(row: Row, dates: Mapping[str, date | None], ao3_base_url: str) -> ImportedRec:
    """Raises `InputError` for a row with no link to a fic."""
    cells = row.cells
    if not (links := find_links(cells["url"])):
        raise InputError("It has no link")
    link = member_link(links[0], ao3_base_url)
    remarks = [f"Only its first link was taken, not {url}" for url in links if url != links[0]]
    if row.overflow:
        remarks.append("It has more cells than there are headings; check its details")
    rec, exported = library.unsaved(Fic(type=link.type, url=link.url)), {}
    if cells.get("sources", "").startswith("~"):
        try:
            rec = export.restore(cells["sources"], link)
            exported = {name: tidy(cell) for name, cell in export.cells_of(rec).items()}
        except ValueError:
            remarks.append("Its sources column is damaged, so only its other columns were read")
    # In an export, only the cells that were edited say more than the sources column does.
    new = {name: cell for name, cell in cells.items() if cell != exported.get(name)}
    _set_details(rec, new, dates, remarks)
    if any(cells.get(name, "") != exported.get(name) for name in _NOTE_COLUMNS):
        rec.notes = _notes(cells, rec.notes)
    return ImportedRec(link, rec, remarks)


def _set_details(
    rec: Rec, cells: Mapping[str, str], dates: Mapping[str, date | None], remarks: list[str]
) -> None:
    details = {name: cells[name] for name in ("title", "summary") if name in cells}
    values: dict[str, Any] = {}
    for name, read in (_READERS | dict.fromkeys(_DATE_COLUMNS, dates.get)).items():
        if name in cells and words_of(cells[name]) not in ([], ["n", "a"]):
            if (value := read(cells[name])) is None:
                remarks.append(_left_out(name, cells[name]))
            else:
                values[name] = value
    if added := values.pop("added", None):
        rec.created_at = datetime.combine(added, time(12), UTC)
    values |= {name: values[name].isoformat() for name in _DATE_COLUMNS if name in values}
    if chapters := re.fullmatch(r"\d+ ?/ ?(\d{1,6})", cells.get("chapters_posted", "")):
        values["chapters_total"] = int(chapters[1])
    rec.imported = rec.imported | details | values
    state = cells.get("availability", "").lower()
    if state == "restricted":
        rec.fetched = rec.fetched.model_copy(update={"restricted": True})
    elif state in ("deleted", "locked", "hidden"):
        rec.unavailable = state


def _left_out(column: str, cell: str) -> str:
    if column in _DATE_COLUMNS:
        return f"Its date {column}, “{cell[:80]}”, is unclear and was left out; write 2024-01-31"
    return f"Its {column.replace('_', ' ')}, “{cell[:80]}”, was left out"


def _notes(cells: Mapping[str, str], exported: Sequence[Note]) -> list[Note]:
    """Our own export gives each member a line, and starts each note with its writer's name."""
    lines = cells.get("members_ids", "").splitlines() or _items(cells.get("recommended_by", ""))
    notes = []
    for line in lines or [NO_NAME]:
        found = re.fullmatch(r"<@!?([0-9]{1,19})> ?(.*)", line)
        is_member = found and 0 < int(found[1]) < 2**63
        notes.append(
            library.new_note(int(found[1]), found[2])
            if found and is_member
            else library.new_note(None, line, imported_as=line)
        )
    writer, later = notes[0], list(notes)
    for line in cells.get("notes", "").split("\n"):
        named = next(
            (n for n, note in enumerate(later) if line.startswith(f"{note.user_name}: ")), None
        )
        if named is not None:
            writer, later = later[named], later[named + 1 :]
        text = line if named is None else line.removeprefix(f"{writer.user_name}: ")
        writer.text += f"\n{text}"
    tags = _items(cells.get("member_tags", ""))
    for note in notes:
        note.text = note.text.strip()
        for old in exported:
            if (old.user_id, old.user_name) == (note.user_id, note.user_name):
                note.details, note.overrides = old.details, old.overrides
                note.tags = [tag for tag in old.tags if tag in tags]
    given = {tag for note in exported for tag in note.tags}
    notes[0].tags += [tag for tag in tags if tag not in given]
    return notes


def _items(text: str) -> list[str]:
    parts = (part for line in text.split("\n") for part in line.split("," if "," in line else ";"))
    return list(dict.fromkeys(filter(None, (" ".join(part.split()) for part in parts))))


def _count(text: str) -> int | None:
    """Counts are whole, so a comma or point before three digits separates thousands."""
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
    "warnings": lambda text: [one for one in _items(text) if one.lower() not in ("no", "none")],
    "language": str,
    "rating": _one_of(_RATINGS),
    "complete": _one_of(_COMPLETION),
}


def read_dates(rows: Iterable[Row]) -> dict[str, date | None]:
    """Whether 01/02/2024 is in January is settled by the sheet's other dates, or not at all."""
    texts = {row.cells.get(name, "") for row in rows for name in _DATE_COLUMNS}
    numbers = [found for text in texts if (found := _DAY_OR_MONTH_FIRST.match(text))]
    has_day_first, has_month_first = (any(int(found[n]) > 12 for found in numbers) for n in (1, 2))
    orders = [has_day_first] if has_day_first != has_month_first else [True, False]
    return {text: _read_date(text, orders) for text in texts}


def _read_date(text: str, day_first: list[bool]) -> date | None:
    if serial := re.fullmatch(r"([3-6][0-9]{4})([.,][0-9]+)?", text):
        return _SERIALS_BEGIN + timedelta(days=int(serial[1]))
    try:
        readings = {
            parser.parse(text[:80], default=_NO_YEAR, ignoretz=True, dayfirst=order).date()
            for order in (day_first if _DAY_OR_MONTH_FIRST.match(text) else [False])
        }
    except (ValueError, ArithmeticError):
        return None
    day = readings.pop()
    is_a_date = day.year >= 1900 and not re.fullmatch(r"[0-9]{1,7}", text)
    return day if is_a_date and not readings else None

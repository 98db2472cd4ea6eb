"""Splits a workbook, a CSV file or a list of links, into rows."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

from python_calamine import CalamineError

from app.core.errors import InputError
from app.core.links import find_links
from app.core.textfiles import guess_encoding
from app.fics.recs.words import words_of
from app.fics.recs.workbooks import Tab, read_tabs

T = TypeVar("T")

MOST_ROWS = 30_000
MOST_BYTES = 128 * 1024 * 1024

_UNREADABLE = (
    "The file cannot be read. Save the spreadsheet as CSV, XLSX or ODS, and unzip an export"
)
_DELIMITERS = ",;\t|"
_ROWS_TO_LOOK_AT = 50
# What each column is called, in lower case and without spaces or a plural's s.
_HEADINGS = {
    "url": "url link ficlink ficurl ao3 ao3link ao3url worklink workurl storylink storyurl address",
    "title": "title fic fictitle ficname name work worktitle story storytitle",
    "authors": "author writer by creator authorname",
    "summary": "summary description synopsi",
    "rating": "rating rated",
    "words": "word wordcount length wc",
    "complete": "complete completed status completion finished",
    "warnings": "warning archivewarning contentwarning triggerwarning trigger cw tw",
    "categories": "category categorie",
    "fandoms": "fandom",
    "relationships": "relationship ship pairing",
    "characters": "character",
    "freeforms": "freeform additionaltag",
    "language": "language",
    "chapters_posted": "chaptersposted chapter",
    "chapters_total": "chapterstotal",
    "work_count": "workcount",
    "published": "published datepublished",
    "updated": "updated lastupdated dateupdated",
    "added": "added dateadded date timestamp",
    "recommended_by": "recommendedby reccedby recdby recby recommender submittedby addedby member",
    "notes": "note comment remark why review recnote thought",
    "member_tags": "membertag tag trope",
    "availability": "availability",
    "members_ids": "membersid",
    "sources": "sources",
    "": "id type",  # Our own export's, which say nothing that the link does not.
}
# A form's headings are questions. The first pattern that one matches names its column.
_QUESTIONS = {
    "": r"e ?mail",
    "warnings": r"warnings?|triggers?|[ct]ws?",
    "notes": r"why|notes?|comments?|thoughts|(like|love|enjoy)d?|anything else",
    "recommended_by": r"your (\w+ )?(user ?name|name|handle|nickname)|discord|who is rec\w+",
    "authors": r"authors?|writers?|wrote",
    "url": r"links?|urls?|where can",
    "title": r"title|called|name of",
    "summary": r"summary|summari[sz]e|synopsis|describe|description|is (it|the \w+) about",
    "rating": r"rating|rated",
    "words": r"word ?count|many words|how long|length",
    "complete": r"completed?|finished|wip|status",
    "relationships": r"(relation)?ships?|pairings?",
    "fandoms": r"fandoms?",
    "member_tags": r"tags?|tropes?",
}
_MAY_REPEAT = ("warnings", "notes", "member_tags")
_COLUMNS = {
    name.removesuffix("s"): key for key, names in _HEADINGS.items() for name in names.split()
}
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠]|\t)")


@dataclass(frozen=True)
class Row:
    number: int  # As a spreadsheet counts.
    cells: Mapping[str, str]
    overflow: bool = False  # It has more cells than there are headings.
    tab: str | None = None  # In a workbook that has several.


@dataclass
class Sheet:
    rows: list[Row] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    encoding: str | None = None  # None for a workbook.


def read_sheet(data: bytes, encoding: str | None = None) -> Sheet:
    is_workbook = data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    sheet = _read_workbook(data) if is_workbook else _read_text(data, encoding)
    if not _has_links(sheet):
        raise InputError("The file has no links. A spreadsheet needs them in a column of their own")
    _within_limit(sheet.rows)
    return sheet


def _has_links(sheet: Sheet) -> bool:
    return any(find_links(row.cells["url"]) for row in sheet.rows)


def _read_text(data: bytes, named: str | None) -> Sheet:
    encoding = named or guess_encoding(data)
    try:
        text = data.decode(encoding, "strict" if named else "replace")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line} of the file is not {encoding}; name another") from None
    except (LookupError, ValueError):
        raise InputError(f"{encoding[:40]!r} is not an encoding, such as cp1251") from None
    if "\0" in text:
        raise InputError(_UNREADABLE)
    lines = re.split(r"\r*\n|\r", unicodedata.normalize("NFC", text).lstrip("\ufeff"))
    found = {delimiter: _find_headings(_records(lines, delimiter)) for delimiter in _DELIMITERS}
    delimiter = max(found, key=lambda one: found[one][0])
    count, at = found[delimiter]
    sheet = _table(_records(lines, delimiter), at, {}) if count else _list(lines)
    return replace(sheet, encoding=encoding)


def _read_workbook(data: bytes) -> Sheet:
    """Every visible tab that has links."""
    try:
        tabs = {tab.name: sheet for tab in read_tabs(data) if _has_links(sheet := _read_tab(tab))}
    except CalamineError as error:
        raise InputError(f"{_UNREADABLE} ({error})") from None
    rows = (
        replace(row, tab=name if len(tabs) > 1 else None)
        for name, tab in tabs.items()
        for row in tab.rows
    )
    ignored = (column for tab in tabs.values() for column in tab.ignored_columns)
    return Sheet(_within_limit(rows), list(dict.fromkeys(ignored)))


def _read_tab(tab: Tab) -> Sheet:
    records = [[*map(tidy, row)] for row in tab.rows]
    count, at = _find_headings(records)
    if count:
        return _table(records, at, tab.links)
    for (row, _), target in tab.links.items():
        if row < len(records) and not find_links("\n".join(records[row])):
            records[row].append(target)
    return _list([" ".join(" ".join(cells).split()) for cells in records])


def tidy(cell: str) -> str:
    cell = unicodedata.normalize("NFC", re.sub(r"\r*\n|\r", "\n", cell))
    return _GUARD.sub("", cell.strip()).strip()


def _columns(headings: Sequence[str]) -> list[str | None]:
    """None for a heading that is not known."""
    plain = [words_of(re.sub(r"\(.*\)", "", heading[:300])) for heading in headings]
    columns = [_COLUMNS.get("".join(words).removesuffix("s")) for words in plain]
    if any(map(find_links, headings)):
        return columns
    guessed = list(columns)
    for place, words in enumerate(plain):
        text = " ".join(words)
        fitting = (name for name, ask in _QUESTIONS.items() if re.search(rf"\b({ask})\b", text))
        name = next(fitting, None)
        if columns[place] is None and name and (name in _MAY_REPEAT or name not in guessed):
            guessed[place] = name
    # One guess alone may be a sentence above a list of links.
    return guessed if len(set(filter(None, guessed))) > 1 else columns


def _find_headings(records: Iterable[list[str]]) -> tuple[int, int]:
    """How many known headings the best early row has, and its index. Titles may stand above it."""
    best = 0, 0
    for at, cells in enumerate(islice(records, _ROWS_TO_LOOK_AT)):
        columns = set(filter(None, _columns(cells)))
        if len(columns) < 3 and any(map(find_links, cells)):
            continue
        if len(columns) > best[0] and (len(cells) > 1 or "url" in columns):
            best = len(columns), at
    return best


def _records(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    """A stray quote spoils its own line only, instead of swallowing those after it."""
    at = 0
    while at < len(lines):
        rest = (lines[n] + "\n" for n in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, at = next(reader), at + reader.line_num
        except csv.Error:
            line = lines[at][: csv.field_size_limit()]
            line, at = line.replace('"', "") if line.count('"') % 2 else line, at + 1
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        yield [*map(tidy, cells)]


def _table(rows: Iterable[list[str]], at: int, targets: Mapping[tuple[int, int], str]) -> Sheet:
    """`targets` are a workbook's hyperlinks, by the index of their row and column."""
    records = enumerate(rows, 1)
    _, headings = next(islice(records, at, None))
    body = _within_limit((n, cells) for n, cells in records if any(cells) and cells != headings)
    columns = _columns(headings)

    def links_in(place: int) -> int:
        some = (cells for _, cells in body[:_ROWS_TO_LOOK_AT] if place < len(cells))
        return sum(bool(find_links(cells[place])) for cells in some)

    if "url" not in columns and links_in(place := max(range(len(columns)), key=links_in)):
        columns[place] = "url"
    linked = [columns.index(name) for name in ("url", "title") if name in columns]
    pairs = zip(headings, columns, strict=True)
    sheet = Sheet(ignored_columns=[name for name, column in pairs if name and column is None])
    for number, cells in body:
        found = {"url": ""}
        for column, cell in zip(columns, cells, strict=False):
            if column and cell:
                found[column] = f"{found.get(column, '')}\n{cell}".strip()
        hyperlinks = filter(None, (targets.get((number - 1, place)) for place in linked))
        if targets and not find_links(found["url"]):
            found["url"] = next(hyperlinks, found["url"])
        sheet.rows.append(Row(number, found, overflow=any(cells[len(headings) :])))
    return sheet


def _list(lines: list[str]) -> Sheet:
    """With no headings only links count, and each is a rec."""
    sheet = Sheet()
    wanted = _within_limit((n, [line]) for n, line in enumerate(lines, 1) if line.strip(' \t,;"'))
    for delimiter in _DELIMITERS:
        widths = {len(next(_records(line, delimiter))) for _, line in wanted[:_ROWS_TO_LOOK_AT]}
        if len(wanted) > 1 and len(widths) == 1 and widths != {1}:
            wanted = [(number, next(_records(line, delimiter))) for number, line in wanted]
            sheet.ignored_columns = ["all but the links, for lack of headings"]
            break
    for number, cells in wanted:
        if not cells[0].lstrip().startswith("#"):
            links = find_links("\n".join(cells)) or [" ".join(cells)]
            sheet.rows += [Row(number, {"url": link}) for link in links]
    return sheet


def _within_limit(rows: Iterable[T]) -> list[T]:
    if len(found := list(islice(rows, MOST_ROWS + 1))) > MOST_ROWS:
        raise InputError(f"One import takes at most {MOST_ROWS:,} rows; split the file")
    return found

"""Splits a spreadsheet's CSV, or a list of links, into rows."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from app.core.errors import InputError
from app.core.links import find_links
from app.fics.recs.words import words_of

MOST_ROWS = 30_000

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
    "warnings": "warning archivewarning",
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
    "members": "membersid",
    "": "id type",  # Our own export's, which say nothing that the link does not.
}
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


@dataclass
class Sheet:
    rows: list[Row] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)


def read_sheet(text: str) -> Sheet:
    if "\0" in text:
        raise InputError("The file is not text. Save the spreadsheet as CSV, and unzip an export")
    lines = re.split(r"\r*\n|\r", unicodedata.normalize("NFC", text).lstrip("\ufeff"))
    headings, at, delimiter = max(_heading_rows(lines), key=lambda f: f[0], default=(0, 0, ""))
    sheet = _table(lines, at, delimiter) if headings else _list(lines)
    if not any(find_links(row.cells["url"]) for row in sheet.rows):
        raise InputError("The file has no links. A spreadsheet needs them in a column of their own")
    return sheet


def _column(heading: str) -> str | None:
    return _COLUMNS.get("".join(words_of(re.sub(r"\(.*\)", "", heading))).removesuffix("s"))


def _heading_rows(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """How many headings each early row has, under each delimiter. Titles may stand above them."""
    for delimiter in _DELIMITERS:
        for at, cells in enumerate(islice(_records(lines, delimiter), _ROWS_TO_LOOK_AT)):
            columns = {column for column in map(_column, cells) if column}
            if len(columns) < 3 and any(map(find_links, cells)):
                continue
            if len(columns) > 1 or "url" in columns or (columns and len(cells) > 1):
                yield len(columns), at, delimiter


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
        yield [_GUARD.sub("", cell.strip()).strip() for cell in cells]


def _table(lines: list[str], at: int, delimiter: str) -> Sheet:
    records = enumerate(_records(lines, delimiter), 1)
    _, headings = next(islice(records, at, None))
    body = _within_limit((n, cells) for n, cells in records if any(cells) and cells != headings)
    columns = [_column(heading) for heading in headings]

    def links_in(place: int) -> int:
        some = (cells for _, cells in body[:_ROWS_TO_LOOK_AT] if place < len(cells))
        return sum(bool(find_links(cells[place])) for cells in some)

    if "url" not in columns:
        columns[max(range(len(columns)), key=links_in)] = "url"
    pairs = zip(headings, columns, strict=True)
    sheet = Sheet(ignored_columns=[name for name, column in pairs if name and column is None])
    for number, cells in body:
        found = {"url": ""}
        for column, cell in zip(columns, cells, strict=False):
            if column and cell:
                found[column] = f"{found.get(column, '')}\n{cell}".strip()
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
    _within_limit((row.number, []) for row in sheet.rows)
    return sheet


def _within_limit(rows: Iterator[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    if len(found := list(islice(rows, MOST_ROWS + 1))) > MOST_ROWS:
        raise InputError(f"One import takes at most {MOST_ROWS:,} rows; split the file")
    return found

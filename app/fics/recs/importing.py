"""Moves a spreadsheet of recs into a server's library."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from app.core.errors import InputError
from app.core.textfiles import CODE_PAGES
from app.core.units import counted
from app.core.urls import redact
from app.fics.lane import IMPORT_PRIORITY
from app.fics.models import Rec
from app.fics.recs import library, refreshing
from app.fics.recs.servers import check_id, lock_server, settings_of
from app.fics.recs.sheet_rows import ImportedRec, read_dates, read_row
from app.fics.recs.sheets import Sheet, read_sheet, tidy
from app.fics.request import Transact, queue_for_discord
from app.jobs.batch import Batch
from app.jobs.store import JobStore, sharing_the_lock

_ROWS_AT_ONCE = 50
# What an earlier import may have been read as: any guess, or a name that people often try.
_WRONG_ENCODINGS = (*CODE_PAGES, "utf-8", "latin-1", "mac-roman", "cp437", "cp850", "cp866")


class RowProblem(BaseModel):
    row: int
    used: bool  # False if nothing of the row was imported.
    message: str
    tab: str | None = None  # In a workbook that has several.

    @property
    def line(self) -> str:
        where = f"Row {self.row}" + (f" of {self.tab}" if self.tab else "")
        return f"{where}{'' if self.used else ' was not used'}: {self.message}"


class ImportReport(BaseModel):
    added: int = 0
    known: int = 0  # Rows whose fic the library had.
    notes_added: int = 0  # To those.
    corrected: int = 0  # Those of them that an earlier import had read in another encoding.
    guessed_encoding: str | None = None  # Set if a guess decided how some text reads.
    sample: str | None = None  # Some of that text, as it was read.
    ignored_columns: list[str] = []
    problems: list[RowProblem] = []

    @property
    def headline(self) -> str:
        unused = sum(not problem.used for problem in self.problems)
        parts = [f"Added {counted(self.added, 'rec')}."]
        if self.known:
            gained = f", and gained {counted(self.notes_added, 'note')}" if self.notes_added else ""
            parts.append(f"The library had {self.known:,} already{gained}.")
        if self.corrected:
            parts.append(f"Corrected the text of {counted(self.corrected, 'rec')}.")
        if unused:
            parts.append(f"Could not use {counted(unused, 'row')}.")
        if self.added:
            parts.append("Details are refreshed in the background.")
        return " ".join(parts)

    @property
    def lines(self) -> list[str]:
        lines = []
        if self.guessed_encoding:
            lines.append(
                f"The file's encoding was guessed as {self.guessed_encoding}, which gives "
                f"“{self.sample}”. If that is wrong, import it again and name the encoding, "
                "such as cp1252 (Western), cp1250 (Central European) or cp1251 (Cyrillic)."
            )
        if self.ignored_columns:
            lines.append(f"Ignored columns: {', '.join(self.ignored_columns)}")
        return lines + [problem.line for problem in self.problems]


def import_recs(
    store: JobStore, transact: Transact, data: bytes, server_id: int, encoding: str | None = None
) -> ImportReport:
    """Bad input is refused before any change. Each short transaction is safe to repeat."""
    with store.db.read() as session:
        settings = settings_of(session, check_id(server_id, "server"))
    sheet = read_sheet(data, encoding)
    report, rows = ImportReport(ignored_columns=sheet.ignored_columns), []
    if not encoding and (sample := _guessed_text(sheet)):
        report.guessed_encoding, report.sample = sheet.encoding, sample
    dates = read_dates(sheet.rows)
    for row in sheet.rows:
        try:
            found = read_row(row, dates, store.settings.ao3_base_url)
            settings.check_site(found.link)
        except InputError as error:
            shown = redact(row.cells.get("title") or ", ".join(filter(None, row.cells.values())))
            messages, used = [f"{error.message} ({' '.join(shown.split())[:80]})"], False
        else:
            rows.append(found)
            messages, used = found.remarks, True
        report.problems += [
            RowProblem(row=row.number, tab=row.tab, used=used, message=text) for text in messages
        ]
    for start in sharing_the_lock(store, range(0, len(rows), _ROWS_AT_ONCE)):
        some = rows[start : start + _ROWS_AT_ONCE]
        done = transact(partial(_store, server_id, some, encoding and sheet.encoding))
        report.added += done.added
        report.known += done.known
        report.notes_added += done.notes_added
        report.corrected += done.corrected
    return report


def _guessed_text(sheet: Sheet) -> str:
    """The first words whose reading depends on the guess. Valid Unicode has none."""
    words = (word for row in sheet.rows for cell in row.cells.values() for word in cell.split())
    if sheet.encoding in CODE_PAGES:
        doubtful = (word for word in words if not word.isascii())
    else:
        doubtful = (word for word in words if sheet.encoding and "\ufffd" in word)
    return redact(" ".join(dict.fromkeys(doubtful)))[:80]


def _store(
    server_id: int, rows: Sequence[ImportedRec], encoding: str | None, batch: Batch
) -> ImportReport:
    session, done = batch.session, ImportReport()
    urls = {row.link.key: row.link.url for row in rows}
    ours = select(Rec).where(Rec.server_id == server_id, Rec.key.in_(urls))
    # Jobs are locked before the server is, as a finishing job does it.
    new = urls.keys() - set(session.scalars(ours.with_only_columns(Rec.key)))
    jobs = {key: queue_for_discord(batch, urls[key], IMPORT_PRIORITY) for key in urls if key in new}
    lock_server(session, server_id)
    recs = {rec.key: rec for rec in session.scalars(ours)}
    for row in rows:
        if rec := recs.get(row.link.key):
            done.known += 1
            if encoding and _correct(rec, row.rec, encoding):
                library.redraw_cards(session, rec)
                done.corrected += 1
            done.notes_added += library.merge(rec, row.rec)
        else:
            rec = library.create(session, server_id, row.rec.fetched, batch.now)
            rec.created_at, rec.unavailable = row.rec.created_at or batch.now, row.rec.unavailable
            library.merge(rec, row.rec)
            recs[rec.key] = rec
            done.added += 1
    for rec in recs.values():
        library.index(session, rec)
    for key, job in jobs.items():
        if recs[key] in session:  # It may have been merged into another just now.
            refreshing.take_result(batch, recs[key], job)
    return done


def _correct(rec: Rec, row: Rec, encoding: str) -> bool:
    """Replace each text that is the row's own bytes in another encoding. True if there was one."""
    texts = [*row.imported.values()]
    texts += [value for note in row.notes for value in (note.user_name, note.text, note.tags)]
    right = {
        misread: text
        for value in texts
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str) and not text.isascii()
        for misread in _misreadings(text, encoding)
    }

    def corrected(value: Any) -> Any:
        return [*map(corrected, value)] if isinstance(value, list) else right.get(value, value)

    def stored() -> object:
        return rec.imported, [(note.user_name, note.text, note.tags) for note in rec.notes]

    before = stored()
    rec.imported = {name: corrected(value) for name, value in rec.imported.items()}
    for note in (note for note in rec.notes if note.imported_as):
        note.user_name, note.imported_as = corrected([note.user_name, note.imported_as])
        # Two rows from one member were joined as paragraphs.
        note.text = "\n\n".join(corrected(corrected(note.text).split("\n\n")))
        note.tags = corrected(note.tags)
    return stored() != before


def _misreadings(text: str, encoding: str) -> Iterator[str]:
    for wrong in _WRONG_ENCODINGS:
        cell = tidy(text.encode(encoding, "replace").decode(wrong, "replace"))
        yield from (cell, " ".join(cell.split()))  # A list's items have their spaces squeezed.

"""Moves a spreadsheet of recs into a server's library."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from pydantic import BaseModel
from sqlalchemy import select

from app.core.errors import InputError
from app.core.urls import redact
from app.fics.lane import IMPORT_PRIORITY
from app.fics.models import Rec, Refresh
from app.fics.recs import library, outcomes
from app.fics.recs.servers import check_id, lock_server
from app.fics.recs.sheet_dates import DATE_COLUMNS, Dates
from app.fics.recs.sheet_rows import NO_NAME, ImportedRec, read_row
from app.fics.recs.sheets import read_sheet
from app.fics.submit import queue_for_discord
from app.jobs.batch import Batch
from app.jobs.store import JobStore, sharing_the_lock

_ROWS_AT_ONCE = 50


class RowProblem(BaseModel):
    row: int
    used: bool  # False if nothing of the row was imported.
    message: str


class ImportReport(BaseModel):
    added: int = 0
    known: int = 0  # Rows whose fic the library had.
    notes_added: int = 0  # To those.
    ignored_columns: list[str] = []
    problems: list[RowProblem] = []

    @property
    def headline(self) -> str:
        unused = sum(not problem.used for problem in self.problems)
        parts = [f"Added {_counted(self.added, 'rec')}."]
        if self.known:
            gained = f", and gained {_counted(self.notes_added, 'note')}" * bool(self.notes_added)
            parts.append(f"The library had {self.known:,} already{gained}.")
        if unused:
            parts.append(f"Could not use {_counted(unused, 'row')}.")
        if self.added:
            parts.append("Details are refreshed in the background.")
        return " ".join(parts)

    @property
    def lines(self) -> list[str]:
        lines = [
            f"Row {p.row}{'' if p.used else ' was not used'}: {p.message}" for p in self.problems
        ]
        ignored = f"Ignored columns: {', '.join(self.ignored_columns)}"
        return [ignored] * bool(self.ignored_columns) + lines


Transact = Callable[[Callable[[Batch], ImportReport]], ImportReport]


class _Import:
    """The constructor refuses bad input. Each step is a short transaction, safe to repeat."""

    def __init__(self, text: str, server_id: int, ao3_base_url: str) -> None:
        sheet = read_sheet(text)
        self.report = ImportReport(ignored_columns=sheet.ignored_columns)
        self._server_id = server_id
        self._recs: list[ImportedRec] = []
        dates = Dates(row.cells.get(name, "") for row in sheet.rows for name in DATE_COLUMNS)
        for row in sheet.rows:
            try:
                rec = read_row(row, dates, ao3_base_url)
            except InputError as error:
                shown = redact(
                    row.cells.get("title") or ", ".join(filter(None, row.cells.values()))
                )
                messages, used = [f"{error.message} ({' '.join(shown.split())[:80]})"], False
            else:
                self._recs.append(rec)
                messages, used = rec.remarks, True
            self.report.problems += [
                RowProblem(row=row.number, used=used, message=m) for m in messages
            ]

    def steps(self) -> Iterator[Callable[[Batch], ImportReport]]:
        for start in range(0, len(self._recs), _ROWS_AT_ONCE):
            yield partial(self._store, self._recs[start : start + _ROWS_AT_ONCE])

    def count(self, step: ImportReport) -> None:
        """Call this with what a step returned, once it is committed."""
        self.report.added += step.added
        self.report.known += step.known
        self.report.notes_added += step.notes_added

    def _store(self, rows: Sequence[ImportedRec], batch: Batch) -> ImportReport:
        session, done = batch.session, ImportReport()
        urls = {row.link.key: row.link.url for row in rows}
        ours = select(Rec).where(Rec.server_id == self._server_id, Rec.key.in_(urls))
        # Jobs are locked before the server is, as a finishing job does it.
        new = urls.keys() - set(session.scalars(ours.with_only_columns(Rec.key)))
        jobs = {
            key: queue_for_discord(batch, urls[key], IMPORT_PRIORITY) for key in urls if key in new
        }
        lock_server(session, self._server_id)
        recs = {rec.key: rec for rec in session.scalars(ours)}
        added, changed = [], set()
        for row in rows:
            if (rec := recs.get(row.link.key)) is None:
                rec = library.create(session, self._server_id, row.details, row.added or batch.now)
                rec.unavailable = row.unavailable
                recs[rec.key] = rec
                added.append(rec)
            is_known = bool(rec.id or rec.notes)
            for note in row.notes:
                says_something = note.text or note.tags or note.name != NO_NAME or not is_known
                if says_something and library.absorb(
                    rec, note.user_id, note.name, note.text, note.tags
                ):
                    done.notes_added += is_known
                    changed.add(rec.key)
            done.known += is_known
        for key in sorted(changed):
            library.index(session, recs[key])
        for rec in added:
            if (job := jobs.get(rec.key)) and job.status.is_live:
                session.add(Refresh(rec_id=rec.id, job_id=job.id))
            elif job and rec in session:
                outcomes.refresh_quietly(session, rec, job)
        done.added = len(added)
        return done


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def import_text(store: JobStore, transact: Transact, text: str, server: int) -> ImportReport:
    importing = _Import(text, check_id(server, "server"), store.settings.ao3_base_url)
    library.catch_up(store)
    for step in sharing_the_lock(store, importing.steps()):
        importing.count(transact(step))
    return importing.report

"""What the engine knows of a folder's job."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field
from sqlalchemy import Connection, func, select
from sqlalchemy.orm import Session

from app.core.file_names import unquoted
from app.core.patterns import Patterns
from app.core.units import format_size
from app.files.models import Options
from app.follows import records
from app.jobs.kind import Kind, Report
from app.jobs.models import Child, Job, Status
from app.jobs.result import Result
from app.jobs.transitions import Progress
from app.jobs.views.documents import JobView
from app.jobs.views.queries import read_jobs
from app.results import record
from app.results.models import SavedSource

FOLDER = "folder"


class Copy(Patterns):
    """What a folder's job is to do. It is kept with the secrets, since `sums` may hold one."""

    delete: bool = False
    sums: str | None = None  # The URL or path of a list of checksums.
    reads_folders: bool = True  # False if that list is the only listing.
    options: Options = Field(default_factory=Options)


class FolderResult(Result):
    """Stored once the listing is compared, while the job still waits for its downloads."""

    fetched: int = 0
    unchanged: int = 0
    deleted: int = 0
    bytes: int | None = None  # Of the files to fetch, if the listing gives every size.
    failures: list[str] = Field(default_factory=list)  # Folders that could not be listed.
    patterns: dict[str, Any] = Field(default_factory=dict)  # A `Patterns`.
    changed: bool = False  # Its downloads say what has changed.
    hides_children: bool = True  # A view of the job leaves their ids out.
    is_quiet: bool = False


class Downloads(NamedTuple):
    """Totals of the jobs that a folder's job has queued."""

    queued: int
    finished: int
    completed: int
    bytes_done: int


def downloads_of(session: Session, job: Job) -> Downloads:
    completed = func.count().filter(Job.status == Status.COMPLETED)
    totals = select(func.count(), func.count(Job.finished_at), completed, func.sum(Job.bytes_done))
    its_own = totals.join_from(Child, Job, Job.id == Child.child_id)
    row = session.execute(its_own.where(Child.parent_id == job.id)).one()
    return Downloads(*(int(total or 0) for total in row))


def copy_id(job: Job) -> str:
    """Marks the files that were saved from this address, by a submitter of the same trust."""
    return record.source_key(FOLDER, job.url, job.trusted)


def saved_sources(connection: Connection, job: Job) -> Iterator[record.Source]:
    is_its_own = SavedSource.details[("listed", "by")].as_string() == copy_id(job)
    query = select(SavedSource.__table__).filter_by(folder=job.target_directory).where(is_its_own)
    for row in connection.execute(query.execution_options(yield_per=500)):
        yield record.Source(**row._mapping)


class FolderKind(Kind):
    def awaited(self, session: Session, job: Job) -> Progress | None:
        downloads, total = downloads_of(session, job), FolderResult.of(job.result).bytes
        if downloads.finished == downloads.queued:
            return None
        share = downloads.bytes_done / total if total else downloads.finished / downloads.queued
        sizes = format_size(downloads.bytes_done) + (f" of {format_size(total)}" if total else "")
        note = f"{downloads.finished:,} of {downloads.queued:,} files, {sizes}"
        return Progress(min(int(100 * share), 99), downloads.bytes_done, total, note)

    def on_finished(self, session: Session, job: Job) -> None:
        """A follow shows its copy's failure, though the check that queued the copy completed."""
        if job.status is Status.FAILED and job.parent_id:
            for check in read_jobs(session, [job.parent_id]):
                if follow := records.lock(session, records.checked_by(check) or ""):
                    follow.failures += 1
                    follow.error_code, follow.error_message = job.error_code, job.error_message

    def files(self, session: Session, job: Job) -> list[str]:
        patterns = Patterns(**FolderResult.of(job.result).patterns)
        return [
            str(Path(source.folder, source.name or ""))
            for source in saved_sources(session.connection(), job)
            if patterns.matches(unquoted((source.url or "").removeprefix(job.url or "")))
        ]

    def report(self, job: JobView) -> Report:
        counts = FolderResult.of(job.result).model_dump(include={"fetched", "unchanged", "deleted"})
        summary = ", ".join(f"{count:,} {word}" for word, count in counts.items())
        return Report([job.output or ""], remarks=[f"{job.name}: {summary}"])

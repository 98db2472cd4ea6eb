"""Publishes an archive that belongs to no release, in a folder of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from app.files.earlier_results import SavedBefore, archive_of, download_source, key_of, wanted_name
from app.files.models import Download, Extract, Options
from app.files.naming import archive_folder_name
from app.files.releases.folder_lock import lock_folder, unlock_folder
from app.files.sources import local_path
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.running.context import JobContext
from app.jobs.saving import Saving
from app.results import record
from app.results.policy import FileState
from app.results.publish import refuse_links
from app.results.record import Source, source_key


class ArchiveSaving(Saving):
    def __init__(self, context: JobContext, detail: Extract, parts: Sequence[Job]) -> None:
        job, options = context.job, Options(**detail.options)
        self._context, self._shape = context, options.shape
        self.target = Path(job.target_directory or "")
        self.result: dict[str, Any] = {}
        self._parts: list[Source] = []
        if detail.by_path:
            source = Source(source_key("archive", detail.archive_path), str(self.target))
            is_update = True
        else:
            with context.db.read() as session:
                details = [session.get_one(Download, part.id) for part in parts]
                source = _source(session, job, parts[0], details[0])
            self.target = Path(source.folder, source.name or "")
            if source.name != (wanted := Path(job.target_directory or "").name):
                message = f"Another archive of this submission is {wanted}; this is {source.name}"
                context.warn("RENAMED", message)
            self._parts = [
                download_source("part", part, own, part.name, part.result, archive=source.key)
                for part, own in zip(parts, details, strict=True)
            ]
            # Another checksum or another local file is another archive, unless it is a refresh.
            is_update = options.refresh or not any(
                part.result.get("changed") and (own.checksums or local_path(part.url or ""))
                for part, own in zip(parts, details, strict=True)
            )
        if options.own_folder:
            refuse_links(self.target.parent, self.target)
        super().__init__(context, source, options.on_conflict, is_update)

    def add_tree(self, staged: Path, destination: Path, states: Mapping[str, FileState]) -> None:
        lock_folder(self._context, destination)
        super().add_tree(staged, destination, states)
        self.delete_outdated(below=destination)

    def commit(self, session: Session) -> None:
        wanted = Path(self._job.target_directory or "").name
        self.source.details = {"shape": self._shape, "result": self.result, "wanted_name": wanted}
        super().commit(session)
        for part in self._parts:
            record.store_source(session.connection(), part)
        unlock_folder(session, self._job)

    def children(self, batch: Batch) -> list[Job]:
        return []


def unpacked_before(session: Session, part: Job, detail: Download) -> SavedBefore | None:
    """The archive that this volume's URL went into last time."""
    connection, folder = session.connection(), part.target_directory or ""
    return archive_of(
        connection, record.find_source(connection, key_of("part", part, detail), folder)
    )


def _source(session: Session, job: Job, first: Job, detail: Download) -> Source:
    wanted = Path(job.target_directory or "").name
    before = unpacked_before(session, first, detail)
    key = before.source.key if before else source_key("archive", key_of("part", first, detail))
    if before and wanted_name(before.source) == wanted:
        name = before.source.name
    else:
        name = archive_folder_name(session, job, first, detail, key)
    title, show = detail.options.get("title"), detail.options.get("show")
    return Source(key, first.target_directory or "", name, first.url, title, show)

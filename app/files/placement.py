"""Publishes an archive that belongs to no release, in a folder of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy.orm import Session

from app.files.earlier_results import SavedBefore, archive_of, download_source, key_of, wanted_name
from app.files.models import Download, Extract, Options
from app.files.naming import archive_folder_name
from app.files.releases.folder_lock import lock_folder, unlock_folder
from app.files.results import DownloadResult, ExtractResult
from app.files.sources import local_path
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import Saving
from app.results import record
from app.results.policy import FileState
from app.results.publish import refuse_links
from app.results.record import Source, source_key


class ArchiveSaving(Saving):
    def __init__(
        self,
        context: JobContext,
        detail: Extract,
        parts: Sequence[Job],
        downloads: Sequence[Download],
    ) -> None:
        job, options = context.job, Options(**detail.options)
        self.target = Path(job.target_directory or "")
        self._context, wanted, is_update = context, self.target.name, True
        self._parts: list[Source] = []
        if detail.by_path:
            source = Source(source_key("archive", detail.archive_path), str(self.target))
        else:
            with context.db.read() as session:
                source = _source(session, job, parts[0], downloads[0])
            self.target = Path(source.folder, source.name or "")
            if source.name != wanted:
                message = f"Another archive of this submission is {wanted}; this is {source.name}"
                context.warn("RENAMED", message)
            for part, download in zip(parts, downloads, strict=True):
                result = DownloadResult.model_validate(part.result)
                own = download_source("part", part, download, part.name, result, archive=source.key)
                self._parts.append(own)
                # Another checksum or another local file is another archive, except in a refresh.
                if result.changed and (download.checksums or local_path(part.url or "")):
                    is_update = options.refresh
        source.details = {"shape": options.shape, "wanted_name": wanted}
        if options.own_folder:
            refuse_links(self.target.parent, self.target)
        super().__init__(context, source, options.on_conflict, is_update)

    def add_tree(self, staged: Path, destination: Path, states: Mapping[str, FileState]) -> None:
        lock_folder(self._context, destination)
        super().add_tree(staged, destination, states)
        self.delete_outdated(below=destination)

    def outcome(self, output: Path, result: ExtractResult) -> Outcome:
        self.source.details["result"] = result.stored()
        self.prepare()
        return Outcome(output, result.stored(), publish=self.commit)

    def commit(self, session: Session) -> None:
        super().commit(session)
        for part in self._parts:
            record.store_source(session.connection(), part)
        unlock_folder(session, self._job)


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

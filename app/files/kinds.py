"""What the engine knows of downloads and extractions."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.core.settings import Settings
from app.files.amend import AMENDABLE, amend
from app.files.models import Download
from app.files.results import DownloadResult, ExtractResult
from app.files.volume_sets import extraction_of, joined, own_parts, parts_of, retry_extraction
from app.jobs.batch import Batch
from app.jobs.kind import Kind, Report
from app.jobs.models import Job, Status
from app.jobs.request import Changes
from app.jobs.running import workspace
from app.jobs.saving import is_still_saved, saved_by
from app.jobs.store import JobStore
from app.jobs.views.documents import JobView


class _Amendable(Kind):
    amendable = AMENDABLE

    def amend(self, batch: Batch, job: Job, changes: Changes) -> None:
        amend(batch, job, changes)


class DownloadKind(_Amendable):
    def report(self, job: JobView) -> Report:
        """A part's extraction speaks for it."""
        result = DownloadResult.model_validate(job.result)
        return Report() if result.held or result.staged else super().report(job)

    def retry(self, batch: Batch, job: Job) -> None:
        """A part is only wanted for its extraction, so a failed one of those is retried too."""
        batch.requeue(job)
        extraction = extraction_of(batch.session, job)
        if extraction and extraction.status is not Status.COMPLETED:
            parts = parts_of(batch.session, extraction)
            retry_extraction(batch, extraction, joined(parts, [job]) or parts)

    def needs_only_requeuing(self, session: Session, job_ids: Sequence[str]) -> Iterable[str]:
        plain = among(Download.job_id, job_ids), Download.extract_job_id.is_(None)
        return session.connection().scalars(select(Download.job_id).where(*plain)).all()

    def tidy(self, store: JobStore, job: Job) -> None:
        if job.status is not Status.COMPLETED:
            workspace.remove_kept(job)


class ExtractKind(_Amendable):
    def files(self, session: Session, job: Job) -> list[str]:
        folder = Path(job.output or "")
        return sorted(str(path) for path in saved_by(session, job) if folder in path.parents)

    def report(self, job: JobView) -> Report:
        if (result := ExtractResult.model_validate(job.result)).staged:
            return Report()
        guess = f"The names in {job.name} were read as {result.encoding}"
        remarks = [f"{guess}; --encoding overrides that."] if result.encoding_guessed else []
        return Report([job.output or ""], remarks=remarks)

    def stall_limit_s(self, settings: Settings) -> float:
        # Skipping through a huge solid block shows no progress for a long time.
        return 6 * settings.stall_limit_s

    def results_exist(self, session: Session, job: Job) -> bool:
        return is_still_saved(session, job)

    def cancel_with(self, session: Session, job: Job) -> list[Job]:
        return own_parts(session, job)

    def retry(self, batch: Batch, job: Job) -> None:
        retry_extraction(batch, job, parts_of(batch.session, job))

    def tidy(self, store: JobStore, job: Job) -> None:
        with store.db.read() as session:
            parts = own_parts(session, job)
        for part in parts:
            if not part.status.is_live:
                workspace.remove_partial_files(part)
                workspace.remove_kept(part)

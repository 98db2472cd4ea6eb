"""What the engine knows of downloads and extractions."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.files.amend import AMENDABLE, amend
from app.files.asset_parts import own_parts, parts_of, retry_extraction
from app.files.models import Download
from app.files.volume_sets import joined
from app.jobs.batch import Batch
from app.jobs.kind import Kind, Report
from app.jobs.models import Job, Status
from app.jobs.request import Changes
from app.jobs.running import workspace
from app.jobs.saving import is_still_saved, saved_by
from app.jobs.store import JobStore
from app.jobs.views.documents import JobView
from app.jobs.views.queries import load_jobs


class _Amendable(Kind):
    amendable = AMENDABLE

    def amend(self, batch: Batch, job: Job, changes: Changes) -> None:
        amend(batch, job, changes)


class DownloadKind(_Amendable):
    def report(self, job: JobView) -> Report:
        """A part's extraction speaks for it."""
        is_hidden = job.result.get("held") or job.result.get("staged")
        return Report() if is_hidden else super().report(job)

    def retry(self, batch: Batch, job: Job) -> None:
        """A part is only wanted for its extraction, so a failed one of those is retried too."""
        batch.requeue(job)
        extract_job_id = batch.session.get_one(Download, job.id).extract_job_id
        for extraction in load_jobs(batch.session, [extract_job_id or ""]):
            if extraction.status is not Status.COMPLETED:
                parts = parts_of(batch.session, extraction)
                retry_extraction(batch, extraction, joined(parts, [job]) or parts)

    def needs_only_requeuing(self, session: Session, job_ids: Sequence[str]) -> Iterable[str]:
        plain = Download.job_id.in_(job_ids), Download.extract_job_id.is_(None)
        return session.connection().scalars(select(Download.job_id).where(*plain)).all()

    def tidy(self, store: JobStore, job: Job) -> None:
        if job.status is not Status.COMPLETED:
            workspace.remove_kept(job)


class ExtractKind(_Amendable):
    def files(self, session: Session, job: Job) -> list[str]:
        folder = Path(job.output or "")
        return sorted(str(path) for path in saved_by(session, job) if folder in path.parents)

    def report(self, job: JobView) -> Report:
        if job.result.get("staged"):
            return Report()
        guess = job.result.get("encoding_guessed") and job.result["encoding"]
        remark = f"The names in {job.name} were read as {guess}; --encoding overrides that."
        return Report([job.output or ""], remarks=[remark] if guess else [])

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

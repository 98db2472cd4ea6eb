"""Ties an extraction to the downloads that feed it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.archives.volumes import set_name
from app.files.models import Download, Extract, History, Options
from app.files.sources import local_path
from app.jobs.batch import Batch
from app.jobs.models import Dependency, Job, Status
from app.jobs.views.queries import load_jobs
from app.results.publish import fingerprint

BLAMES_THE_PARTS = ("CORRUPT_ARCHIVE", "NOT_AN_ARCHIVE")


def add_extraction(
    batch: Batch,
    key: str,
    parts: Sequence[Job],
    *,
    archive: Path,
    options: Options,
    secrets: dict[str, Any],
    by_path: bool = False,
    **columns: Any,
) -> Job:
    trusted = all(part.trusted for part in parts)
    job = batch.add(
        "extract", key, name=set_name([archive.name]), trusted=trusted, secrets=secrets, **columns
    )
    batch.session.add(
        Extract(
            job_id=job.id,
            archive_path=str(archive),
            by_path=by_path,
            part_ids=[],
            options=options.model_dump(),
        )
    )
    attach(batch, job, parts)
    return job


def attach(batch: Batch, job: Job, parts: Sequence[Job]) -> None:
    part_ids = [part.id for part in parts]
    batch.session.get_one(Extract, job.id).part_ids = part_ids
    batch.set_dependencies(job, part_ids)
    for part in parts:
        batch.session.get_one(Download, part.id).extract_job_id = job.id


def parts_of(session: Session, job: Job) -> list[Job]:
    part_ids = session.scalar(select(Extract.part_ids).where(Extract.job_id == job.id))
    return load_jobs(session, part_ids or [])


def own_parts(session: Session, job: Job) -> list[Job]:
    """The parts that no other live extraction is waiting to use."""

    def is_shared(part: Job) -> bool:
        other_user = exists().where(
            Dependency.download_job_id == part.id,
            Dependency.extract_job_id == Job.id,
            Job.id != job.id,
            Job.finished_at.is_(None),
        )
        return bool(session.scalar(select(other_user)))

    return [part for part in parts_of(session, job) if not is_shared(part)]


def is_skipped(part: Job) -> bool:
    """A refresh did not fetch it, since the server had nothing new."""
    return part.output is None and part.result.get("changed") is False


def is_unusable(session: Session, part: Job, extraction: Job | None) -> bool:
    """Whether a download that has finished must be fetched again."""
    if part.status.is_live:
        return False
    if part.status is Status.COMPLETED and is_skipped(part) and extraction:
        return not extraction.status.is_live
    if part.status is not Status.COMPLETED or not os.path.isfile(part.output or ""):
        return True
    if part.result.get("fingerprint") not in (None, fingerprint(part.output or "")):
        return True
    # The same bytes would fail again.
    was_corrupt = extraction is not None and extraction.error_code in BLAMES_THE_PARTS
    return was_corrupt and is_suspect(session, part)


def is_suspect(session: Session, part: Job) -> bool:
    """Whether the part may have been damaged on its way. Only a checksum clears it."""
    return not session.get_one(Download, part.id).checksums and not local_path(part.url or "")


def fetch_again(batch: Batch, part: Job, extraction: Job, reason: str) -> None:
    """With the secrets that the extraction kept for it, and from its next mirror first."""
    detail, secrets = batch.session.get_one(Download, part.id), batch.secrets(part)
    if part.status is Status.COMPLETED:
        refetches = History(**detail.history or {}).refetches + bool(part.output)
        detail.history = {"refetches": refetches}
    batch.requeue(part, reason)
    batch.set_secrets(part, secrets or batch.secrets(extraction).get("parts", {}).get(part.id, {}))


def retry_extraction(batch: Batch, job: Job, parts: Sequence[Job]) -> None:
    for part in parts:
        if is_unusable(batch.session, part, job):
            fetch_again(batch, part, job, "Retried on request")
    if not job.status.is_live:
        batch.requeue(job)
    attach(batch, job, parts)

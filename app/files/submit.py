"""Turns planned items into download and extraction jobs, reusing those that exist."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import select

from app.core.errors import ConflictError, InputError
from app.files.asset_parts import add_extraction, attach, is_unusable
from app.files.job_reuse import KnownJobs, is_as_strict
from app.files.models import Extract, Role
from app.files.plan import DownloadSpec, PlannedItem
from app.files.submit_archives import Archives, still_stands
from app.jobs.batch import Batch
from app.jobs.models import Job, Status
from app.jobs.request import Step
from app.jobs.views.queries import find_job

_JOBS_IN_A_STEP = 2000


def in_steps(planned: Iterable[PlannedItem]) -> Iterator[Step]:
    """So that a long list never keeps workers from SQLite's write lock."""
    some: list[PlannedItem] = []
    jobs = 0
    left, planned = deque(planned), ()  # Each step's memory is freed once it has run.
    while left:
        some.append(item := left.popleft())
        jobs += len(item.sources) + 2 * (item.role is Role.PART)
        if jobs >= _JOBS_IN_A_STEP:
            yield partial(submit_items, planned=some)
            some, jobs = [], 0
    if some:
        yield partial(submit_items, planned=some)


def submit_items(batch: Batch, planned: Sequence[PlannedItem]) -> list[Job]:
    known = KnownJobs(batch, planned)
    archives = Archives(known, planned)
    ids: list[str] = []
    for item in planned:
        ids += archives.submit(item) if item.role is Role.PART else _single(known, archives, item)
    known.flush()
    return [known.jobs[job_id] for job_id in ids]


def _single(known: KnownJobs, archives: Archives, item: PlannedItem) -> list[str]:
    """One URL, whose response may have turned out to be an archive."""
    [source], [key], spec = item.sources, item.keys, item.spec
    job = known.by_key.get(key)
    if job is None:
        return [known.add_download(item, source)["job_id"]]
    is_archive = job.result.get("held") or known.downloads[job.id].role == Role.PART
    extraction = known.extraction_of(job) if is_archive else None
    if extraction and extraction.status is not Status.COMPLETED:
        return archives.resume(item, extraction)
    if job.status is Status.COMPLETED:
        is_asked_again = spec.afresh or (spec.refreshes and not source.path)
        if is_asked_again or not is_as_strict(known.downloads[job.id], source):
            stands = False
        elif extraction:
            stands = archives.stands(extraction, spec)
        else:
            stands = not (is_archive or is_unusable(known.session, job, None))
        if not stands:
            return [known.add_download(item, source)["job_id"]]
    known.renew(job, item, source)
    known.warn(job.id, source)
    return [job.id, *([extraction.id] if extraction else [])]


def submit_extract(
    batch: Batch, job_id: str, archive: Path, part_ids: Sequence[str], spec: DownloadSpec
) -> Job:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,99}", job_id):
        raise InputError(
            "A job id is 1 to 100 letters, digits, dots, colons, dashes or underscores"
        )
    parts = [find_job(batch.session, part_id) for part_id in dict.fromkeys(part_ids)]
    if other := next((part for part in parts if part.kind != "download"), None):
        raise InputError(f"Job {other.id} is not a download")
    key = spec.key("extract", job_id, archive)
    secrets = spec.password_secrets
    if job := batch.session.scalar(select(Job).where(Job.id == job_id)):
        if job.dedupe_key != key:
            raise ConflictError(f"The job id {job_id!r} is already used for other work")
        if job.status is Status.COMPLETED and not still_stands(batch, job, spec):
            batch.requeue(job, "Its results are gone")
        if job.status is not Status.COMPLETED:
            if not job.status.is_live:
                batch.requeue(job)
            batch.session.get_one(Extract, job.id).options = spec.stored_options
            attach(batch, job, parts)
            batch.set_secrets(job, batch.secrets(job) | secrets)
        return job
    return add_extraction(
        batch,
        key,
        parts,
        archive=archive,
        by_path=True,
        options=spec.options,
        secrets=secrets,
        target_directory=spec.folder,
        release_id=spec.release_id,
        asset_id=spec.asset_id,
        job_id=job_id,
    )

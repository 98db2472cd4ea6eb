"""A volume set: an extraction job, and the downloads of its volumes (its parts).

Volumes are planned together, named only by their server, or submitted one by one. However it
came, a volume that fits an unfinished set joins it, and `set_parts` restarts the extraction.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.archives.volumes import archive_stem, group_volumes, is_numbered_volume, set_name
from app.core.bulk import among
from app.files.models import Download, Extract, History, Options, Role
from app.files.naming import GATE, place_for
from app.files.results import DownloadResult
from app.files.sources import local_path
from app.jobs.batch import Batch, NewJob, dedupe_key, new_id
from app.jobs.limits.pacing import lock_gate
from app.jobs.models import LIVE, Dependency, Job, Status
from app.jobs.views.queries import load_jobs
from app.results.publish import fingerprint

# The errors of an extraction that a damaged download would cause.
DAMAGE_CODES = ("CORRUPT_ARCHIVE", "NOT_AN_ARCHIVE")
_MOST_CANDIDATES = 10

Secrets = dict[str, Any]
OpenSets = dict[str, list[str]]  # The volumes' names, by the id of an unfinished extraction.


def add_extraction(batch: Batch, draft: NewJob, parts: Sequence[Job], **detail: Any) -> Job:
    """`detail` has the columns of its `Extract` row."""
    job = batch.add(**vars(draft))
    batch.session.add(Extract(job_id=job.id, part_ids=[], **detail))
    set_parts(batch, job, parts)
    return job


def set_parts(batch: Batch, job: Job, parts: Sequence[Job]) -> None:
    """Queue the extraction for these parts. If it is running with others, it starts over."""
    detail, part_ids = batch.session.get_one(Extract, job.id), [part.id for part in parts]
    has_started = job.status is not Status.PENDING or job.attempt or job.next_attempt_after
    if has_started and part_ids != detail.part_ids:
        batch.requeue(job, "Another volume arrived")
    elif not job.status.is_live:
        batch.requeue(job)
    detail.part_ids = part_ids
    batch.set_dependencies(job, part_ids)
    for part in parts:
        batch.session.get_one(Download, part.id).extract_job_id = job.id


def extraction_secrets(
    before: Secrets, passwords: Secrets, parts: Mapping[str, Secrets]
) -> Secrets:
    """A download's secrets are erased when it completes, so its extraction keeps a copy."""
    return before | passwords | {"parts": before.get("parts", {}) | parts}


def parts_of(session: Session, job: Job) -> list[Job]:
    part_ids = session.scalar(select(Extract.part_ids).where(Extract.job_id == job.id))
    return load_jobs(session, part_ids or [])


def extraction_of(session: Session, part: Job) -> Job | None:
    job_id = session.get_one(Download, part.id).extract_job_id
    return session.scalar(select(Job).where(Job.id == job_id)) if job_id else None


def own_parts(session: Session, job: Job) -> list[Job]:
    """The parts that no other live extraction is waiting to use."""
    is_shared = exists().where(
        Dependency.extract_job_id == Job.id, Job.id != job.id, Job.finished_at.is_(None)
    )
    return [
        part
        for part in parts_of(session, job)
        if not session.scalar(select(is_shared.where(Dependency.download_job_id == part.id)))
    ]


def is_skipped(part: Job) -> bool:
    """Whether a refresh did not fetch it, since the server had nothing new."""
    return part.output is None and DownloadResult.model_validate(part.result).changed is False


def is_available(part: Job) -> bool:
    return part.status.is_live or is_skipped(part) or os.path.isfile(part.output or "")


def is_unusable(session: Session, part: Job, extraction: Job | None) -> bool:
    """Whether a download that has finished must be fetched again."""
    if part.status is not Status.COMPLETED:
        return not part.status.is_live
    if is_skipped(part) and extraction:
        return not extraction.status.is_live
    if not os.path.isfile(path := part.output or ""):
        return True
    if DownloadResult.model_validate(part.result).fingerprint not in (None, fingerprint(path)):
        return True
    # The same bytes would fail again.
    was_damaged = extraction is not None and extraction.error_code in DAMAGE_CODES
    return was_damaged and is_unverified(session, part)


def is_unverified(session: Session, part: Job) -> bool:
    """Whether the part may have been damaged in transit. Only a checksum rules that out."""
    return not session.get_one(Download, part.id).checksums and not local_path(part.url or "")


def fetch_again(
    batch: Batch, part: Job, extraction: Job, reason: str = "Retried on request"
) -> None:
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
            fetch_again(batch, part, job)
    set_parts(batch, job, parts)


def open_sets(
    session: Session, places: Collection[str], but_of: str | None = None
) -> dict[str, OpenSets]:
    """By place, and newest first. `but_of` leaves out the volumes of one submission."""
    lock_gate(session, GATE)
    found: dict[str, OpenSets] = defaultdict(lambda: defaultdict(list))
    part = Job.__table__.alias("part")
    volumes = (
        select(Download.place, Job.id, part.c.name)
        .join_from(Download, Job, Job.id == Download.extract_job_id)
        .join(part, part.c.id == Download.job_id)
        .where(Download.role == Role.PART, Job.status.in_((*LIVE, Status.FAILED)))
        .order_by(Job.seq.desc())
    )
    if but_of:
        volumes = volumes.where(Download.submission != but_of)
    for place, job_id, name in session.execute(volumes.where(among(Download.place, places))):
        found[place or ""][job_id].append(name)
    return found


def candidates(sets: OpenSets, names: Sequence[str]) -> list[str]:
    """The extractions that these volumes might fit. Two whole archives never make a set."""
    fitting = [id_ for id_, own in sets.items() if any(map(is_numbered_volume, (*names, *own)))]
    return fitting[:_MOST_CANDIDATES]


def find_set(session: Session, ids: Sequence[str], new: Sequence[Job]) -> Job | None:
    """Lock and return the first of these extractions that the new volumes fit."""
    for job_id in ids:
        job = session.scalars(
            select(Job).filter_by(id=job_id).with_for_update(key_share=True)
        ).one()
        if job.status is not Status.COMPLETED and joined(parts_of(session, job), new):
            return job
    return None


def joined(have: Sequence[Job], new: Sequence[Job]) -> list[Job]:
    """Both as one set, in order, or else nothing. A new volume replaces a lost one of its name."""
    ids, names = {part.id for part in new}, {part.name.casefold() for part in new}
    others = [part for part in have if part.id not in ids]
    kept = [part for part in others if part.name.casefold() not in names or is_available(part)]
    if not kept:
        return list(new) if len(others) < len(have) else []
    parts = [*kept, *new]
    groups = group_volumes([part.name for part in parts])
    return [parts[index] for index in groups[0]] if len(groups) == 1 else []


def extraction_for(batch: Batch, held: Job, secrets: Secrets, stem: str) -> Job:
    """For a download that has just turned out to be an archive, or a volume of one."""
    session = batch.session
    part, detail = session.get_one(Job, held.seq), session.get_one(Download, held.id)
    ids = [detail.extract_job_id] if detail.extract_job_id else []
    if archive_stem(part.name):
        detail.place = place_for(part, stem.casefold())
        ids += candidates(open_sets(session, [detail.place])[detail.place], [part.name])
    detail.role, detail.has_claim = Role.PART, True
    if job := find_set(session, ids, [part]):
        set_parts(batch, job, joined(parts_of(session, job), [part]))
    else:
        folder, archive = Path(part.target_directory or ""), Path(part.output or part.name)
        draft = NewJob(
            "extract",
            dedupe_key("extract", new_id()),
            name=set_name([archive.name]),
            trusted=part.trusted,
            target_directory=Options(**detail.options).unpack_folder(folder, stem),
            release_id=part.release_id,
            asset_id=part.release_asset_id,
        )
        job = add_extraction(
            batch, draft, [part], archive_path=str(archive), by_path=False, options=detail.options
        )
    passwords = {"passwords": secrets["passwords"]} if "passwords" in secrets else {}
    batch.set_secrets(job, extraction_secrets(batch.secrets(job), passwords, {part.id: secrets}))
    return job

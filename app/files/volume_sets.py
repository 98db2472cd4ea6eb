"""Joins volumes that were not planned together: named by their server, or submitted one by one.

A set that is waiting, running or failed takes in a volume that fits it, and runs again.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.archives.volumes import archive_stem, group_volumes, is_numbered_volume
from app.core.db import chunks
from app.files.asset_parts import add_extraction, attach, is_skipped, parts_of
from app.files.models import Download, Options, Role
from app.files.naming import GATE, place_for
from app.jobs.batch import Batch, dedupe_key, new_id
from app.jobs.limits.pacing import lock_gate
from app.jobs.models import LIVE, Job, Status

_MOST_CANDIDATES = 10
_ZIP_END, _LONGEST_ZIP_END = b"PK\x05\x06", 65_557


def is_volume(path: Path, name: str) -> bool:
    """Whether the file is a piece of an archive. Only a set's first begins like one."""
    if not name.lower().endswith(".zip"):
        return is_numbered_volume(name)
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LONGEST_ZIP_END, 0))
        return _ZIP_END in file.read()


def open_sets(
    session: Session, places: Collection[str], but_of: str | None = None
) -> dict[str, dict[str, list[str]]]:
    """By place, then by unfinished extraction and newest first: the names of its volumes."""
    lock_gate(session, GATE)
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    part = Job.__table__.alias("part")
    volumes = (
        select(Download.place, Job.id, part.c.name)
        .join_from(Download, Job, Job.id == Download.extract_job_id)
        .join(part, part.c.id == Download.job_id)
        .where(Download.role == Role.PART, Job.status.in_((*LIVE, Status.FAILED)))
        .where(*([Download.submission != but_of] if but_of else []))
        .order_by(Job.seq.desc())
    )
    for some in chunks(list(places)):
        for place, job_id, name in session.execute(volumes.where(Download.place.in_(some))):
            found[place or ""][job_id].append(name)
    return found


def candidates(sets: dict[str, list[str]], names: Sequence[str]) -> list[str]:
    """The extractions that are worth a closer look. Two whole archives never make a set."""
    is_piece = any(map(is_numbered_volume, names))
    fitting = [id_ for id_, own in sets.items() if is_piece or any(map(is_numbered_volume, own))]
    return fitting[:_MOST_CANDIDATES]


def joined(have: Sequence[Job], new: Sequence[Job]) -> list[Job] | None:
    """The one set that both make, in order. A new volume stands in for a namesake that is lost."""
    ids, names = {part.id for part in new}, {part.name.casefold() for part in new}
    others = [part for part in have if part.id not in ids]
    kept = [part for part in others if part.name.casefold() not in names or is_at_hand(part)]
    if not kept:
        return list(new) if len(others) < len(have) else None
    parts = [*kept, *new]
    groups = group_volumes([part.name for part in parts])
    return [parts[index] for index in groups[0]] if len(groups) == 1 else None


def is_at_hand(part: Job) -> bool:
    return part.status.is_live or is_skipped(part) or os.path.isfile(part.output or "")


def find_set(
    session: Session, ids: Sequence[str], new: Sequence[Job]
) -> tuple[Job, list[Job]] | None:
    """The first of these extractions that the volumes fit, and all of its parts with them."""
    for job_id in ids:
        job = session.scalars(
            select(Job).where(Job.id == job_id).with_for_update(key_share=True)
        ).one()
        if job.status is not Status.COMPLETED and (parts := joined(parts_of(session, job), new)):
            return job, parts
    return None


def restart(batch: Batch, job: Job, parts: Sequence[Job]) -> None:
    """A running extraction is taken from its worker, since it has the wrong volumes."""
    if job.status is not Status.PENDING or job.attempt or job.next_attempt_after:
        batch.requeue(job, "Another volume arrived")
    attach(batch, job, parts)


def extraction_for(batch: Batch, held: Job, secrets: dict[str, Any], stem: str) -> Job:
    """For a download that has just turned out to be an archive, or a volume of one."""
    session = batch.session
    part, detail = session.get_one(Job, held.seq), session.get_one(Download, held.id)
    options = Options(**detail.options)
    passwords = {key: secrets[key] for key in ("password", "passwords") if key in secrets}
    ids = [detail.extract_job_id] if detail.extract_job_id else []
    if archive_stem(part.name):
        detail.place = place_for(part, stem.casefold())
        ids += candidates(open_sets(session, [detail.place])[detail.place], [part.name])
    detail.role, detail.has_claim = Role.PART, True
    if found := find_set(session, ids, [part]):
        job, parts = found
        restart(batch, job, parts)
        before = batch.secrets(job)
        of_parts = before.get("parts", {}) | {part.id: secrets}
        batch.set_secrets(job, before | passwords | {"parts": of_parts})
        return job
    folder = Path(part.target_directory or "")
    target = folder / stem if options.own_folder else folder
    return add_extraction(
        batch,
        dedupe_key("extract", new_id()),
        [part],
        archive=Path(part.output or part.name),
        options=options,
        secrets=passwords | {"parts": {part.id: secrets}},
        target_directory=target,
        release_id=part.release_id,
        asset_id=part.release_asset_id,
    )

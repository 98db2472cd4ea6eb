"""The `extract` job: sees that an archive's parts are all in and worth unpacking, then extracts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import func, select

from app.archives.volumes import is_numbered_volume
from app.core.errors import JobError, RetryableError, Snooze
from app.files import extract
from app.files.asset_parts import (
    BLAMES_THE_PARTS,
    fetch_again,
    is_skipped,
    is_suspect,
    own_parts,
    parts_of,
)
from app.files.earlier_results import SavedBefore
from app.files.models import Download, Extract, Options, Role
from app.files.placement import unpacked_before
from app.jobs.batch import Batch, Terms
from app.jobs.models import LIVE, Dependency, Job, Status
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import confirm, lock_held
from app.jobs.views.queries import load_jobs

_MOST_AWAITED = 200
# These say so themselves when a volume is missing. A tar that is cut short may not.
_KNOWS_ITS_END = (".7z", ".zip", ".rar")


def run(context: JobContext) -> Outcome:
    job = context.job
    with context.db.read() as session:
        detail, parts = session.get_one(Extract, job.id), parts_of(session, job)
        awaited = session.scalar(select(func.count()).where(Dependency.extract_job_id == job.id))
    if detail.by_path or not parts:
        return extract.run(context)
    if (awaited or 0) > len(parts):
        _await(context, parts, [])  # The others turned out to be no volumes of this.
    options, before = Options(**detail.options), None
    if not job.release_id and all(part.result.get("changed") is False for part in parts):
        with context.db.read() as session:
            before = unpacked_before(session, parts[0], session.get_one(Download, parts[0].id))
    skipped = [part for part in parts if is_skipped(part)]
    is_split = any(is_numbered_volume(part.name) for part in parts)
    if is_split and (skipped or not job.name.lower().endswith(_KNOWS_ITS_END)):
        _await_other_volumes(context, parts)
    if before and before.is_enough_for(options, context.alive):
        return _as_before(job, before)
    if refusal := before and before.edit_in_the_way(options, context.alive):
        raise refusal
    if skipped:
        _fetch_again(context, skipped, "Its archive is extracted again")
        raise Snooze("MISSING_VOLUME", "Waiting for the parts that had not changed", 0)
    try:
        outcome = extract.run(context)
    except JobError as error:
        _recover(context, parts, error)
        raise
    return replace(outcome, result=outcome.result | {"changed": True})


def _as_before(job: Job, before: SavedBefore) -> Outcome:
    source = before.source
    folder, result = Path(source.folder, source.name or ""), source.details["result"]
    return Outcome(
        folder, result | {"changed": False}, publish=partial(confirm, job, source, before.files)
    )


def _recover(context: JobContext, parts: Sequence[Job], error: JobError) -> None:
    """Raise something more hopeful than `error`, if there is reason to."""
    job = context.job
    if error.code in ("MISSING_VOLUME", *BLAMES_THE_PARTS):
        may_be_split = error.code == "MISSING_VOLUME" or len(parts) > 1
        if may_be_split or is_numbered_volume(parts[0].name):
            _await_other_volumes(context, parts)
    if error.code in BLAMES_THE_PARTS and job.attempt < job.max_attempts:
        with context.db.read() as session:
            suspects = [part for part in own_parts(session, job) if is_suspect(session, part)]
        if suspects:
            _fetch_again(context, suspects, "It may have been damaged on its way")
            raise RetryableError(error.code, error.message) from None


def _await_other_volumes(context: JobContext, parts: Sequence[Job]) -> None:
    """A download of the same submission that its server has yet to name may belong to the set."""
    with context.db.read() as session:
        part = session.get_one(Download, parts[0].id)
        unnamed = (
            select(Job.id)
            .join_from(Job, Download)
            .where(Job.status.in_(LIVE), Job.target_directory == parts[0].target_directory)
            .where(Download.submission == (part.submission or ""), Download.role == Role.UNDECIDED)
        )
        awaited = session.scalars(unnamed.order_by(Job.seq.desc()).limit(_MOST_AWAITED)).all()
    if awaited:
        _await(context, parts, awaited)
        raise Snooze("MISSING_VOLUME", "Waiting for downloads that may be its other volumes", 0)


def _await(context: JobContext, parts: Sequence[Job], others: Sequence[str]) -> None:
    with context.db.write() as session:
        lock_held(session, context.job)
        batch = Batch(context.store, session, Terms.below(context.job))
        batch.set_dependencies(context.job, [*(part.id for part in parts), *others])


def _fetch_again(context: JobContext, parts: Sequence[Job], reason: str) -> None:
    with context.db.write() as session:
        lock_held(session, context.job)
        batch = Batch(context.store, session, Terms.below(context.job))
        for part in load_jobs(session, [part.id for part in parts]):
            if part.status is Status.COMPLETED:
                fetch_again(batch, part, context.job, reason)

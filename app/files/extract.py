"""The `extract` job: unpacks an asset's parts into staging, then publishes the tree."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from app.archives.extraction import extract
from app.archives.request import Extracted, ExtractRequest, Volume
from app.archives.volumes import check_complete, find_volumes
from app.core.errors import PermanentError, RetryableError
from app.files.asset_parts import own_parts, parts_of
from app.files.models import Extract, Options
from app.files.placement import ArchiveSaving
from app.files.releases.receive import ReleaseSaving
from app.files.results import SHARE_THE_PARTS
from app.jobs.models import Job, Status
from app.jobs.outcome import Outcome
from app.jobs.running import workspace
from app.jobs.running.context import JobContext
from app.results.policy import FileState, digest_of
from app.results.publish import ABSENT, FOLDER, flush_tree, numbered_names, stamps_below


def run(context: JobContext) -> Outcome:
    job = context.job
    with context.db.read() as session:
        detail = session.get_one(Extract, job.id)
        parts = parts_of(session, job)
    options = Options(**detail.options)
    volumes = _volumes(detail, parts)
    check_complete([volume.name for volume in volumes])
    saving = (
        ReleaseSaving(context, options, {part: part.result for part in parts})
        if job.release_id and not detail.by_path
        else ArchiveSaving(context, detail, parts)
    )

    tree, extracted = _unpack(context, saving.staging(), volumes, options)
    context.progress(extracted.size, extracted.size)
    stamps = stamps_below(tree, context.alive)
    found = sum(stamp not in (FOLDER, ABSENT) for stamp in stamps.values())
    if found < extracted.files:
        raise _vanished(extracted.files - found)
    try:
        flush_tree(tree, list(stamps))
        states = {
            path: FileState(stamp, digest_of(f"{tree}/{path}", context.alive, saving.algorithm))
            for path, stamp in stamps.items()
        }
    finally:
        _check_whole(tree, len(stamps))
    saving.add_tree(tree, saving.target, states)
    kept = {
        part.id: saving.add_file(
            Path(part.output or ""), Path(options.keep_in, _distinct_name(context, part, parts))
        )
        for part in parts
        if options.keep_in and _is_held(part)
    }
    saving.prepare()

    def publish(session: Session) -> None:
        saving.commit(session)
        for part in own_parts(session, job):
            if _is_held(part):
                part.output = str(kept[part.id]) if part.id in kept else None

    saving.result |= asdict(extracted)
    del saving.result["warnings"]
    for code, message in extracted.warnings:
        context.warn(code, message)
    return Outcome(saving.target, saving.result, publish=publish, children=saving.children)


def _volumes(detail: Extract, parts: Sequence[Job]) -> list[Volume]:
    if refused := next((part for part in parts if part.error_code == "FILE_EXISTS"), None):
        raise PermanentError("FILE_EXISTS", refused.error_message or "")
    problems = [
        f"{part.name} was cancelled"
        if part.status is Status.CANCELLED
        else f"{part.name} failed ({part.error_message})"
        for part in parts
        if part.status is not Status.COMPLETED
    ]
    if problems:
        raise PermanentError("PART_FAILED", f"Cannot extract: {'; '.join(problems)}")
    archive = Path(detail.archive_path)
    if detail.by_path and archive.is_file():
        return [Volume(path.name, path) for path in find_volumes(archive)]
    if not parts or len(parts) < len(detail.part_ids):
        raise PermanentError("MISSING_VOLUME", f"{archive} does not exist")
    for part in parts:
        if not os.path.isfile(part.output or ""):
            message = f"{part.name} is no longer on disk; a retry fetches it again"
            if _is_held(part):
                place = Path(part.work_directory).parent
                message = f"{part.name} is not in this machine's parts folder, {place}; "
                message += f"a retry fetches it again. {SHARE_THE_PARTS}"
            raise PermanentError("MISSING_VOLUME", message)
    return [Volume(part.name, Path(part.output or "")) for part in parts]


def _unpack(
    context: JobContext, staging: Path, volumes: list[Volume], options: Options
) -> tuple[Path, Extracted]:
    for leftover in staging.glob("unpack-*"):  # A work folder outlasts its attempt.
        workspace.remove_tree(leftover)
    folder = Path(tempfile.mkdtemp(prefix="unpack-", dir=staging))
    secrets = context.secrets
    request = ExtractRequest(
        volumes=volumes,
        destination=folder / "tree",
        scratch=folder / "scratch",
        passwords=secrets.get("passwords") or list(filter(None, [secrets.get("password")])),
        encoding=options.encoding,
        keep_links=options.keep_links and context.job.trusted,
        nested=options.nested,
        strip_components=options.strip_components,
        seven_zip=context.settings.seven_zip,
        max_bytes=context.settings.max_extract_bytes,
        max_entries=context.settings.max_extract_entries,
    )
    request.destination.mkdir()
    request.scratch.mkdir()
    try:
        return request.destination, extract(request, context.progress, reserve=context.reserve)
    except BaseException:
        workspace.remove_tree(folder)
        raise


def _check_whole(tree: Path, entries: int) -> None:
    found = sum(len(folders) + len(files) for _, folders, files in os.walk(tree))
    if found < entries:
        raise _vanished(entries - found)


def _vanished(count: int) -> RetryableError:
    message = f"{count} unpacked file(s) were deleted before they could be put in place"
    return RetryableError("FILES_VANISHED", message)


def _is_held(part: Job) -> bool:
    """True for a file that was fetched only to be extracted, as opposed to one of the user's."""
    return Path(part.output or "").parent == workspace.kept_dir(part)


def _distinct_name(context: JobContext, part: Job, parts: Sequence[Job]) -> str:
    """A name that neither another volume nor an earlier archive of the submission has."""
    namesakes = [other for other in parts if other.name == part.name]
    if len(namesakes) > 1:
        return f"{part.name}.{namesakes.index(part) + 1:03}"
    same_work = aliased(Job)
    first_asked = select(func.min(same_work.seq)).filter_by(dedupe_key=part.dedupe_key)
    # A repeated command adds only the jobs that it lacks, so its work can span submissions.
    submissions = select(same_work.trace_id).filter_by(dedupe_key=part.dedupe_key)
    earlier = select(func.count(Job.dedupe_key.distinct())).where(
        Job.trace_id.in_(submissions),
        Job.kind == part.kind,
        Job.name == part.name,
        Job.target_directory == part.target_directory,
        Job.release_asset_id.is_not_distinct_from(part.release_asset_id),
        Job.seq < first_asked.scalar_subquery(),
    )
    with context.db.read() as session:
        count = session.scalar(earlier)
    return next(islice(numbered_names(part.name), count - 1, None)) if count else part.name

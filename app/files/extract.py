"""The `extract` job: checks an archive's parts, unpacks them, and publishes the tree."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from app.archives.extraction import extract
from app.archives.request import Extracted, ExtractRequest, Volume
from app.archives.volumes import check_complete, find_volumes, is_numbered_volume
from app.core.errors import JobError, PermanentError, RetryableError, Snooze
from app.files.models import Download, Extract, Options, Role
from app.files.placement import ArchiveSaving, unpacked_before
from app.files.releases.receive import ReleaseSaving
from app.files.results import SHARE_THE_PARTS, DownloadResult, ExtractResult
from app.files.volume_sets import (
    DAMAGE_CODES,
    fetch_again,
    is_skipped,
    is_unverified,
    own_parts,
    parts_of,
)
from app.jobs.batch import Batch, Terms
from app.jobs.models import LIVE, Dependency, Job, Status
from app.jobs.outcome import Outcome
from app.jobs.running import workspace
from app.jobs.running.context import JobContext
from app.jobs.saving import confirm, lock_held
from app.jobs.views.queries import load_jobs
from app.results.policy import FileState, digest_of
from app.results.publish import ABSENT, FOLDER, flush_tree, numbered_names, stamps_below

_MOST_AWAITED = 200
# These formats show when a volume is missing. A truncated tar may not.
_MARKS_ITS_END = (".7z", ".zip", ".rar")


def run(context: JobContext) -> Outcome:
    return _Extraction(context).run()


class _Extraction:
    def __init__(self, context: JobContext) -> None:
        self.context, self.job = context, context.job
        with context.db.read() as session:
            self.detail = session.get_one(Extract, self.job.id)
            self.parts = parts_of(session, self.job)
            self.downloads = [session.get_one(Download, part.id) for part in self.parts]
            awaited = select(func.count()).where(Dependency.extract_job_id == self.job.id)
            self.awaits_others = (session.scalar(awaited) or 0) > len(self.parts)
        self.options = Options(**self.detail.options)

    def run(self) -> Outcome:
        job, parts = self.job, self.parts
        if self.detail.by_path or not parts:
            return self._extract()
        if self.awaits_others:
            self._depend_on([])  # They turned out not to be volumes of this archive.
        skipped = [part for part in parts if is_skipped(part)]
        is_split = any(is_numbered_volume(part.name) for part in parts)
        if is_split and (skipped or not job.name.lower().endswith(_MARKS_ITS_END)):
            self._await_other_volumes()
        if outcome := self._as_before():
            return outcome
        if skipped:
            self._fetch_again(skipped, "Its archive is extracted again")
            raise Snooze("MISSING_VOLUME", "Waiting for the parts that had not changed", 0)
        try:
            return self._extract()
        except JobError as error:
            self._recover(error)
            raise

    def _as_before(self) -> Outcome | None:
        """If no part has changed, the last extraction may already show how this one would end."""
        if self.job.release_id or any(
            DownloadResult.model_validate(p.result).changed is not False for p in self.parts
        ):
            return None
        with self.context.db.read() as session:
            before = unpacked_before(session, self.parts[0], self.downloads[0])
        if before and before.is_enough_for(self.options, self.context.alive):
            source = before.source
            result = source.details["result"] | ExtractResult(changed=False).stored()
            publish = partial(confirm, self.job, source, before.files)
            return Outcome(Path(source.folder, source.name or ""), result, publish=publish)
        if refusal := before and before.edit_in_the_way(self.options, self.context.alive):
            raise refusal
        return None

    def _recover(self, error: JobError) -> None:
        """Wait or retry instead of failing, if more volumes or another download could help."""
        job, is_damaged = self.job, error.code in DAMAGE_CODES
        is_split = len(self.parts) > 1 or is_numbered_volume(self.parts[0].name)
        if error.code == "MISSING_VOLUME" or (is_damaged and is_split):
            self._await_other_volumes()
        if is_damaged and job.attempt < job.max_attempts:
            with self.context.db.read() as session:
                suspects = [
                    part for part in own_parts(session, job) if is_unverified(session, part)
                ]
            if suspects:
                self._fetch_again(suspects, "It may have been damaged on its way")
                raise RetryableError(error.code, error.message) from None

    def _await_other_volumes(self) -> None:
        """A download of the same submission that its server has yet to name may be a volume."""
        folder, submission = self.parts[0].target_directory, self.downloads[0].submission or ""
        unnamed = (
            select(Job.id)
            .join_from(Job, Download)
            .where(Job.status.in_(LIVE), Job.target_directory == folder)
            .where(Download.submission == submission, Download.role == Role.UNDECIDED)
        )
        with self.context.db.read() as session:
            awaited = session.scalars(unnamed.order_by(Job.seq.desc()).limit(_MOST_AWAITED)).all()
        if awaited:
            self._depend_on(awaited)
            raise Snooze("MISSING_VOLUME", "Waiting for downloads that may be its other volumes", 0)

    def _depend_on(self, other_ids: Sequence[str]) -> None:
        with self._batch() as batch:
            batch.set_dependencies(self.job, [*(part.id for part in self.parts), *other_ids])

    def _fetch_again(self, parts: Sequence[Job], reason: str) -> None:
        with self._batch() as batch:
            for part in load_jobs(batch.session, [part.id for part in parts]):
                if part.status is Status.COMPLETED:
                    fetch_again(batch, part, self.job, reason)

    @contextmanager
    def _batch(self) -> Iterator[Batch]:
        with self.context.db.write() as session:
            lock_held(session, self.job)
            yield Batch(self.context.store, session, Terms.below(self.job))

    def _extract(self) -> Outcome:
        context, parts, keep_in = self.context, self.parts, self.options.keep_in
        volumes = self._volumes()
        check_complete([volume.name for volume in volumes])
        saving = (
            ReleaseSaving(
                context,
                self.options,
                {part: DownloadResult.model_validate(part.result) for part in parts},
            )
            if self.job.release_id and not self.detail.by_path
            else ArchiveSaving(context, self.detail, parts, self.downloads)
        )
        tree, extracted = self._unpack(saving.staging(), volumes)
        context.progress(extracted.size, extracted.size)
        saving.add_tree(tree, saving.target, self._hash_tree(tree, extracted, saving.algorithm))
        kept = {
            part.id: saving.add_file(Path(part.output or ""), Path(keep_in, self._kept_name(part)))
            for part in parts
            if keep_in and _is_held(part)
        }
        for code, message in extracted.warnings:
            context.warn(code, message)

        def publish(session: Session) -> None:
            saving.commit(session)
            for part in filter(_is_held, own_parts(session, self.job)):
                part.output = str(kept[part.id]) if part.id in kept else None

        outcome = saving.outcome(saving.target, ExtractResult(**asdict(extracted), changed=True))
        return replace(outcome, publish=publish, saving=None)

    def _volumes(self) -> list[Volume]:
        parts, archive = self.parts, Path(self.detail.archive_path)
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
        if self.detail.by_path and archive.is_file():
            return [Volume(path.name, path) for path in find_volumes(archive)]
        if not parts or len(parts) < len(self.detail.part_ids):
            raise PermanentError("MISSING_VOLUME", f"{archive} does not exist")
        if lost := next((part for part in parts if not os.path.isfile(part.output or "")), None):
            message = f"{lost.name} is no longer on disk; a retry fetches it again"
            if _is_held(lost):
                place = Path(lost.work_directory).parent
                message = f"{lost.name} is not in this machine's parts folder, {place}; "
                message += f"a retry fetches it again. {SHARE_THE_PARTS}"
            raise PermanentError("MISSING_VOLUME", message)
        return [Volume(part.name, Path(part.output or "")) for part in parts]

    def _unpack(self, staging: Path, volumes: list[Volume]) -> tuple[Path, Extracted]:
        context, options = self.context, self.options
        for leftover in staging.glob("unpack-*"):  # From an earlier attempt.
            workspace.remove_tree(leftover)
        folder = Path(tempfile.mkdtemp(prefix="unpack-", dir=staging))
        request = ExtractRequest(
            volumes=volumes,
            destination=folder / "tree",
            scratch=folder / "scratch",
            passwords=context.secrets.get("passwords", ()),
            encoding=options.encoding,
            keep_links=options.keep_links and self.job.trusted,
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

    def _hash_tree(self, tree: Path, extracted: Extracted, algorithm: str) -> dict[str, FileState]:
        """Also flush it, and check that nothing has deleted a file, as a virus scanner might."""
        alive = self.context.alive
        stamps = stamps_below(tree, alive)
        _check_count(sum(s not in (FOLDER, ABSENT) for s in stamps.values()), extracted.files)
        try:
            flush_tree(tree, list(stamps))
            return {
                path: FileState(stamp, digest_of(f"{tree}/{path}", alive, algorithm))
                for path, stamp in stamps.items()
            }
        finally:
            _check_count(sum(len(dirs + files) for _, dirs, files in os.walk(tree)), len(stamps))

    def _kept_name(self, part: Job) -> str:
        """A name that neither another volume nor an earlier archive of the submission has."""
        namesakes = [other for other in self.parts if other.name == part.name]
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
        with self.context.db.read() as session:
            count = session.scalar(earlier)
        return next(islice(numbered_names(part.name), count - 1, None)) if count else part.name


def _check_count(found: int, expected: int) -> None:
    if (lost := expected - found) > 0:
        message = f"{lost} unpacked file(s) were deleted before they could be put in place"
        raise RetryableError("FILES_VANISHED", message)


def _is_held(part: Job) -> bool:
    """True for a file that was fetched only to be extracted, as opposed to one of the user's."""
    return Path(part.output or "").parent == workspace.kept_dir(part)

"""Turns planned items into download and extraction jobs, reusing those that exist."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.archives.volumes import set_name
from app.core.errors import ConflictError, InputError
from app.files.job_reuse import KnownJobs, is_as_strict, secrets_of
from app.files.models import Extract, Options, Role
from app.files.plan import DownloadSpec, PlannedItem
from app.files.results import DownloadResult
from app.files.volume_sets import (
    OpenSets,
    Secrets,
    add_extraction,
    candidates,
    extraction_secrets,
    fetch_again,
    find_set,
    is_available,
    is_unusable,
    joined,
    open_sets,
    set_parts,
)
from app.jobs.batch import Batch, NewJob
from app.jobs.models import Job, Status
from app.jobs.request import Step
from app.jobs.saving import is_still_saved
from app.jobs.views.queries import find_job, load_jobs

_JOBS_IN_A_STEP = 4000
_EXTRACTION_WEIGHT = 2  # Adding an extraction takes about as long as adding two downloads.


def in_steps(planned: Iterable[PlannedItem]) -> Iterator[Step]:
    """So that a long list never keeps workers from SQLite's write lock."""
    some: list[PlannedItem] = []
    jobs = 0
    left, planned = deque(planned), ()  # Each step's memory is freed once it has run.
    while left:
        some.append(item := left.popleft())
        jobs += len(item.sources) + (_EXTRACTION_WEIGHT if item.role is Role.PART else 0)
        if jobs >= _JOBS_IN_A_STEP:
            yield partial(submit_items, planned=some)
            some, jobs = [], 0
    if some:
        yield partial(submit_items, planned=some)


def submit_items(batch: Batch, planned: Sequence[PlannedItem]) -> list[Job]:
    known = KnownJobs(batch, planned)
    submitter = _Submitter(known, planned)
    ids: list[str] = []
    for item in planned:
        ids += submitter.archive(item) if item.role is Role.PART else submitter.single(item)
    known.flush()
    return [known.jobs[job_id] for job_id in ids]


class _Submitter:
    """Its methods return the ids of an item's downloads, and then that of its extraction."""

    def __init__(self, known: KnownJobs, planned: Sequence[PlannedItem]) -> None:
        self._known, self._batch, self._session = known, known.batch, known.session
        self._planned = planned
        self._intact: dict[str, bool] = {}

    def single(self, item: PlannedItem) -> list[str]:
        """One URL, whose response may have turned out to be an archive."""
        known, [source], [key] = self._known, item.sources, item.keys
        job = known.by_key.get(key)
        if job is None:
            return [known.add_download(item, source)]
        detail = known.downloads[job.id]
        is_archive = detail.role == Role.PART or DownloadResult.model_validate(job.result).held
        extraction = known.jobs.get(detail.extract_job_id or "") if is_archive else None
        if extraction and extraction.status is not Status.COMPLETED:
            return self._queue_set(item, extraction)
        last = extraction if is_archive else job
        if job.status is Status.COMPLETED and not (last and self._is_done(item, last)):
            return [known.add_download(item, source)]
        known.renew(job, item, source)
        known.warn(job.id, source)
        return [job.id, extraction.id] if extraction else [job.id]

    def archive(self, item: PlannedItem) -> list[str]:
        job = self._extraction(item)
        if job is None or job.status is not Status.COMPLETED:
            return self._queue_set(item, job)
        if self._is_done(item, job):
            return [*(part.id for part in self._parts_of(job)), job.id]
        return self._queue_set(item, None)

    def _is_done(self, item: PlannedItem, job: Job) -> bool:
        """Whether this completed download or extraction satisfies the request."""
        known, spec = self._known, item.spec
        if spec.afresh or (spec.refreshes and not item.is_local):
            return False
        for key, source in zip(item.keys, item.sources, strict=True):
            part = known.by_key.get(key)
            if part and not is_as_strict(known.downloads[part.id], source):
                return False
        if job.kind == "download":
            return not is_unusable(self._session, job, None)
        if job.id not in self._intact:  # Each of a set's volumes may ask.
            self._intact[job.id] = _is_still_unpacked(self._session, job, spec)
        return self._intact[job.id]

    def _queue_set(self, item: PlannedItem, job: Job | None) -> list[str]:
        """Queue the parts for this extraction, or else for one that they fit, or a new one."""
        known, spec = self._known, item.spec
        secrets = self._queue_parts(item, job)
        ids = list(secrets)
        if (job := job or self._find_open_set(item, ids)) is None:
            first = item.sources[0]
            draft = NewJob(
                "extract",
                item.extraction_key,
                name=set_name([source.name for source in item.sources]),
                trusted=spec.trusted,
                target_directory=spec.options.unpack_folder(spec.folder, item.stem),
                release_id=spec.release_id,
                asset_id=spec.asset_id,
                secrets=extraction_secrets({}, spec.password_secrets, secrets),
            )
            path = first.path or self._batch.settings.parts_dir / ids[0] / "done" / first.name
            known.add_extraction(draft, ids, archive_path=str(path), options=spec.stored_options)
            return [*ids, draft.job_id]
        detail = self._session.get_one(Extract, job.id)
        if not job.status.is_live or ids != detail.part_ids:
            known.flush()
            set_parts(self._batch, job, self._all_parts(item, job, [known.jobs[i] for i in ids]))
        detail.options = spec.stored_options
        before = known.secrets(job) or self._batch.secrets(job)
        known.set_secrets(job, extraction_secrets(before, spec.password_secrets, secrets))
        return [*ids, job.id]

    def _queue_parts(self, item: PlannedItem, extraction: Job | None) -> dict[str, Secrets]:
        """Return each part's secrets, by its id."""
        known, secrets = self._known, {}
        kept = known.secrets(extraction).get("parts", {}) if extraction else {}
        for key, source in zip(item.keys, item.sources, strict=True):
            part = known.by_key.get(key)
            if part and part.status is Status.COMPLETED:
                is_strict = is_as_strict(known.downloads[part.id], source)
                if not is_strict or is_unusable(self._session, part, extraction):
                    if extraction:
                        fetch_again(self._batch, part, extraction)
                    else:
                        part = None  # It stays with the completed extraction that used it.
            if part:
                secrets[part.id] = known.renew(part, item, source, kept.get(part.id, {}))
                known.warn(part.id, source)
            else:
                secrets[known.add_download(item, source)] = secrets_of(item, source)
        return secrets

    def _extraction(self, item: PlannedItem) -> Job | None:
        """The one that all of the item's volumes went to, which may have been made for others."""
        known = self._known
        own = known.by_key.get(item.extraction_key)
        parts = [known.by_key.get(key) for key in item.keys]
        users = {part and known.downloads[part.id].extract_job_id for part in parts}
        user = known.jobs.get(users.pop() or "") if len(users) == 1 else None
        is_usable = user and not (item.is_whole_set or known.extracts[user.id].by_path)
        return user if is_usable and not (own and own.status.is_live) else own

    def _find_open_set(self, item: PlannedItem, ids: list[str]) -> Job | None:
        known, sets = self._known, {} if item.is_whole_set else self._open_sets[item.place]
        if not (fitting := candidates(sets, [source.name for source in item.sources])):
            return None
        known.flush()
        if job := find_set(self._session, fitting, [known.jobs[id_] for id_ in ids]):
            known.jobs[job.id] = job
            del sets[job.id]
        return job

    def _all_parts(self, item: PlannedItem, job: Job, own: list[Job]) -> list[Job]:
        """The item's own, and the extraction's volumes that were submitted separately."""
        if item.role is Role.PART and item.is_whole_set:
            return own
        # A list of several volumes is taken to leave out a lost one on purpose.
        others = [part for part in self._parts_of(job) if len(own) == 1 or is_available(part)]
        return joined(others, own) or own

    def _parts_of(self, job: Job) -> list[Job]:
        jobs, ids = self._known.jobs, self._session.get_one(Extract, job.id).part_ids
        missing = [id_ for id_ in ids if id_ not in jobs]
        jobs |= {part.id: part for part in load_jobs(self._session, missing)}
        return [jobs[id_] for id_ in ids if id_ in jobs]

    @cached_property
    def _open_sets(self) -> dict[str, OpenSets]:
        places = {item.place for item in self._planned if item.role is Role.PART}
        return open_sets(self._session, places, but_of=self._batch.trace_id)


def _is_still_unpacked(session: Session, job: Job, spec: DownloadSpec) -> bool:
    """Whether a completed extraction's files are all there, unpacked as the spec asks."""
    before = Options(**session.get_one(Extract, job.id).options)
    return spec.options.has_shape(before.shape) and is_still_saved(session, job)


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
    key, options = spec.key("extract", job_id, archive), spec.stored_options
    if (job := batch.session.scalar(select(Job).where(Job.id == job_id))) is None:
        draft = NewJob(
            "extract",
            key,
            name=set_name([archive.name]),
            trusted=all(part.trusted for part in parts),
            target_directory=spec.folder,
            release_id=spec.release_id,
            asset_id=spec.asset_id,
            job_id=job_id,
            secrets=spec.password_secrets,
        )
        return add_extraction(
            batch, draft, parts, archive_path=str(archive), by_path=True, options=options
        )
    if job.dedupe_key != key:
        raise ConflictError(f"The job id {job_id!r} is already used for other work")
    if job.status is Status.COMPLETED:
        if _is_still_unpacked(batch.session, job, spec):
            return job
        batch.requeue(job, "Its results are gone")
    batch.session.get_one(Extract, job.id).options = options
    set_parts(batch, job, parts)
    batch.set_secrets(job, batch.secrets(job) | spec.password_secrets)
    return job

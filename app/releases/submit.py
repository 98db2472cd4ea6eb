"""Turns URLs and manifests into download and extraction jobs, reusing those that exist."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from app.errors import ConflictError, InputError
from app.jobs import workspace
from app.jobs.batch import Batch, dedupe_key
from app.jobs.models import Job, Status
from app.jobs.queries import find_job, load_jobs
from app.releases.models import Download, Extract, Options, Role
from app.releases.parts import add_extraction, attach, is_unusable
from app.releases.sources import Source, is_file_name, parse_source
from app.releases.volumes import archive_stem, find_volumes, group_volumes
from app.transfer.access import Access

if TYPE_CHECKING:
    from app.releases.manifest import Manifest


@dataclass(frozen=True)
class Order:
    """What the files of one command, or of one asset, have in common."""

    folder: Path
    access: Access
    options: Options
    trusted: bool = True
    unpack: bool | None = None  # None: judged by each file's name.
    password: str | None = field(default=None, repr=False)
    release_id: str | None = None
    asset_id: str | None = None

    def __post_init__(self) -> None:
        check_encoding(self.options.encoding)

    def key(self, kind: str, *identity: object) -> str:
        return dedupe_key(
            kind, self.folder, self.trusted, self.release_id, self.asset_id, *identity
        )


def check_encoding(name: str | None) -> None:
    try:
        if name is not None:
            "a".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not a known encoding; try cp437, cp932 or gbk") from None


def submit_release(batch: Batch, manifest: "Manifest", order: Order) -> list[Job]:
    root = order.folder / manifest.release_id
    jobs = []
    for asset in manifest.assets:
        keep_in = order.options.keep_in and str(root / f"{asset.id}.parts")
        encoding = asset.encoding or order.options.encoding
        try:
            sources = [parse_source(f.url, order.trusted, f.sha256, f.size) for f in asset.files]
            own = replace(
                order,
                folder=root / (asset.target_directory or asset.id),
                options=replace(
                    order.options, encoding=encoding, keep_in=keep_in, own_folder=False
                ),
                unpack=False if order.unpack is False else asset.is_archive,
                password=asset.password or order.password,
                release_id=manifest.release_id,
                asset_id=asset.id,
            )
        except InputError as error:
            raise InputError(f"Asset {asset.id!r}: {error.message}") from None
        jobs += submit_sources(batch, sources, own)
    return jobs


def submit_sources(batch: Batch, sources: Sequence[Source], order: Order) -> list[Job]:
    if order.unpack is not False:
        sources = _with_local_volumes(sources)
    sources = list({source.url: source for source in sources}.values())
    if order.unpack is False:
        return [_download(batch, source, order, Role.FILE) for source in sources]
    groups = [[sources[i] for i in group] for group in group_volumes([s.name for s in sources])]
    if order.unpack and not any(archive_stem(source.name) for source in sources):
        return _archive(batch, sources, order)  # The names say nothing, so the order given holds.
    jobs = []
    for group in groups:
        if any(archive_stem(source.name) for source in group):
            jobs += _archive(batch, group, order)
        else:
            jobs += _undecided(batch, group[0], order)
    return jobs


def submit_extract(
    batch: Batch, job_id: str, archive: Path, part_ids: Sequence[str], order: Order
) -> Job:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,99}", job_id):
        raise InputError(
            "A job id is 1 to 100 letters, digits, dots, colons, dashes or underscores"
        )
    parts = [find_job(batch.session, part_id) for part_id in dict.fromkeys(part_ids)]
    if other := next((part for part in parts if part.kind != "download"), None):
        raise InputError(f"Job {other.id} is not a download")
    key = order.key("extract", job_id, archive)
    if job := batch.session.scalar(select(Job).where(Job.id == job_id)):
        if job.dedupe_key != key:
            raise ConflictError(f"The job id {job_id!r} is already used for other work")
        _renew_extraction(batch, job, parts, order)
        return job
    return add_extraction(
        batch,
        key,
        parts,
        archive=archive,
        by_path=True,
        options=order.options,
        password=order.password,
        target_directory=order.folder,
        release_id=order.release_id,
        asset_id=order.asset_id,
        job_id=job_id,
    )


def _with_local_volumes(sources: Sequence[Source]) -> list[Source]:
    """Naming one volume on disk stands for its whole set."""
    named = {source.path for source in sources}
    siblings = {path for s in sources if s.path for path in find_volumes(s.path)} - named
    return [*sources, *(parse_source(str(path), trusted=True) for path in sorted(siblings))]


def _archive(batch: Batch, sources: Sequence[Source], order: Order) -> list[Job]:
    key = order.key("extract", [source.identity for source in sources])
    job = batch.find(key)
    if job and job.status is Status.COMPLETED:
        if _still_stands(batch, job, order):
            return [*load_jobs(batch.session, _detail(batch, job).part_ids), job]
        job = None
    parts = [_download(batch, source, order, Role.PART, job) for source in sources]
    if job:
        _renew_extraction(batch, job, parts, order)
        return [*parts, job]
    first = sources[0].name
    stem = archive_stem(first) or archive_stem(sources[-1].name) or first
    job = add_extraction(
        batch,
        key,
        parts,
        archive=sources[0].path or workspace.kept_dir(parts[0]) / first,
        options=order.options,
        password=order.password,
        target_directory=order.folder / stem if order.options.own_folder else order.folder,
        release_id=order.release_id,
        asset_id=order.asset_id,
    )
    return [*parts, job]


def _undecided(batch: Batch, source: Source, order: Order) -> list[Job]:
    """A file that its URL does not call an archive. Its response still may."""
    role = Role.FILE if source.path and is_file_name(source.name) else Role.UNDECIDED
    earlier = batch.find(order.key("download", role, source.identity))
    followers = load_jobs(batch.session, [earlier.result.get("next_job_id", "")]) if earlier else []
    if earlier and followers and followers[0].status is Status.COMPLETED:
        if _still_stands(batch, followers[0], order):
            return [earlier, *followers]
    elif earlier and followers and not is_unusable(batch.session, earlier, followers[0]):
        _renew_extraction(batch, followers[0], [earlier], order)
        return [earlier, *followers]
    return [_download(batch, source, order, role, afresh=bool(followers))]


def _download(
    batch: Batch,
    source: Source,
    order: Order,
    role: Role,
    extraction: Job | None = None,
    afresh: bool = False,
) -> Job:
    key = order.key("download", role, source.identity)
    job = None if afresh else batch.find(key)
    if job and not job.status.is_live and is_unusable(batch.session, job, extraction):
        if job.status is Status.COMPLETED and extraction is None:
            job = None
        else:
            batch.requeue(job)
    access = order.access if source.path else order.access.for_url(source.url, source.credentials)
    password = order.password if role is Role.UNDECIDED else None
    options = asdict(order.options)
    if job:
        batch.session.get_one(Download, job.id).options = options
    else:
        job = batch.add(
            "download",
            key,
            name=source.name,
            url=source.url,
            trusted=order.trusted,
            target_directory=order.folder,
            release_id=order.release_id,
            asset_id=order.asset_id,
        )
        batch.session.add(
            Download(
                job_id=job.id, role=role, sha256=source.sha256, size=source.size, options=options
            )
        )
    batch.set_secrets(job, {"access": access.model_dump(), "password": password})
    return job


def _renew_extraction(batch: Batch, job: Job, parts: Sequence[Job], order: Order) -> None:
    if job.status is Status.COMPLETED:
        return
    if not job.status.is_live:
        batch.requeue(job)
    _detail(batch, job).options = asdict(order.options)
    attach(batch, job, parts)
    if order.password:
        batch.set_secrets(job, {"password": order.password})


def _still_stands(batch: Batch, job: Job, order: Order) -> bool:
    """Whether a completed extraction left all that this order asks for."""
    before, now = Options(**_detail(batch, job).options), order.options
    return (
        now.encoding in (None, before.encoding)
        and now.keep_in in (None, before.keep_in)
        and batch.store.kind(job.kind).results_exist(batch.session, job)
    )


def _detail(batch: Batch, job: Job) -> Extract:
    return batch.session.get_one(Extract, job.id)

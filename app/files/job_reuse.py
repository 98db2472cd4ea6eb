"""The jobs that one step of a submission may reuse, and those that it adds, handled in bulk.

People submit lists by the thousand and repeat them to resume, so neither may cost a query a URL.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import or_, select

from app.core.bulk import among, insert_many
from app.files.earlier_results import download_key
from app.files.models import Download, Extract, Role
from app.files.plan import PlannedItem
from app.files.sources import Source
from app.jobs import transitions
from app.jobs.batch import Batch, NewJob
from app.jobs.models import Dependency, Job, JobSecret, Status
from app.jobs.views.queries import load_jobs
from app.net.http.access import Access
from app.results import record

Row = TypeVar("Row", Download, Extract, JobSecret)

_MOST_DONORS = 1000


class KnownJobs:
    def __init__(self, batch: Batch, planned: Sequence[PlannedItem]) -> None:
        self.batch, self.session = batch, batch.session
        self._planned = planned
        keys = [key for item in planned for key in item.keys]
        keys += [item.extraction_key for item in planned if item.role is Role.PART]
        self.by_key = self._newest(keys)
        self.jobs = {job.id: job for job in self.by_key.values()}
        self.downloads = self._rows(Download, self._ids("download"))
        users = {detail.extract_job_id or "" for detail in self.downloads.values()} - {""}
        self.jobs |= {job.id: job for job in load_jobs(self.session, list(users - set(self.jobs)))}
        self.extracts = self._rows(Extract, self._ids("extract"))
        unfinished = [id_ for id_, job in self.jobs.items() if job.status is not Status.COMPLETED]
        self._secrets = self._rows(JobSecret, unfinished)
        self._without_secrets = set(unfinished) - set(self._secrets)
        self._drafts: list[NewJob] = []
        self._details: dict[type[Extract | Dependency], list[dict[str, Any]]] = {}
        self._new_downloads: dict[str, dict[str, Any]] = {}
        self._warnings: list[tuple[str, str, str]] = []

    def secrets(self, job: Job) -> dict[str, Any]:
        return self._secrets[job.id].data if job.id in self._secrets else {}

    def set_secrets(self, job: Job, secrets: dict[str, Any]) -> None:
        if secrets == self.secrets(job):
            return
        if job.id not in self._secrets:
            row = JobSecret(job_id=job.id, data=secrets)
            if job.id in self._without_secrets:
                self.session.add(row)
            self._secrets[job.id] = row if row in self.session else self.session.merge(row)
        self._secrets[job.id].data = secrets

    def renew(
        self, job: Job, item: PlannedItem, source: Source, kept: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """Bring a known download under this request. Return the secrets that it is to have.

        `kept` are those that its extraction holds for it.
        """
        detail = self.downloads[job.id]
        detail.submission = self.batch.trace_id
        detail.place = detail.place or item.place
        if job.status is Status.COMPLETED and kept is None:
            return {}
        # A login that was just refused is not one to keep.
        before = {} if job.error_code == "ACCESS_DENIED" else self.secrets(job) or kept or {}
        secrets = _renewed(before, secrets_of(item, source), source.url)
        detail.options = item.spec.stored_options
        if job.status is Status.COMPLETED:
            return secrets
        is_stricter = not is_as_strict(detail, source)
        if is_stricter:
            detail.checksums, detail.sums = source.checksums, dict(source.sums or {}) or None
        if not job.status.is_live or (is_stricter and job.status is Status.IN_PROGRESS):
            # It is its key's live or newest job, so no other can be doing its work.
            transitions.requeue(self.batch.store, self.session, job, "Retried on request")
            self.batch.queued.append(job)
        self.set_secrets(job, secrets)
        return secrets

    def add_download(self, item: PlannedItem, source: Source) -> str:
        """Return its id. Its rows are inserted by `flush`."""
        spec, draft = item.spec, _draft(item, source)
        known: dict[str, Any] = {} if spec.afresh else {"may_stand": True}
        if donor := self._donors.get((str(spec.folder), spec.trusted, source.name)):
            known["donor"] = donor
        claimed = None
        saved = self._saved_names
        if name := saved and saved.get((str(spec.folder), _file_key(source))):
            claimed = item.role is not Role.PART and spec.place(name)
        row = {
            "job_id": draft.job_id,
            "role": item.role.value,
            "checksums": source.checksums,
            "sums": None if source.sums is None else dict(source.sums),
            "size": source.size,
            "options": item.spec.stored_options,
            "extract_job_id": None,
            "history": known,
            "is_named": source.is_named,
            "submission": self.batch.trace_id,
            "place": claimed or item.place,
            "has_claim": bool(claimed) or item.role is Role.PART,
        }
        self._drafts.append(draft)
        self._new_downloads[draft.job_id] = row
        self.warn(draft.job_id, source)
        return draft.job_id

    def add_extraction(self, draft: NewJob, part_ids: list[str], **detail: Any) -> None:
        self._drafts.append(draft)
        row = {"job_id": draft.job_id, "by_path": False, "part_ids": part_ids, **detail}
        self._details.setdefault(Extract, []).append(row)
        joins = ({"extract_job_id": draft.job_id, "download_job_id": id_} for id_ in part_ids)
        self._details.setdefault(Dependency, []).extend(joins)
        for id_ in part_ids:
            if id_ in self._new_downloads:
                self._new_downloads[id_]["extract_job_id"] = draft.job_id
            else:
                self.session.get_one(Download, id_).extract_job_id = draft.job_id

    def warn(self, job_id: str, source: Source) -> None:
        self._warnings += [(job_id, *warning) for warning in source.warnings]

    def flush(self) -> None:
        self.jobs |= {job.id: job for job in self.batch.add_all(self._drafts)}
        if self._new_downloads:
            insert_many(self.session.connection(), Download, list(self._new_downloads.values()))
        for model, rows in self._details.items():
            insert_many(self.session.connection(), model, rows)
        for job_id, code, message in self._warnings:
            self.batch.warn(self.jobs[job_id], code, message)
        self._drafts, self._new_downloads, self._details, self._warnings = [], {}, {}, []

    @cached_property
    def _saved_names(self) -> dict[tuple[str, str], str | None]:
        """The name that each URL's file was given before, by its folder and its source's key."""
        connection, sources = self.session.connection(), defaultdict[Path, list[Source]](list)
        for item in self._planned:
            sources[item.spec.folder] += item.sources
        return {
            (saved.folder, saved.key): saved.name
            for folder, some in sources.items()
            # A long list for a new folder need not hash every URL to find nothing.
            if len(some) == 1 or record.has_sources(connection, folder)
            for saved in record.find_sources(connection, list(map(_file_key, some)), folder)
        }

    @cached_property
    def _donors(self) -> dict[tuple[str, bool, str], str]:
        """Downloads that failed, and the volumes that came in before their set failed."""
        failed = select(Job.id).where(Job.status == Status.FAILED, Job.kind == "download")
        broken = select(Job.id).where(Job.status == Status.FAILED, Job.error_code == "PART_FAILED")
        volumes = select(Dependency.download_job_id).where(Dependency.extract_job_id.in_(broken))
        found = (
            select(Job.target_directory, Job.trusted, Job.name, Job.id)
            .where(or_(Job.id.in_(failed), Job.id.in_(volumes)))
            .order_by((Job.bytes_done > 0).desc(), Job.seq.desc())
        )
        rows = self.session.execute(found.limit(_MOST_DONORS)).all()
        return {(folder or "", trusted, name): id_ for folder, trusted, name, id_ in reversed(rows)}

    def _newest(self, keys: Sequence[str]) -> dict[str, Job]:
        """As `Batch.find`, for many keys."""
        having = select(Job).where(among(Job.dedupe_key, keys)).with_for_update(key_share=True)
        jobs = sorted(self.session.scalars(having), key=lambda job: (job.status.is_live, job.seq))
        return {job.dedupe_key: job for job in jobs}

    def _ids(self, kind: str) -> list[str]:
        return [job.id for job in self.jobs.values() if job.kind == kind]

    def _rows(self, model: type[Row], ids: Sequence[str]) -> dict[str, Row]:
        query = select(model).where(among(model.job_id, ids))
        return {row.job_id: row for row in (self.session.scalars(query) if ids else ())}


def is_as_strict(detail: Download, source: Source) -> bool:
    """Whether the job tests its file against all that the request knows of it."""
    has_checksums = source.checksums.items() <= (detail.checksums or {}).items()
    return has_checksums and source.sums in (None, detail.sums)


def secrets_of(item: PlannedItem, source: Source) -> dict[str, Any]:
    spec = item.spec
    access = spec.stored_access
    if source.credentials or source.headers or spec.access.cookies:
        own = spec.access.for_url(source.url, source.credentials)
        access = own.with_headers(source.headers).stored(source.url, *source.mirrors)
    secrets = {"access": access, "mirrors": list(source.mirrors)}
    passwords = spec.password_secrets if item.role is Role.UNDECIDED else {}
    return {name: value for name, value in secrets.items() if value} | passwords


def _file_key(source: Source) -> str:
    return download_key("file", source.url, source.name if source.is_named else None)


def _renewed(before: dict[str, Any], now: dict[str, Any], url: str) -> dict[str, Any]:
    """The secrets after a repeated request: whatever `now` does not mention stays."""
    if "access" not in before:
        return before | now
    access = Access.from_secrets(before, url).updated_by(Access.from_secrets(now, url))
    return before | now | {"access": access.stored()}


def _draft(item: PlannedItem, source: Source) -> NewJob:
    spec = item.spec
    return NewJob(
        "download",
        item.keys[item.sources.index(source)],
        name=source.name,
        url=source.url,
        trusted=spec.trusted,
        target_directory=spec.folder,
        release_id=spec.release_id,
        asset_id=spec.asset_id,
        secrets=secrets_of(item, source),
    )

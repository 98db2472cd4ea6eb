"""Submits an archive: its parts, and an extraction that is new, resumed, or joined by them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from app.archives.volumes import set_name
from app.files.asset_parts import attach, fetch_again, is_unusable, parts_of
from app.files.job_reuse import KnownJobs, is_as_strict, secrets_of
from app.files.models import Extract, Options, Role
from app.files.plan import DownloadSpec, PlannedItem
from app.files.volume_sets import (
    candidates,
    find_set,
    is_at_hand,
    joined,
    open_sets,
    restart,
)
from app.jobs.batch import Batch, NewJob
from app.jobs.models import Job, Status
from app.jobs.saving import is_still_saved


class Archives:
    def __init__(self, known: KnownJobs, planned: Sequence[PlannedItem]) -> None:
        self._known, self._batch, self._session = known, known.batch, known.session
        self._planned = planned
        self._standing: dict[str, bool] = {}

    def submit(self, item: PlannedItem) -> list[str]:
        """Return the ids of the parts, and then the extraction's."""
        known, spec = self._known, item.spec
        job = self._extraction(item)
        if job and job.status is not Status.COMPLETED:
            return self.resume(item, job)
        is_asked_again = spec.refreshes and not any(source.path for source in item.sources)
        is_checked = all(
            is_as_strict(known.downloads[known.by_key[key].id], source)
            for key, source in zip(item.keys, item.sources, strict=True)
            if key in known.by_key
        )
        if job and is_checked and not (spec.afresh or is_asked_again) and self.stands(job, spec):
            return [*(part.id for part in self._parts_of(job)), job.id]
        return self._start(item)

    def stands(self, job: Job, spec: DownloadSpec) -> bool:
        if job.id not in self._standing:  # Each of a set's volumes may ask.
            self._standing[job.id] = still_stands(self._batch, job, spec)
        return self._standing[job.id]

    def resume(self, item: PlannedItem, job: Job) -> list[str]:
        known, ids, of_parts = self._known, [], {}
        saved = known.secrets(job).get("parts", {})
        for key, source in zip(item.keys, item.sources, strict=True):
            if part := known.by_key.get(key):
                is_strict = is_as_strict(known.downloads[part.id], source)
                if part.status is Status.COMPLETED and (
                    not is_strict or is_unusable(self._session, part, job)
                ):
                    fetch_again(self._batch, part, job, "Retried on request")
                ids.append(part.id)
                of_parts[part.id] = known.renew(part, item, source, saved.get(part.id, {}))
                known.warn(part.id, source)
            else:
                ids.append(known.add_download(item, source)["job_id"])
                of_parts[ids[-1]] = secrets_of(item, source)
        if not job.status.is_live or ids != known.extracts[job.id].part_ids:
            known.flush()
            parts = self._with_other_volumes(item, job, [known.jobs[id_] for id_ in ids])
            if not job.status.is_live:
                self._batch.requeue(job)
            elif [part.id for part in parts] != known.extracts[job.id].part_ids:
                restart(self._batch, job, parts)
            attach(self._batch, job, parts)
        self._renew(job, item, known.secrets(job), of_parts)
        return [*ids, job.id]

    def _start(self, item: PlannedItem) -> list[str]:
        known, spec, ids, of_parts = self._known, item.spec, [], {}
        stem = item.stem
        target = spec.folder / stem if spec.options.own_folder else spec.folder
        details: list[Any] = []
        for key, source in zip(item.keys, item.sources, strict=True):
            part = known.by_key.get(key)
            is_spent = (
                part
                and part.status is Status.COMPLETED
                and (
                    is_unusable(self._session, part, None)
                    or not is_as_strict(known.downloads[part.id], source)
                )
            )
            if part and not is_spent:
                ids.append(part.id)
                of_parts[part.id] = known.renew(part, item, source, {})
                details.append(known.downloads[part.id])
                continue
            details.append(known.add_download(item, source))
            ids.append(details[-1]["job_id"])
            of_parts[ids[-1]] = secrets_of(item, source)
        if job := self._join(item, ids):
            self._renew(job, item, self._batch.secrets(job), of_parts)
            return [*ids, job.id]
        first = item.sources[0]
        draft = NewJob(
            "extract",
            item.extraction_key,
            name=set_name([source.name for source in item.sources]),
            trusted=spec.trusted,
            target_directory=target,
            release_id=spec.release_id,
            asset_id=spec.asset_id,
            secrets=spec.password_secrets | {"parts": of_parts},
        )
        for detail in details:
            if isinstance(detail, dict):
                detail["extract_job_id"] = draft.job_id
            else:
                detail.extract_job_id = draft.job_id
        held = self._batch.settings.parts_dir / ids[0] / "done" / first.name
        known.add_extraction(
            draft,
            ids,
            archive_path=str(first.path or held),
            options=item.spec.stored_options,
        )
        return [*ids, draft.job_id]

    def _extraction(self, item: PlannedItem) -> Job | None:
        """The one that all of the item's volumes went to, which may have been made for others."""
        known = self._known
        own = known.by_key.get(item.extraction_key)
        parts = [known.by_key.get(key) for key in item.keys]
        users = {part and known.downloads[part.id].extract_job_id for part in parts}
        user = known.jobs.get(users.pop() or "") if len(users) == 1 else None
        is_usable = user and _can_join(item) and not known.extracts[user.id].by_path
        return user if is_usable and not (own and own.status.is_live) else own

    def _join(self, item: PlannedItem, ids: list[str]) -> Job | None:
        sets = self._open_sets.get(item.place) if _can_join(item) else None
        if not (sets and (fitting := candidates(sets, [source.name for source in item.sources]))):
            return None
        self._known.flush()
        own = [self._known.jobs[id_] for id_ in ids]
        if not (found := find_set(self._session, fitting, own)):
            return None
        job = self._known.jobs[found[0].id] = found[0]
        del sets[job.id]
        restart(self._batch, job, self._with_other_volumes(item, job, own))
        return job

    def _with_other_volumes(self, item: PlannedItem, job: Job, own: list[Job]) -> list[Job]:
        """Those that came apart. A list of several is taken to leave out a lost one on purpose."""
        others = self._parts_of(job)
        if item.role is Role.PART and not _can_join(item):
            return own
        if len(own) > 1:
            others = [part for part in others if is_at_hand(part)]
        return joined(others, own) or own

    def _parts_of(self, job: Job) -> list[Job]:
        jobs = self._known.jobs
        ids = self._session.get_one(Extract, job.id).part_ids
        if not all(id_ in jobs for id_ in ids):
            jobs |= {part.id: part for part in parts_of(self._session, job)}
        return [jobs[id_] for id_ in ids if id_ in jobs]

    def _renew(
        self, job: Job, item: PlannedItem, before: dict[str, Any], of_parts: dict[str, Any]
    ) -> None:
        """A part's own secrets are erased when it completes, but it may be fetched again."""
        self._session.get_one(Extract, job.id).options = item.spec.stored_options
        parts = {"parts": before.get("parts", {}) | of_parts}
        self._known.set_secrets(job, before | item.spec.password_secrets | parts)

    @cached_property
    def _open_sets(self) -> dict[str, dict[str, list[str]]]:
        places = {item.place for item in self._planned if item.role is Role.PART}
        return open_sets(self._session, places, but_of=self._batch.trace_id)


def still_stands(batch: Batch, job: Job, spec: DownloadSpec) -> bool:
    """Whether a completed extraction left all that this spec asks for."""
    before = Options(**batch.session.get_one(Extract, job.id).options)
    return spec.options.has_shape(before.shape) and is_still_saved(batch.session, job)


def _can_join(item: PlannedItem) -> bool:
    """A manifest lists the whole of an asset, and a local volume brings its whole set."""
    return item.spec.release_id is None and not any(source.path for source in item.sources)

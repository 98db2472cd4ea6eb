"""Submits an archive: its parts, and an extraction that is new, resumed, or joined by them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from app.archives.volumes import set_name
from app.files.asset_parts import attach, fetch_again, is_unusable, parts_of
from app.files.job_reuse import KnownJobs, is_as_strict, secrets_of
from app.files.models import Extract, Options, Role
from app.files.plan import Order, Work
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
    def __init__(self, known: KnownJobs, planned: Sequence[Work]) -> None:
        self._known, self._batch, self._session = known, known.batch, known.session
        self._planned = planned
        self._standing: dict[str, bool] = {}

    def submit(self, work: Work) -> list[str]:
        """Return the ids of the parts, and then the extraction's."""
        known, order = self._known, work.order
        job = self._extraction(work)
        if job and job.status is not Status.COMPLETED:
            return self.resume(work, job)
        is_asked_again = order.refreshes and not any(source.path for source in work.sources)
        is_checked = all(
            is_as_strict(known.downloads[known.by_key[key].id], source)
            for key, source in zip(work.keys, work.sources, strict=True)
            if key in known.by_key
        )
        if job and is_checked and not (order.afresh or is_asked_again) and self.stands(job, order):
            return [*(part.id for part in self._parts_of(job)), job.id]
        return self._start(work)

    def stands(self, job: Job, order: Order) -> bool:
        if job.id not in self._standing:  # Each of a set's volumes may ask.
            self._standing[job.id] = still_stands(self._batch, job, order)
        return self._standing[job.id]

    def resume(self, work: Work, job: Job) -> list[str]:
        known, ids, of_parts = self._known, [], {}
        saved = known.secrets(job).get("parts", {})
        for key, source in zip(work.keys, work.sources, strict=True):
            if part := known.by_key.get(key):
                is_strict = is_as_strict(known.downloads[part.id], source)
                if part.status is Status.COMPLETED and (
                    not is_strict or is_unusable(self._session, part, job)
                ):
                    fetch_again(self._batch, part, job, "Retried on request")
                ids.append(part.id)
                of_parts[part.id] = known.renew(part, work, source, saved.get(part.id, {}))
                known.warn(part.id, source)
            else:
                ids.append(known.add_download(work, source)["job_id"])
                of_parts[ids[-1]] = secrets_of(work, source)
        if not job.status.is_live or ids != known.extracts[job.id].part_ids:
            known.flush()
            parts = self._with_other_volumes(work, job, [known.jobs[id_] for id_ in ids])
            if not job.status.is_live:
                self._batch.requeue(job)
            elif [part.id for part in parts] != known.extracts[job.id].part_ids:
                restart(self._batch, job, parts)
            attach(self._batch, job, parts)
        self._renew(job, work, known.secrets(job), of_parts)
        return [*ids, job.id]

    def _start(self, work: Work) -> list[str]:
        known, order, ids, of_parts = self._known, work.order, [], {}
        stem = work.stem
        target = order.folder / stem if order.options.own_folder else order.folder
        details: list[Any] = []
        for key, source in zip(work.keys, work.sources, strict=True):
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
                of_parts[part.id] = known.renew(part, work, source, {})
                details.append(known.downloads[part.id])
                continue
            details.append(known.add_download(work, source))
            ids.append(details[-1]["job_id"])
            of_parts[ids[-1]] = secrets_of(work, source)
        if job := self._join(work, ids):
            self._renew(job, work, self._batch.secrets(job), of_parts)
            return [*ids, job.id]
        first = work.sources[0]
        draft = NewJob(
            "extract",
            work.extraction_key,
            name=set_name([source.name for source in work.sources]),
            trusted=order.trusted,
            target_directory=target,
            release_id=order.release_id,
            asset_id=order.asset_id,
            secrets=order.password_secrets | {"parts": of_parts},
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
            options=work.order.stored_options,
        )
        return [*ids, draft.job_id]

    def _extraction(self, work: Work) -> Job | None:
        """The one that all of the work's volumes went to, which may have been made for others."""
        known = self._known
        own = known.by_key.get(work.extraction_key)
        parts = [known.by_key.get(key) for key in work.keys]
        users = {part and known.downloads[part.id].extract_job_id for part in parts}
        user = known.jobs.get(users.pop() or "") if len(users) == 1 else None
        is_usable = user and _can_join(work) and not known.extracts[user.id].by_path
        return user if is_usable and not (own and own.status.is_live) else own

    def _join(self, work: Work, ids: list[str]) -> Job | None:
        sets = self._open_sets.get(work.place) if _can_join(work) else None
        if not (sets and (fitting := candidates(sets, [source.name for source in work.sources]))):
            return None
        self._known.flush()
        own = [self._known.jobs[id_] for id_ in ids]
        if not (found := find_set(self._session, fitting, own)):
            return None
        job = self._known.jobs[found[0].id] = found[0]
        del sets[job.id]
        restart(self._batch, job, self._with_other_volumes(work, job, own))
        return job

    def _with_other_volumes(self, work: Work, job: Job, own: list[Job]) -> list[Job]:
        """Those that came apart. A list of several is taken to leave out a lost one on purpose."""
        others = self._parts_of(job)
        if work.role is Role.PART and not _can_join(work):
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
        self, job: Job, work: Work, before: dict[str, Any], of_parts: dict[str, Any]
    ) -> None:
        """A part's own secrets are erased when it completes, but it may be fetched again."""
        self._session.get_one(Extract, job.id).options = work.order.stored_options
        parts = {"parts": before.get("parts", {}) | of_parts}
        self._known.set_secrets(job, before | work.order.password_secrets | parts)

    @cached_property
    def _open_sets(self) -> dict[str, dict[str, list[str]]]:
        places = {work.place for work in self._planned if work.role is Role.PART}
        return open_sets(self._session, places, but_of=self._batch.trace_id)


def still_stands(batch: Batch, job: Job, order: Order) -> bool:
    """Whether a completed extraction left all that this order asks for."""
    before = Options(**batch.session.get_one(Extract, job.id).options)
    return order.options.has_shape(before.shape) and is_still_saved(batch.session, job)


def _can_join(work: Work) -> bool:
    """A manifest lists the whole of an asset, and a local volume brings its whole set."""
    return work.order.release_id is None and not any(source.path for source in work.sources)

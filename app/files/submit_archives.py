"""Submits an archive: its parts, and an extraction that is new, resumed, or joined by them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from app.archives.volumes import set_name
from app.files.asset_parts import attach, fetch_again, is_unusable, parts_of
from app.files.job_reuse import Ledger, is_as_strict, secrets_of
from app.files.models import Extract, History, Options, Role
from app.files.plan import Order, Work
from app.files.volume_sets import (
    candidates,
    find_set,
    is_at_hand,
    joined,
    open_sets,
    published_before,
    restart,
)
from app.jobs.batch import Batch, NewJob
from app.jobs.kind import kind_of
from app.jobs.models import Job, Status


class Archives:
    def __init__(self, ledger: Ledger, planned: Sequence[Work]) -> None:
        self._ledger, self._batch, self._session = ledger, ledger.batch, ledger.session
        self._planned = planned
        self._standing: dict[str, bool] = {}

    def submit(self, work: Work) -> list[str]:
        """Return the ids of the parts, and then the extraction's."""
        ledger, order = self._ledger, work.order
        job = self._extraction(work)
        if job and job.status is not Status.COMPLETED:
            return self.resume(work, job)
        stands = job is not None and not order.afresh and self.stands(job, order)
        for key, source in zip(work.keys, work.sources, strict=True):
            if part := ledger.by_key.get(key):
                stands &= is_as_strict(ledger.downloads[part.id], source)
        is_asked_again = order.refreshes and not any(source.path for source in work.sources)
        if job and stands and not is_asked_again:
            parts = self._parts_of(job)
            return [*(part.id for part in parts), job.id]
        return self._start(work, job, stands)

    def stands(self, job: Job, order: Order) -> bool:
        if job.id not in self._standing:  # Each of a set's volumes may ask.
            self._standing[job.id] = still_stands(self._batch, job, order)
        return self._standing[job.id]

    def resume(self, work: Work, job: Job) -> list[str]:
        ledger, ids, of_parts = self._ledger, [], {}
        saved = ledger.secrets(job).get("parts", {})
        for key, source in zip(work.keys, work.sources, strict=True):
            if part := ledger.by_key.get(key):
                is_strict = is_as_strict(ledger.downloads[part.id], source)
                if part.status is Status.COMPLETED and (
                    not is_strict or is_unusable(self._session, part, job)
                ):
                    fetch_again(self._batch, part, job, "Retried on request")
                ids.append(part.id)
                of_parts[part.id] = ledger.renew(part, work, source, saved.get(part.id, {}))
                ledger.warn(part.id, source)
            else:
                ids.append(ledger.add_download(work, source, None)["job_id"])
                of_parts[ids[-1]] = secrets_of(work, source)
        if not job.status.is_live or ids != ledger.extracts[job.id].part_ids:
            ledger.flush()
            parts = self._with_other_volumes(work, job, [ledger.jobs[id_] for id_ in ids])
            if not job.status.is_live:
                self._batch.requeue(job)
            elif [part.id for part in parts] != ledger.extracts[job.id].part_ids:
                restart(self._batch, job, parts)
            attach(self._batch, job, parts)
        self._renew(job, work, ledger.secrets(job), of_parts)
        return [*ids, job.id]

    def _start(self, work: Work, before: Job | None, stands: bool) -> list[str]:
        ledger, order, ids, of_parts = self._ledger, work.order, [], {}
        stem = work.stem
        target = order.folder / stem if order.options.own_folder else order.folder
        details: list[Any] = []
        for key, source in zip(work.keys, work.sources, strict=True):
            part = ledger.by_key.get(key)
            is_spent = (
                part
                and part.status is Status.COMPLETED
                and (
                    is_unusable(self._session, part, None)
                    or not is_as_strict(ledger.downloads[part.id], source)
                )
            )
            if part and not is_spent:
                ids.append(part.id)
                of_parts[part.id] = ledger.renew(part, work, source, {})
                details.append(ledger.downloads[part.id])
                continue
            earlier = ledger.earlier(work, source, key)
            before = before or (earlier and ledger.extraction_of(earlier))
            if before and before.status is not Status.COMPLETED:
                before = None
            history = history_of(earlier, before, order, may_stand=stands) if earlier else None
            details.append(ledger.add_download(work, source, earlier, history))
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
        ledger.add_extraction(
            draft,
            ids,
            archive_path=str(first.path or held),
            options=work.stored_options,
            published=published_before(self._session, before.id if before else None, target),
        )
        return [*ids, draft.job_id]

    def _extraction(self, work: Work) -> Job | None:
        """The one that all of the work's volumes went to, which may have been made for others."""
        ledger = self._ledger
        own = ledger.by_key.get(work.extraction_key)
        parts = [ledger.by_key.get(key) for key in work.keys]
        users = {part and ledger.downloads[part.id].extract_job_id for part in parts}
        user = ledger.jobs.get(users.pop() or "") if len(users) == 1 else None
        is_usable = user and _can_join(work) and not ledger.extracts[user.id].by_path
        return user if is_usable and not (own and own.status.is_live) else own

    def _join(self, work: Work, ids: list[str]) -> Job | None:
        sets = self._open_sets.get(work.place) if _can_join(work) else None
        if not (sets and (fitting := candidates(sets, [source.name for source in work.sources]))):
            return None
        self._ledger.flush()
        own = [self._ledger.jobs[id_] for id_ in ids]
        if not (found := find_set(self._session, fitting, own)):
            return None
        job = self._ledger.jobs[found[0].id] = found[0]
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
        known = self._ledger.jobs
        ids = self._session.get_one(Extract, job.id).part_ids
        if not all(id_ in known for id_ in ids):
            known |= {part.id: part for part in parts_of(self._session, job)}
        return [known[id_] for id_ in ids if id_ in known]

    def _renew(
        self, job: Job, work: Work, before: dict[str, Any], of_parts: dict[str, Any]
    ) -> None:
        """A part's own secrets are erased when it completes, but it may be fetched again."""
        self._session.get_one(Extract, job.id).options = work.stored_options
        parts = {"parts": before.get("parts", {}) | of_parts}
        self._ledger.set_secrets(job, before | work.order.password_secrets | parts)

    @cached_property
    def _open_sets(self) -> dict[str, dict[str, list[str]]]:
        places = {work.place for work in self._planned if work.role is Role.PART}
        return open_sets(self._session, places, but_of=self._batch.trace_id)


def history_of(earlier: Job, extraction: Job | None, order: Order, may_stand: bool) -> History:
    if order.afresh:
        return History()
    return History(
        name=earlier.name,
        output=None if earlier.result.get("held") else earlier.output,
        result=earlier.result,
        extraction=extraction and extraction.id,
        may_stand=may_stand,
    )


def still_stands(batch: Batch, job: Job, order: Order) -> bool:
    """Whether a completed extraction left all that this order asks for."""
    before, now = Options(**batch.session.get_one(Extract, job.id).options), order.options
    return (
        now.encoding in (None, before.encoding)
        and now.keep_in in (None, before.keep_in)
        and (now.nested, now.strip_components) == (before.nested, before.strip_components)
        and now.keep_links <= before.keep_links
        and kind_of(batch.store, job.kind).results_exist(batch.session, job)
    )


def _can_join(work: Work) -> bool:
    """A manifest lists the whole of an asset, and a local volume brings its whole set."""
    return work.order.release_id is None and not any(source.path for source in work.sources)

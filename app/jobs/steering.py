"""Cancels, retries, pauses, prioritises and forgets jobs: one, or a hundred thousand.

Whatever is done to a job is done to its family too: its children, and the parts that only it needs.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, aliased

from app.core.bulk import among, chunks
from app.core.errors import ConflictError, InputError
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.kind import kind_of
from app.jobs.lane import load
from app.jobs.limits import hosts
from app.jobs.models import LIVE, MOST_PRIORITY, Dependency, Job, Status
from app.jobs.running import workspace
from app.jobs.saving import delete_results, listed_elsewhere
from app.jobs.store import JobStore, sharing_the_lock
from app.jobs.upkeep.tidy import discard, tidy
from app.jobs.views.queries import children_of, load_jobs, read_jobs

Transact = Callable[[Callable[[Batch], list[Job]]], list[Job]]
Change = Callable[[Sequence[str], Batch], list[Job]]

_SLICE = 4000
_UNFINISHED = (*LIVE, Status.FAILED, Status.CANCELLED)
_MEMBERS = select(Job.seq, Job.id, Job.status, Job.host == "").where(
    among(Job.id, bindparam("jobs"))
)


class _Member(NamedTuple):
    seq: int
    id: str
    status: Status
    is_local: bool  # It asks no server itself. Only such a job can have parts.


class Steering:
    """Each method returns the ids of the selected jobs, then those of any others that it changed.

    With `is_strict`, a job that the change does not fit is an error; otherwise it is skipped.
    """

    def __init__(
        self, store: JobStore, transact: Transact, job_ids: Sequence[str], *, is_strict: bool
    ) -> None:
        self._store = store
        self._transact = transact
        self.job_ids = job_ids
        self._is_strict = is_strict

    def cancel(self) -> list[str]:
        """A job that has failed only loses its partial files."""

        def cancel(job_ids: Sequence[str], batch: Batch) -> list[Job]:
            jobs = transitions.cancel_all(self._store, batch.session, job_ids)
            others = read_jobs(batch.session, list(set(job_ids) - {job.id for job in jobs}))
            return [*jobs, *(job for job in others if job.status is not Status.COMPLETED)]

        cancelled = []
        try:
            for job in self._apply(cancel, _UNFINISHED):
                if job.status is Status.FAILED:
                    discard(self._store, job)
                else:
                    tidy(self._store, [job])
                    cancelled.append(job.id)
        except OperationalError as error:
            if "disk is full" not in str(error.orig) or not self._free_room():
                raise
            cancelled += self.cancel()
        return self._with_selected(cancelled)

    def retry(self, changes: Mapping[str, Any], priority: int | None, trusted: bool) -> list[str]:
        _check_priority(priority or 0)

        def retry(job_ids: Sequence[str], batch: Batch) -> list[Job]:
            if not (changes or self._is_strict):
                batch.queued += self._requeue_in_bulk(batch, job_ids)
            done = {job.id for job in batch.queued}
            jobs = load_jobs(batch.session, [job_id for job_id in job_ids if job_id not in done])
            for job in jobs:
                with nullcontext() if self._is_strict else suppress(ConflictError):
                    self._retry(batch, job, changes, trusted)
            if priority is not None:
                batch.set_priority([*jobs, *batch.queued], priority)
            batch.keep_order()
            return [*jobs, *batch.queued]

        retried = self._apply(retry, _UNFINISHED, with_parts=False)
        return self._with_selected(job.id for job in retried)

    def pause(self) -> list[str]:
        return self._each(transitions.pause)

    def resume(self) -> list[str]:
        return self._each(transitions.resume)

    def prioritise(self, priority: int) -> list[str]:
        _check_priority(priority)

        def move(job_ids: Sequence[str], batch: Batch) -> list[Job]:
            batch.set_priority(read_jobs(batch.session, job_ids), priority)
            return batch.moved

        return self._with_selected(job.id for job in self._apply(move, LIVE))

    def forgettable(self) -> list[Job]:
        family = self._whole_family()
        ids = {job.id for job in family}
        user = aliased(Job)
        needed: set[str] = set()
        with self._store.db.read() as session:
            users = select(Dependency.download_job_id, user.id, user.status).where(
                among(Dependency.download_job_id, ids), Dependency.extract_job_id == user.id
            )
            for part, user_id, status in session.execute(users):
                if status.is_live or (status is Status.FAILED and user_id not in ids):
                    needed.add(part)
        kept = [job for job in family if job.status.is_live or job.id in needed]
        if kept and self._is_strict:
            why = "has not finished: cancel it first"
            why = why if kept[0].status.is_live else "is a part that an extraction still needs"
            raise ConflictError(f"Job {kept[0].id} {why}")
        return [job for job in family if not (job.status.is_live or job.id in needed)]

    def forget(self, jobs: Sequence[Job], *, delete_files: bool) -> list[str]:
        forgotten: list[str] = []
        if delete_files:
            delete_results(self._store.db, jobs)
        with self._store.db.read() as session:
            shared = listed_elsewhere(session, jobs)
        jobs = [job for job in jobs if job.id not in shared]
        for some in sharing_the_lock(self._store, chunks(jobs)):
            tidy(self._store, [job for job in some if job.needs_tidy])
            # Asked again, since a job may have been retried in between.
            doomed = delete(Job).where(
                Job.id.in_([j.id for j in some]), Job.finished_at.is_not(None)
            )
            with self._store.db.write(durable=True) as session:
                gone = set(session.connection().scalars(doomed.returning(Job.id)))
            for job in some:
                if job.id in gone:
                    workspace.remove_all(job)
                    forgotten.append(job.id)
        return forgotten

    def _requeue_in_bulk(self, batch: Batch, job_ids: Sequence[str]) -> list[Job]:
        keys = select(Job.kind, Job.dedupe_key, Job.id).where(among(Job.id, job_ids))
        by_kind: dict[str, dict[str, str]] = defaultdict(dict)
        for kind, key, job_id in batch.session.connection().execute(keys):
            by_kind[kind].setdefault(key, job_id)  # Only one job with a key can be live.
        plain = [
            job_id
            for kind, ids in by_kind.items()
            for job_id in kind_of(self._store, kind).needs_only_requeuing(
                batch.session, list(ids.values())
            )
        ]
        return transitions.requeue_stopped(self._store, batch.session, plain, "Retried on request")

    def _retry(self, batch: Batch, job: Job, changes: Mapping[str, Any], trusted: bool) -> None:
        kind = kind_of(self._store, job.kind)
        if job.status is Status.COMPLETED:
            return
        if not job.status.is_live:
            kind.retry(batch, job)
        elif job.status is Status.PENDING and (job.next_attempt_after or job.paused):
            batch.requeue(job)
        elif job.status is Status.IN_PROGRESS and changes:
            raise ConflictError(f"Job {job.id} is running: pause it first")
        if others := sorted(changes.keys() - set(kind.amendable)):
            raise InputError(f"The {job.kind} job's {', '.join(others)} cannot be changed")
        if changes:
            job.trusted &= trusted  # First, since the lane may pass it on to the job's parts.
            request = load("app.jobs.request:Changes").of(**changes)
            kind.amend(batch, job, request.for_storing(batch.store.settings))
        if (
            self._is_strict
            and job.status is Status.PENDING
            and hosts.release(batch.session, job.host)
        ):
            batch.moved.append(job)

    def _each(
        self, transition: Callable[[JobStore, Session, Sequence[str]], list[Job]]
    ) -> list[str]:
        def change(job_ids: Sequence[str], batch: Batch) -> list[Job]:
            batch.moved += transition(self._store, batch.session, job_ids)
            return batch.moved

        return self._with_selected(job.id for job in self._apply(change, LIVE))

    def _with_selected(self, changed: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(chain(self.job_ids, changed)))

    def _apply(
        self, change: Change, fits: Collection[Status], *, with_parts: bool = True
    ) -> Iterator[Job]:
        """Until no new job turns up, since a job can add children while this is under way."""
        seen: set[str] = set()
        roots = self.job_ids
        while fresh := [
            j.id for j in self._family(roots, with_parts) if j.id not in seen and j.status in fits
        ]:
            seen.update(fresh)
            for job_ids in sharing_the_lock(self._store, chunks(fresh, _SLICE)):
                yield from self._transact(partial(change, job_ids))
            with self._store.db.read() as session:
                roots = list(children_of(session, fresh))
        if self._is_strict and not seen:
            for job in self._family(self.job_ids, with_parts=False)[:1]:
                ended = {Status.COMPLETED: "completed", Status.FAILED: "failed"}
                raise ConflictError(f"Job {job.id} has already {ended.get(job.status, 'ended')}")

    def _family(self, job_ids: Sequence[str], with_parts: bool) -> list[_Member]:
        """In the order of submission, whatever the order of the ids.

        Jobs with parts come first, so that none starts because its parts were cancelled.
        """
        found: dict[str, _Member] = {}
        owners: set[str] = set()
        with self._store.db.read() as session:
            while job_ids:
                rows = session.connection().execute(_MEMBERS, {"jobs": job_ids})
                members = list(map(_Member._make, rows))
                found |= {member.id: member for member in members}
                related = list(chain.from_iterable(children_of(session, job_ids).values()))
                local = [member.id for member in members if with_parts and member.is_local]
                for job in chain.from_iterable(read_jobs(session, ids) for ids in chunks(local)):
                    if parts := kind_of(self._store, job.kind).cancel_with(session, job):
                        owners.add(job.id)
                        related += [part.id for part in parts]
                job_ids = list(set(related) - found.keys())
        return sorted(found.values(), key=lambda member: (member.id not in owners, member.seq))

    def _whole_family(self) -> list[Job]:
        job_ids = [member.id for member in self._family(self.job_ids, with_parts=True)]
        with self._store.db.read() as session:
            return read_jobs(session, job_ids)

    def _free_room(self) -> bool:
        """When something else has filled the disk, the files must go before the row can change."""
        jobs = [job for job in self._whole_family() if job.status in _UNFINISHED]
        return sum(workspace.remove_all(job) for job in jobs) > 0


def _check_priority(value: int) -> None:
    if not (isinstance(value, int) and abs(value) <= MOST_PRIORITY):
        raise InputError(f"A priority is a whole number from -{MOST_PRIORITY} to {MOST_PRIORITY}")

"""Cancels, retries, pauses, prioritises and forgets jobs: one, or a hundred thousand.

Whatever is done to a job is done to its family too: its children, and the parts that only it needs.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, aliased

from app.core.db import chunks
from app.core.errors import ConflictError
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.kind import kind_of
from app.jobs.limits import hosts
from app.jobs.models import Dependency, Job, Status
from app.jobs.running import workspace
from app.jobs.store import JobStore, sharing_the_lock
from app.jobs.upkeep.results import delete_results
from app.jobs.upkeep.tidy import discard, tidy
from app.jobs.views.queries import children_of, load_jobs

Transact = Callable[[Callable[[Batch], list[Job]]], list[Job]]
Change = Callable[[Batch, list[Job]], list[Job]]

_SLICE = 100


class Steering:
    """Each method returns the ids of the jobs that it changed.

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

        def cancel(batch: Batch, jobs: list[Job]) -> list[Job]:
            ended = (transitions.cancel(self._store, batch.session, job.id) or job for job in jobs)
            return [job for job in ended if job.status is not Status.COMPLETED]

        cancelled = []
        try:
            for job in self._apply(cancel, _is_unfinished):
                if job.status is Status.FAILED:
                    discard(self._store, job)
                else:
                    tidy(self._store, job)
                    cancelled.append(job.id)
        except OperationalError as error:
            if "disk is full" not in str(error.orig) or not self._free_room():
                raise
            cancelled += self.cancel()
        return cancelled

    def retry(self, changes: Mapping[str, Any], priority: int | None, trusted: bool) -> list[str]:
        def retry(batch: Batch, jobs: list[Job]) -> list[Job]:
            for job in jobs:
                with suppress(*[ConflictError] * (not self._is_strict)):
                    self._retry(batch, job, changes, trusted)
            if priority is not None:
                batch.set_priority([*jobs, *batch.queued], priority)
            return [*jobs, *batch.queued]

        return [job.id for job in self._apply(retry, _is_unfinished, with_parts=False)]

    def pause(self) -> list[str]:
        return self._each(transitions.pause)

    def resume(self) -> list[str]:
        return self._each(transitions.resume)

    def prioritise(self, priority: int) -> list[str]:
        def move(batch: Batch, jobs: list[Job]) -> list[Job]:
            batch.set_priority(jobs, priority)
            return batch.moved

        return [job.id for job in self._apply(move, _is_live)]

    def forgettable(self) -> list[Job]:
        family = self._family(with_parts=True)
        ids = {job.id for job in family}
        user = aliased(Job)
        needed: set[str] = set()
        with self._store.db.read() as session:
            for some in chunks(list(ids)):
                users = select(Dependency.download_job_id, user.id, user.status).where(
                    Dependency.download_job_id.in_(some), Dependency.extract_job_id == user.id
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
        for some in sharing_the_lock(self._store, chunks(jobs)):
            if delete_files:
                delete_results(self._store, some)
            for job in some:
                if job.needs_tidy:
                    tidy(self._store, job)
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
        if changes:
            job.trusted &= trusted  # First, since the lane may pass it on to the job's parts.
            kind.amend(batch, job, changes)
        if (
            self._is_strict
            and job.status is Status.PENDING
            and hosts.release(batch.session, job.host)
        ):
            batch.moved.append(job)

    def _each(self, transition: Callable[[JobStore, Session, str], Job | None]) -> list[str]:
        def change(batch: Batch, jobs: list[Job]) -> list[Job]:
            batch.moved += filter(
                None, (transition(self._store, batch.session, j.id) for j in jobs)
            )
            return batch.moved

        return [job.id for job in self._apply(change, _is_live)]

    def _apply(
        self, change: Change, fits: Callable[[Job], bool], *, with_parts: bool = True
    ) -> Iterator[Job]:
        """Until no one new turns up, since a job can add children while this is under way."""
        seen: set[str] = set()
        roots = self.job_ids
        while fresh := [
            j.id for j in self._family(with_parts, roots) if j.id not in seen and fits(j)
        ]:
            seen.update(fresh)
            for start in sharing_the_lock(self._store, range(0, len(fresh), _SLICE)):
                yield from self._transact(partial(_on, change, fresh[start : start + _SLICE]))
            with self._store.db.read() as session:
                roots = list(children_of(session, fresh))
        if self._is_strict and not seen:
            for job in self._family(with_parts=False)[:1]:
                ended = {Status.COMPLETED: "completed", Status.FAILED: "failed"}
                raise ConflictError(f"Job {job.id} has already {ended.get(job.status, 'ended')}")

    def _family(self, with_parts: bool, roots: Sequence[str] | None = None) -> list[Job]:
        """Those with parts come first, so that none starts because its parts were cancelled."""
        found: dict[str, Job] = {}
        owners: set[str] = set()
        with self._store.db.read() as session:
            jobs = load_jobs(session, self.job_ids if roots is None else roots)
            while jobs:
                found |= {job.id: job for job in jobs}
                done = [job.id for job in jobs if job.status is Status.COMPLETED]
                children = [id_ for ids in children_of(session, done).values() for id_ in ids]
                related = load_jobs(session, children)
                for job in jobs if with_parts else ():
                    if parts := kind_of(self._store, job.kind).cancel_with(session, job):
                        owners.add(job.id)
                        related += parts
                jobs = list({job.id: job for job in related if job.id not in found}.values())
        return sorted(found.values(), key=lambda job: job.id not in owners)

    def _free_room(self) -> bool:
        """When something else has filled the disk, the files must go before the row can change."""
        jobs = [job for job in self._family(with_parts=True) if _is_unfinished(job)]
        return sum(workspace.remove_all(job) for job in jobs) > 0


def _on(change: Change, job_ids: Sequence[str], batch: Batch) -> list[Job]:
    return change(batch, load_jobs(batch.session, job_ids))


def _is_live(job: Job) -> bool:
    return job.status.is_live


def _is_unfinished(job: Job) -> bool:
    return job.status is not Status.COMPLETED

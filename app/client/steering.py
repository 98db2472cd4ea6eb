"""Cancelling, retrying, pausing, reordering and forgetting jobs."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from app.client.follows import Following
from app.client.reading import JobRef, ids_of
from app.client.releases import Installed
from app.core.errors import InputError, NotFoundError
from app.jobs.limits import holds, hosts
from app.jobs.steering import Steering
from app.jobs.views import queries
from app.jobs.views.documents import JobView
from app.lanes import REGISTRY

# One job, whose status must fit what is asked; or many, of which those that do not are skipped.
Jobs = JobRef | Iterable[JobRef]


class JobSteering(Following, Installed):
    def cancel(
        self, job: Jobs | None = None, *, group: JobRef | None = None, release: str | None = None
    ) -> list[JobView]:
        """Return the job, then any cancelled with it. A failed job only loses its partial files."""
        return self.views(self.steering(job, group, release).cancel())

    def cancel_release(self, release_id: str) -> list[JobView]:
        """Cancel a release's unfinished jobs, and return all of its jobs."""
        self.steering(None, None, release_id).cancel()
        return self.jobs(release_id)

    def retry(
        self,
        job: Jobs | None = None,
        *,
        group: JobRef | None = None,
        release: str | None = None,
        priority: int | None = None,
        trusted: bool = True,
        **changes: Any,
    ) -> list[JobView]:
        """Run a failed, cancelled or waiting job now. Return it, then any requeued with it.

        `changes` are options of its request, such as `password` or `overwrite`. With
        `trusted=False` they are untrusted, and so is the job from then on.
        """
        return self.views(self.steering(job, group, release).retry(changes, priority, trusted))

    def pause(
        self, job: Jobs | None = None, *, group: JobRef | None = None, release: str | None = None
    ) -> list[JobView]:
        """A job stops and keeps its bytes. Given a queue's name, its running jobs finish."""
        _require_one(job, group, release)
        if follow := self.follow_named(job):
            self.pause_follow(follow)
            return []
        if isinstance(job, str) and job in REGISTRY.queues:
            self.transact(lambda batch: holds.pause(batch.session, job, batch.now))
            return []
        return self.views(self.steering(job, group, release, or_queue=True).pause())

    def resume(
        self, job: Jobs | None = None, *, group: JobRef | None = None, release: str | None = None
    ) -> list[JobView]:
        """Undo a pause. Given the name of a host that asked us to wait, ask it again now."""
        _require_one(job, group, release)
        if follow := self.follow_named(job):
            self.resume_follow(follow)
        elif isinstance(job, str) and job in REGISTRY.queues:
            self.transact(lambda batch: holds.resume(batch.session, job, batch.now), also=[job])
        elif not (
            isinstance(job, str)
            and self.transact(lambda b: hosts.release(b.session, job), also=REGISTRY.queues)
        ):
            return self.views(self.steering(job, group, release, or_queue=True).resume())
        return []

    def priority(
        self,
        job: Jobs | None,
        priority: int,
        *,
        group: JobRef | None = None,
        release: str | None = None,
    ) -> list[JobView]:
        """Higher goes first, from the next free slot."""
        return self.views(self.steering(job, group, release).prioritise(priority))

    def forget(
        self,
        job: Jobs | None = None,
        *,
        group: JobRef | None = None,
        release: str | None = None,
        delete_files: bool = False,
        trusted: bool = True,
    ) -> list[JobView]:
        """Remove finished jobs' records and partial files, and return the jobs as they were."""
        steering = self.steering(job, group, release)
        jobs = steering.forgettable()
        if release and delete_files:  # Its files belong to its record, and not to its jobs.
            with suppress(NotFoundError):
                self.remove(release, trusted=trusted)
        views = {view.id: view for view in self._describe(jobs)}
        return [views[job_id] for job_id in steering.forget(jobs, delete_files=delete_files)]

    def steering(
        self, job: Jobs | None, group: JobRef | None, release: str | None, *, or_queue: bool = False
    ) -> Steering:
        """Acts as `cancel`, `retry` and the rest do, but returns ids in place of views."""
        _require_one(job, group, release)
        with self.store.db.read() as session:
            if job is None:
                member = None if group is None else ids_of(group)[0]
                ids = queries.select_ids(session, group=member, release=release)
            elif isinstance(job, JobRef):
                try:
                    ids = [queries.find_job(session, *ids_of(job)).id]
                except NotFoundError as error:
                    queues = f", nor such a queue; the queues are {', '.join(REGISTRY.queues)}"
                    raise NotFoundError(error.message + queues * or_queue) from None
            else:
                ids = ids_of(job)
        return Steering(self.store, self.transact, ids, is_strict=isinstance(job, JobRef))


def _require_one(*choices: object) -> None:
    if sum(choice is not None for choice in choices) != 1:
        raise InputError("Name a job, a group or a release, and only one of them")

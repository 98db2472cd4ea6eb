"""Looking at jobs, and waiting for them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from app.client.connection import Connection
from app.core.bulk import chunks
from app.core.errors import InputError
from app.jobs.kind import Report, kind_of
from app.jobs.lane import load
from app.jobs.models import Job, Status
from app.jobs.views import queries
from app.jobs.views.documents import EventView, JobView
from app.runtime.private import PrivateRuntime
from app.runtime.waiting import OnChange, Waiter, is_served

JobRef = JobView | str


class JobReading(Connection):
    def job(self, job: JobRef) -> JobView:
        """By its id, or the first four or more characters of it."""
        with self.store.db.read() as session:
            return self._describe([queries.find_job(session, *ids_of(job))])[0]

    def jobs(
        self,
        release_id: str | None = None,
        *,
        kind: str | None = None,
        status: Status | str | None = None,
        group: JobRef | None = None,
        search: str | None = None,
        before: str | None = None,
        limit: int | Literal["default"] | None = "default",
    ) -> list[JobView]:
        """Newest first: all of a release's jobs, or else 100. `limit=None` lists every one."""
        if limit == "default":
            limit = 100 if release_id is None else None
        filters = {"kind": kind, "status": status, "search": search, "before": before}
        return self.views(self.job_ids(release_id=release_id, group=group, limit=limit, **filters))

    def job_ids(
        self,
        *,
        kind: str | None = None,
        status: str | None = None,
        group: JobRef | None = None,
        **filters: Any,
    ) -> Sequence[str]:
        """The ids that `jobs` would list, for `iter_views`. There is no limit by default."""
        if kind is not None and kind not in self.store.registry.kinds:
            raise InputError(f"The kind must be one of {', '.join(self.store.registry.kinds)}")
        if status is not None and status.upper() not in Status.__members__:
            raise InputError(f"The status must be one of {', '.join(Status)}")
        with self.store.db.read() as session:
            return queries.list_ids(
                session,
                kind=kind,
                status=Status(status.upper()) if status else None,
                group=(group and ids_of(group)[0]) or None,
                **filters,
            )

    def views(self, jobs: Iterable[JobRef]) -> list[JobView]:
        """The jobs with these whole ids, in order. One that is gone is left out."""
        return list(self.iter_views(jobs))

    def iter_views(self, jobs: Iterable[JobRef]) -> Iterator[JobView]:
        """As `views`, read a few hundred at a time."""
        distinct = {job.id if isinstance(job, JobView) else job: job for job in jobs}
        for ids in chunks(list(distinct)):
            views = {id_: job for id_ in ids if isinstance(job := distinct[id_], JobView)}
            with self.store.db.read() as session:
                found = queries.read_jobs(session, [id_ for id_ in ids if id_ not in views])
                views |= {v.id: v for v in queries.describe(session, found, self.store.db.now())}
            yield from (views[id_] for id_ in ids if id_ in views)

    def children(self, job: JobRef) -> list[JobView]:
        """The jobs that a completed job added, such as a playlist's videos."""
        return self.views(self.job(job).children)

    def report(self, job: JobView) -> Report:
        """A completed job's paths, details and remarks, for showing to a person."""
        return kind_of(self.store, job.kind).report(job)

    def history(self, job: JobRef) -> list[EventView]:
        with self.store.db.read() as session:
            return queries.history(session, queries.find_job(session, *ids_of(job)).id)

    def wait(
        self,
        jobs: JobRef | Iterable[JobRef],
        timeout: float | None = None,
        *,
        on_change: OnChange | None = None,
        runtime: PrivateRuntime | None = None,
    ) -> list[JobView]:
        """Return the jobs once all have finished, or raise `TimeoutError`.

        With no service running, this starts a broker and workers and stops them afterwards.
        """
        refs = [jobs] if isinstance(jobs, JobRef) else list(jobs)
        views = [ref if isinstance(ref, JobView) else self.job(ref) for ref in refs]
        runtime = runtime or PrivateRuntime(self.settings, self._wiring.command)
        finished = Waiter(self.store, self._link, runtime).wait(views, timeout, on_change)
        if self.settings.notify_urls:
            load("app.notices.sending:send_unless_served")(self.store)
        return finished

    def is_served(self, queues: Iterable[str]) -> bool:
        """Whether jobs on these queues run without anyone calling `wait`."""
        return is_served(self.store, set(queues))

    def _describe(self, jobs: Sequence[Job]) -> list[JobView]:
        with self.store.db.read() as session:
            return queries.describe(session, jobs, self.store.db.now())


def ids_of(jobs: JobRef | Iterable[JobRef]) -> list[str]:
    refs = [jobs] if isinstance(jobs, JobRef) else jobs
    return [ref.id if isinstance(ref, JobView) else str(ref).strip() for ref in refs]

"""Waits for jobs, and sees to it that something is running them meanwhile."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from app.core.bulk import among, chunks
from app.jobs.models import Job, Status
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats
from app.jobs.upkeep.reconciler import Reconciler
from app.jobs.upkeep.tidy import tidy
from app.jobs.views.documents import ErrorView, JobView
from app.jobs.views.queries import describe, read_jobs
from app.runtime.connection import BrokerLink
from app.runtime.discovery import running_service
from app.runtime.private import PrivateRuntime

OnChange = Callable[[list[JobView]], None]

_FIRST_POLL_S = 0.004  # A small file is there within a few of these.
_POLL_S = 0.02
_CHECK_WORKERS_EVERY_S = 0.5
_DATABASE_OUTAGE_S = 60
_MANY = 500
_COMMIT_DELAY = timedelta(seconds=0.2)
# Most jobs of a long list end before they report any progress, so their start is not worth a look.
_HAS_NEWS = Job.updated_at.is_distinct_from(Job.started_at)
_FORGOTTEN = ErrorView(
    code="FORGOTTEN", message="Its record was pruned or forgotten before its end was seen"
)


def is_served(store: JobStore, queues: Collection[str]) -> bool:
    """Whether workers other than a single command's own will take jobs from these queues."""
    if running_service(store.settings):
        return True
    if not store.settings.broker_url:
        return False
    with store.db.read() as session:
        shared = [row for row in heartbeats.alive(session, store.db.now()) if not row.private]
    return all(any(queue in row.queues for row in shared) for queue in queues)


class Waiter:
    def __init__(self, store: JobStore, link: BrokerLink, runtime: PrivateRuntime) -> None:
        self._store = store
        self._link = link
        self._runtime = runtime
        self._views: dict[str, JobView] = {}
        self._live: dict[str, str] = {}  # The queue of each unfinished job.
        self._reconcile: Callable[[], object] | None = None
        self._looked_at = store.db.now()
        self._full_look_due = 0.0

    def wait(
        self, jobs: Sequence[JobView], timeout_s: float | None, on_change: OnChange | None
    ) -> list[JobView]:
        deadline = None if timeout_s is None else time.monotonic() + timeout_s
        checked, checked_count, answered = 0.0, 0, time.monotonic()
        poll_s = _FIRST_POLL_S
        changed = self._load([job.id for job in jobs], {job.id: job for job in jobs})
        try:
            while True:
                if on_change and changed:
                    on_change(changed)
                if not self._live:
                    return list(self._views.values())
                started = time.monotonic()
                if deadline is not None and started >= deadline:
                    raise TimeoutError(f"{len(self._live)} job(s) did not finish in time")
                try:
                    is_due = (
                        started - checked > _CHECK_WORKERS_EVERY_S
                        or len(self._views) > checked_count
                    )
                    if is_due:
                        self._ensure_workers()
                        checked, checked_count = started, len(self._views)
                    changed = self._load(self._changed_ids(with_waiting=is_due), self._views)
                    answered = time.monotonic()
                except OperationalError:
                    changed = []
                    if started - answered > _DATABASE_OUTAGE_S:
                        raise
                if self._live:
                    # Polling many jobs is slow, so it rests for longer while many are left.
                    rest_s = min(20 * (time.monotonic() - started), len(self._live) / 500, 1.0)
                    time.sleep(max(poll_s, rest_s))
                    poll_s = min(1.2 * poll_s, _POLL_S)
        finally:
            self._runtime.stop(finished=not self._live)

    def _changed_ids(self, with_waiting: bool) -> list[str]:
        """`with_waiting` adds the first few, whose reason to wait can change without their row."""
        started, since, self._looked_at = time.monotonic(), self._looked_at, self._store.db.now()
        stamps: dict[str, datetime] = {}
        columns = select(Job.id, Job.updated_at)
        with self._store.db.read() as session:
            connection = session.connection()
            if len(self._live) > _MANY and started < self._full_look_due:
                # Misses a slow commit and a deleted row, which the next full look finds.
                recent = columns.where(Job.updated_at > since - _COMMIT_DELAY, _HAS_NEWS)
                stamps.update(connection.execute(recent).all())
                watched = [job_id for job_id in stamps if job_id in self._live]
            else:
                watched = list(self._live)
                stamps.update(connection.execute(columns.where(among(Job.id, watched))).all())
                self._full_look_due = started + max(1, 50 * (time.monotonic() - started))
        changed = [id_ for id_ in watched if stamps.get(id_) != self._views[id_].updated_at]
        first_few = islice(self._live, 50) if with_waiting else ()
        return list(dict.fromkeys([*changed, *first_few]))

    def _load(self, job_ids: Sequence[str], before: Mapping[str, JobView]) -> list[JobView]:
        if not job_ids:
            return []
        found: list[JobView] = []
        untidy: dict[str, Job] = {}
        for some in chunks(job_ids):  # A list or a playlist brings thousands at once.
            with self._store.db.read() as session:
                jobs = read_jobs(session, some)
                found += describe(session, jobs, self._store.db.now())
            untidy |= {job.id: job for job in jobs if job.needs_tidy}
        # Nobody knows how a job ended that is gone, so it must not pass for a success.
        now = {view.id: view for view in found}
        known = (id_ for id_ in job_ids if id_ in now or id_ in before)
        views = {id_: now.get(id_) or _as_forgotten(before[id_]) for id_ in known}
        changed = [view for view in views.values() if view != self._views.get(view.id)]
        self._views |= views
        ended = []
        for view in views.values():
            if view.status.is_live:
                self._live[view.id] = view.queue
            elif self._live.pop(view.id, None) and view.id in untidy:
                ended.append(untidy[view.id])
        tidy(self._store, ended)  # The caller may look at the folder before the worker has tidied.
        wanted = [
            i for view in found for i in (*view.parts, *view.children) if i not in self._views
        ]
        # A job that waits again may have sent a finished part back to be fetched anew.
        again = (v for v in changed if v.status is Status.PENDING and v.attempt)
        wanted += [id_ for view in again for id_ in view.parts if id_ not in self._live]
        return changed + self._load(list(dict.fromkeys(wanted)), {})

    def _ensure_workers(self) -> None:
        if self._runtime.is_started or not is_served(self._store, set(self._live.values())):
            self._runtime.run(self._live)
        elif not running_service(self._store.settings):
            self._reconcile_if_nobody_does()

    def _reconcile_if_nobody_does(self) -> None:
        with self._store.db.read() as session:
            alive = heartbeats.alive(session, self._store.db.now())
        if any(row.role == heartbeats.RECONCILER for row in alive):
            return
        if self._reconcile is None and (dispatcher := self._link.dispatcher()):
            self._reconcile = Reconciler(self._store, dispatcher).run_once
        if self._reconcile:
            self._reconcile()


def _as_forgotten(job: JobView) -> JobView:
    lost = {"status": Status.FAILED, "error": _FORGOTTEN, "waiting": None, "note": None}
    return job.model_copy(update=lost) if job.status.is_live else job

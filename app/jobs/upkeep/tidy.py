"""Removes the files that a job no longer needs.

The worker does this at once. The reconciler repeats it for every finished job, which covers a
worker that died between its commit and its clean-up.
"""

import time
from collections.abc import Sequence

from sqlalchemy import select, true, update

from app.core.bulk import among, chunks
from app.jobs.faults import contained
from app.jobs.kind import kind_of
from app.jobs.lane import load
from app.jobs.limits.disk import TOO_SMALL
from app.jobs.models import Job, Status, snapshot
from app.jobs.running import workspace
from app.jobs.store import JobStore

_UNTIDY = select(Job.__table__).where(Job.needs_tidy == true()).limit(500)
_PASS_S = 0.5
_JOBS_AT_ONCE = 20


def tidy(store: JobStore, jobs: Sequence[Job]) -> None:
    for job in jobs:
        if job.started_at:
            with contained(job, "tidy up after"):
                workspace.remove_staging(job)
        # A failed job keeps its partial files, so that a retry resumes.
        if job.status in (Status.COMPLETED, Status.CANCELLED):
            discard(store, job)
        elif job.error_code == TOO_SMALL:
            workspace.remove_partial_files(job)
    completed = [job for job in jobs if job.status is Status.COMPLETED]
    for lane in store.registry.lanes.values():
        if completed and lane.after_jobs:
            load(lane.after_jobs)(store, completed)


def discard(store: JobStore, job: Job) -> None:
    with contained(job, "tidy up after"):
        if job.started_at:
            workspace.remove_partial_files(job)
        kind_of(store, job.kind).tidy(store, job)


def tidy_finished(store: JobStore) -> None:
    """As many as half a second allows, so that no rescue waits for it."""
    deadline, tidied = time.monotonic() + _PASS_S, list[Job]()
    with store.db.read() as session:
        jobs = list(map(snapshot, session.connection().execute(_UNTIDY).all()))
    for some in chunks(jobs, _JOBS_AT_ONCE):
        tidy(store, some)
        tidied += some
        if time.monotonic() > deadline:
            break
    if tidied:
        newest = max(job.updated_at for job in tidied)
        unchanged = among(Job.seq, [job.seq for job in tidied]), Job.updated_at <= newest
        with store.db.write() as session:
            session.connection().execute(update(Job).where(*unchanged).values(needs_tidy=False))

"""Forgets old jobs and deletes their partial files. Results are never touched."""

import itertools
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import aliased

from app.core import sqlite_files
from app.jobs.limits.pacing import Gate
from app.jobs.models import LIVE, BusyHost, Child, Dependency, Heartbeat, Hold, Job
from app.jobs.running import workspace
from app.jobs.store import JobStore, sharing_the_lock
from app.jobs.upkeep.tidy import tidy
from app.net.limits import LOCKS
from app.results.models import Owner, SavedSource

_ORPHAN_AGE_S = 3600


@dataclass(frozen=True)
class Pruned:
    jobs: int
    folders: int


def prune(store: JobStore, older_than: timedelta) -> Pruned:
    now = store.db.now()
    cutoff = now - older_than
    extraction = aliased(Job)
    still_needed = exists().where(
        Dependency.download_job_id == Job.id,
        Dependency.extract_job_id == extraction.id,
        extraction.finished_at.is_(None) | (extraction.finished_at > cutoff),
    )
    child = aliased(Job)
    still_stands_for = exists().where(
        Child.parent_id == Job.id, Child.child_id == child.id, child.finished_at.is_(None)
    )
    is_old = (
        Job.finished_at <= cutoff,
        ~still_needed.correlate(Job),
        ~still_stands_for.correlate(Job),
    )
    count = folders = 0
    for _ in sharing_the_lock(store, itertools.count()):
        with store.db.read() as session:
            jobs = session.scalars(select(Job).where(*is_old).order_by(Job.seq).limit(500)).all()
        if not jobs:
            break
        tidy(store, [job for job in jobs if job.needs_tidy])
        with store.db.write() as session:
            # Asked again, since a job may have been retried in between.
            doomed = delete(Job).where(Job.id.in_([job.id for job in jobs]), *is_old)
            gone = session.connection().scalars(doomed.returning(Job.work_directory)).all()
        count += len(gone)
        folders += sum(map(workspace.remove_work_files, gone))
    _forget_unused_rows(store, cutoff)
    if database := store.settings.sqlite_file:
        for _ in sharing_the_lock(store, itertools.count()):
            if not sqlite_files.shrink(database):
                break
        sqlite_files.fold_log(database, timeout_s=0)
    _remove_old_locks(store.settings.home / LOCKS)
    return Pruned(count, folders + _remove_orphans(store))


def _forget_unused_rows(store: JobStore, cutoff: datetime) -> None:
    hour_ago = store.db.now() - timedelta(seconds=_ORPHAN_AGE_S)
    has_saved_files = exists().where(SavedSource.job_id == Owner.job_id)
    with store.db.write() as session:
        # A past hold still excuses the wait of a job that was queued before it ended.
        oldest = session.scalar(select(func.min(Job.queued_at)).where(Job.status.in_(LIVE)))
        for table, *is_old in (
            (Heartbeat, Heartbeat.seen_at < hour_ago),
            (Hold, Hold.ends_at < min(cutoff, oldest or cutoff)),
            (BusyHost, BusyHost.held_until < hour_ago),
            (Gate, Gate.quiet_since < min(cutoff, hour_ago), ~Gate.cooling_down),
            (Owner, ~exists().where(Job.id == Owner.job_id), ~has_saved_files),
        ):
            session.connection().execute(delete(table).where(*is_old))


def _remove_orphans(store: JobStore) -> int:
    """Work files whose job is gone, as after a crash in mid-prune."""
    removed = 0
    for path in store.settings.parts_dir.glob("*"):
        if _is_stale(path) and (job_id := workspace.job_id_of(path)):
            with store.db.read() as session:
                known = session.scalar(select(Job.id).where(Job.id == job_id))
            if not known:
                removed += workspace.remove_work_files(str(path.with_name(job_id)))
    return removed


def _remove_old_locks(locks: Path) -> None:
    """Whoever holds a lock keeps touching its file."""
    for path in locks.glob("*"):
        if all(map(_is_stale, (path, *path.glob("*")))):
            workspace.remove_tree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _is_stale(path: Path) -> bool:
    try:
        return time.time() - path.stat().st_mtime > _ORPHAN_AGE_S
    except OSError:
        return False

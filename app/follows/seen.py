"""What a follow has seen, and which of its items still need a job."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.core.db import Database
from app.core.errors import ConflictError
from app.follows import records
from app.follows.identity import stored
from app.follows.models import Follow, ItemStatus, SeenItem, UnfinishedJob
from app.follows.results import ItemResult
from app.follows.source import source_of
from app.jobs.batch import Batch
from app.jobs.kind import kind_of
from app.jobs.lane import Registry
from app.jobs.models import LIVE, Child, Job, Status
from app.jobs.views.queries import load_jobs

_PROMPT_TRIES = 3  # After this many tries, the delay before the next one starts to double.

_LONGEST_DELAY_S = 7 * 86_400
_AWAITED = select(UnfinishedJob.job_id).where(among(UnfinishedJob.job_id, bindparam("jobs")))

HAS_LIVE_JOB = exists().where(Job.id == UnfinishedJob.job_id, Job.status.in_(LIVE))


class Seen:
    """A follow's items as they were when a check began. The sets hold keys."""

    def __init__(self, db: Database, follow: Follow) -> None:
        self._db, self._follow = db, follow
        unfinished = select(UnfinishedJob.key, HAS_LIVE_JOB, SeenItem.retry_at).join_from(
            UnfinishedJob, SeenItem
        )
        waiting = select(SeenItem.key).filter_by(follow_id=follow.id, status=ItemStatus.WAITING)
        with db.read() as session:
            rows = session.execute(unfinished.where(UnfinishedJob.follow_id == follow.id)).all()
            self.waiting = set(session.scalars(waiting))
        now = db.now()
        self.busy = {key for key, is_live, _ in rows if is_live}
        self.failed = {
            key for key, _, at in rows if not at or at <= now
        } - self.busy  # And due for another try.
        self.delayed = {key for key, _, _ in rows} - self.busy - self.failed
        self.pending = self.failed | self.waiting  # The listing must be read as far as these.

    @cached_property
    def rows(self) -> list[SeenItem]:
        """Detached, and loaded only if the listing has changed."""
        with self._db.read() as session:
            return list(session.scalars(select(SeenItem).filter_by(follow_id=self._follow.id)))


def store(session: Session, rows: Sequence[SeenItem]) -> None:
    """Write the columns that have changed. An item that is now filtered out is not retried."""
    session.add_all(rows)
    dropped = [row for row in rows if row.status is ItemStatus.FILTERED and row.tries]
    for row in dropped:
        session.execute(delete(UnfinishedJob).filter_by(follow_id=row.follow_id, key=row.key))
        row.tries, row.retry_at = 0, None


def record(batch: Batch, follow: Follow, key: str, jobs: Sequence[Job]) -> None:
    """In the transaction that adds the item's jobs."""
    session = batch.session
    row = session.get_one(SeenItem, (follow.id, key))
    row.round = row.round if row.tries else follow.rounds + 1
    _count_try(row, follow, batch.now)
    session.execute(delete(UnfinishedJob).filter_by(follow_id=follow.id, key=key))
    _track_jobs(session, row, jobs)


def retry_unlisted(batch: Batch, follow: Follow, key: str) -> list[Job]:
    """An item that its source no longer lists gets a few tries, if its jobs are still on record."""
    session = batch.session
    if (row := session.get(SeenItem, (follow.id, key))) is None:
        return []  # A newer version has taken its place.
    if row.status is ItemStatus.WAITING or row.tries >= _PROMPT_TRIES:
        row.status = ItemStatus.FILTERED  # So it is judged again if it returns.
        store(session, [row])
        return []
    _count_try(row, follow, batch.now)
    pending = select(UnfinishedJob.job_id).filter_by(follow_id=follow.id, key=key)
    jobs = load_jobs(session, session.scalars(pending).all())
    for job in jobs:
        if job.status is Status.FAILED:
            with suppress(ConflictError):  # Another job is doing its work.
                kind_of(batch.store, job.kind).retry(batch, job)
    return jobs


def skip_items(session: Session, follow: Follow, names: Iterable[str], now: datetime) -> None:
    """Record items that one of the follow's jobs has found by itself."""
    known = set(session.scalars(select(SeenItem.key).filter_by(follow_id=follow.id)))
    session.add_all(
        SeenItem(follow_id=follow.id, key=key, round=0, status=ItemStatus.SKIPPED, ordered_at=now)
        for key in set(map(stored, names)) - known
    )


def merge_episodes(newer: Connection, restored: Connection) -> None:
    """After a restore, what was saved since the backup is not fetched again, and still expires."""
    saved = select(SeenItem.__table__).where(SeenItem.number.is_not(None))
    saved = saved.where(SeenItem.status.in_((ItemStatus.SAVED, ItemStatus.DELETED)))
    for follow_id, rounds in newer.execute(select(Follow.id, Follow.rounds)).all():
        rows = newer.execute(saved.filter_by(follow_id=follow_id)).all()
        behind = update(Follow).where(Follow.id == follow_id, Follow.rounds <= rounds)
        if rows and restored.execute(behind.values(rounds=rounds)).rowcount:
            for row in rows:
                restored.execute(delete(SeenItem).filter_by(follow_id=follow_id, key=row.key))
                restored.execute(insert(SeenItem), row._asdict())


def note_finished_jobs(registry: Registry, session: Session, jobs: Sequence[Job]) -> None:
    """Called as any jobs finish. An item then waits for a job's children, such as an extraction."""
    settled = {job.id: job for job in jobs if job.status is not Status.FAILED}
    for job_id in set(session.connection().scalars(_AWAITED, {"jobs": list(settled)})):
        _settle(registry, session, settled[job_id])


def _settle(registry: Registry, session: Session, job: Job) -> None:
    unfinished = session.execute(
        select(UnfinishedJob.follow_id, UnfinishedJob.key).filter_by(job_id=job.id)
    ).all()
    children = select(Job).join(Child, Child.child_id == Job.id).where(Child.parent_id == job.id)
    result = ItemResult.of(job.result)
    for follow_id, key in unfinished:
        if (follow := records.lock(session, follow_id)) is None:
            continue
        session.execute(
            delete(UnfinishedJob).filter_by(follow_id=follow_id, key=key, job_id=job.id)
        )
        row = session.get_one(SeenItem, (follow_id, key), populate_existing=True)
        if job.status is not Status.COMPLETED:
            _track_jobs(session, row, [])
        elif result.is_not_out:
            row.status, row.tries, row.retry_at = ItemStatus.WAITING, 1, None
        elif result.left_out:
            row.status, row.is_rejected, row.tries = ItemStatus.FILTERED, True, 0
            if "keep_last" in follow.options:  # An older item may now be among the last.
                records.reconsider(session, follow, SeenItem.is_rejected.is_(False))
        else:
            _track_jobs(session, row, [job, *session.scalars(children)])
            source = source_of(registry, follow.type)
            source.on_saved(session, follow, job)
            source.ask_for_cleanup(follow)


def _track_jobs(session: Session, row: SeenItem, jobs: Sequence[Job]) -> None:
    """Note the item's completed jobs, and wait for the others."""
    item = {"follow_id": row.follow_id, "key": row.key}
    known = set(session.scalars(select(UnfinishedJob.job_id).filter_by(**item)))
    completed = [job for job in jobs if job.status is Status.COMPLETED]
    unfinished = {job.id for job in jobs} - {job.id for job in completed}
    session.add_all(UnfinishedJob(**item, job_id=job_id) for job_id in unfinished - known)
    row.jobs = row.jobs | {job.id: job.dedupe_key for job in completed}
    if day := next(filter(None, (ItemResult.of(job.result).date for job in completed)), None):
        row.published = row.published or datetime.fromisoformat(day).replace(tzinfo=UTC)
    ended = ItemStatus.SAVED if row.jobs else ItemStatus.SKIPPED
    row.status = ItemStatus.QUEUED if known or unfinished else ended


def _count_try(row: SeenItem, follow: Follow, now: datetime) -> None:
    row.tries += 1
    if row.tries >= _PROMPT_TRIES:
        delay_s = follow.every_s * 2 ** min(row.tries - _PROMPT_TRIES + 1, 20)
        row.retry_at = now + timedelta(seconds=min(delay_s, _LONGEST_DELAY_S))

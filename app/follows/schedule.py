"""When follows are checked."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, select, update

from app.core.db import UtcDateTime
from app.follows import records
from app.follows.lane import CHECK
from app.follows.models import Follow, ItemStatus, SeenItem
from app.follows.source import source_of
from app.jobs.batch import Batch, NewJob, commit, new_id
from app.jobs.models import Job, Status
from app.jobs.store import JobStore
from app.jobs.upkeep.clock import TOLERANCE

# After an outage every follow is due. Taking only a few in each pass spreads them out again.
_MOST_IN_A_PASS = 25
_LONGEST_BACKOFF_S = 7 * 86_400
_MOST_DOUBLINGS = 12
_QUIET_CHECKS_STAY = timedelta(hours=1)

# A follow that was last checked in the future was checked before the clock was put back.
_CLOCK_WENT_BACK = Follow.next_check_at.is_not(None) & (
    func.coalesce(Follow.checked_at, Follow.created_at) > bindparam("soon", type_=UtcDateTime)
)
_REWIND = (
    update(Follow)
    .where(_CLOCK_WENT_BACK)
    .values(checked_at=bindparam("now"), next_check_at=bindparam("now"))
)
_DUE = (
    select(Follow.id)
    .where(Follow.next_check_at <= bindparam("now", type_=UtcDateTime), ~Follow.paused)
    .order_by(Follow.next_check_at)
    .limit(_MOST_IN_A_PASS)
)


def next_time(now: datetime, every_s: float, failures: int = 0) -> datetime:
    """Up to a tenth late, so that follows that were added together drift apart."""
    backoff_s = every_s * 2 ** min(max(failures - 1, 0), _MOST_DOUBLINGS)
    wait_s = max(every_s, min(backoff_s, _LONGEST_BACKOFF_S))
    return now + timedelta(seconds=wait_s * random.uniform(1, 1.1))


def notice_clock_change(store: JobStore) -> None:
    now = store.db.now()
    times = {"now": now, "soon": now + TOLERANCE}
    with store.db.engine.connect() as connection:
        is_any = connection.scalar(select(exists().where(_CLOCK_WENT_BACK)), times)
    if is_any:
        with store.db.write() as session:
            session.connection().execute(_REWIND, times)


def queue_due(store: JobStore) -> None:
    """The reconciler calls this every few seconds."""
    notice_clock_change(store)
    with store.db.engine.connect() as connection:
        due = connection.scalars(_DUE, {"now": store.db.now()}).all()
    if due:
        commit(store, partial(queue_checks, follow_ids=due, only_due=True))


def queue_checks(batch: Batch, follow_ids: Sequence[str], *, only_due: bool) -> list[Job]:
    """The check of each follow that may have one now. A live one is joined."""
    checks = (_queue(batch, follow_id, only_due) for follow_id in sorted(follow_ids))
    return [check for check in checks if check]


def _queue(batch: Batch, follow_id: str, only_due: bool) -> Job | None:
    session, registry = batch.session, batch.store.registry
    last = batch.find(records.check_key(follow_id))
    follow = session.get(Follow, follow_id)
    if follow is None or follow.next_check_at is None or follow.paused:
        return None
    source = source_of(registry, None if follow.is_guess else follow.type)
    priority = source.priority if only_due else source.priority_by_hand
    is_live = last is not None and last.status.is_live
    later = None if is_live else source.not_before(batch, follow)
    is_due = Follow.next_check_at <= batch.now
    if later and later > batch.now:
        _advance(batch, follow, later, is_due)
        return None
    # Counted from now, so any number of missed checks make one.
    then = next_time(batch.now, follow.every_s, follow.failures)
    if not _advance(batch, follow, then, is_due if only_due else Follow.ended.is_(None)):
        return None  # Another reconciler was first.
    if not only_due:  # Whoever asks for a check wants the failed items tried now.
        delayed = update(SeenItem).filter_by(follow_id=follow.id, status=ItemStatus.QUEUED)
        session.execute(delayed.values(retry_at=None))
    if last and is_live:
        if not only_due:
            batch.set_priority(last, max(priority, last.priority))
            if last.next_attempt_after:
                batch.requeue(last, "Checked on request")
        return last
    kind = registry.follows[follow.type].kind if follow.type and not follow.is_guess else CHECK
    check = add_check(batch, follow, kind, priority)
    check.trace_id = new_id()  # Each check and what it finds is a submission of its own.
    session.connection().execute(update(Job).filter_by(id=check.id).values(trace_id=check.trace_id))
    _forget_quiet_checks(batch, follow)  # Only now, or SQLite would give it a deleted one's `seq`.
    return check


def add_check(batch: Batch, follow: Follow, kind: str, priority: int | None) -> Job:
    key, name = records.check_key(follow.id), records.name_of(follow)
    draft = NewJob(kind, key, name, follow.url, follow.trusted, priority=priority)
    return batch.add_all([draft])[0]


def _advance(batch: Batch, follow: Follow, to: datetime, condition: ColumnElement[bool]) -> bool:
    moved = update(Follow).where(Follow.id == follow.id, condition).values(next_check_at=to)
    return bool(batch.session.connection().execute(moved).rowcount)


def _forget_quiet_checks(batch: Batch, follow: Follow) -> None:
    """Delete old checks that found nothing, which would bury the other jobs in a list."""
    quiet = delete(Job).where(
        Job.dedupe_key == records.check_key(follow.id),
        Job.status == Status.COMPLETED,
        Job.finished_at < batch.now - _QUIET_CHECKS_STAY,
        Job.result["is_quiet"].as_boolean(),
    )
    batch.session.connection().execute(quiet)

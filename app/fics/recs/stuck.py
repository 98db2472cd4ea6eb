"""Fic jobs that have hung, or that wait in a queue that does not move."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.errors import PermanentError
from app.fics.lane import KIND, QUEUE
from app.fics.models import MemberRequest
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.limits import holds
from app.jobs.models import EventType, Job, JobEvent, Status
from app.jobs.store import JobStore

_LOOKS_STUCK_AFTER = timedelta(minutes=5)
_FAILED_AT_ONCE = 100


def requeue_stuck(batch: Batch, server_id: int) -> list[Job]:
    """Restart this server's jobs that have hung, wait out a retry, or sit in a stalled queue.

    Jobs that are simply waiting their turn are left alone: a requeue would cost them their place.
    """
    session, long_ago = batch.session, batch.now - _LOOKS_STUCK_AFTER
    last_start = session.scalar(select(func.max(Job.started_at)).where(Job.queue == QUEUE))
    is_moving = last_start is not None and last_start > long_ago
    held = holds.active(session, batch.now, QUEUE)

    def is_stuck(job: Job) -> bool:
        if job.status is Status.IN_PROGRESS:
            has_lapsed = (job.lease_expires_at or batch.now) < batch.now
            return has_lapsed or (job.started_at or batch.now) < long_ago
        is_delayed = (job.next_attempt_after or batch.now) > batch.now
        is_held = job.paused or any(holds.covers(hold, job) for hold in held)
        return not is_held and (is_delayed or (job.queued_at < long_ago and not is_moving))

    wanted = select(MemberRequest.job_id).where(MemberRequest.server_id == server_id)
    for job in session.scalars(select(Job).where(Job.id.in_(wanted)).order_by(Job.seq)).all():
        if job.status.is_live and is_stuck(job):
            batch.requeue(job, "Requeued by a Discord admin")
    return batch.queued


def end_overdue(store: JobStore) -> None:
    """Fail the jobs that are past the `PARSEQUEUE_*_STUCK_MIN` cutoffs."""
    settings, now = store.settings, store.db.now()
    running = min(settings.processing_stuck_min, settings.series_processing_stuck_min)
    ours = select(Job).where(Job.queue == QUEUE).order_by(Job.seq).limit(_FAILED_AT_ONCE)
    started = ours.where(Job.status == Status.IN_PROGRESS, Job.started_at < _before(now, running))
    cutoff = _before(now, settings.pending_stuck_min)
    pending = ours.where(Job.status == Status.PENDING, ~Job.paused, Job.queued_at < cutoff)
    with store.db.read() as session:
        old = list(session.scalars(pending))
        moved_at = _last_moved(session) if old else None
        if moved_at and moved_at >= cutoff:
            old = []
        old += session.scalars(started)
        overdue = [(job, e) for job in old if (e := _overdue(session, store, job, moved_at, now))]
    for job, error in overdue:
        with store.db.write() as session:
            # The fence has moved if the job was claimed or requeued since it was judged.
            unchanged = select(Job.id).where(Job.id == job.id, Job.fence == job.fence)
            if session.scalar(unchanged.with_for_update(key_share=True)):
                transitions.abandon(store, session, job.id, error)


def _before(now: datetime, minutes: float) -> datetime:
    century = 100 * 365 * 24 * 60
    return now - timedelta(minutes=min(minutes, century))


def _last_moved(session: Session) -> datetime | None:
    """When a worker last saw a job of the queue to its end."""
    ended = select(Job.updated_at).where(
        Job.queue == QUEUE,
        Job.status.in_((Status.COMPLETED, Status.FAILED)),
        func.coalesce(Job.error_code, "") != "STUCK",
    )
    return session.scalar(ended.order_by(Job.updated_at.desc()).limit(1))


def _overdue(
    session: Session, store: JobStore, job: Job, moved_at: datetime | None, now: datetime
) -> PermanentError | None:
    settings = store.settings
    if job.status is Status.PENDING:
        resumed = select(func.max(JobEvent.created_at)).where(
            JobEvent.job_id == job.id, JobEvent.type == EventType.RESUMED
        )
        since = max(filter(None, (job.queued_at, moved_at, session.scalar(resumed))))
        limit, what = settings.pending_stuck_min, "waited in a queue that stood still"
    else:
        is_series = job.dedupe_key.startswith(f"{KIND}:series:")
        limit = settings.series_processing_stuck_min if is_series else settings.processing_stuck_min
        since, what = job.started_at or now, "ran"
    if since + holds.time_held(session, QUEUE, since, now) >= _before(now, limit):
        return None
    return PermanentError("STUCK", f"The fetch {what} for more than {limit:g} minutes")

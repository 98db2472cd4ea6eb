"""Fetches recs again in the background, with no member to tell."""

from functools import partial

from sqlalchemy import exists, func, select

from app.fics.lane import QUEUE, STALE_PRIORITY
from app.fics.models import Rec, Refresh, Server
from app.fics.recs import library, outcomes
from app.fics.recs.servers import lock_server
from app.fics.request import queue_for_discord
from app.fics.sites.ao3 import share
from app.jobs.batch import Batch, commit
from app.jobs.limits.pacing import insert_if_absent
from app.jobs.models import LIVE, Job
from app.jobs.store import JobStore

_MOST_WAITING = 10


def take_result(batch: Batch, rec: Rec, job: Job) -> None:
    """Renew the rec from the job, now or when it finishes."""
    if job.status.is_live:
        insert_if_absent(batch.session, Refresh, rec_id=rec.id, job_id=job.id)
    else:
        outcomes.refresh_quietly(batch.session, rec, job)


def queue_stale(store: JobStore) -> None:
    """Refresh the recs that have been due longest, a few at a time, within AO3's daily share."""
    now = store.db.now()
    due = (
        select(Rec)
        .where(Rec.refresh_at <= now, ~exists().where(Refresh.rec_id == Rec.id))
        .where(~exists().where(Server.id == Rec.server_id, Server.has_bot.is_(False)))
    )
    waiting = select(func.count()).where(
        Job.status.in_(LIVE), Job.queue == QUEUE, Job.priority == STALE_PRIORITY
    )
    with store.db.read() as session:
        recs = session.scalars(due.order_by(Rec.refresh_at).limit(_MOST_WAITING)).all()
        if not recs:
            return
        room = share.room_for_stale(session, store.settings, now)
        room = min(room, _MOST_WAITING - session.scalars(waiting).one())
    for rec in recs[: max(room, 0)]:
        commit(store, partial(_refresh, stale=rec))


def _refresh(batch: Batch, stale: Rec) -> None:
    job = queue_for_discord(batch, stale.fetched.link.url, STALE_PRIORITY)
    lock_server(batch.session, stale.server_id)
    if rec := batch.session.get(Rec, stale.id):
        library.schedule_refresh(rec, batch.now)  # A fetch that fails is not repeated at once.
        take_result(batch, rec, job)

"""Cards for AO3 links that members paste. They recommend nothing, and fail in silence."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.fics.details import Fic
from app.fics.lane import LINK_CARD_PRIORITY
from app.fics.models import MemberRequest
from app.fics.recs import library, outbox, reviews
from app.fics.recs.outbox import ToPastedLink
from app.fics.recs.servers import settings_of
from app.fics.request import queue_for_discord
from app.jobs.batch import Batch
from app.jobs.models import Job, Status

MOST_WAITING = 10  # For each server.
WORTH_SHOWING_FOR = timedelta(minutes=30)


def ask(batch: Batch, request: MemberRequest) -> None:
    session = batch.session
    ours = MemberRequest.server_id == request.server_id, MemberRequest.card_only
    rec = library.find(session, request.server_id, request.key)
    if rec and library.details_of(rec).title:
        _post(session, request, rec_id=rec.id)
    elif session.scalars(select(func.count()).where(*ours)).one() < MOST_WAITING:
        job = queue_for_discord(batch, request.url, LINK_CARD_PRIORITY)
        if job.status.is_live:
            request.job_id, request.card_only = job.id, True
            session.add(request)
        else:
            answer(session, request, job, batch.now)


def answer(session: Session, request: MemberRequest, job: Job, now: datetime) -> None:
    fic = Fic(**job.result)
    if (
        job.status is Status.COMPLETED
        and now - request.created_at < WORTH_SHOWING_FOR
        and settings_of(session, request.server_id).takes(fic)
        and not reviews.objections(session, request.server_id, fic)
    ):
        _post(session, request, fetched=fic)


def _post(session: Session, request: MemberRequest, **card: Any) -> None:
    outbox.post(session, ToPastedLink(**outbox.address_of(request), **card))

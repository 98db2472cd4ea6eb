"""What a finished fetch, or a mod's verdict, means for each server that waits for it."""

from datetime import datetime

from sqlalchemy import delete, literal, select
from sqlalchemy.orm import Session

from app.core.errors import ConflictError
from app.fics.details import Fic
from app.fics.lane import KIND
from app.fics.models import DiscordOnlyJob, MemberRequest, Rec, Refresh, Review
from app.fics.recs import library, link_cards, reviews
from app.fics.recs.editing import Member
from app.fics.recs.request_group import RequestGroup
from app.fics.recs.servers import lock_server, settings_of
from app.jobs.models import Job, Status


def job_finished(session: Session, job: Job) -> None:
    fic, now = Fic(**job.result), job.finished_at or job.updated_at
    session.execute(delete(DiscordOnlyJob).where(DiscordOnlyJob.job_id == job.id))
    waiting = select(MemberRequest).where(MemberRequest.job_id == job.id)
    refreshed = select(Rec).join(Refresh).where(Refresh.job_id == job.id)
    # Whoever asked for the fetch, an author's lock applies to every library.
    error_code = "RESTRICTED" if fic.restricted else job.error_code
    is_locked = library.UNAVAILABLE.get(error_code or "") in ("locked", "hidden")
    exposed = library.everywhere(job.dedupe_key.removeprefix(f"{KIND}:")).where(literal(is_locked))
    servers = waiting.with_only_columns(MemberRequest.server_id).union(
        *(recs.with_only_columns(Rec.server_id) for recs in (refreshed, exposed))
    )
    # Servers are locked in order of id, so two jobs that finish together cannot deadlock.
    for server_id in sorted(session.scalars(servers)):
        lock_server(session, server_id)
        for rec in session.scalars(exposed.where(Rec.server_id == server_id)).all():
            if rec.fetched.summary or rec.imported.get("summary"):
                library.note_failure(session, rec, error_code)
        for rec in session.scalars(refreshed.where(Rec.server_id == server_id)).all():
            refresh_quietly(session, rec, job)
        ours = waiting.where(MemberRequest.server_id == server_id).order_by(MemberRequest.id)
        for request in session.scalars(ours.where(MemberRequest.card_only)).all():
            link_cards.answer(session, request, job, now)
            session.delete(request)
        if requests := session.scalars(ours).all():
            group = RequestGroup(session, server_id, requests, now)
            if job.status is Status.COMPLETED:
                group.fetched(fic)
            else:
                group.failed(job.error_code, job.error_message or "The fetch was cancelled")
    session.execute(delete(Refresh).where(Refresh.job_id == job.id))


def refresh_quietly(session: Session, rec: Rec, job: Job) -> None:
    if job.status is Status.COMPLETED:
        renew_quietly(session, rec, Fic(**job.result), job.finished_at or job.updated_at)
    else:
        library.note_failure(session, rec, job.error_code)


def renew_quietly(session: Session, rec: Rec, result: Fic, now: datetime) -> None:
    """Store a background fetch. No member submitted it, so the ship rule does not apply."""
    if settings_of(session, rec.server_id).takes(result):
        rec = library.rekey(session, rec, result.link.key)
        library.renew(session, rec, result, now)
        library.index(session, rec)
    else:
        library.note_failure(session, rec, "RESTRICTED")


def decide(
    session: Session, mod: Member, review_id: int, approve: bool, now: datetime, reason: str = ""
) -> None:
    lock_server(session, mod.server_id)
    review = session.get(Review, review_id)
    if review is None or review.server_id != mod.server_id:
        raise ConflictError("This fic is no longer waiting for a verdict")
    if not approve:
        reviews.dismiss(session, review, reason)
    requests = reviews.end(session, review, mod.user_id if approve else None)
    group = RequestGroup(session, mod.server_id, requests, now, is_verdict=True)
    if approve:
        # Judged again, since the fic may have gained a pairing after the mod was shown it.
        group.judged(review.fetched, "A mod approved it.")
    else:
        group.dismissed(reason)

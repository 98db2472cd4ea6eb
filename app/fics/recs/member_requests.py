"""Members' requests: how they enter the queue, and how they are taken out."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, exists, func, or_, select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.fics.details import Fic, MemberInput
from app.fics.links import Link, clean_url, parse_link
from app.fics.models import DiscordOnlyJob, MemberRequest, Rec, Refresh, Review
from app.fics.recs import library, outbox, queue, reviews
from app.fics.recs.editing import Member
from app.fics.recs.outbox import State, ToMember, ToMods
from app.fics.recs.request_group import RequestGroup, unread
from app.fics.recs.servers import lock_server, settings_of
from app.fics.request import job_key, queue_for_discord
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.limits.pacing import insert_if_absent
from app.jobs.models import Job


@dataclass(frozen=True)
class Reply:
    """The bot's answer to the command, which later notices edit."""

    channel_id: int
    message_id: int
    parent_id: int | None = None  # Of a thread.
    token: str | None = field(default=None, repr=False)


def member_link(text: str, ao3_base_url: str) -> Link:
    if clean_url(text)[1]:
        raise InputError("A rec's link cannot hold a user name and password")
    return parse_link(text, ao3_base_url)


def new_request(
    member: Member, reply: Reply, link: Link, now: datetime, entry: MemberInput | None
) -> MemberRequest:
    """With no entry, it recommends nothing."""
    return MemberRequest(
        server_id=member.server_id,
        user_id=member.user_id,
        user_name=member.name,
        **asdict(reply),
        key=link.key,
        url=link.url,
        entry=(entry or MemberInput()).model_copy(update={"by_mod": member.is_mod}),
        refresh_only=entry is None,
        card_only=False,
        created_at=now,
    )


def add(batch: Batch, member: Member, reply: Reply, link: Link, entry: MemberInput) -> Job | None:
    """The job that the member now waits for. With None, the answer is in the outbox already."""
    settings_of(batch.session, member.server_id).check_site(link)
    request = new_request(member, reply, link, batch.now, entry)
    return None if _answer_from_library(batch, request) else _wait(batch, request)


def refresh(batch: Batch, member: Member, reply: Reply, rec_id: int) -> Job | None:
    link = library.get(batch.session, member.server_id, rec_id).fetched.link
    return _wait(batch, new_request(member, reply, link, batch.now, None))


def clear(batch: Batch, server_id: int, link: Link) -> tuple[int, bool]:
    """Drop a server's requests for a fic. Returns how many, and whether that ended its job."""
    session = batch.session
    job = batch.find(job_key(link, trusted=False))
    lock_server(session, server_id)
    review = reviews.find(session, server_id, link.key)
    ours = select(MemberRequest).where(
        MemberRequest.server_id == server_id, ~MemberRequest.card_only
    )
    requests = [
        *(session.scalars(ours.where(MemberRequest.job_id == job.id)) if job else ()),
        *(reviews.end(session, review) if review else ()),
    ]
    if not requests:
        raise NotFoundError("That link is not in this server's queue")
    group = RequestGroup(session, server_id, requests, batch.now)
    group.dropped(State.CLEARED, "An admin took it out of the queue.")
    return len(requests), bool(job and cancel_unwanted(batch, [job.id]))


def cancel(batch: Batch, member: Member, link: Link | None) -> int:
    """Cancel the member's own requests for a fic, or all of them. Returns how many."""
    chosen = [MemberRequest.key == link.key] if link else []
    requests = drop_requests(
        batch, member.server_id, member.user_id, ~MemberRequest.card_only, *chosen
    )
    if not requests:
        raise NotFoundError(f"You have no request waiting{' for that link' if link else ''}")
    for request in requests:
        notice = ToMember.about(request, State.CLEARED, text="It was cancelled.", alert=False)
        outbox.post(batch.session, notice)
    return len(requests)


def drop_requests(
    batch: Batch, server_id: int, user_id: int, *conditions: ColumnElement[bool]
) -> Sequence[MemberRequest]:
    """Delete a member's requests, and end the fetches and reviews that were only theirs."""
    session = batch.session
    theirs = (
        select(MemberRequest).filter_by(server_id=server_id, user_id=user_id).where(*conditions)
    )
    # Jobs are locked before the server is, as a finishing job does it.
    jobs = select(Job.id).where(Job.id.in_(theirs.with_only_columns(MemberRequest.job_id)))
    job_ids = session.scalars(jobs.order_by(Job.id).with_for_update(key_share=True)).all()
    lock_server(session, server_id)
    requests = session.scalars(theirs).all()
    for request in requests:
        session.delete(request)
    session.flush()
    in_review = Review.id.in_([request.review_id for request in requests])
    for review in session.scalars(
        select(Review).where(in_review, Review.submitter_id == user_id)
    ).all():
        # The review shows this member's note, so others who wait get a review of their own.
        if others := reviews.withdraw(session, review):
            RequestGroup(session, server_id, others, batch.now).judged(review.fetched)
    cancel_unwanted(batch, job_ids)
    return requests


def cancel_unwanted(batch: Batch, job_ids: Iterable[str]) -> bool:
    """Cancel those that only Discord wanted, and no one waits for now. True if there was one."""
    session, cancelled = batch.session, False
    for job_id in job_ids:
        session.execute(select(Job.id).where(Job.id == job_id).with_for_update(key_share=True))
        waiting = (exists().where(table.job_id == job_id) for table in (MemberRequest, Refresh))
        if session.get(DiscordOnlyJob, job_id) and not session.scalar(select(or_(*waiting))):
            cancelled |= transitions.cancel(batch.store, session, job_id) is not None
    return cancelled


def _answer_from_library(batch: Batch, request: MemberRequest) -> bool:
    """A fic that the server has, or is reviewing, needs no fetch."""
    session, server_id, key = batch.session, request.server_id, request.key

    def look() -> Rec | Review | None:
        rec = library.find(session, server_id, key)
        is_bare_import = rec and not library.details_of(rec).title and session.get(Refresh, rec.id)
        return rec if rec and not is_bare_import else reviews.find(session, server_id, key)

    # Looked for once without the lock, which must not be held when a job's row is locked next.
    if look() is None:
        return False
    group = RequestGroup(session, server_id, [request], batch.now)
    session.expire_all()
    if (known := look()) is None:
        return False
    _save(batch, request)
    if isinstance(known, Rec):
        group.listed(known, "It was in the library already.")
    else:
        group.under_review(known)
        again = ToMods(review_id=known.id, channel_id=request.channel_id, only_if_deleted=True)
        outbox.post(session, again)
    return True


def _wait(batch: Batch, request: MemberRequest) -> Job | None:
    job = queue_for_discord(batch, request.url, 0, refresh=request.refresh_only)
    request.job_id = job.id
    _save(batch, request)
    if job.status.is_live:
        _check_limit(batch, request)
        is_listed = queue.is_ao3_down(batch.session) and _list_by_hand(
            batch.session, request, batch.now
        )
        return None if is_listed else job
    RequestGroup(batch.session, request.server_id, [request], batch.now).fetched(Fic(**job.result))
    return None


def list_entered_by_hand(session: Session, now: datetime) -> None:
    """When an AO3 outage begins, the requests that have a title by hand stop waiting for it."""
    waiting = select(MemberRequest).where(MemberRequest.job_id.is_not(None))
    for server_id in sorted({*session.scalars(waiting.with_only_columns(MemberRequest.server_id))}):
        lock_server(session, server_id)
        theirs = waiting.where(MemberRequest.server_id == server_id).order_by(MemberRequest.id)
        for request in session.scalars(theirs).all():
            _list_by_hand(session, request, now)


def _list_by_hand(session: Session, request: MemberRequest, now: datetime) -> bool:
    """The fetch goes on, and fills in the rec later. A ship rule has to wait for AO3's tags."""
    if (
        request.key.startswith("page:")
        or not request.entry.manual.title
        or settings_of(session, request.server_id).ship_rule
    ):
        return False
    group = RequestGroup(session, request.server_id, [request], now)
    group.judged(unread(request), "AO3 is down, so its own details will follow.")
    if rec := library.find(session, request.server_id, request.key):
        insert_if_absent(session, Refresh, rec_id=rec.id, job_id=request.job_id)
    return True


def _check_limit(batch: Batch, request: MemberRequest) -> None:
    lock_server(batch.session, request.server_id)
    most = settings_of(batch.session, request.server_id).most_waiting
    theirs = select(func.count(MemberRequest.job_id.distinct())).where(
        MemberRequest.server_id == request.server_id,
        MemberRequest.user_id == request.user_id,
        ~MemberRequest.card_only,
    )
    if batch.session.scalars(theirs).one() > most:
        raise InputError(
            f"You have reached this server's limit of {most} waiting at once, so {request.url} "
            "was not queued. Try again when one is done"
        )


def _save(batch: Batch, request: MemberRequest) -> None:
    batch.session.add(request)
    batch.session.flush()

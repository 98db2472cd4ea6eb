"""Members' requests: how they enter the queue, and how they are taken out."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime

from sqlalchemy import delete, exists, func, select

from app.core.errors import InputError, NotFoundError
from app.fics.links import Link, clean_url, link_of, parse_link
from app.fics.models import DiscordOnlyJob, MemberRequest, Rec, Refresh, Review
from app.fics.recs import library, reviews
from app.fics.recs.editing import Entry, Member
from app.fics.recs.outbox import State
from app.fics.recs.request_group import RequestGroup
from app.fics.recs.servers import lock_server, settings_of
from app.fics.submit import job_key, queue_for_discord
from app.jobs import transitions
from app.jobs.batch import Batch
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
    member: Member, reply: Reply, link: Link, now: datetime, entry: Entry | None
) -> MemberRequest:
    """With no entry, it recommends nothing."""
    return MemberRequest(
        server_id=member.server_id,
        user_id=member.user_id,
        user_name=member.name,
        **asdict(reply),
        key=link.key,
        url=link.url,
        entry=(entry or Entry()).model_dump(mode="json"),
        refresh_only=entry is None,
        card_only=False,
        created_at=now,
    )


def add(batch: Batch, member: Member, reply: Reply, link: Link, entry: Entry) -> Job | None:
    """The job that the member now waits for. With None, the answer is in the outbox already."""
    request = new_request(member, reply, link, batch.now, entry)
    return None if _answer_from_library(batch, request) else _wait(batch, request)


def refresh(batch: Batch, member: Member, reply: Reply, rec_id: int) -> Job | None:
    link = link_of(library.get(batch.session, member.server_id, rec_id).fetched)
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
    return len(requests), bool(job and _cancel_if_unwanted(batch, job.id))


def forget_server(batch: Batch, server_id: int) -> list[str]:
    """For a server that removed the bot. Its library stays. Returns the jobs that it waited for."""
    session = batch.session
    lock_server(session, server_id)
    requests = delete(MemberRequest).where(MemberRequest.server_id == server_id)
    recs = select(Rec.id).where(Rec.server_id == server_id)
    refreshes = delete(Refresh).where(Refresh.rec_id.in_(recs))
    job_ids = {
        *session.scalars(requests.returning(MemberRequest.job_id)),
        *session.scalars(refreshes.returning(Refresh.job_id)),
    }
    session.execute(delete(Review).where(Review.server_id == server_id))
    return sorted(filter(None, job_ids))


def cancel_unwanted(batch: Batch, job_ids: Iterable[str]) -> None:
    for job_id in job_ids:
        batch.session.execute(
            select(Job.id).where(Job.id == job_id).with_for_update(key_share=True)
        )
        _cancel_if_unwanted(batch, job_id)


def _cancel_if_unwanted(batch: Batch, job_id: str) -> bool:
    session = batch.session
    is_wanted = exists().where(MemberRequest.job_id == job_id) | exists().where(
        Refresh.job_id == job_id
    )
    if session.get(DiscordOnlyJob, job_id) is None or session.scalar(select(is_wanted)):
        return False
    return transitions.cancel(batch.store, session, job_id) is not None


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
    return True


def _wait(batch: Batch, request: MemberRequest) -> Job | None:
    job = queue_for_discord(batch, request.url, 0, refresh=request.refresh_only)
    request.job_id = job.id
    _save(batch, request)
    if job.status.is_live:
        _check_limit(batch, request)
        return job
    RequestGroup(batch.session, request.server_id, [request], batch.now).fetched(job.result)
    return None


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

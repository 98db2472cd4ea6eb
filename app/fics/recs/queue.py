"""The fic queue as members see it."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.fics.lane import AO3_GATE, QUEUE
from app.fics.links import AO3_HOST
from app.fics.models import MemberRequest, Rec, Refresh, Review
from app.fics.recs import outbox
from app.fics.recs.outbox import State, ToMember
from app.jobs.limits import holds
from app.jobs.limits.pacing import Gate
from app.jobs.models import LIVE, Hold, Job, Status
from app.jobs.store import JobStore

# A work takes one request or two, and each waits a little more than the interval.
_INTERVALS_PER_JOB = 1.7


@dataclass(frozen=True)
class Place:
    state: State
    url: str
    user_ids: list[int]
    position: int | None = None  # Among every server's jobs. None for a fic under review.
    wait_s: float | None = None  # None while it is paused or under review.


def cooldown_among(held: Iterable[Hold]) -> Hold | None:
    return next((hold for hold in held if hold.type == holds.COOLDOWN), None)


def is_ao3_down(session: Session) -> bool:
    return bool(session.scalar(select(Gate.cooling_down).where(Gate.name == AO3_GATE)))


def places(session: Session, store: JobStore, server_id: int) -> dict[str | int, Place]:
    """What a server's members wait for, next first, by the id of the job or the review."""
    now = store.db.now()
    ours = select(MemberRequest).where(
        MemberRequest.server_id == server_id, ~MemberRequest.card_only
    )
    waiting: dict[str | int | None, list[MemberRequest]] = {}
    for request in session.scalars(ours.order_by(MemberRequest.id)):
        waiting.setdefault(request.job_id or request.review_id, []).append(request)

    def members(id: str | int) -> list[int]:
        return list(dict.fromkeys(request.user_id for request in waiting[id]))

    held = holds.active(session, now, QUEUE)
    is_paused, cooldown = any(hold.type == holds.PAUSE for hold in held), cooldown_among(held)
    cooldown_s = (cooldown.ends_at - now).total_seconds() if cooldown and cooldown.ends_at else 0
    is_down = cooldown or is_ao3_down(session)
    per_job_s = store.settings.ao3_min_request_interval_ms / 1000 * _INTERVALS_PER_JOB + 1

    found: dict[str | int, Place] = {}
    # An import's thousands of jobs stand behind all of these, and are not read.
    lowest = select(func.min(Job.priority)).where(
        Job.id.in_(ours.with_only_columns(MemberRequest.job_id))
    )
    is_running = Job.status == Status.IN_PROGRESS
    live = select(Job.id, is_running, Job.host == AO3_HOST, Job.paused).where(
        Job.status.in_(LIVE),
        Job.queue == QUEUE,
        is_running | (Job.priority >= (session.scalar(lowest) or 0)),
    )
    in_order = live.order_by(is_running.desc(), Job.priority.desc(), Job.turn, Job.seq)
    for position, (id, runs, is_ao3, paused) in enumerate(session.execute(in_order), 1):
        if id in waiting:
            state = State.PROCESSING if runs else State.PENDING
            state = State.COOLDOWN if is_down and is_ao3 else state
            wait_s = None if is_paused or paused else cooldown_s * is_ao3 + position * per_job_s
            found[id] = Place(state, waiting[id][0].url, members(id), position, wait_s)
    for review in session.scalars(
        select(Review).where(Review.server_id == server_id).order_by(Review.id)
    ):
        if review.id in waiting:
            found[review.id] = Place(State.NOTP, review.fetched.url, members(review.id))
    return found


def place_of(session: Session, store: JobStore, server_id: int, message_id: int) -> Place | None:
    """Of the request with this reply, while it waits for a fetch."""
    asked = select(MemberRequest.job_id).where(
        MemberRequest.server_id == server_id, MemberRequest.message_id == message_id
    )
    job_id = session.scalar(asked)
    return places(session, store, server_id).get(job_id) if job_id else None


def imports_waiting(session: Session, server_id: int) -> int:
    ours = select(func.count()).select_from(Refresh).join(Rec).where(Rec.server_id == server_id)
    return session.scalars(ours).one()


def announce_places(session: Session) -> None:
    """Have the reply of each member who waits for AO3 brought up to date."""
    waiting = select(MemberRequest).join(Job).where(Job.host == AO3_HOST, ~MemberRequest.card_only)
    for request in session.scalars(waiting.order_by(MemberRequest.id)):
        outbox.post(session, ToMember.about(request, State.PENDING, alert=False))

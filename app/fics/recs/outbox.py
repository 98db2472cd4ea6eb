"""Notices for the bot to deliver. Each is written in the transaction that makes it true."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session, aliased

from app.fics.details import Fic
from app.fics.models import MemberRequest, Notice

# A notice that was taken but not delivered is due again after this, doubled for each try.
RETRY_S = 10
LONGEST_RETRY_S = 900

_FOLLOWER, _CARD = "follower:", "card:"
_AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)
_MOST_DUE = 200
# Followers' DMs and edits of old cards go a few at a time, between the replies that members await.
_MOST_DUE_IN_BULK = 5


class State(StrEnum):
    """Where a member's request stands, in the words that members see."""

    PENDING = "pending"
    PROCESSING = "processing"
    COOLDOWN = "cooldown"
    DONE = "done"
    SERIES_DONE = "series-done"
    NOTP = "nOTP"
    ERROR = "error"
    DISMISSED = "dismissed"
    CLEARED = "cleared"


class _Body(BaseModel):
    # Notices of one subject go out in order. It is filled in with the fields.
    subject: ClassVar[str]


class Address(_Body):
    """A member, and the message that stands for their request."""

    subject = "reply:{message_id}"
    server_id: int
    user_id: int
    channel_id: int
    message_id: int
    parent_id: int | None = None
    token: str | None = Field(None, repr=False)


def address_of(request: MemberRequest) -> dict[str, Any]:
    return {name: getattr(request, name) for name in Address.model_fields}


class ToMember(Address):
    to: Literal["member"] = "member"
    state: State  # PENDING stands for whatever the request's place is at delivery.
    url: str
    rec_id: int | None = None
    text: str = ""
    alert: bool  # Whether the edit of the reply is followed by a ping or a DM.
    recommends: bool = False  # The card of a refresh does not go to the recs channel.

    @classmethod
    def about(cls, request: MemberRequest, state: State, **fields: Any) -> "ToMember":
        return cls(**address_of(request), url=request.url, state=state, **fields)


class ToPastedLink(Address):
    to: Literal["pasted"] = "pasted"
    rec_id: int | None = None
    fetched: Fic | None = None  # For a fic that is not in the library.


class ToFollower(_Body):
    subject = _FOLLOWER + "{user_id}"
    to: Literal["follower"] = "follower"
    user_id: int
    title: str | None
    url: str
    news: list[str]
    is_last: bool


class ToCard(_Body):
    """Brings a posted card up to date."""

    subject = _CARD + "{message_id}"
    to: Literal["card"] = "card"
    channel_id: int
    message_id: int
    rec_id: int | None = None  # None for a review that was withdrawn.


class ToOperator(_Body):
    subject = "operator"
    to: Literal["operator"] = "operator"
    text: str


class ToMods(_Body):
    subject = "review:{review_id}"
    to: Literal["mods"] = "mods"
    review_id: int
    channel_id: int  # Where the fic was submitted.
    only_if_deleted: bool = False  # Its message was posted before.


class ToQueueChannel(_Body):
    subject = "channel:{channel_id}"
    to: Literal["channel"] = "channel"
    channel_id: int
    cooldown_reason: str | None  # None when the cooldown is over.


Body = Annotated[
    ToMember | ToPastedLink | ToCard | ToFollower | ToMods | ToQueueChannel | ToOperator,
    Field(discriminator="to"),
]
_BODY = TypeAdapter[Body](Body, config={"defer_build": True})


@dataclass(frozen=True)
class TakenNotice:
    id: int
    nonce: str  # Lets Discord drop a repeat, should the bot die between sending and `delivered`.
    body: Body
    tried_at: datetime | None  # When the first try began, if this is a later one.


def reply_subject(message_id: int) -> str:
    return Address.subject.format(message_id=message_id)


def post(session: Session, body: Body) -> None:
    nonce, data = secrets.token_hex(10), body.model_dump(mode="json")
    subject = body.subject.format(**data)
    session.add(Notice(subject=subject, nonce=nonce, body=data, tries=0, due_at=_AT_ONCE))


def due(session: Session, now: datetime, subject: str | None = None) -> list[tuple[int, str]]:
    """The id and subject of notices that may go out now, oldest first."""
    earlier = aliased(Notice)
    has_earlier = exists().where(earlier.subject == Notice.subject, earlier.id < Notice.id)
    query = select(Notice.id, Notice.subject).where(Notice.due_at <= now, ~has_earlier)
    if subject:
        query = query.where(Notice.subject == subject)
    query = query.order_by(Notice.id)
    is_bulk = Notice.subject.startswith(_FOLLOWER) | Notice.subject.startswith(_CARD)
    parts = (
        query.where(~is_bulk).limit(_MOST_DUE),
        query.where(is_bulk).limit(_MOST_DUE_IN_BULK),
    )
    return [(id, subject) for part in parts for id, subject in session.execute(part)]


def take(session: Session, notice_id: int, now: datetime) -> TakenNotice | None:
    """None if someone else has taken it."""
    still_due = update(Notice).where(Notice.id == notice_id, Notice.due_at <= now)
    notice = session.scalar(still_due.values(tries=Notice.tries + 1).returning(Notice))
    if notice is None:
        return None
    delay_s = min(RETRY_S * 2 ** min(notice.tries - 1, 10), LONGEST_RETRY_S)
    notice.due_at = now + timedelta(seconds=delay_s)
    tried_at, notice.first_tried_at = notice.first_tried_at, notice.first_tried_at or now
    return TakenNotice(notice.id, notice.nonce, _BODY.validate_python(notice.body), tried_at)


def delivered(session: Session, notice_id: int) -> None:
    session.execute(delete(Notice).where(Notice.id == notice_id))

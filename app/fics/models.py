"""The fic lane's tables. A "server" is a Discord server, which Discord's API calls a guild."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel
from sqlalchemy import JSON, BigInteger, Dialect, ForeignKey, TypeDecorator, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.core.db import Base
from app.fics.details import Fic, MemberInput
from app.jobs.models import Serial, job_reference

DiscordId = Annotated[int, mapped_column(BigInteger)]

# These ids live on in Discord messages, so SQLite must not hand out a deleted row's id again.
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


class _AsJson(TypeDecorator[BaseModel]):
    impl = JSON
    cache_ok = True

    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__()
        self.model = model

    def process_bind_param(self, value: BaseModel | None, dialect: Dialect) -> Any:
        return value and value.model_dump(mode="json")

    def process_result_value(self, value: Any, dialect: Dialect) -> BaseModel:
        return self.model.model_validate(value)


def _rec_reference() -> ForeignKey:
    return ForeignKey("fic_recs.id", ondelete="CASCADE")


class Server(Base):
    """A server's settings. Its row is also the lock on its library and reviews."""

    __tablename__ = "fic_servers"

    id: Mapped[DiscordId] = mapped_column(primary_key=True, autoincrement=False)
    queue_channel_id: Mapped[DiscordId | None]
    modmail_channel_id: Mapped[DiscordId | None]
    suppress_threshold_ms: Mapped[int | None]
    ship_rule: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    takes_restricted: Mapped[bool] = mapped_column(server_default=false())
    most_waiting: Mapped[int | None]
    recs_channel_id: Mapped[DiscordId | None]
    sites: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))  # None allows all.
    has_bot: Mapped[bool | None]  # None until the bot has seen the server.


class Channel(Base):
    """One channel's settings, which its threads share."""

    __tablename__ = "fic_channels"

    id: Mapped[DiscordId] = mapped_column(primary_key=True, autoincrement=False)
    server_id: Mapped[DiscordId] = mapped_column(index=True)
    highest_rating: Mapped[str | None]
    link_cards: Mapped[bool]


class OptOut(Base):
    """A member who wants neither pings nor DMs from this server's recs."""

    __tablename__ = "fic_opt_outs"

    server_id: Mapped[DiscordId] = mapped_column(primary_key=True)
    user_id: Mapped[DiscordId] = mapped_column(primary_key=True)


class Note(Base):
    """One member's recommendation of a rec. Its text may be empty."""

    __tablename__ = "fic_notes"
    __table_args__ = (UniqueConstraint("rec_id", "user_id"),)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    rec_id: Mapped[int] = mapped_column(_rec_reference())
    user_id: Mapped[DiscordId | None] = mapped_column(index=True)  # None until it is claimed.
    user_name: Mapped[str]
    imported_as: Mapped[str | None]  # The name in the sheet, for a note imported without an id.
    text: Mapped[str]
    tags: Mapped[list[str]]
    details: Mapped[dict[str, Any]]  # What the member entered by hand, such as a summary.
    overrides: Mapped[bool]  # Whether those details replace the site's, or only fill gaps.


class Rec(Base):
    """Each source's details are stored apart, and `library.details_of` combines them."""

    __tablename__ = "fic_recs"
    __table_args__ = (UniqueConstraint("server_id", "key"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    server_id: Mapped[DiscordId]
    key: Mapped[str]
    fetched: Mapped[Fic] = mapped_column(_AsJson(Fic))
    imported: Mapped[dict[str, Any]]
    corrections: Mapped[dict[str, Any]]  # By mods.
    unavailable: Mapped[str | None]  # "deleted", "locked" or "hidden", as the last fetch found.
    created_at: Mapped[datetime]
    refresh_at: Mapped[datetime | None] = mapped_column(index=True)  # Only AO3's fics have one.
    revision: Mapped[int]  # Raised by each change that outdates the posted cards.

    # Never a forward reference: another thread's query in mid-import would break the mappers.
    notes: Mapped[list[Note]] = relationship(
        cascade="all, delete-orphan", order_by=Note.id, lazy="selectin"
    )


class Card(Base):
    """A Discord message that shows a rec."""

    __tablename__ = "fic_cards"

    message_id: Mapped[DiscordId] = mapped_column(primary_key=True, autoincrement=False)
    channel_id: Mapped[DiscordId]
    rec_id: Mapped[int] = mapped_column(Serial, _rec_reference(), index=True)


class Indexed(Base):
    """What searches filter and sort by. A rec without this row has yet to be indexed."""

    __tablename__ = "fic_indexed"

    rec_id: Mapped[int] = mapped_column(Serial, _rec_reference(), primary_key=True)
    server_id: Mapped[DiscordId] = mapped_column(index=True)
    rating: Mapped[str | None]
    maturity: Mapped[int]
    words: Mapped[int | None] = mapped_column(BigInteger)
    complete: Mapped[bool | None]
    available: Mapped[bool]
    kudos: Mapped[int | None] = mapped_column(BigInteger)
    added_at: Mapped[datetime]


class Refresh(Base):
    """A rec that takes a job's result, with no one to tell."""

    __tablename__ = "fic_refreshes"

    rec_id: Mapped[int] = mapped_column(Serial, _rec_reference(), primary_key=True)
    job_id: Mapped[str] = mapped_column(job_reference(), index=True)


class SavedSearch(Base):
    """What a message's page buttons search for."""

    __tablename__ = "fic_searches"
    __table_args__ = (_IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    query: Mapped[dict[str, Any]]
    user_id: Mapped[DiscordId]
    created_at: Mapped[datetime] = mapped_column(index=True)


class Approval(Base):
    """One thing that a mod saw in a fic and allowed. It outlives the rec."""

    __tablename__ = "fic_approvals"

    server_id: Mapped[DiscordId] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    mod_id: Mapped[DiscordId]


class Dismissal(Base):
    """A fic that a mod turned down. It is not reviewed again while it has these tags."""

    __tablename__ = "fic_dismissals"

    server_id: Mapped[DiscordId] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    tags: Mapped[list[str]]
    reason: Mapped[str]


class Review(Base):
    """A fic that broke a server's ship rule, and waits for a mod."""

    __tablename__ = "fic_reviews"
    __table_args__ = (UniqueConstraint("server_id", "key"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    server_id: Mapped[DiscordId]
    key: Mapped[str]
    fetched: Mapped[Fic] = mapped_column(_AsJson(Fic))
    reason: Mapped[str]
    submitter_id: Mapped[DiscordId]
    objections: Mapped[list[list[str]]] = mapped_column(JSON)  # The key and subject of each.
    entry: Mapped[MemberInput] = mapped_column(_AsJson(MemberInput))  # The submitter's.
    # The modmail message, once it is posted.
    channel_id: Mapped[DiscordId | None]
    message_id: Mapped[DiscordId | None]


class MemberRequest(Base):
    """A member's request that waits for a job, or else for a review."""

    __tablename__ = "fic_subscribers"

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    job_id: Mapped[str | None] = mapped_column(job_reference(), index=True)
    review_id: Mapped[int | None] = mapped_column(ForeignKey("fic_reviews.id"), index=True)
    server_id: Mapped[DiscordId] = mapped_column(index=True)
    user_id: Mapped[DiscordId]
    user_name: Mapped[str]
    # The bot's reply to the command, or the message with the pasted link.
    channel_id: Mapped[DiscordId]
    message_id: Mapped[DiscordId]
    parent_id: Mapped[DiscordId | None]  # Of a thread.
    token: Mapped[str | None]  # The interaction's, which edits the reply for 15 minutes.
    key: Mapped[str]
    url: Mapped[str]
    entry: Mapped[MemberInput] = mapped_column(_AsJson(MemberInput))
    refresh_only: Mapped[bool]  # Asked for new details, and recommends nothing.
    card_only: Mapped[bool] = mapped_column(server_default=false())  # Only pasted the link.
    created_at: Mapped[datetime]


class DiscordOnlyJob(Base):
    """A live job that no one at the CLI or the API has asked for, so an admin may cancel it."""

    __tablename__ = "fic_discord_only_jobs"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)


class Notice(Base):
    """The outbox: one thing that the bot has yet to say. Delivery deletes it."""

    __tablename__ = "fic_notices"
    __table_args__ = (_IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(Serial, primary_key=True)
    subject: Mapped[str] = mapped_column(index=True)  # Notices of one subject go out in order.
    nonce: Mapped[str]
    body: Mapped[dict[str, Any]]
    tries: Mapped[int]
    first_tried_at: Mapped[datetime | None]
    due_at: Mapped[datetime]


class Ao3State(Base):
    """One row, under the lock of AO3's gate."""

    __tablename__ = "fic_ao3_state"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    answers: Mapped[int] = mapped_column(BigInteger)  # How many requests AO3 has served.
    login_failed: Mapped[bool]
    # What background requests have used of the share of the day of `checked_at`.
    check_requests: Mapped[int] = mapped_column(server_default="0")
    checked_at: Mapped[datetime | None]

"""Follows' tables. None refers to a job's row, so pruning leaves them whole."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Enum, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base

OPERATOR = "operator"  # The follower behind the command line, Python and the web.


def follow_reference() -> ForeignKey:
    return ForeignKey("follows.id", ondelete="CASCADE")


class Follow(Base):
    __tablename__ = "follows"
    # The folder is not hashed into the key, because it changes when the home folder is moved.
    __table_args__ = (UniqueConstraint("key", "folder"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str]  # From the URL that was given, which stays when a feed moves.
    url: Mapped[str]
    folder: Mapped[str]  # Empty if it saves nothing.
    type: Mapped[str | None]  # The name of a `FollowEntry`.
    is_guess: Mapped[bool]  # Until a check succeeds, each one detects the type again.
    title: Mapped[str | None]
    trusted: Mapped[bool]
    priority: Mapped[int]  # Of the jobs that it adds.
    options: Mapped[dict[str, Any]]
    secrets: Mapped[dict[str, Any]]
    from_now: Mapped[bool]
    state: Mapped[dict[str, Any]]  # The lane's. Assign a new dict: edits go unnoticed.

    every_s: Mapped[float]
    next_check_at: Mapped[datetime | None] = mapped_column(index=True)  # None once it has ended.
    ended: Mapped[str | None]  # Why it is checked no more.
    paused: Mapped[bool] = mapped_column(default=False)
    rounds: Mapped[int] = mapped_column(default=0)  # The checks that have completed.
    cleanups_asked: Mapped[int] = mapped_column(default=0, index=True)  # See `retention`.
    failures: Mapped[int] = mapped_column(default=0)  # In a row.
    error_code: Mapped[str | None]
    error_message: Mapped[str | None]
    created_at: Mapped[datetime]
    checked_at: Mapped[datetime | None]  # When a check last completed or failed.
    news_at: Mapped[datetime | None]


class Follower(Base):
    """A follow lasts as long as it has one."""

    __tablename__ = "followers"

    follow_id: Mapped[str] = mapped_column(follow_reference(), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True, index=True)


class ItemStatus(StrEnum):
    WAITING = "WAITING"  # It is wanted, but has no job yet or is not out yet.
    QUEUED = "QUEUED"  # It has a job that is live or has failed.
    SAVED = "SAVED"
    DELETED = "DELETED"  # By `keep_last` or `keep_days`.
    FILTERED = "FILTERED"  # The follow's present options leave it out.
    SKIPPED = "SKIPPED"  # For good: by `from_now`, or because its job was cancelled.


class SeenItem(Base):
    __tablename__ = "follow_items"
    __table_args__ = (Index(None, "follow_id", "round"),)

    follow_id: Mapped[str] = mapped_column(follow_reference(), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    alias: Mapped[str | None]
    title: Mapped[str | None]
    marks: Mapped[dict[str, Any] | None]  # Hashes of a feed item's fields; see `identity`.
    status: Mapped[ItemStatus] = mapped_column(Enum(ItemStatus, native_enum=False, length=10))
    # Its job filtered it, by a length or a date that the listing does not give.
    is_rejected: Mapped[bool] = mapped_column(default=False)
    round: Mapped[int]  # Of the check that first queued it, or else first saw it.
    tries: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime | None]  # If it fails, it is not tried again before then.
    number: Mapped[int | None]  # Its `{episode}`.
    published: Mapped[datetime | None]
    ordered_at: Mapped[datetime]  # The listing's date for it, or else when it came out.
    # The dedupe keys, by id, of the jobs that saved it. The record of saved files names both.
    jobs: Mapped[dict[str, Any]] = mapped_column(default=dict)


class UnfinishedJob(Base):
    """An item's job, until it completes or is cancelled. If it was pruned, it had failed."""

    __tablename__ = "follow_debts"
    __table_args__ = (
        ForeignKeyConstraint(
            ["follow_id", "key"], ["follow_items.follow_id", "follow_items.key"], ondelete="CASCADE"
        ),
    )

    follow_id: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[str] = mapped_column(primary_key=True, index=True)

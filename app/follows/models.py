"""Follows' tables. None refers to a job's row, so pruning leaves them whole."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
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
    key: Mapped[str]
    url: Mapped[str]
    folder: Mapped[str]  # Empty if it saves nothing.
    type: Mapped[str | None]  # The name of a `FollowEntry`.
    is_guess: Mapped[bool]  # Until a check has borne the type out, each one guesses anew.
    title: Mapped[str | None]
    trusted: Mapped[bool]
    priority: Mapped[int]  # Of the jobs that it adds.
    options: Mapped[dict[str, Any]]
    secrets: Mapped[dict[str, Any]]
    from_now: Mapped[bool]
    state: Mapped[dict[str, Any]]  # Its lane's own. Replace it: a change within is not noticed.

    every_s: Mapped[float]
    next_check_at: Mapped[datetime | None] = mapped_column(index=True)  # None once it has ended.
    ended: Mapped[str | None]  # Why it is checked no more.
    rounds: Mapped[int] = mapped_column(default=0)  # The checks that have completed.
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


class SeenItem(Base):
    __tablename__ = "follow_items"
    __table_args__ = (Index(None, "follow_id", "round"),)

    follow_id: Mapped[str] = mapped_column(follow_reference(), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    alias: Mapped[str | None]
    title: Mapped[str | None]
    round: Mapped[int]  # Of the check that first saw it.
    tries: Mapped[int]  # 0 if it was skipped.


class Debt(Base):
    """A job that an item needs, until it completes or is cancelled. Gone, it must have failed."""

    __tablename__ = "follow_debts"
    __table_args__ = (
        ForeignKeyConstraint(
            ["follow_id", "key"], ["follow_items.follow_id", "follow_items.key"], ondelete="CASCADE"
        ),
    )

    follow_id: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[str] = mapped_column(primary_key=True, index=True)

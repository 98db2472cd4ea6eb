"""The outbox. Nothing here refers to a job's row, so pruning loses no message."""

import secrets
from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base


def _random_id() -> str:
    """SQLite would reuse a number."""
    return secrets.token_hex(12)


class Message(Base):
    """Deleted once the receiver has accepted it."""

    __tablename__ = "webhook_messages"

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: f"msg_{_random_id()}")
    target: Mapped[str | None]  # Stands for an Apprise URL. None is the webhook.
    body: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]  # Why the last attempt failed.
    delivered: Mapped[list[str]] = mapped_column(server_default="[]")  # Recipients that have it.
    next_attempt_at: Mapped[datetime] = mapped_column(index=True)
    created_at: Mapped[datetime]


class ReleaseCheck(Base):
    """One of this release's jobs has finished, and it may have been the last."""

    __tablename__ = "webhook_release_checks"

    id: Mapped[str] = mapped_column(primary_key=True, default=_random_id)
    release_id: Mapped[str]


class GroupCheck(Base):
    """One of this submission's jobs has finished, and it may have been the last."""

    __tablename__ = "notice_group_checks"

    id: Mapped[str] = mapped_column(primary_key=True, default=_random_id)
    trace_id: Mapped[str] = mapped_column(index=True)

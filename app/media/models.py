"""The media lane's tables, and its jobs' results."""

from typing import Any

from pydantic import Field
from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base
from app.follows.results import ItemResult
from app.jobs.models import job_reference
from app.jobs.result import Result


class MediaDetail(Base):
    __tablename__ = "media_requests"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    options: Mapped[dict[str, Any] | None]  # Its `Choices`.
    listed: Mapped[dict[str, Any] | None]  # A `Listed`, if a playlist named it.


class NameClaim(Base):
    """A name that the first to ask keeps for good: an account's folder, or an episode's number."""

    __tablename__ = "name_claims"
    __table_args__ = (UniqueConstraint("scope", "owner"),)

    scope: Mapped[str] = mapped_column(primary_key=True)  # Where no two owners may share a name.
    name: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]


class MediaResult(ItemResult):
    files: list[str] = Field(default_factory=list)
    sizes: list[int] = Field(default_factory=list)
    subtitles: list[str] = Field(default_factory=list)
    thumbnail: str | None = None
    extras: list[str] = Field(default_factory=list)
    changed: bool = True
    source_type: str | None = None
    account: str | None = None
    title: str | None = None
    description: str | None = None
    source_url: str | None = None
    post_id: str | None = None


class ListingResult(Result):
    title: str | None
    account: str | None
    source_url: str | None
    entries: int

"""The record of each release. It outlives the jobs, which pruning forgets."""

import os
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, BigInteger, Dialect, ForeignKey, Index, Text, TypeDecorator, false
from sqlalchemy.orm import Mapped, column_property, mapped_column

from app.core.db import Base
from app.jobs.models import Serial, job_reference


class _AsItWas(TypeDecorator[str]):
    """A path that does not follow a moved home, since it is not stored as one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and f"at:{value}"

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.removeprefix("at:")


def _release_reference() -> ForeignKey:
    return ForeignKey("releases.seq", ondelete="CASCADE")


class Release(Base):
    __tablename__ = "releases"

    seq: Mapped[int] = mapped_column(Serial, primary_key=True)
    release_id: Mapped[str] = mapped_column(index=True)
    folder: Mapped[str] = mapped_column(unique=True)
    # Its first folder, from which its jobs' keys are made wherever it is now.
    origin: Mapped[str] = mapped_column(_AsItWas, unique=True)
    trusted: Mapped[bool]
    recipe: Mapped[dict[str, Any]]  # A `Recipe`, without secrets: the version in the folder.
    # An `Update` under way. While there is one, what is fetched waits outside the folder.
    update: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    is_updating: Mapped[bool] = column_property(update.is_not(None))
    revision: Mapped[int] = mapped_column(default=0)  # Rises whenever another version is wanted.
    # From just before an update touches the folder until it is recorded: either version is ours.
    is_switching: Mapped[bool] = mapped_column(default=False)
    # From the start of a removal. Some files may be gone, and a newer request stops the rest.
    is_removing: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The version before the last update: its `recipe`, its `pieces` and its kept `folder`.
    previous: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    previous_size: Mapped[int | None] = mapped_column(BigInteger)
    rolled_back: Mapped[str | None]  # The `Recipe.mark` of a version that follows are to skip.
    roots: Mapped[dict[str, Any]] = mapped_column(default=dict)  # As last given to `enable`.
    is_enabled: Mapped[bool] = mapped_column(default=False)
    installed_at: Mapped[datetime | None]  # None until a version has been there whole.
    updated_at: Mapped[datetime]

    @property
    def root(self) -> Path:
        return Path(self.folder)


class Piece(Base):
    """What one job brought: a file, or an archive's content."""

    __tablename__ = "release_pieces"
    __table_args__ = (Index(None, "release_seq", "asked_as"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    release_seq: Mapped[int] = mapped_column(Serial, _release_reference())
    asset_id: Mapped[str]
    asked_as: Mapped[str | None]  # A single file's name in lower case, before any numbering.
    position: Mapped[int]  # Of pieces with the same path, the highest is in the folder.
    # By each download's dedupe key: its `job`, and the server's `validators`.
    sources: Mapped[dict[str, Any]]
    shape: Mapped[dict[str, Any]]  # The options that decided what an archive came out as.
    job_id: Mapped[str | None]  # The job that put it in the folder by itself.
    held_in: Mapped[str | None]  # Where it waits for the rest of an update; None once installed.
    file_count: Mapped[int]
    size: Mapped[int] = mapped_column(BigInteger)
    # An encoded `Inventory`. One value, since a row for each file would take too long to write.
    inventory: Mapped[str] = mapped_column(deferred=True)


class Wanted(Base):
    """One download of the version that was last asked for."""

    __tablename__ = "release_downloads"
    __table_args__ = (Index(None, "release_seq", "piece_id"),)

    key: Mapped[str] = mapped_column(primary_key=True)  # The job's dedupe key.
    release_seq: Mapped[int] = mapped_column(Serial, _release_reference(), primary_key=True)
    asset_id: Mapped[str]
    position: Mapped[int]
    piece_id: Mapped[str | None]  # None until it has arrived.


class Link(Base):
    """Written before the link is made, so that a crash leaves none that is not on record."""

    __tablename__ = "release_links"

    path: Mapped[str] = mapped_column(primary_key=True)
    release_seq: Mapped[int] = mapped_column(Serial, _release_reference(), index=True)
    target: Mapped[str] = mapped_column(_AsItWas)  # As the link on disk has it.
    folders: Mapped[list[str]]  # Those that were made to hold it.

    @property
    def is_in_place(self) -> bool:
        return os.path.islink(self.path) and os.readlink(self.path) == self.target


class FolderWriter(Base):
    """A job's lock on a folder that it publishes in. It lapses when the job's fence moves on."""

    __tablename__ = "folder_writers"

    folder: Mapped[str] = mapped_column(primary_key=True)
    job_id: Mapped[str] = mapped_column(job_reference(), index=True)
    fence: Mapped[int]

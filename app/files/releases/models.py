"""The tables that describe releases. Pruning jobs leaves them whole."""

import json
import os
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, BigInteger, Dialect, ForeignKey, Index, Text, TypeDecorator, false
from sqlalchemy.orm import Mapped, column_property, mapped_column

from app.core.db import Base
from app.jobs.models import Serial, job_reference
from app.results.policy import FileState

# By path, relative to the release's folder. Every folder on the way to a file is listed too.
Inventory = dict[str, FileState]


class _FixedPath(TypeDecorator[str]):
    """Stored with a prefix, so that it is not rewritten when the home folder moves."""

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
    # Its first folder. Its jobs' dedupe keys are made from this, so that they survive a move.
    origin: Mapped[str] = mapped_column(_FixedPath, unique=True)
    trusted: Mapped[bool]
    recipe: Mapped[dict[str, Any]]  # A `Recipe`, without secrets: the version in the folder.
    # An `Update` under way. While there is one, what is fetched waits outside the folder.
    update: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    is_updating: Mapped[bool] = column_property(update.is_not(None))
    revision: Mapped[int] = mapped_column(default=0)  # Rises whenever another version is wanted.
    # True while an update is changing the folder, when files of either version may be in it.
    is_switching: Mapped[bool] = mapped_column(default=False)
    # True once a removal has begun. Some files may be gone, and a newer request stops the rest.
    is_removing: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The version before the last update: its `recipe`, artifacts (`pieces`) and backup `folder`.
    previous: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    previous_size: Mapped[int | None] = mapped_column(BigInteger)
    rolled_back: Mapped[str | None]  # The `Recipe.digest` of a version that follows are to skip.
    roots: Mapped[dict[str, Any]] = mapped_column(default=dict)  # As last given to `enable`.
    is_enabled: Mapped[bool] = mapped_column(default=False)
    installed_at: Mapped[datetime | None]  # None until a version has been there whole.
    updated_at: Mapped[datetime]

    @property
    def root(self) -> Path:
        return Path(self.folder)


class Artifact(Base):
    """What one job added to a release: a single file, or an archive's content."""

    __tablename__ = "release_pieces"
    __table_args__ = (Index(None, "release_seq", "asked_as"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    release_seq: Mapped[int] = mapped_column(Serial, _release_reference())
    asset_id: Mapped[str]
    asked_as: Mapped[str | None]  # A single file's name in lower case, before any numbering.
    position: Mapped[int]  # In the manifest. If two have the same path, the later one wins.
    # By each download's dedupe key: its `job`, and the server's `validators`.
    sources: Mapped[dict[str, Any]]
    shape: Mapped[dict[str, Any]]  # The options that an archive was unpacked with.
    job_id: Mapped[str | None]  # The job that put it in the folder, in a first installation.
    held_in: Mapped[str | None]  # Where it waits for the rest of an update; None once installed.
    file_count: Mapped[int]
    size: Mapped[int] = mapped_column(BigInteger)
    # An `Inventory` as JSON. It is one value, since a row for each file is too slow to write.
    inventory: Mapped[str] = mapped_column(deferred=True)

    @cached_property
    def files(self) -> Inventory:
        return {path: FileState(*state) for path, state in json.loads(self.inventory).items()}

    @cached_property
    def held_as(self) -> dict[str, str]:
        """For each path that `respell` changed, how it is spelt below `held_in`."""
        return {}

    def respell(self, spelled: Mapping[str, str]) -> None:
        self.held_as = {new: path for path, new in spelled.items()}
        self.files = {spelled[path]: state for path, state in self.files.items()}


def inventory_columns(files: Inventory) -> dict[str, Any]:
    """The JSON is escaped to ASCII, since a file's name need not be valid UTF-8."""
    sizes = [state.size for state in files.values() if not state.is_folder]
    inventory = json.dumps(files, separators=(",", ":"))
    return {"inventory": inventory, "file_count": len(sizes), "size": sum(sizes)}


class WantedDownload(Base):
    """One download of the version that was last asked for."""

    __tablename__ = "release_downloads"
    __table_args__ = (Index(None, "release_seq", "artifact_id"),)

    key: Mapped[str] = mapped_column(primary_key=True)  # The job's dedupe key.
    release_seq: Mapped[int] = mapped_column(Serial, _release_reference(), primary_key=True)
    asset_id: Mapped[str]
    position: Mapped[int]
    # None until it has arrived.
    artifact_id: Mapped[str | None] = mapped_column("piece_id", key="artifact_id")


class Link(Base):
    """Written before the link is made, so that a crash leaves none that is not on record."""

    __tablename__ = "release_links"

    path: Mapped[str] = mapped_column(primary_key=True)
    release_seq: Mapped[int] = mapped_column(Serial, _release_reference(), index=True)
    target: Mapped[str] = mapped_column(_FixedPath)  # As the link on disk has it.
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

"""The record of saved files. Nothing here refers to a job's row, so pruning leaves it whole."""

import re
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Dialect, ForeignKey, Integer, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column
from sqlalchemy.types import TypeDecorator, TypeEngine

from app.core.db import Base

_SERIAL = BigInteger().with_variant(Integer, "sqlite")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_ESCAPED_BYTE = re.compile("//([0-9a-f]{2})")


class PathText(TypeDecorator[str]):
    """Any path. A byte that is not UTF-8 is stored as `//HH`, which no normal path contains."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[str]:
        # Sorted by bytes, a folder's files are one range of the index.
        return Text(collation="C" if dialect.name == "postgresql" else None)

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _RAW_BYTE.sub(lambda byte: f"//{ord(byte[0]) - 0xDC00:x}", value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _ESCAPED_BYTE.sub(lambda byte: chr(int(byte[1], 16) + 0xDC00), value)


def _source_reference() -> ForeignKey:
    return ForeignKey("saved_sources.id", ondelete="CASCADE")


class SavedSource(Base):
    """What some files came from: a URL, an archive, a post, or one asset of a release."""

    __tablename__ = "saved_sources"
    # The folder is not hashed into the key, because it changes when the home folder is moved.
    __table_args__ = (UniqueConstraint("key", "folder"),)

    id: Mapped[int] = mapped_column(_SERIAL, primary_key=True)
    key: Mapped[str]
    folder: Mapped[str] = mapped_column(PathText, index=True)  # The output folder.
    name: Mapped[str | None]  # What it was saved as in that folder, if namesakes could compete.
    url: Mapped[str | None]  # Without its login and query.
    title: Mapped[str | None]
    collection: Mapped[str | None]  # The account, show or release that it belongs to.
    details: Mapped[dict[str, Any]]  # The lane's own, such as the server's ETag.
    job_id: Mapped[str | None] = mapped_column(index=True)  # The latest. None for a release's.
    file_count: Mapped[int]  # Fewer current rows mean that another source has replaced a file.


class SavedFile(Base):
    """A file, link or folder. Sources that brought the same bytes to one path each have a row."""

    __tablename__ = "saved_files"

    id: Mapped[int] = mapped_column(_SERIAL, primary_key=True)
    path: Mapped[str] = mapped_column(PathText, index=True)
    source_id: Mapped[int] = mapped_column(_SERIAL, _source_reference(), index=True)
    stamp: Mapped[str]
    digest: Mapped[str | None] = mapped_column(PathText)  # A link's has its target.
    is_ours: Mapped[bool]  # False if it was found there, with the source's bytes.
    is_current: Mapped[bool]  # False if it was left by an earlier version of the source.
    words: Mapped[str]  # What the full-text index reads.
    saved_at: Mapped[datetime]


class Owner(Base):
    """Who wants a job's files, such as a playlist or a follow. They are deleted with the last.

    A job with no row here is wanted only by whoever submitted it.
    """

    __tablename__ = "saved_owners"

    job_id: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str] = mapped_column(primary_key=True)  # The parent job's dedupe key.

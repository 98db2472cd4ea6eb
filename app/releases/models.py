"""What a download and an extraction know beyond their row in `jobs`."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from app.db import Base
from app.jobs.models import job_reference


@dataclass(frozen=True)
class Options:
    """The submitter's choices. They are stored as JSON, so a new one needs a default."""

    overwrite: bool = False
    limit_rate: int | None = None
    encoding: str | None = None
    keep_in: str | None = None  # Where the parts go after extraction; None deletes them.
    own_folder: bool = True  # Unpack into a folder named after the archive, not the target itself.


class Role(StrEnum):
    FILE = "file"  # Saved in the target folder.
    PART = "part"  # Held for an extraction.
    UNDECIDED = "undecided"  # Becomes a part if the response turns out to be an archive.


class Download(Base):
    __tablename__ = "downloads"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    role: Mapped[str]
    sha256: Mapped[str | None]
    size: Mapped[int | None] = mapped_column(BigInteger)
    options: Mapped[dict[str, Any]]
    extract_job_id: Mapped[str | None]  # The latest extraction that uses it.


class Extract(Base):
    __tablename__ = "extracts"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    archive_path: Mapped[str]
    by_path: Mapped[bool]  # The caller named the archive; otherwise it is the parts' outputs.
    part_ids: Mapped[list[str]]  # Outlives the join rows, which a cancel removes.
    options: Mapped[dict[str, Any]]
    # Fingerprints by path: relative to the target for its entries, absolute for kept parts.
    published: Mapped[dict[str, Any]] = mapped_column(default=dict)

"""What a download and an extraction know beyond their row in `jobs`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from sqlalchemy import BigInteger, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base
from app.core.errors import InputError
from app.core.units import parse_size
from app.jobs.models import job_reference
from app.jobs.request import OPERATOR_ONLY, Encoding, Whole
from app.results.policy import ConflictOptions

_SHAPING = {"encoding", "keep_in", "keep_links", "nested", "strip_components"}
_KEPT_UNLESS_GIVEN = ("encoding", "keep_in")


def _rate(value: object) -> int | None:
    try:
        return None if value in (None, "") else parse_size(str(value)) or None
    except ValueError as error:
        raise InputError(f"The rate limit {error}") from None


Rate = Annotated[int | None, BeforeValidator(_rate, json_schema_input_type=int | str | None)]


class Choices(ConflictOptions):
    """The options that a request hands on to its jobs. Stored as JSON, so each needs a default."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    limit_rate: Rate = Field(None, description="Bytes a second for all the files, such as 2M.")
    encoding: Encoding = None
    refresh: bool = Field(False, description="Fetch again what has changed on the server.")
    keep_links: Annotated[bool, OPERATOR_ONLY] = Field(
        False, description="Keep an archive's links that lead outside it."
    )
    nested: bool = Field(False, description="Also extract the archives inside an archive.")
    strip_components: Annotated[int, Field(ge=0, le=100), Whole] = Field(
        0, description="How many leading folders to drop from an archive's paths."
    )


class Options(Choices):
    """What a job's body reads: the submitter's choices, and what planning made of them."""

    keep_in: str | None = None  # Where the parts go after extraction; None deletes them.
    own_folder: bool = True  # Unpack into a folder named after the archive, not the target itself.
    title: str | None = None  # Of a feed's entry, for the record of saved files.
    show: str | None = None

    @property
    def revalidates(self) -> bool:
        """Whether the server is asked about files that were saved before."""
        return self.refresh or self.overwrite

    @property
    def shape(self) -> dict[str, Any]:
        """The options that decide which files an archive unpacks to."""
        return self.model_dump(include=_SHAPING)

    def unpack_folder(self, folder: Path, stem: str) -> Path:
        return folder / stem if self.own_folder else folder

    def has_shape(self, shape: dict[str, Any]) -> bool:
        """Whether what was unpacked in that way is what these options ask for."""
        return all(
            (asked := getattr(self, name)) == value
            or (asked is None and name in _KEPT_UNLESS_GIVEN)
            for name, value in shape.items()
        )


class Role(StrEnum):
    FILE = "file"  # Saved in the target folder.
    PART = "part"  # Held for an extraction.
    UNDECIDED = "undecided"  # Becomes a part if the response turns out to be an archive.


class Download(Base):
    __tablename__ = "downloads"
    __table_args__ = (Index(None, "place", "submission"),)

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    role: Mapped[str]
    checksums: Mapped[dict[str, Any] | None]  # Hex by algorithm.
    sums: Mapped[dict[str, Any] | None]  # Checksums by name, for a file that its server names.
    size: Mapped[int | None] = mapped_column(BigInteger)
    options: Mapped[dict[str, Any]]
    extract_job_id: Mapped[str | None]  # The latest extraction that uses it.
    history: Mapped[dict[str, Any] | None]  # A `History`.

    is_named: Mapped[bool] = mapped_column(default=False, server_default=false())  # By the user.
    submission: Mapped[str | None]  # The latest that asked for it.
    place: Mapped[str | None]  # A hash of its folder and the name that it wants there.
    has_claim: Mapped[bool] = mapped_column(default=False, server_default=false())  # On that name.


class Listed(TypedDict):
    """What a folder's listing said of a file."""

    by: str  # Stands for the folder's address.
    version: str | None
    at: float | None
    size: int | None


class History(BaseModel):
    """What earlier jobs left that a download can use, or has to respect."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    may_stand: bool = False  # What was saved before will do, unless a refresh finds it outdated.
    donor: str | None = None  # A job whose link failed, and whose bytes may be of the same file.
    refetches: int = 0
    listed: dict[str, Any] | None = None  # A `Listed`.


class Extract(Base):
    __tablename__ = "extracts"

    job_id: Mapped[str] = mapped_column(job_reference(), primary_key=True)
    archive_path: Mapped[str]
    by_path: Mapped[bool]  # The caller named the archive; otherwise it is the parts' outputs.
    part_ids: Mapped[list[str]]  # Outlives the join rows, which a cancel removes.
    options: Mapped[dict[str, Any]]

"""The one rule for whether a file may be replaced or deleted: it must be as Tugline recorded it."""

import os
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.core.errors import InputError
from app.core.hashing import SHA256, XXH3, FileHashes
from app.results.publish import ABSENT, FOLDER, Check, fingerprint

_LABELS = {XXH3: "xxh3:", SHA256: ""}  # A release's digests have none.


class OnConflict(Enum):
    """What happens when a different file, which is not ours to replace, has the wanted name."""

    FAIL = auto()
    OVERWRITE = auto()
    KEEP_BOTH = auto()


class ConflictOptions(BaseModel):
    """The two flags by which users choose an `OnConflict`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    overwrite: bool = Field(False, description="Replace a different file of the same name.")
    keep_both: bool = Field(False, description="Save beside a different file of the same name.")

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if self.overwrite and self.keep_both:
            raise InputError("Choose between overwriting and keeping both")
        return self

    @property
    def on_conflict(self) -> OnConflict:
        if self.overwrite:
            return OnConflict.OVERWRITE
        return OnConflict.KEEP_BOTH if self.keep_both else OnConflict.FAIL


class FileState(NamedTuple):
    stamp: str  # Its `fingerprint`, which spares reading a file that was not touched.
    digest: str | None = None  # None for a folder, and for a file recorded by an older Tugline.

    @property
    def is_folder(self) -> bool:
        return self.stamp == FOLDER

    @property
    def size(self) -> int:
        return 0 if self.is_folder else int(self.stamp.partition("-")[0])


def state_of(
    path: Path | str, check: Check, algorithm: str = XXH3, known: Mapping[str, str] | None = None
) -> FileState:
    """`known` has the hex digests, by algorithm, that were taken as the file was written."""
    stamp = fingerprint(path)
    if known and algorithm in known:
        return FileState(stamp, _LABELS[algorithm] + known[algorithm])
    return FileState(stamp, None if stamp == FOLDER else digest_of(path, check, algorithm))


def digest_of(path: Path | str, check: Check, algorithm: str) -> str | None:
    """None for what is neither a link nor a regular file."""
    if os.path.islink(path):
        return f"link:{os.readlink(path)}"
    if not os.path.isfile(path):
        return None
    return _LABELS[algorithm] + FileHashes([algorithm]).finish(path, check)[algorithm]


def is_unchanged(
    path: Path | str, state: FileState, check: Check = lambda: None, *, thorough: bool = True
) -> bool:
    """Be `thorough` before replacing or deleting: an edit can keep a file's size and time."""
    stamp = fingerprint(path)
    if stamp == ABSENT or FOLDER in (stamp, state.stamp):
        return stamp == state.stamp
    if state.digest is None:  # By size and time. A move to another disk changes the inode.
        return stamp.rpartition("-")[0] == state.stamp.rpartition("-")[0]
    if stamp == state.stamp and not thorough:
        return True
    if FileState(stamp).size != state.size:
        return False
    try:
        algorithm = XXH3 if state.digest.startswith(_LABELS[XXH3]) else SHA256
        return digest_of(path, check, algorithm) == state.digest
    except (FileNotFoundError, PermissionError):
        return False

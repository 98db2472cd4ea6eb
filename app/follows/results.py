"""The results that checks store, and what a follow reads of its items' results."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    """A job's `result`. Only the fields that were set are stored."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        return cast(Self, cls.model_construct(**stored))

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class ItemResult(Result):
    date: str | None = None  # YYYY-MM-DD
    left_out: str | None = None  # Why a filter left it out.
    is_not_out: bool = False  # It is a premiere that is yet to come, or a stream that is live.


class CheckResult(Result):
    follow_id: str
    is_quiet: bool = False  # There is nothing to tell, so it is soon deleted.
    new: int | None = None  # None if it only detected the follow's type.
    titles: Sequence[str] = ()
    retried: int = 0
    skipped: int = 0
    upcoming: int = 0
    delayed: int = 0
    news: Sequence[str] = ()

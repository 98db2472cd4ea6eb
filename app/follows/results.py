"""The results that checks store, and what a follow reads of its items' results."""

from collections.abc import Sequence

from app.jobs.result import Result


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

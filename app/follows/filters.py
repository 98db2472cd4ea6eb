"""The options that choose a playlist's or a feed's items by their title, date and length."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from app.core.errors import InputError
from app.core.patterns import Patterns
from app.core.units import format_duration, parse_duration


def as_seconds(value: object) -> object:
    if isinstance(value, str):
        return parse_duration(value)
    return value.total_seconds() if isinstance(value, timedelta) else value


def _as_day(value: object) -> object:
    """Only with the year first, since 01/02/2024 is two different days."""
    if not isinstance(value, str):
        return value.isoformat()[:10] if isinstance(value, date) else value
    if parts := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))", value.strip()):
        with suppress(ValueError):
            return date(*map(int, filter(None, parts.groups()))).isoformat()
    raise ValueError(f"{value[:40]!r} is not a date such as 2024-05-31")


Length = Annotated[
    Annotated[float, Field(ge=0, le=10**9)] | None,
    BeforeValidator(as_seconds, json_schema_input_type=float | str | None),
]
Day = Annotated[str | None, BeforeValidator(_as_day)]


class Filters(Patterns):
    since: Day = Field(None, description="Take only what came out since, such as 2024-05-31.")
    min_duration: Length = Field(None, description="Leave out what is shorter, such as 90s.")
    max_duration: Length = Field(None, description="Leave out what is longer, such as 2h.")

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.max_duration is not None and (self.min_duration or 0) > self.max_duration:
            raise InputError("The minimum duration is longer than the maximum")
        return self

    def why_not(self, title: str | None, day: str | None, length_s: float | None) -> str | None:
        """The reason to leave an item out. What is not known yet counts in the item's favour."""
        if title is not None and not self.matches(title):
            return "its title is not among those wanted"
        if day and self.since and day < self.since:
            return f"it came out before {self.since}"
        if length_s and self.min_duration and length_s < self.min_duration:
            return f"it is shorter than {format_duration(self.min_duration)}"
        if length_s and self.max_duration is not None and length_s > self.max_duration:
            return f"it is longer than {format_duration(self.max_duration)}"
        return None

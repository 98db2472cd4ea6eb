"""Reads an import's dates, which a spreadsheet writes in its owner's style."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

DATE_COLUMNS = ("added", "published", "updated")

_SERIALS_BEGIN = date(1899, 12, 30)
_DAY_OR_MONTH_FIRST = re.compile(r"([0-9]{1,2})[-./ ]+([0-9]{1,2})[-./ ]+[0-9]")
_NO_YEAR = datetime(4, 1, 1, tzinfo=UTC)  # dateutil takes the parts that a text lacks from this.


def read_dates(cells: Iterable[str]) -> dict[str, date | None]:
    """Whether 01/02/2024 is in January is settled by the sheet's other dates, or not at all."""
    texts = set(cells)
    numbers = [found for text in texts if (found := _DAY_OR_MONTH_FIRST.match(text))]
    has_day_first, has_month_first = (any(int(found[n]) > 12 for found in numbers) for n in (1, 2))
    orders = [has_day_first] if has_day_first != has_month_first else [True, False]
    return {text: _read(text, orders) for text in texts}


def _read(text: str, day_first: list[bool]) -> date | None:
    if serial := re.fullmatch(r"([3-6][0-9]{4})([.,][0-9]+)?", text):
        return _SERIALS_BEGIN + timedelta(days=int(serial[1]))
    try:
        readings = {
            parser.parse(text[:80], default=_NO_YEAR, ignoretz=True, dayfirst=order).date()
            for order in (day_first if _DAY_OR_MONTH_FIRST.match(text) else [False])
        }
    except (ValueError, ArithmeticError):
        return None
    day = readings.pop()
    is_a_date = day.year >= 1900 and not re.fullmatch(r"[0-9]{1,7}", text)
    return day if is_a_date and not readings else None

"""Decides which of the items that a check has read are to be fetched. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from app.follows.filters import Filters
from app.follows.identity import identify, stored
from app.follows.models import Follow, ItemStatus, SeenItem
from app.follows.source import Item

_TITLE_LENGTH = 300
_UNDECIDED = (ItemStatus.WAITING, ItemStatus.FILTERED)
_WANTED = (ItemStatus.WAITING, ItemStatus.QUEUED)
_TAKEN = (ItemStatus.QUEUED, ItemStatus.SAVED, ItemStatus.DELETED)


def episodes_of(rows: Sequence[SeenItem]) -> list[list[SeenItem]]:
    """Newest first. The items that share a number are kept, or deleted, together."""
    ordered = sorted(rows, key=lambda row: (row.ordered_at, row.number or 0), reverse=True)
    return [list(items) for _, items in groupby(ordered, lambda row: row.number or row.key)]


def oldest_kept(options: Mapping[str, Any], now: datetime) -> datetime | None:
    return now - timedelta(days=options["keep_days"]) if "keep_days" in options else None


def day_numbers(rows: Sequence[SeenItem]) -> dict[str, int]:
    """By key, each dated item's place among those that came out on its day."""
    counts: Counter[object] = Counter()
    numbers: dict[str, int] = {}
    for episode in reversed(episodes_of(rows)):
        if published := episode[0].published:
            counts[published.date()] += 1
            numbers |= {row.key: counts[published.date()] for row in episode}
    return numbers


class Selection:
    """It updates the rows that it is given, and adds rows for the new items."""

    def __init__(self, follow: Follow, rows: list[SeenItem], now: datetime) -> None:
        self._follow, self._rows, self._now = follow, rows, now
        self._filters = Filters.model_validate(follow.options)
        self.listed: dict[str, tuple[SeenItem, Item]] = {}  # By key, in the listing's order.

    def read(self, items: Sequence[Item]) -> None:
        names: set[str] = set()
        for item, row in zip(items, identify(items, self._rows), strict=True):
            own_names = set() if item.marks else {item.key, item.alias or item.key}
            if row is None and own_names.isdisjoint(names):
                self._rows.append(row := self._new_row(item))
            if row and row.key not in self.listed:
                self._update(row, item)
                self.listed[row.key] = row, item
            names |= own_names
        self._number()

    def wanted(self, failed: set[str]) -> list[str]:
        """The keys to queue now. Of the items that have failed, `failed` are those that are due."""
        open_items = [
            (row, item)
            for row, item in self.listed.values()
            if row.key in failed or (row.status in _UNDECIDED and not row.is_rejected)
        ]
        for row, item in open_items:
            if not self._fits(row, item):
                row.status = ItemStatus.FILTERED
            elif row.status is ItemStatus.FILTERED:
                row.status = ItemStatus.WAITING
        out = [row for row, item in open_items if item.is_out and row.status in _WANTED]
        if count := self._follow.options.get("keep_last"):
            taken = [row for row in self._rows if row.status in _TAKEN and row.key not in failed]
            newest = {row.key for episode in episodes_of([*taken, *out])[:count] for row in episode}
            for row in out:
                row.status = row.status if row.key in newest else ItemStatus.FILTERED
        return [row.key for row in out if row.status in _WANTED]

    def _fits(self, row: SeenItem, item: Item) -> bool:
        if item.is_version:
            return True
        day = item.published.date().isoformat() if item.published else None
        oldest = oldest_kept(self._follow.options, self._now)
        is_too_old = (
            oldest and item.published and item.is_out and item.published.date() < oldest.date()
        )
        # An item that was once within the limit is still tried after newer ones have come.
        is_surplus = item.is_beyond_limit and not row.tries
        is_unwanted = self._filters.why_not(item.title, day if item.is_out else None, item.length_s)
        return not (is_too_old or is_surplus or is_unwanted)

    def _new_row(self, item: Item) -> SeenItem:
        follow, round_ = self._follow, self._follow.rounds + 1
        was_there = round_ == 1 or item.is_backlog
        # The first check may come long after the follow was added, and a date can tell.
        is_later = item.published is not None and follow.created_at < item.published <= self._now
        is_old = follow.from_now and was_there and item.is_out and not is_later
        return SeenItem(
            follow_id=follow.id,
            # A daily bulletin may reuse one GUID, so the marks go into the key too.
            key=stored(f"{round_}:{item.key}:{item.marks}" if item.marks else item.key),
            alias=item.alias and stored(item.alias),
            round=round_,
            tries=0,
            status=ItemStatus.SKIPPED if is_old else ItemStatus.WAITING,
            is_rejected=False,
            ordered_at=self._now,
            jobs={},
        )

    def _update(self, row: SeenItem, item: Item) -> None:
        title = item.title and item.title[:_TITLE_LENGTH]
        latest = title, item.marks, item.published or row.published
        if latest != (row.title, row.marks, row.published):  # Any assignment costs a flush.
            row.title, row.marks, row.published = latest

    def _number(self) -> None:
        """Give each item that is out its place in the order of publication, once."""
        fresh = [
            (row, item)
            for row, item in self.listed.values()
            if row.number is None and item.is_out and not item.is_version
        ]
        for row, item in fresh:
            is_older = item.is_backlog or row.status is ItemStatus.SAVED
            unknown = self._follow.created_at if is_older else self._now
            # A date in the future would keep its item the newest until then.
            row.ordered_at = min(item.published or unknown, self._now)
        last = max((row.number or 0 for row in self._rows), default=0)
        fresh.sort(key=lambda pair: (pair[0].ordered_at, pair[1].recency))
        numbered = {item.entry: row for row, item in self.listed.values() if row.number}
        for row, item in fresh:
            if item.entry is not None and (sibling := numbered.get(item.entry)):
                row.number, row.ordered_at = sibling.number, sibling.ordered_at
            else:
                row.number = last = last + 1
                numbered[item.entry] = row

"""Tells which of a listing's items have been seen before. No I/O.

No single field identifies a feed's episode. A show that moves gets new GUIDs or new addresses, a
daily bulletin reuses one GUID or one address, titles are corrected, and tracking tokens change at
each request. So two fields must agree, and the strongest agreements are paired off first.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta

from app.follows.models import SeenItem
from app.follows.source import Item

Marks = Mapping[str, str]

# Marks are hashes of an item's fields. Each rule lists marks that must be equal, strongest first.
# One that ends in "?" may also be missing from both.
_RULES = (
    "guid? address date?",
    "guid title date?",
    "address title date?",
    "guid path date?",
    "path title date?",
    "guid date",
    "address date",
    "title date",
    "guid address length?",
)
# Some hosts change an episode's date. But in a feed of one entry, a new date means a new episode.
_RULES_FOR_SEVERAL = ("guid title name", "guid? address title")
_TIME_ZONES = timedelta(hours=14)


def stored(name: str) -> str:
    """Hashed, since an index limits length and a URL may hold a token."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]


def marks_of(**fields: object) -> dict[str, str]:
    return {name: stored(str(value))[:16] for name, value in fields.items() if value}


def by_name(rows: Sequence[SeenItem]) -> dict[str, SeenItem]:
    """The rows that have no marks, by their key and by their alias."""
    unmarked = [row for row in rows if not row.marks]
    return {name: row for row in unmarked for name in (row.alias, row.key) if name}


def find_named(rows: Mapping[str, SeenItem], key: str, alias: str | None) -> SeenItem | None:
    names = (stored(name) for name in (key, alias) if name)
    return next((rows[name] for name in names if name in rows), None)


def identify(items: Sequence[Item], rows: Sequence[SeenItem]) -> list[SeenItem | None]:
    """The row of each item, or None if it is new."""
    named = by_name(rows)
    unpaired = {row.key: row for row in rows if row.marks}
    found: list[SeenItem | None] = [None] * len(items)
    for rule in (*_RULES, *(_RULES_FOR_SEVERAL if len(items) > 1 else ())):
        waiting = [place for place, item in enumerate(items) if item.marks and not found[place]]
        candidates = defaultdict(list)
        for row in unpaired.values() if waiting else ():
            candidates[_values(rule, row.marks or {})].append(row.key)
        for place in waiting if candidates else ():
            values = _values(rule, items[place].marks or {})
            if values and candidates[values]:
                found[place] = unpaired.pop(candidates[values].pop())
    if len(items) > 1:
        _pair_across_time_zones(items, found, list(unpaired.values()))
    return [
        row or find_named(named, item.key, item.alias)
        for row, item in zip(found, items, strict=True)
    ]


def _values(rule: str, marks: Marks) -> tuple[str | None, ...] | None:
    names = rule.split()
    if all(name in marks or name.endswith("?") for name in names):
        return tuple(marks.get(name.rstrip("?")) for name in names)
    return None


def _pair_across_time_zones(
    items: Sequence[Item], found: list[SeenItem | None], rows: Sequence[SeenItem]
) -> None:
    """A new host may shift every date by some hours, so a unique title and a near date match."""
    titles = [(item.marks or {}).get("title") for item in items]
    counts, by_title = Counter(titles), {(row.marks or {}).get("title"): row for row in rows}
    for place, (item, title) in enumerate(zip(items, titles, strict=True)):
        row = by_title.get(title) if title and counts[title] == 1 and not found[place] else None
        if row and row.published and item.published:
            found[place] = row if abs(row.published - item.published) <= _TIME_ZONES else None

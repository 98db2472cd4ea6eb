"""Follows a playlist, a channel or a profile.

A listing that has its newest video first is read only until known videos come in a row. Any
other can grow anywhere, and is read whole. No site says which it is, so that is inferred, and a
whole reading every week catches what a wrong inference has missed.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import chain, groupby, islice
from urllib.parse import urlsplit

from app.core.errors import JobError, PermanentError
from app.follows.check import Check
from app.follows.identity import by_name, find_named
from app.follows.models import SeenItem
from app.follows.selection import oldest_kept
from app.follows.source import Description, Findings, Item, Sample
from app.jobs.lane import Match, load
from app.jobs.request import Step
from app.media.choices import MOST_ENTRIES, Choices
from app.media.find.finder import Finder
from app.media.find.posts import Listed, Listing, PlaylistEntry, Post, one_line
from app.media.find.sites import identity
from app.media.request import MediaRequest, Wanted, submit_media

_KNOWN_IN_A_ROW = 5  # More than sites let an account pin to its top.
_HEAD = 10  # The first entries, which show in which direction a listing runs.
_WHOLE_EVERY_S = 7 * 86_400
_ACCOUNT = re.compile(r"/(@[^/]+|(c|channels?|users?|profiles?)/[^/]+|videos|uploads)(/|$)")
_COLLECTION = re.compile(r"list|album|series|/sets/|showcase|collection|season", re.IGNORECASE)
_NEWEST_FIRST, _OLDEST_FIRST, _ANY_ORDER = "newest first", "oldest first", "any"


def recognise(sample: Sample) -> Match:
    """A site may refuse a plain request, or answer it with anything, and still be yt-dlp's."""
    if load("app.media.ytdlp.session:extractor_for")(sample.url):
        return Match.BY_HOST
    return Match.LAST_RESORT if sample.is_page and not sample.is_refused else Match.NO


def read(check: Check) -> Findings:
    follow, now = check.follow, check.context.db.now().timestamp()
    limit = check.options.get("limit") or MOST_ENTRIES
    whole_at, whole_limit = follow.state.get("whole", (0, None))
    reader = _ListingReader(check, limit, is_caught_up=whole_limit == limit)
    reader.may_stop = reader.is_caught_up and now - whole_at < _WHOLE_EVERY_S
    title = reader.read(follow.url)
    for url in follow.state.get("nested", []):
        reader.read_nested(url)
    state: dict[str, object] = {"orders": reader.orders}
    if reader.is_cut:
        state["whole"] = (0, None)
    elif not reader.has_stopped:
        state["whole"] = (now, limit)
    return Findings(reader.items, state, title)


def _is_account(url: str) -> bool:
    path, query = urlsplit(url)[2:4]
    return bool(_ACCOUNT.search(path)) and not _COLLECTION.search(f"{path}?{query}")


@dataclass
class _ListingReader:
    check: Check
    limit: int
    is_caught_up: bool  # An earlier check has read the listing whole, with this limit.
    may_stop: bool = False  # That was lately, so this check may stop at known videos.
    has_stopped: bool = False
    is_cut: bool = False  # A page could not be read.
    items: list[Item] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.orders: dict[str, str] = dict(self.check.follow.state.get("orders", {}))
        self._is_numbered = "episode" in self.check.options.get("name", "")
        self._pending = set(self.check.seen.pending)
        self._rows = by_name(self.check.seen.rows)
        # Where the listing gives no date, the video's own job applies `keep_days`.
        oldest = oldest_kept(self.check.options, self.check.context.db.now())
        since = max(self.check.options.get("since", ""), f"{oldest:%Y-%m-%d}" if oldest else "")
        urls = [self.check.follow.url]
        self._submission = self.check.request(
            MediaRequest, urls=urls, limit=None, since=since or None
        ).submission()

    def read(self, url: str) -> str | None:
        """Add a listing's items, and return its title."""
        finder = Finder(self.check.context, url, Choices(), Listed(), wants_listing=True)
        with closing(finder):
            found = finder.find()
            if isinstance(found, Post):
                if not found.entries:
                    message = "The link is one video, not a playlist or a channel"
                    raise PermanentError("NOT_A_LISTING", message)
                found = found.as_listing()
            before = len(self.items)
            try:
                self._walk(url, found)
            except PermanentError as error:
                if len(self.items) == before:
                    raise
                self._note_cut(error)
            return one_line(found.title or found.account) or None

    def read_nested(self, url: str) -> None:
        try:
            self.read(url)
        except PermanentError as error:
            self._note_cut(error)

    def _note_cut(self, error: JobError) -> None:
        if self.check.is_first and self.check.follow.from_now:
            raise error  # Later checks would take the unread rest for new.
        self.is_cut = True
        self.check.context.warn("LISTING_CUT", f"Not all of the playlist could be read. {error}")

    def _walk(self, url: str, listing: Listing) -> None:
        own = identity(url)
        entries = (e for e in islice(listing.entries, MOST_ENTRIES) if identity(e.url) != own)
        head: list[PlaylistEntry] = []
        read: list[PlaylistEntry] = []
        by_dates = None
        try:
            head.extend(islice(entries, _HEAD))
            is_settled = self.orders.get(url) in (_NEWEST_FIRST, _OLDEST_FIRST)
            if by_dates := None if is_settled else self._order_by_dates(head):
                self.orders.setdefault(url, by_dates)
            may_cut = self._is_newest_first(url, by_dates)
            may_cut &= not (self._is_numbered and self.check.is_first)
            for entry in self._needed(url, listing, chain(head, entries)):
                read.append(entry)
                self.check.context.note(f"Listing: {len(self.items) + len(read)} videos so far")
                if may_cut and len(read) >= self.limit and not self._pending:
                    break
        finally:  # What came before a broken page is kept.
            self._add_items(listing, read or head, self._is_newest_first(url, by_dates))

    def _needed(
        self, url: str, listing: Listing, entries: Iterable[PlaylistEntry]
    ) -> Iterator[PlaylistEntry]:
        """Each section, such as a channel's tab, as far as it may have something new."""
        for _, section in groupby(enumerate(entries, 1), lambda pair: pair[1].section):
            known: list[bool] = []
            for place, entry in section:
                row = self._row_of(entry)
                self._pending.discard(row.key if row else "")
                known.append(row is not None)
                yield entry
                has_caught_up = known[-_KNOWN_IN_A_ROW:] == [True] * _KNOWN_IN_A_ROW
                # `leave_section` acts on the entry that was loaded last, and the head is preloaded.
                if self.may_stop and has_caught_up and not self._pending and place >= _HEAD:
                    if not all(known) or _is_account(url):
                        self.orders.setdefault(url, _NEWEST_FIRST)
                    if self.orders.get(url) == _NEWEST_FIRST:
                        self.has_stopped = True
                        listing.leave_section()
            if not self.is_caught_up or place > self.limit:
                continue  # An unknown entry may then be an old one.
            grew_at_its_end = any(known) and not known[-1]
            if grew_at_its_end and self.orders.get(url) != _OLDEST_FIRST:
                self.orders[url] = _ANY_ORDER
            elif known[-1] and not known[0]:
                self.orders.setdefault(url, _NEWEST_FIRST)

    def _is_newest_first(self, url: str, by_dates: str | None) -> bool:
        """By its dates, else by where it has grown, else by its address."""
        if order := by_dates or self.orders.get(url):
            return order == _NEWEST_FIRST
        return _is_account(url) or self.limit < MOST_ENTRIES

    def _order_by_dates(self, head: list[PlaylistEntry]) -> str | None:
        out = [entry for entry in head if entry.is_out and entry.section == head[0].section]
        unpinned = out[len(out) // 3 :]
        if len(unpinned) < 2:
            return None
        first, *middle, last = unpinned
        found = self._date_of(first), *(entry.date for entry in middle), self._date_of(last)
        dates = list(filter(None, found))
        if len(set(dates)) < 2:
            return None
        if dates == sorted(dates):
            return _OLDEST_FIRST
        return _NEWEST_FIRST if dates == sorted(dates, reverse=True) else None

    def _date_of(self, entry: PlaylistEntry) -> str | None:
        """If the listing gives none and an option depends on the order, ask the video's page."""
        is_needed = self._is_numbered or {"limit", "keep_last"} & self.check.options.keys()
        if entry.date or not is_needed:
            return entry.date
        listed = Listed(reference=entry.reference, referer=entry.referer)
        finder = Finder(self.check.context, entry.url, Choices(), listed, wants_listing=False)
        with closing(finder), suppress(PermanentError):
            found = finder.find()
            return found.date if isinstance(found, Post) else None
        return None

    def _row_of(self, entry: PlaylistEntry) -> SeenItem | None:
        return find_named(self._rows, *_names(entry))

    def _add_items(
        self, listing: Listing, entries: list[PlaylistEntry], is_newest_first: bool
    ) -> None:
        known = [place for place, entry in enumerate(entries, 1) if self._row_of(entry)]
        # Earlier checks may have stopped short, at a broken page or at their limit.
        reached = known[-1] if known and is_newest_first and not self.is_caught_up else self.limit
        for place, entry in enumerate(entries, 1):
            rank = place if is_newest_first else len(entries) + 1 - place
            key, alias = _names(entry)
            day = datetime.fromisoformat(entry.date).replace(tzinfo=UTC) if entry.date else None
            description = listing.describe(entry)
            item = Item(
                key,
                description.title,
                partial(self._steps, entry, f"{place:02}"),
                alias,
                day,
                description=description,
                length_s=entry.duration_s,
                recency=-rank,
                is_out=entry.is_out,
                is_backlog=rank > reached,
                is_beyond_limit=rank > self.limit,
            )
            self.items.append(item)

    def _steps(self, entry: PlaylistEntry, index: str, item: Description) -> list[Step]:
        listed = Listed(item.show, index, entry.reference, entry.referer, depth=1, item=item)
        wanted = [Wanted(entry.url, self.check.access, listed)]
        return [partial(submit_media, submission=self._submission, wanted=wanted)]


def _names(entry: PlaylistEntry) -> tuple[str, str]:
    """A key and an alias. The URL can change with the title, so the site's id for it counts too."""
    site = (entry.reference or {}).get("ie_key") or urlsplit(entry.url).hostname
    return identity(entry.url), f"{site}:{entry.id}"

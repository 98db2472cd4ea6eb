"""Follows a playlist, a channel or a profile.

A listing that has its newest video first is read only until known videos come in a row. Any
other can grow anywhere, and is read whole. No site says which it is, so that is inferred, and a
whole reading every week catches what a wrong inference has missed.
"""

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from urllib.parse import urlsplit

from app.core.errors import JobError, PermanentError
from app.follows.check import Check
from app.follows.source import Findings, Item, Sample
from app.jobs.lane import Match, load
from app.jobs.request import Step
from app.media.choices import MOST_ENTRIES, Choices
from app.media.find.candidates import Post
from app.media.find.entries import Listed, Listing, PlaylistEntry
from app.media.find.finder import Finder
from app.media.find.sites import identity
from app.media.naming import one_line
from app.media.request import MediaRequest
from app.media.submit import Submission, Wanted, submit_media

_KNOWN_IN_A_ROW = 5  # More than sites let an account pin to its top.
_WHOLE_EVERY_S = 7 * 86_400
_ACCOUNT = re.compile(r"/(@[^/]+|(c|channels?|users?|profiles?)/[^/]+|videos|uploads)(/|$)")
_COLLECTION = re.compile(r"list|album|series|/sets/|showcase|collection|season", re.IGNORECASE)
_NEWEST_FIRST, _ANY_ORDER = "newest first", "any"


def recognise(sample: Sample) -> Match:
    """A site may refuse a plain request, or answer it with anything, and still be yt-dlp's."""
    if load("app.media.ytdlp.extractors:extractor_for")(sample.url):
        return Match.BY_HOST
    return Match.LAST_RESORT if sample.is_page and not sample.is_refused else Match.NO


def read(check: Check) -> Findings:
    follow, now = check.follow, check.context.db.now().timestamp()
    limit = check.options.get("limit") or MOST_ENTRIES
    whole_at, whole_limit = follow.state.get("whole", (0, None))
    reading = _Reading(check, limit, is_caught_up=whole_limit == limit)
    reading.may_stop = reading.is_caught_up and now - whole_at < _WHOLE_EVERY_S
    title = reading.read(follow.url)
    for url in follow.state.get("nested", []):
        reading.read_nested(url)
    state: dict[str, object] = {"orders": reading.orders}
    if reading.is_cut:
        state["whole"] = (0, None)
    elif not reading.has_stopped:
        state["whole"] = (now, limit)
    return Findings(reading.items, state, title)


@dataclass
class _Section:
    """What has been read of a playlist, or of one of a channel's tabs."""

    number: int
    known: list[bool] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)

    @property
    def has_reached_the_known(self) -> bool:
        return self.known[-_KNOWN_IN_A_ROW:] == [True] * _KNOWN_IN_A_ROW

    @property
    def grew_at_its_end(self) -> bool:
        return any(self.known) and not self.known[-1]

    def seems_newest_first(self, url: str) -> bool:
        """By its dates, else by where it grew, else by its address."""
        dates = self.dates[-_KNOWN_IN_A_ROW:]
        if len(set(dates)) > 1:
            return dates == sorted(dates, reverse=True)
        parts = urlsplit(url)
        is_account = _ACCOUNT.search(parts.path) and not _COLLECTION.search(
            f"{parts.path}?{parts.query}"
        )
        return not all(self.known) or bool(is_account)


@dataclass
class _Reading:
    check: Check
    limit: int
    is_caught_up: bool  # All that was there at the last check has been seen.
    may_stop: bool = False
    has_stopped: bool = False
    is_cut: bool = False
    items: list[Item] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.orders: dict[str, str] = dict(self.check.follow.state.get("orders", {}))
        self._owed = set(self.check.seen.owed)
        self._request = self.check.request(MediaRequest, urls=[self.check.follow.url], limit=None)
        choices = Choices(**self._request.chosen())
        self._submission = Submission(self._request.target(), self.check.trusted, choices)

    def read(self, url: str) -> str | None:
        """Return its title."""
        with closing(
            Finder(self.check.context, url, Choices(), Listed(), wants_listing=True)
        ) as finder:
            found = finder.find()
            if isinstance(found, Post):
                if not found.entries:
                    message = "The link is one video, not a playlist or a channel"
                    raise PermanentError("NOT_A_LISTING", message)
                found = Listing(iter(found.entries), found.title, found.account)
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
            raise error  # The unread rest would later pass for new.
        self.is_cut = True
        self.check.context.warn("LISTING_CUT", f"Not all of the playlist could be read. {error}")

    def _walk(self, url: str, listing: Listing) -> None:
        check, section, own = self.check, _Section(0), identity(url)
        for place, entry in enumerate(islice(listing.entries, self.limit), 1):
            check.context.note(f"Listing: {len(self.items)} videos so far")
            if entry.section != section.number:
                self._learn(url, section)
                section = _Section(entry.section)
            item = self._item(url, listing, entry, place)
            if item.key == own:
                continue
            self.items.append(item)
            self._owed.discard(check.seen.key_of(item) or "")
            section.known.append(check.is_known(item))
            section.dates += [entry.date] if entry.date else []
            if self.may_stop and section.has_reached_the_known and not self._owed:
                if url not in self.orders and section.seems_newest_first(url):
                    self.orders[url] = _NEWEST_FIRST
                if self.orders.get(url) == _NEWEST_FIRST:
                    self.has_stopped = True
                    listing.leave_section()
        self._learn(url, section)

    def _learn(self, url: str, section: _Section) -> None:
        if self.is_caught_up and section.grew_at_its_end:
            self.orders[url] = _ANY_ORDER

    def _item(self, url: str, listing: Listing, entry: PlaylistEntry, place: int) -> Item:
        def steps() -> Iterable[Step]:
            title = one_line(listing.title) or None
            listed = Listed(title, f"{place:02}", entry.reference, entry.referer, depth=1)
            wanted = Wanted(entry.url, self.check.access, one_line(entry.title), listed)
            return [partial(submit_media, submission=self._submission, wanted=[wanted])]

        # An address may change, as with a title in it, and an id alone may be any site's.
        site = (entry.reference or {}).get("ie_key") or urlsplit(entry.url).hostname
        alias, day = f"{site}:{entry.id}", entry.date and datetime.fromisoformat(entry.date)
        published = day.replace(tzinfo=UTC) if day else None
        return Item(identity(entry.url), one_line(entry.title), steps, alias, published)

"""A playlist, a channel or a profile, and the videos that it lists."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urldefrag

from app.follows.source import Description

_MARK = "#tugline-entry="


@dataclass(frozen=True)
class PlaylistEntry:
    id: str  # The same each time that its listing is read.
    url: str  # Can be submitted by itself.
    title: str | None = None
    date: str | None = None  # YYYY-MM-DD
    reference: dict[str, Any] | None = None  # How yt-dlp named it, which can say more than `url`.
    referer: str | None = None  # The page that embeds it.
    section: int = 0  # Tells apart the playlists within a listing, such as a channel's tabs.
    duration_s: float | None = None
    is_out: bool = True  # False for a premiere that is yet to come, or a stream that is live.


@dataclass(frozen=True)
class Listing:
    entries: Iterator[
        PlaylistEntry
    ]  # In the site's order. Its pages are fetched as they are reached.
    title: str | None = None
    account: str | None = None
    leave_section: Callable[[], None] = lambda: None  # Fetch no more of the last entry's section.
    description: str | None = None
    image: str | None = None


@dataclass(frozen=True)
class Listed:
    """What a job keeps of the listing that added it."""

    playlist: str | None = None
    index: str | None = None  # Padded, so that names sort.
    reference: dict[str, Any] | None = None
    referer: str | None = None
    depth: int = 0
    share: int | None = None  # How many videos it may add, should it be a listing too.
    item: dict[str, Any] | None = None  # A `Description`.
    is_enclosure: bool = False  # A feed says that the URL is the audio or video itself.

    @property
    def is_from_feed(self) -> bool:
        return self.item is not None and not self.depth

    @property
    def description(self) -> Description:
        return Description(**self.item or {})


def entry_url(listing_url: str, entry_id: str) -> str:
    """An address for an entry that has no page of its own."""
    return f"{urldefrag(listing_url).url}{_MARK}{quote(entry_id, safe='', errors='replace')}"


def split_entry_url(url: str) -> tuple[str, str | None]:
    listing_url, mark, entry_id = url.partition(_MARK)
    return listing_url, unquote(entry_id) if mark else None

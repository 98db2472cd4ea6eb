"""What a link turns out to hold: a post with its videos, or a playlist with its entries."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urldefrag, urlsplit

from app.follows.source import Description
from app.media.errors import LinkExpired
from app.media.formats import Format
from app.media.mp4.tags import Chapter

_MARK = "#tugline-entry="
_EXPIRY = re.compile(r"(?:^|[&~=])(?:x-)?exp(?:ires?|iry)?=(\d{10})(?:\d{3})?(?!\d)", re.IGNORECASE)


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
    entries: Iterator[PlaylistEntry]  # In the site's order. Pages are fetched as they are reached.
    title: str | None = None
    account: str | None = None
    leave_section: Callable[[], None] = lambda: None  # Fetch no more of the last entry's section.
    description: str | None = None
    image: str | None = None

    def describe(self, entry: PlaylistEntry) -> Description:
        return Description(
            title=one_line(entry.title) or None,
            date=entry.date,
            show=one_line(self.title) or None,
            show_summary=one_line(self.description) or None,
            show_image=self.image,
        )


@dataclass(frozen=True)
class Listed:
    """What a job keeps of the listing that added it."""

    playlist: str | None = None
    index: str | None = None  # Padded, so that names sort.
    reference: dict[str, Any] | None = None
    referer: str | None = None
    depth: int = 0
    share: int | None = None  # How many videos it may add, should it be a listing too.
    item: Description | None = None
    is_enclosure: bool = False  # A feed says that the URL is the audio or video itself.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Listed":
        item = stored.get("item")
        return replace(cls(**stored), item=Description(**item) if item else None)

    @property
    def is_from_feed(self) -> bool:
        return self.item is not None and not self.depth

    @property
    def description(self) -> Description:
        return self.item or Description()


def entry_url(listing_url: str, entry_id: str) -> str:
    """An address for an entry that has no page of its own."""
    return f"{urldefrag(listing_url).url}{_MARK}{quote(entry_id, safe='', errors='replace')}"


def split_entry_url(url: str) -> tuple[str, str | None]:
    listing_url, mark, entry_id = url.partition(_MARK)
    return listing_url, unquote(entry_id) if mark else None


@dataclass(frozen=True)
class Subtitles:
    language: str
    suffix: str
    source: Format


@dataclass(frozen=True)
class Video:
    sources: list[Format]
    thumbnail: str | None = None
    duration_s: float | None = None
    subtitles: tuple[Subtitles, ...] = ()  # Best first.
    chapters: tuple[Chapter, ...] = ()
    quoted_from: "Post | None" = None  # The post that it belongs to, if that is another.


@dataclass(frozen=True)
class Post:
    videos: list[Video]
    id: str | None = None
    title: str | None = None
    account: str | None = None
    url: str | None = None  # Where the submitted link led.
    refresh_on_403: bool = False
    date: str | None = None  # YYYY-MM-DD
    description: str | None = None
    # In place of videos: the page's embedded players, which yt-dlp can read.
    players: tuple[str, ...] = ()
    # Its videos one by one, if they stand alone, for when one of them cannot be had.
    entries: tuple[PlaylistEntry, ...] = ()
    warnings: tuple[tuple[str, str], ...] = ()  # Codes and messages.
    photos: tuple[Format, ...] = ()  # At full size.
    quoted: "Post | None" = None
    key: str | None = None  # From its extractor, and the same under any link to it.

    def as_listing(self) -> Listing:
        return Listing(iter(self.entries), self.title, self.account)

    def seen_at(self, url: str) -> "Post":
        """With its page's URL, which is the Referer for its files."""
        videos = [
            replace(video, sources=[replace(source, referer=url) for source in video.sources])
            for video in self.videos
        ]
        photos = tuple(replace(photo, referer=url) for photo in self.photos)
        return replace(self, videos=videos, photos=photos, url=url)


def one_line(text: str | None) -> str:
    """A site's text on one line, without characters that a database or a terminal rejects."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text or "").split())[:500]


def day_of(moment: str | float | None) -> str | None:
    """YYYY-MM-DD, from epoch seconds or from a date in ISO 8601."""
    try:
        if isinstance(moment, str):
            return datetime.fromisoformat(moment.strip()[:10]).date().isoformat()
        return datetime.fromtimestamp(moment, UTC).date().isoformat() if moment else None
    except (ValueError, OverflowError, OSError):
        return None


def ensure_fresh(url: str) -> None:
    if (expiry := expires_at(url)) is not None and expiry <= time.time():
        raise LinkExpired(url)


def expires_at(url: str) -> float | None:
    """When a signed URL stops working, in epoch seconds, if it says so."""
    query = urlsplit(url).query
    if match := _EXPIRY.search(unquote(query)):
        return int(match[1])
    fields = {name.lower(): value for name, value in parse_qsl(query)}
    try:
        signed = datetime.strptime(fields["x-amz-date"], "%Y%m%dT%H%M%S%z")
        return signed.timestamp() + int(fields["x-amz-expires"])
    except (KeyError, ValueError):
        return None

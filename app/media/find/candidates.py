"""What finding produces, and the rules for choosing among a video's sources."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from app.core.urls import origin
from app.media.errors import LinkExpired
from app.media.find.entries import Entry
from app.media.mp4.tags import Chapter

_EXPIRY = re.compile(r"(?:^|[&~=])(?:x-)?exp(?:ires?|iry)?=(\d{10})(?:\d{3})?(?!\d)", re.IGNORECASE)
_VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m4v|mov|webm|mkv|ogv|flv|avi|wmv|mpe?g|m?2?ts|3gp|m3u8|mpd"
    r"|mp3|m4a|aac|og[ag]|opus|flac|wav)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rendition:
    """One place to get a video from."""

    url: str
    is_hls: bool = False  # A hint: the content decides.
    height: int | None = None
    bitrate: int | None = None
    has_sound: bool | None = None
    audio: "Rendition | None" = None  # The sound, where a site serves it apart from the picture.
    referer: str | None = None
    # What the site's own player sent along, such as a token. For this URL's origin only.
    headers: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    # Its address after redirects and its content, if it is a manifest that was read already.
    playlist: tuple[str, bytes] | None = field(default=None, compare=False, repr=False)
    is_dash: bool = False  # A hint too.
    query: str = field(default="", repr=False)  # What the player added to its segments' URLs.
    rank: int = 0  # An extractor's own order, which outranks ours. Higher is better.
    # Fetches the tracks into a folder, for a source with rules that only its extractor knows.
    download: Callable[[Path, Any], Sequence[Path]] | None = field(
        default=None, compare=False, repr=False
    )
    # By origin, what the player sent with its requests for segments and keys.
    segment_headers: dict[str, dict[str, str]] = field(
        default_factory=dict, compare=False, repr=False
    )

    @property
    def is_stream(self) -> bool:
        return self.is_hls or self.is_dash

    def headers_for(self, url: str) -> dict[str, str]:
        """A player's token goes only where the player sent it."""
        if not is_http(url):
            return {}
        own = self.headers if origin(url) == origin(self.url) else {}
        return own | self.segment_headers.get(origin(url), {})


@dataclass(frozen=True)
class Subtitles:
    language: str
    suffix: str
    source: Rendition


@dataclass(frozen=True)
class Video:
    sources: list[Rendition]
    thumbnail: str | None = None
    duration_s: float | None = None
    subtitles: tuple[Subtitles, ...] = ()  # Best first.
    chapters: tuple[Chapter, ...] = ()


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
    entries: tuple[Entry, ...] = ()
    warnings: tuple[tuple[str, str], ...] = ()  # Codes and messages.


def quality(height: int | None, max_height: int | None) -> tuple[bool, int]:
    """Sorts higher for better: the tallest within the cap, else the least over it."""
    if height and max_height and height > max_height:
        return False, -height
    return True, height or 0


def ranked(sources: Iterable[Rendition], max_height: int | None) -> list[Rendition]:
    """Best first: with sound, then by height, then a file before a stream, then by bit rate."""

    def merit(source: Rendition) -> tuple[object, ...]:
        return (
            source.rank,
            source.has_sound is not False,
            quality(source.height, max_height),
            not source.is_stream,
            source.audio is None,
            source.bitrate or 0,
        )

    distinct: dict[tuple[str, int], Rendition] = {}
    for source in sorted(sources, key=merit, reverse=True):
        if is_http(source.url):
            distinct.setdefault((source.url, source.rank), source)
    return list(distinct.values())


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def has_video_suffix(url: str) -> bool:
    return bool(_VIDEO_SUFFIX.search(urlsplit(url).path))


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

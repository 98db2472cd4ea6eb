"""What finding produces: a post and its videos."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote, urlsplit

from app.media.errors import LinkExpired
from app.media.find.entries import PlaylistEntry
from app.media.formats import Format
from app.media.mp4.tags import Chapter

_EXPIRY = re.compile(r"(?:^|[&~=])(?:x-)?exp(?:ires?|iry)?=(\d{10})(?:\d{3})?(?!\d)", re.IGNORECASE)
_VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m4v|mov|webm|mkv|ogv|flv|avi|wmv|mpe?g|m?2?ts|3gp|m3u8|mpd"
    r"|mp3|m4a|aac|og[ag]|opus|flac|wav)$",
    re.IGNORECASE,
)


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

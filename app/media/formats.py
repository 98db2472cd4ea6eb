"""A video's formats and their ranking, whether yt-dlp, a page or a playlist gave them. No I/O."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import urlsplit

from app.core.urls import origin
from app.media.choices import Choices
from app.media.streams.languages import same_language

F = TypeVar("F", bound="Format")
Protocol = Literal["direct", "hls", "dash"]

_BEST_TRIED_FIRST = 3
_VIDEO_SUFFIX = re.compile(
    r"\.(mp4|m4v|mov|webm|mkv|ogv|flv|avi|wmv|mpe?g|m?2?ts|3gp|m3u8|mpd"
    r"|mp3|m4a|aac|og[ag]|opus|flac|wav)$",
    re.IGNORECASE,
)
_AUDIO_CODEC = re.compile(r"mp4a|[ae]c-[34]|opus|flac|mp3|alac|vorbis|dts|mh[am]|iamf|mlpa", re.I)
_RARE = re.compile(r"ac-4|dts|mh[am]|iamf|mlpa|dvh|dva|dav1|vv[ci]1|evc1|lvc1", re.I)


class Document(NamedTuple):
    url: str  # After redirects.
    body: bytes
    unchanged_s: float = 0  # For how long its server says that it has not changed.


@dataclass(frozen=True)
class Format:
    """One version of a video at one URL, as yt-dlp, a page or a master playlist describes it."""

    url: str
    protocol: Protocol = "direct"  # A hint: the content decides.
    height: int | None = None
    bitrate: int | None = None
    has_audio: bool | None = None
    has_video: bool | None = None
    language: str | None = None  # Of the audio.
    has_common_codecs: bool = True
    audio: "Format | None" = None  # The audio, where a site serves it apart from the video.
    referer: str | None = None
    # What the site's own player sent along, such as a token. For this URL's origin only.
    headers: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    manifest: Document | None = field(default=None, compare=False, repr=False)  # If read already.
    query: str = field(default="", repr=False)  # What the player added to its segments' URLs.
    preference: int = 0  # Its place in yt-dlp's order, where higher is better; 0 if not yt-dlp's.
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
        return self.protocol != "direct"

    def grade(self, choices: Choices) -> tuple[int, ...]:
        """Higher for a better fit to the user's choices, and equal for mirrors of one version."""
        has_audio = self.has_audio is not False
        is_in_language = same_language(self.language, choices.audio_language)
        if choices.audio_only:
            has_audio_track = self.audio is not None or self.has_video is False
            return has_audio, is_in_language, has_audio_track, self.preference
        fits, height = quality(self.height, choices.max_height)
        # Within the cap yt-dlp's order counts for more than height, but over the cap it does not.
        size = (self.preference, height) if fits else (height, self.preference)
        return self.has_video is not False, has_audio, is_in_language, fits, *size

    def is_worse_than(self, best: "Format", choices: Choices) -> bool:
        if self.grade(choices) != best.grade(choices):
            return self.grade(choices) < best.grade(choices)
        return (self.bitrate or math.inf) < 0.9 * (best.bitrate or 0)

    def headers_for(self, url: str) -> dict[str, str]:
        """A player's token goes only where the player sent it."""
        if not is_http(url):
            return {}
        own = self.headers if origin(url) == origin(self.url) else {}
        return own | self.segment_headers.get(origin(url), {})


def ranked(formats: Iterable[F], choices: Choices) -> list[F]:
    """In the order to try them. At an equal grade a file beats a stream; then bit rate counts."""

    def merit(one: Format) -> tuple[object, ...]:
        is_one_file = not one.is_stream, one.is_stream or one.audio is None
        return (
            one.grade(choices),
            is_one_file,
            one.has_common_codecs,
            one.bitrate or 0,
            one.height or 0,
        )

    distinct: dict[object, F] = {}
    for one in sorted(formats, key=merit, reverse=True):
        if is_http(one.url):
            distinct.setdefault((one.url, one.preference, one.audio and one.audio.url), one)
    ordered = list(distinct.values())
    best, rest = ordered[:_BEST_TRIED_FIRST], ordered[_BEST_TRIED_FIRST:]
    # If the best audio track is what fails, every format that uses it fails too.
    rest.sort(key=lambda one: bool(one.preference and one.audio) and one.audio == best[0].audio)
    return best + rest


def quality(height: int | None, max_height: int | None) -> tuple[bool, int]:
    """Sorts higher for better: the tallest within the cap, else the least over it."""
    if height and max_height and height > max_height:
        return False, -height
    return True, height or 0


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def protocol_named_in(text: str) -> Protocol:
    """By a URL, a content type, or both."""
    if re.search(r"mpegurl|\.m3u8", text, re.IGNORECASE):
        return "hls"
    return "dash" if re.search(r"dash\+xml|\.mpd", text, re.IGNORECASE) else "direct"


def has_video_suffix(url: str) -> bool:
    return bool(_VIDEO_SUFFIX.search(urlsplit(url).path))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def is_audio(codec: str) -> bool:
    return bool(_AUDIO_CODEC.match(codec))


def is_common(codec: str) -> bool:
    """Whether most players have it. Streams offer the others beside one that they do."""
    return not _RARE.match(codec)

"""The model that HLS and DASH share: tracks of segments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from app.core.errors import PermanentError
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.mp4.verdict import Expected

MAX_MANIFEST_BYTES = 16 * 1024 * 1024
MAX_SEGMENTS = 100_000

Span = tuple[int, int]  # Offset and length.


@dataclass(frozen=True, slots=True)
class Key:
    method: str
    url: str
    iv: bytes
    is_drm: bool


@dataclass(frozen=True, slots=True)
class Resource:
    """Some bytes to fetch: a segment, or the initialization section that segments need."""

    url: str
    span: Span | None = None
    key: Key | None = None
    is_implied: bool = False  # Only worked out from rounded lengths, so it may not exist.


@dataclass(frozen=True, slots=True)
class Segment:
    resource: Resource
    duration_s: float
    init: Resource | None = None
    period: int = 0  # Each discontinuity or DASH period starts another.
    slack_s: float = 0.2  # How far `duration_s` may be off.
    is_gap: bool = False  # The playlist says that there is nothing here.
    is_file: bool = False  # A whole track in one file.

    @property
    def resources(self) -> list[Resource]:
        if self.is_gap or self.is_file:
            return []
        return [self.init, self.resource] if self.init else [self.resource]


@dataclass(frozen=True)
class Track:
    segments: list[Segment]
    ended: bool = True
    first_number: int = 0  # Above 1, a live stream's earlier segments have dropped out.

    @property
    def duration_s(self) -> float:
        return sum(segment.duration_s for segment in self.segments)

    @property
    def is_drm(self) -> bool:
        return any(
            segment.resource.key and segment.resource.key.is_drm for segment in self.segments
        )

    def starts(self) -> list[tuple[float, Segment]]:
        starts = accumulate((segment.duration_s for segment in self.segments), initial=0.0)
        return list(zip(starts, self.segments, strict=False))

    def ensure_savable(self) -> None:
        if self.is_drm:
            raise Unavailable(Reason.DRM)
        if all(segment.is_gap for segment in self.segments):
            if not self.ended:
                raise Unavailable(Reason.LIVE_STREAM)
            raise BrokenMedia("its playlist has no segments")


@dataclass(frozen=True)
class Version:
    """One version of a stream: a track, and a second one if the audio is separate."""

    tracks: list[Track]
    height: int | None = None
    bandwidth: int | None = None
    expected: Expected = field(default_factory=Expected)
    subtitles: Mapping[str, Callable[[], Track]] = field(default_factory=dict)  # By language.
    is_lesser: bool = False


def ensure_countable(segments: float) -> None:
    if segments > MAX_SEGMENTS:
        message = f"The stream lists more than {MAX_SEGMENTS:,} segments, which is the limit"
        raise PermanentError("LIMIT_EXCEEDED", message)

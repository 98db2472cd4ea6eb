"""The files that a track is made of, and which of them can be read as one."""

import io
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.media.mp4 import boxes, sniff, ts

_HEADERS = (sniff.MATROSKA, b"FLV\1", b"RIFF")


@dataclass(frozen=True, slots=True)
class Part:
    """A segment or a whole file, with what its source declared of it."""

    # Waits for the file if need be. None if the manifest only implied it, and it does not exist.
    file: Callable[[], Path | None]
    init: Callable[[], Path | None] | None = None
    length_s: float | None = None
    slack_s: float = 0  # How far `length_s` may be off.
    gap_s: float = 0  # A declared hole before it.
    period: int = 0  # Each discontinuity or DASH period starts another, with a clock of its own.
    is_segment: bool = False
    is_sized: bool = False  # Its source gave its size in bytes, and they all came.

    @classmethod
    def whole(cls, path: Path) -> "Part":
        return cls(lambda: path)


class TimeRange(NamedTuple):
    """What a part holds of one stream, in the output's seconds."""

    start: float  # These two are decoding times.
    end: float
    last_s: float  # Its last packet's length.
    shown_from: float
    shown_until: float


@dataclass(slots=True)
class FetchedPart:
    """A part on disk, and what reading found in it."""

    part: Part
    path: Path
    start: int = 0  # Where its media begins.
    clock_s: float | None = None  # The start time in the ID3 tag of HLS's packed audio.
    init: Path | None = None
    needs_seeking: bool = False
    spans: dict[str, TimeRange] = field(default_factory=dict)  # For "video" and "audio".
    absent_s: float = 0  # The length of the implied parts after it, if the first does not exist.
    has_own_clock: bool = False  # Its timestamps do not continue the previous part's.

    @property
    def held_s(self) -> float:
        return max((span.end - span.start for span in self.spans.values()), default=0)


def readable_together(
    parts: Iterable[Part], log: list[FetchedPart]
) -> Iterator[Iterator[FetchedPart]]:
    """Groups of parts that FFmpeg can read as one file. Each is added to `log` on arrival."""
    for _, run in itertools.groupby(_numbered(parts, log), key=lambda entry: entry[0]):
        yield (fetched for _, fetched in run)


def _numbered(parts: Iterable[Part], log: list[FetchedPart]) -> Iterator[tuple[int, FetchedPart]]:
    number, layout = 0, None
    form: object = None
    for part in parts:
        is_past_the_end = log and log[-1].absent_s and log[-1].part.period == part.period
        if (path := None if is_past_the_end else part.file()) is None:
            log[-1].absent_s += part.length_s or 0
            continue
        fetched = FetchedPart(part, path, needs_seeking=not part.is_segment)
        has_header = not part.is_segment
        if part.is_segment:
            fetched.start, head, fetched.clock_s = sniff.after_id3(path)
            if is_ts := sniff.is_transport_stream(head):
                layout = ts.layout(head) or layout
            elif sniff.is_mp4(head):
                layout, kinds = None, boxes.kinds_in(path)
                has_header = b"moov" in kinds
                fetched.needs_seeking = has_header and b"mdat" in kinds and b"moof" not in kinds
            else:
                layout, has_header = None, head.startswith(_HEADERS)
            init = part.init() if part.init and not has_header else None
            # HLS cannot cancel an EXT-X-MAP, so an fMP4 advert's also covers later TS segments.
            fetched.init = None if init and is_ts and sniff.is_mp4(sniff.head_of(init)) else init
        before, form = form, (fetched.init, layout, part.period)
        number += bool(has_header or part.gap_s or form != before)
        log.append(fetched)
        yield number, fetched


class Joined(io.RawIOBase):
    """Several files read as one, each asked for only when reading reaches it.

    An exception cannot pass through FFmpeg, so one from a part reads as the end of the data and
    is raised when the `with` block is left.
    """

    def __init__(self, first: FetchedPart, rest: Iterator[FetchedPart]) -> None:
        self.parts_read: list[FetchedPart] = []
        self.ends: list[int] = []  # The place after each part's last byte.
        self._waiting = itertools.chain([first], rest)
        self._position = 0
        self._file = first.init.open("rb", buffering=0) if first.init else None
        self._error: BaseException | None = None

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        try:
            while not self._error:
                if self._file and (data := self._file.read(size)):
                    self._position += len(data)
                    return data
                if self._file:
                    self._file.close()
                    self._file = None
                if (fetched := next(self._waiting, None)) is None:
                    break
                self._file = fetched.path.open("rb", buffering=0)
                length = self._file.seek(0, io.SEEK_END) - fetched.start
                self._file.seek(fetched.start)
                self.parts_read.append(fetched)
                self.ends.append(self._position + length)
        except BaseException as error:
            self._error = error
        return b""

    def __exit__(self, *_: object) -> None:
        if self._file:
            self._file.close()
        if self._error:
            raise self._error

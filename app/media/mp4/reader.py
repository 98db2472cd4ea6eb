"""Reads a track's parts as one series of packets, and notes the time range of each part."""

import math
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from app.media.errors import BrokenMedia
from app.media.mp4.containers import audio_stream, ensure_clear, open_run, video_stream
from app.media.mp4.parts import FetchedPart, Joined, Part, TimeRange, readable_together
from app.media.mp4.timeline import LONG_STEP_S, Timeline, with_timestamps

# An undeclared gap that is longer than this is taken for a jump of the timestamps.
_CLOCK_JUMP_S = {True: 10, False: 60}  # In segments, and in a file.
# FFmpeg takes a transport stream's clock that restarts for one that has wrapped, a day later.
_LONGEST_HOLE_S = 3600
# Segments are cut in decoding order, so video is shown for a moment after its audio ends.
_LEAD_S = {"video": 0.1, "audio": 0.5}
_TS_DISCONT = 0x200  # FFmpeg's mark of a format whose clock may jump.
_CLOCKLESS = ("aac", "loas", "mp3", "ac3", "eac3")

Feed = Callable[[Any], None]  # Takes each of a stream's packets, and then None.
Outputs = Mapping[str, Callable[[Any], Feed]]  # For "video" and "audio": makes a stream's feed.
Timed = tuple[float, Feed, Any]


def _discard(_: object) -> None:
    pass


class _Cursor:
    """The position in one stream of the group of parts that is open."""

    def __init__(self, stream: Any, line: Timeline, feed: Feed) -> None:
        self.kind: str = stream.type
        self.tick = float(stream.time_base)
        self.line = line
        self.feed = feed
        is_mp4 = "mp4" in stream.container.format.name
        self.has_nal_units = is_mp4 and stream.codec_context.name in ("h264", "hevc")
        self.fetched: FetchedPart | None = None
        self.since = (0.0, 0.0)  # When its first packet in `fetched` is decoded, and shown.
        self.until: float = -1  # No byte before this one is of a later part.

    def leave_part(self) -> None:
        if self.fetched:
            line, (start, shown_from) = self.line, self.since
            held = TimeRange(start, line.end, line.last_length, shown_from, line.shown_until)
            self.fetched.spans[self.kind] = held


class TrackReader:
    """Entering opens the first part, which tells `start_s`. Set `shift_s` before iterating."""

    def __init__(self, parts: Sequence[Part], outputs: Outputs, language: str | None) -> None:
        self.parts_read: list[FetchedPart] = []
        self.lines = {"video": Timeline(), "audio": Timeline()}
        self.outputs = outputs
        self.shift_s = 0.0
        self._language = language
        self._runs = readable_together(parts, self.parts_read)
        self._opened = ExitStack()
        self._declared_s = sum((part.length_s or 0) + part.gap_s for part in parts) - parts[0].gap_s

    def __enter__(self) -> "TrackReader":
        with ExitStack() as stack:
            stack.push(self._opened)
            if not self._open_next():
                raise BrokenMedia("a part of it holds no media")
            stack.pop_all()
        starts = [
            s.start_time * float(s.time_base) for s in self._streams if s.start_time is not None
        ]
        self.start_s: float = min(starts, default=0) + self._origin_s
        self.has_clock = not self._is_clockless or self._first.clock_s is not None
        self.length_s: float = self._declared_s or (self._media.duration or 0) / 1e6
        return self

    def __exit__(self, *exception: Any) -> None:
        self._opened.__exit__(*exception)

    @property
    def end_s(self) -> float:
        return max(line.shown_until for line in self.lines.values())

    def packets(self) -> Generator[Timed, None, None]:
        for line in self.lines.values():
            line.shift = self.shift_s
        while True:
            yield from self._run_packets()
            self._opened.close()
            if not self._open_next():
                return

    def _open_next(self) -> bool:
        if (run := next(self._runs, None)) is None:
            return False
        self._first = next(run)
        self._media, self._joined = self._opened.enter_context(open_run(self._first, run))
        found = (video_stream(self._media), audio_stream(self._media, self._language))
        self._streams = [stream for stream in found if stream]
        if not self._streams:
            raise BrokenMedia("a part of it holds no media")
        self._is_clockless = self._media.format.name in _CLOCKLESS
        self._origin_s = (self._first.clock_s or 0) if self._is_clockless else 0
        audio = self.lines["audio"]
        if self._is_clockless and self._first.clock_s is None and audio.packets:
            self._origin_s = audio.end + self._first.part.gap_s - audio.shift
        self._may_jump = self._first.part.is_segment or bool(self._media.format.flags & _TS_DISCONT)
        return True

    def _run_packets(self) -> Iterator[Timed]:
        """Every packet passes through this loop, so it makes no calls for an ordinary one."""
        cursors = {}
        for stream in self._streams:
            sink = self.outputs.get(stream.type)
            feed = sink(stream) if sink else _discard
            cursors[stream.index] = _Cursor(stream, self.lines[stream.type], feed)
        origin_s, is_mp4 = self._origin_s, "mp4" in self._media.format.name
        for packet in with_timestamps(self._media.demux(self._streams)):
            cursor = cursors[packet.stream_index]
            line, tick, dts, pts = cursor.line, cursor.tick, packet.dts, packet.pts
            time = dts * tick + origin_s + line.shift
            step = time - line.latest
            if (packet.pos or 0) >= cursor.until or not 0 <= step < LONG_STEP_S:
                time = self._place(cursor, packet, time)
                step = time - line.latest
            # A NAL unit starts with its length, so zeros there are a hole in the file.
            if is_mp4 and (
                packet.is_corrupt or (cursor.has_nal_units and not any(memoryview(packet)[:4]))
            ):
                raise BrokenMedia(f"its data is missing at {max(time, 0):.1f} s")
            delay = pts - dts if pts is not None and pts > dts else 0
            length = (packet.duration or 0) * tick or (step if 0 < step < math.inf else 0)
            line.packets += 1
            line.latest, line.last_length = time, length
            if (shown := time + delay * tick + length) > line.shown_until:
                line.shown_until = shown
            if not line.packets & 31:
                ensure_clear(packet)
            packet.dts = dts = round(time / tick)
            packet.pts = dts + delay
            yield time, cursor.feed, packet
        for cursor in cursors.values():
            cursor.leave_part()
            yield cursor.line.latest, cursor.feed, None

    def _place(self, cursor: _Cursor, packet: Any, time: float) -> float:
        """The time of a packet that may start a part, follow a hole or be on another clock."""
        line, before = cursor.line, cursor.fetched
        fetched = self._part_at(cursor, packet.pos, self._joined)
        if at_boundary := fetched is not before:
            ensure_clear(packet)
            cursor.leave_part()
            cursor.fetched = fetched
        others = [other for other in self.lines.values() if other is not line and other.packets]
        if not line.packets:
            shift = others[0].shift if others else line.shift
            time, line.shift = time - line.shift + shift, shift
            line.start = line.clock_set_at = time
        elif self._may_jump:
            recent = [seen.part for seen in (before, fetched) if seen]
            allowed_s = _CLOCK_JUMP_S[fetched.part.is_segment] + fetched.part.gap_s
            allowed_s += max(part.length_s or 0 for part in recent)
            hole_s = time - max(other.end for other in (line, *others))
            is_announced = before is None and fetched.part.period != self._period_before(fetched)
            if line.rewinds_to(time) or hole_s > (LONG_STEP_S if is_announced else allowed_s):
                if 0 < hole_s < _LONGEST_HOLE_S and not is_announced:
                    line.closed_gaps.append((line.end, line.end + hole_s))
                shown_at = time + _delay_s(packet, cursor) if packet.is_keyframe else None
                lead_s = _LEAD_S[cursor.kind] if at_boundary else math.inf
                line.set_clock(time, shown_at, others, lead_s)
                time = line.clock_set_at
                fetched.has_own_clock |= at_boundary
        if line.packets and time - line.latest >= LONG_STEP_S:
            line.long_steps.append((line.latest, time))
        if at_boundary:
            fetched.has_own_clock |= self._is_clockless and fetched is not self._first
            cursor.since = time, time + _delay_s(packet, cursor)
        return time

    def _part_at(self, cursor: _Cursor, position: int | None, joined: Joined | None) -> FetchedPart:
        if joined is None:
            cursor.until = math.inf
            return self._first
        if position is None or position < cursor.until:
            return cursor.fetched or self._first
        index = min(bisect_right(joined.ends, position), len(joined.ends) - 1)
        cursor.until = joined.ends[index]
        return joined.parts_read[index]

    def _period_before(self, fetched: FetchedPart) -> int:
        earlier = (seen for seen in reversed(self.parts_read) if seen.spans and seen is not fetched)
        return next(earlier, fetched).part.period


def _delay_s(packet: Any, cursor: _Cursor) -> float:
    """How long after it is decoded it is shown."""
    return 0 if packet.pts is None else float(max(packet.pts - packet.dts, 0) * cursor.tick)

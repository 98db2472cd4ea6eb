"""Follows a track's timestamps across its segments, and fills in those that are missing."""

import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

LONG_STEP_S = 0.25

_REWIND_S = 0.3  # Anything less is an overlap between segments.
_SAME_CLOCK_S = 1.0
_STEADY_SHARE = 0.9

Interval = tuple[float, float]
_MOST_HELD = 64
_USUAL_FRAME_S = 0.04


@dataclass(slots=True)
class Timeline:
    """In the output's seconds. `shown_until` is a presentation time; the rest are for decoding."""

    shift: float = 0  # The offset that is added to the source's times.
    packets: int = 0
    start: float = math.inf
    latest: float = -math.inf
    last_length: float = 0
    shown_until: float = -math.inf
    clock_set_at: float = math.inf
    long_steps: list[Interval] = field(default_factory=list)
    closed_gaps: list[Interval] = field(default_factory=list)  # So long that they were cut out.

    @property
    def end(self) -> float:
        return self.latest + self.last_length

    @property
    def length_s(self) -> float:
        return max(self.end, self.shown_until) - self.start if self.packets else 0

    @property
    def longest_step_s(self) -> float:
        return max((end - start for start, end in self.long_steps), default=0)

    @property
    def is_steady(self) -> bool:
        """Whether the frame rate is steady. A screen recording has frames only at changes."""
        return len(self.holes()) <= max((1 - _STEADY_SHARE) * self.packets / 10, 1)

    def holes(self) -> list[Interval]:
        usual = self.last_length if self.last_length < LONG_STEP_S else 0
        if 2 * len(self.long_steps) >= max(self.packets - 1, 1):
            usual = statistics.median(end - start for start, end in self.long_steps)
        # A fragmented MP4 delays a track by drawing out its first packet.
        steps = (step for step in self.long_steps if step[0] > self.start)
        return [(since + usual, to) for since, to in steps if to - since > 1.9 * usual]

    def rewinds_to(self, time: float) -> bool:
        has_restarted = time <= self.clock_set_at < self.latest
        return has_restarted or time < self.latest - _REWIND_S

    def set_clock(
        self, time: float, shown_at: float | None, others: Sequence["Timeline"], lead_s: float
    ) -> None:
        """The source's clock jumped to `time`: go on from here, in step with the other tracks.

        `shown_at` is when that packet is shown, if it is a key frame. If the other tracks have got
        further than this one by more than `lead_s`, go on from their end.
        """
        source_time = time - self.shift
        furthest = max(timeline.end for timeline in (self, *others))
        for other in others:
            lands = source_time + other.shift
            is_near = self.end - _SAME_CLOCK_S <= lands <= furthest + _SAME_CLOCK_S
            if other.shift != self.shift and is_near:
                self.shift = other.shift
                break
        else:
            behind = max((other.shown_until - self.shown_until for other in others), default=0)
            self.shift += self.end - time if shown_at is None else self.shown_until - shown_at
            self.shift += behind if behind > lead_s else 0
        self.clock_set_at = source_time + self.shift


def with_timestamps(packets: Iterable[Any]) -> Iterator[Any]:
    """Matroska gives none until its frame order has settled, a transport stream none for audio
    that it has yet to identify, and a bare stream none at all.
    """
    held: dict[int, list[Any]] = {}
    latest: dict[int, int] = {}
    for packet in packets:
        if not packet.size:
            continue
        index, dts = packet.stream_index, packet.dts
        if dts is None:
            held.setdefault(index, []).append(packet)
            if len(held[index]) == _MOST_HELD:
                run = held.pop(index)
                latest[index] = _fill_in(run, latest.get(index), None)
                yield from run
            continue
        if held and index in held:
            run = held.pop(index)
            _fill_in(run, latest.get(index), packet)
            yield from run
        latest[index] = dts
        yield packet
    for index, run in held.items():
        _fill_in(run, latest.get(index), None)
        yield from run


def _fill_in(run: list[Any], before: int | None, after: Any) -> int:
    """Space `run` out between its neighbours, and return its last time."""
    usual = max(round(_USUAL_FRAME_S / float(run[0].time_base)), 1)
    step: float = run[0].duration or (after is not None and after.duration) or usual
    if before is not None:
        if after is not None and 0 < (after.dts - before) / (len(run) + 1) < 1.5 * step:
            step = (after.dts - before) / (len(run) + 1)
        start = before + step
    elif after is not None:
        start = after.dts - len(run) * step
    else:
        shown = [p.pts - place * step for place, p in enumerate(run) if p.pts is not None]
        start = min(shown, default=0)
    for place, packet in enumerate(run):
        packet.dts = round(start + place * step)
    return int(run[-1].dts)

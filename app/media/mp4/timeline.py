"""Tracks the timestamps of a video or audio track across its segments."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

LONG_STEP_S = 0.25

_REWIND_S = 0.3  # Anything less is an overlap between segments.
_SAME_CLOCK_S = 1.0
_STEADY_SHARE = 0.9

Interval = tuple[float, float]


@dataclass(slots=True)
class Timeline:
    """Times are seconds in the output, and decoding times but for `shown_until`."""

    shift: float = 0  # What turns the source's times into these.
    packets: int = 0
    start: float = math.inf
    latest: float = -math.inf
    last_length: float = 0
    shown_until: float = -math.inf
    clock_set_at: float = math.inf
    long_steps: list[Interval] = field(default_factory=list)
    leaps: list[Interval] = field(default_factory=list)  # Holes so long that they were closed.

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
        """A screen recording is not: it has a frame only where something changed."""
        return len(self.holes()) <= max((1 - _STEADY_SHARE) * self.packets / 10, 1)

    def holes(self) -> list[Interval]:
        usual = self.last_length if self.last_length < LONG_STEP_S else 0
        if 2 * len(self.long_steps) >= max(self.packets - 1, 1):
            usual = statistics.median(end - start for start, end in self.long_steps)
        # A fragmented MP4 delays a track by drawing out its first packet.
        steps = (step for step in self.long_steps if step[0] > self.start)
        return [(since + usual, to) for since, to in steps if to - since > 1.9 * usual]

    def rewinds_to(self, time: float) -> bool:
        is_anew = time <= self.clock_set_at < self.latest
        return is_anew or time < self.latest - _REWIND_S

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

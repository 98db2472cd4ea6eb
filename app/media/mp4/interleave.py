"""Interleaves the video and audio packets by timestamp, and writes them to the output streams."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from operator import itemgetter

from app.media.errors import BrokenMedia
from app.media.mp4.parts import Part
from app.media.mp4.reader import Outputs, TrackReader
from app.media.mp4.verdict import Period, Reading
from app.results.publish import Check

_SAME_START_S = 1.0
_TS_CLOCK_S = 2**33 / 90_000  # After this long, a transport stream's clock starts over.

Track = Sequence[Part]


def interleave(
    tracks: Sequence[Track], outputs: Outputs, language: str | None, check: Check
) -> Reading:
    """A second track is the audio, and replaces any in the first."""
    reading = Reading([], [[] for _ in tracks])
    end_s = 0.0
    for number, (main, *audio) in _periods_of(tracks):
        separate_audio = audio[0] if audio else ()
        routes = [
            (main, {k: sink for k, sink in outputs.items() if k == "video" or not separate_audio}),
            (separate_audio, {k: sink for k, sink in outputs.items() if k == "audio"}),
        ]
        with ExitStack() as stack:
            readers = {
                place: stack.enter_context(TrackReader(parts, sinks, language))
                for place, (parts, sinks) in enumerate(routes)
                if parts
            }
            lead, last = readers[min(readers)], readers[max(readers)]
            lag_s = _lag_s(lead, last)
            lead.shift_s = end_s + max(-lag_s, 0) - lead.start_s
            last.shift_s = end_s + max(lag_s, 0) - last.start_s
            series = [stack.enter_context(closing(r.packets())) for r in readers.values()]
            for count, (_, feed, packet) in enumerate(heapq.merge(*series, key=itemgetter(0))):
                feed(packet)
                if not count & 63:
                    check()
        period = Period(number, end_s, lead.shift_s, 0, lead.lines["video"], last.lines["audio"])
        if not all(reader.end_s > float("-inf") for reader in readers.values()):
            raise BrokenMedia("a part of it holds no media")
        if separate_audio and not period.audio.packets:
            raise BrokenMedia("its audio track has no sound")
        end_s = period.end_s = max(period.video.shown_until, period.audio.shown_until)
        reading.periods.append(period)
        for place, reader in readers.items():
            reading.tracks[place] += reader.parts_read
    return reading


def _periods_of(tracks: Sequence[Track]) -> Iterator[tuple[int, list[Track]]]:
    """Split the tracks at their discontinuities, unless they disagree on where those are."""
    split: list[dict[int, list[Part]]] = [{} for _ in tracks]
    for periods, track in zip(split, tracks, strict=True):
        for part in track:
            periods.setdefault(part.period, []).append(part)
    first, last = split[0], split[-1]

    def agree_on(number: int) -> bool:
        one, other = (sum(part.length_s or 0 for part in s[number]) for s in (first, last))
        return abs(one - other) <= 2

    shared = first.keys() & last.keys()
    if first.keys() == last.keys() or (shared and all(map(agree_on, shared))):
        for number in sorted(first.keys() | last.keys()):
            yield number, [periods.get(number, []) for periods in split]
    else:
        yield 0, list(tracks)


def _lag_s(video: TrackReader, audio: TrackReader) -> float:
    """How long after the video the audio starts. Tracks on unrelated clocks start together."""
    if not (video.has_clock and audio.has_clock):
        return 0
    half = _TS_CLOCK_S / 2
    lag_s = (audio.start_s - video.start_s + half) % _TS_CLOCK_S - half
    longer_by_s = audio.length_s - video.length_s
    ends_closer = abs(lag_s + longer_by_s) < abs(longer_by_s)
    return lag_s if abs(lag_s) < _SAME_START_S or ends_closer else 0

"""Judges whether each segment of a track is all there.

A host can serve a cut segment as if it were whole, and a playlist can overstate a whole one. So a
segment that holds less than was declared fails only if its own bytes also show a cut.
"""

from collections.abc import Iterator, Sequence

from app.media.errors import BrokenMedia
from app.media.mp4 import boxes, sniff, structure, ts
from app.media.mp4.parts import FetchedPart
from app.media.mp4.timeline import LONG_STEP_S, Interval

_EMPTY_S = 0.5  # A segment shorter than this may hold no start of a frame.
_EXACT_SHARE = 0.7
_NEIGHBOURS = 2


class AbsentSegment(BrokenMedia):
    """One that the manifest only implied turned out to be needed."""


def possible_gaps(segments: Sequence[FetchedPart]) -> Iterator[Interval]:
    """Raise if a segment is certainly cut, and yield the times at which one may be."""
    exact = sum(map(_is_exact, segments))
    has_exact_lengths = exact >= max(_EXACT_SHARE * (len(segments) - 1), 1)
    for index, this in enumerate(segments):
        after = segments[index + 1] if index + 1 < len(segments) else None
        declared_s = this.part.length_s
        if not this.part.is_segment or ((declared_s or 0) <= _EMPTY_S and not this.spans):
            continue
        if not this.spans:
            raise BrokenMedia(f"its segment {index + 1} holds no media")
        if this.absent_s:
            yield from _before_absent_segments(segments[: index + 1])
        elif after and after.part.period == this.part.period and not after.has_own_clock:
            if not after.part.gap_s:
                yield from _before_a_hole(segments, index)
        elif declared_s:
            shortest = min(this.spans.values(), key=lambda span: span.end - span.start)
            lacking_s = declared_s - (shortest.end - shortest.start)
            is_short = this.held_s < declared_s - this.part.slack_s
            is_mid_frame = lacking_s > 0.05 and not this.part.is_sized and _ends_mid_frame(this)
            if is_short and has_exact_lengths and (is_mid_frame or _lacks_frames(segments, index)):
                raise _cut_error(index, this)
            is_far_off = len(segments) == 1 and this.held_s < 0.8 * declared_s
            if is_mid_frame or (is_short and (has_exact_lengths or is_far_off)):
                yield shortest.shown_until, shortest.shown_until + lacking_s


def _before_absent_segments(segments: Sequence[FetchedPart]) -> Iterator[Interval]:
    """DASH's segment count is worked out from rounded lengths, so the last may not exist."""
    last = segments[-1]
    period = [segment for segment in segments if segment.part.period == last.part.period]
    declared_s = last.absent_s + sum(segment.part.length_s or 0 for segment in period)
    spans = [span for segment in period for span in segment.spans.values()]
    end = max(span.end for span in spans)
    missing_s = declared_s - (end - min(span.start for span in spans))
    if missing_s > min(1, (last.part.length_s or 0) / 2):
        raise AbsentSegment(f"its segment {len(segments) + 1} is missing")
    if missing_s > LONG_STEP_S:
        yield end, end + missing_s


def _is_exact(segment: FetchedPart) -> bool:
    declared_s = segment.part.length_s
    return declared_s is not None and abs(segment.held_s - declared_s) <= 0.15


def _before_a_hole(segments: Sequence[FetchedPart], index: int) -> Iterator[Interval]:
    this, after = segments[index : index + 2]
    for kind in this.spans.keys() & after.spans.keys():
        (start, end, last_s, *_), resumes = this.spans[kind], after.spans[kind].start
        hole_s = resumes - end
        if hole_s <= 0.6 * last_s + 0.01:
            continue
        if this.has_own_clock and index and _same_bytes(segments[index - 1], this):
            raise BrokenMedia(f"its segment {index + 1} is a copy of the one before")
        # The gap is a loss only if the playlist declared more than the segment holds.
        was_declared = (this.part.length_s or 0) - (end - start) > hole_s / 2
        follows = None if this.part.is_sized else _counters_continue(segments, index)
        is_cut = follows is False or (follows is None and hole_s > 0.2 and _ends_mid_frame(this))
        if was_declared and is_cut and not this.part.is_sized:
            raise _cut_error(index, this)
        is_still = was_declared and (follows or this.part.is_sized)
        if hole_s > LONG_STEP_S and hole_s > 0.9 * last_s and not is_still:
            yield end, resumes


def _counters_continue(segments: Sequence[FetchedPart], index: int) -> bool | None:
    """Whether the next segment's counters carry on from this one's. None if they never do."""
    this, after = segments[index : index + 2]
    nearby = range(max(index - _NEIGHBOURS, 0), min(index + _NEIGHBOURS + 1, len(segments) - 1))
    elsewhere = [_pair_continues(*segments[n : n + 2]) for n in nearby if n != index]
    if _pair_continues(this, after):
        return True if any(elsewhere) or not elsewhere else None
    if elsewhere:
        return False if 2 * sum(elsewhere) > len(elsewhere) else None
    return False if _is_ts(after) and not ts.counters_restart(after.path.read_bytes()) else None


def _pair_continues(this: FetchedPart, after: FetchedPart) -> bool:
    if _is_ts(this):
        return ts.counters_continue(this.path.read_bytes(), after.path.read_bytes())
    earlier, later = boxes.fragment_numbers(this.path), boxes.fragment_numbers(after.path)
    return bool(earlier and later) and earlier[-1] + 1 == later[0]


def _lacks_frames(segments: Sequence[FetchedPart], index: int) -> bool:
    """Whether a cut between two frames has taken a reordered frame, or audio that was held back."""
    this, before = segments[index], segments[max(index - 1, 0)]
    video, audio = this.spans.get("video"), this.spans.get("audio")
    if not video or this.part.is_sized or this.part.slack_s > _EMPTY_S or not _is_ts(this):
        return False
    unfilled_s = (video.shown_until - video.shown_from) - (video.end - video.start)
    if unfilled_s > video.last_s / 2:
        return True
    if not audio or video.shown_until - audio.end <= 1.5 * video.last_s:
        return False
    data = (before.path.read_bytes() if index else b"") + this.path.read_bytes()
    return ts.may_lack_audio(data, is_level=video.end - audio.end <= 1.5 * video.last_s)


def _ends_mid_frame(segment: FetchedPart) -> bool:
    if _is_ts(segment):
        return ts.ends_mid_frame(segment.path.read_bytes())
    return structure.ends_abruptly(segment.path)


def _is_ts(segment: FetchedPart) -> bool:
    return sniff.is_transport_stream(sniff.head_of(segment.path))


def _same_bytes(one: FetchedPart, other: FetchedPart) -> bool:
    return one.path != other.path and one.path.read_bytes() == other.path.read_bytes()


def _cut_error(index: int, segment: FetchedPart) -> BrokenMedia:
    end = min(span.end for span in segment.spans.values())
    return BrokenMedia(f"its segment {index + 1} is cut short, at {max(end, 0):.1f} s")

"""Warns of gaps, short tracks and missing audio in a video that has been read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from app.media.errors import BrokenMedia
from app.media.mp4 import boxes, segment_checks, sniff, structure
from app.media.mp4.parts import FetchedPart
from app.media.mp4.timeline import Interval, Timeline

MediaWarning = tuple[str, str]  # A code and a message.


@dataclass(frozen=True)
class Expected:
    """What the site or the manifest promised."""

    duration_s: float | None = None
    has_video: bool | None = None
    has_audio: bool | None = None
    language: str | None = None  # The audio's.
    languages: tuple[str, ...] = ()  # Of all the audio tracks on offer.
    gaps: tuple[Interval, ...] = ()  # What the playlist itself marks as missing.


@dataclass
class Period:
    """The part of a video between two discontinuities, where timestamps are continuous."""

    number: int
    start_s: float  # In the output.
    shift_s: float  # What turns the main track's own times into the output's.
    end_s: float = 0
    video: Timeline = field(default_factory=Timeline)
    audio: Timeline = field(default_factory=Timeline)


@dataclass
class Reading:
    periods: list[Period]
    tracks: list[list[FetchedPart]]

    @property
    def length_s(self) -> float:
        return self.periods[-1].end_s

    @property
    def has_audio(self) -> bool:
        return any(period.audio.packets for period in self.periods)


def check_timing(reading: Reading, expected: Expected) -> list[MediaWarning]:
    """Raise if a part of it is cut."""
    holes = [hole for track in reading.tracks for hole in segment_checks.possible_gaps(track)]
    files = [a.path for track in reading.tracks for a in track if not a.part.is_segment]
    heads = ((path, sniff.head_of(path)) for path in files)
    in_fragments = any(sniff.is_mp4(h) and b"moof" in boxes.kinds_in(path) for path, h in heads)
    for period in reading.periods:
        holes += period.video.closed_gaps + period.audio.closed_gaps + period.audio.holes()
        # A still image is one long frame, so it is a gap only if a fragment could be lost.
        if in_fragments and not period.audio.packets and period.video.is_steady:
            holes += period.video.holes()
    short_of_stated = list(_shorter_than_stated(reading, expected))
    shortfalls = [*short_of_stated, *_uneven(reading.periods)][:1]
    if any(map(structure.ends_abruptly, files)):
        # A cut takes from video and audio alike, if they share a file.
        if short_of_stated or (shortfalls and len(reading.tracks) > 1):
            raise BrokenMedia(f"it is cut short. {shortfalls[0][1]}")
        message = f"The file ends abruptly at {moment(reading.length_s)}, and may be cut short"
        shortfalls.append(("MEDIA_SHORT", message))
    warnings = [*_gaps([*holes, *expected.gaps]), *shortfalls]
    if expected.has_audio and not reading.has_audio:
        warnings.append(("NO_SOUND", "The video is silent, though its source says it has sound"))
    return warnings


def moment(seconds: float) -> str:
    if seconds < 60:
        return f"{max(seconds, 0):.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _gaps(holes: Iterable[Interval]) -> Iterator[MediaWarning]:
    merged: list[Interval] = []
    for start, end in sorted(holes):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    if merged:
        named = ", ".join(f"{moment(end - start)} at {moment(start)}" for start, end in merged[:3])
        more = f" and {len(merged) - 3} more" if len(merged) > 3 else ""
        kind = "a gap" if len(merged) == 1 else "gaps"
        yield ("MEDIA_GAP", f"The video has {kind} of {named}{more}")


def _shorter_than_stated(reading: Reading, expected: Expected) -> Iterator[MediaWarning]:
    """Sites round to whole seconds. If the clock starts late, a browser gives the end's time."""
    due_s, length_s = expected.duration_s or 0, reading.length_s
    ends_on_time = abs(length_s - reading.periods[-1].shift_s - due_s) <= 0.2
    if length_s < due_s * 0.99 - 1 and not ends_on_time:
        message = f"The video ends at {moment(length_s)} of the {moment(due_s)} that its site gives"
        yield ("MEDIA_SHORT", message)


def _uneven(periods: Sequence[Period]) -> Iterator[MediaWarning]:
    for period in periods:
        if period.video.packets < 2 or not period.audio.packets:
            continue
        lines = {"picture": period.video, "sound": period.audio}
        (name, short), (other, long) = sorted(lines.items(), key=lambda item: item[1].length_s)
        # A slide show's last slide is shown as long as the others, which no timestamp records.
        slack_s = max(1.5, min(long.length_s / 10, 10)) + 1.5 * period.video.longest_step_s
        if long.length_s - short.length_s <= slack_s:
            continue
        if short.start - long.start > long.shown_until - short.shown_until:
            times = f"starts at {moment(short.start)}, long after the {other}"
        else:
            times = (
                f"ends at {moment(short.shown_until)}, "
                f"and the {other} at {moment(long.shown_until)}"
            )
        yield ("TRACK_SHORT", f"The {name} {times}")

"""Reads subtitles from a stream's segments or from inside a file, and writes them as WebVTT."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from av.stream import Disposition

from app.media.errors import BrokenMedia
from app.media.mp4 import boxes, sniff
from app.media.mp4.containers import open_media, open_run
from app.media.mp4.parts import FetchedPart, Part, readable_together
from app.media.mp4.verdict import Period
from app.results.publish import Check

_TIME = r"(?:\d+:)?\d+:\d+[.,]\d+"
_TIMING = re.compile(rf"^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME})(.*)\n?((?:.+\n?)*)", re.MULTILINE)
_TOUCHING_S = 0.002
_TEXT_CODECS = ("mov_text", "subrip", "srt", "ass", "ssa", "webvtt", "text")
_MAX_TEXT_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True, order=True)
class Cue:
    start_s: float
    end_s: float
    text: str
    settings: str = ""

    def moved(self, by_s: float) -> "Cue":
        return replace(self, start_s=self.start_s + by_s, end_s=self.end_s + by_s)


def read_cues(text: str) -> Iterator[Cue]:
    """SubRip's are read too."""
    for start, end, settings, words in _TIMING.findall(re.sub(r"\r\n?", "\n", text)):
        yield Cue(_seconds(start), _seconds(end), words.strip(), settings.strip())


def clock_offset_s(text: str) -> float | None:
    """What turns an HLS segment's cue times into the times of the stream's own clock."""
    if not (line := re.search(r"X-TIMESTAMP-MAP=(.*)", text)):
        return None
    ticks, local = re.search(r"MPEGTS:(\d+)", line[1]), re.search(f"LOCAL:({_TIME})", line[1])
    return (int(ticks[1]) / 90_000 if ticks else 0) - (_seconds(local[1]) if local else 0)


def written(cues: Iterable[Cue]) -> str:
    """A cue that spans two segments is in both, whole or in halves, and comes out once."""
    merged: list[Cue] = []
    latest: dict[tuple[str, str], int] = {}
    for cue in sorted(cue for cue in cues if cue.text and cue.end_s > 0):
        place = latest.get((cue.text, cue.settings))
        if place is not None and cue.start_s <= merged[place].end_s + _TOUCHING_S:
            merged[place] = replace(merged[place], end_s=max(cue.end_s, merged[place].end_s))
        else:
            latest[cue.text, cue.settings] = len(merged)
            merged.append(cue)
    blocks = (
        f"{_stamp(cue.start_s)} --> {_stamp(cue.end_s)} {cue.settings}".rstrip()
        + "\n"
        + re.sub(r"\n\s*\n", "\n", cue.text)
        for cue in merged
    )
    return "\n\n".join(["WEBVTT", *blocks]) + "\n"


def _seconds(stamp: str) -> float:
    fields = reversed(stamp.replace(",", ".").split(":"))
    return sum(float(value) * 60.0**place for place, value in enumerate(fields))


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(max(seconds, 0) * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def cues_of_track(parts: Sequence[Part], periods: Sequence[Period]) -> Iterator[Cue]:
    """At their times in the saved video, whose `periods` give each discontinuity's offset."""
    numbered = {period.number: period for period in periods}
    for run in readable_together(parts, []):
        first = next(run)
        period = numbered.get(first.part.period, periods[0])
        if sniff.is_mp4(sniff.head_of(first.init or first.path)):
            yield from _placed(list(_in_mp4(first, run)), 0, period)
            continue
        offset_s = None
        for fetched in (first, *run):
            files = filter(None, (fetched.init, fetched.path))
            text = "\n".join(
                sniff.head_of(path, size=_MAX_TEXT_BYTES).decode("utf-8-sig", "replace")
                for path in files
            )
            if (stated_s := clock_offset_s(text)) is not None:
                offset_s = stated_s
            yield from _placed(list(_in_text(text)), offset_s, period)


def cues_in_file(
    path: Path, wanted: Callable[[str], bool], shift_s: float, check: Check
) -> dict[str, list[Cue]]:
    """The text tracks' cues by language. A full track is taken over one of signs alone."""
    with open_media(path) as media:
        texts = [s for s in media.streams.subtitles if s.codec_context and s.name in _TEXT_CODECS]
        chosen: dict[str, Any] = {}
        for stream in sorted(texts, key=lambda s: bool(s.disposition & Disposition.forced)):
            if wanted(language := stream.language or "und"):
                chosen.setdefault(language, stream)
        cues: dict[str, list[Cue]] = {language: [] for language in chosen}
        packets: Any = media.demux(list(chosen.values())) if chosen else ()
        for packet in packets:
            check()
            for subtitle in packet.decode() if packet.size and packet.pts is not None else ():
                words = subtitle.dialogue.decode(errors="replace")
                cue = Cue(*_times(packet), html.escape(words, quote=False).strip())
                cues[packet.stream.language or "und"].append(cue.moved(shift_s))
    return cues


def _placed(cues: list[Cue], offset_s: float | None, period: Period) -> Iterator[Cue]:
    """By the video's clock, unless that puts them outside it: then from the period's start."""
    by_clock = [] if offset_s is None else [offset_s + period.shift_s]
    for by_s in (*by_clock, 0, period.start_s):
        if any(period.start_s < c.end_s + by_s and c.start_s + by_s < period.end_s for c in cues):
            break
    else:
        by_s = (*by_clock, 0)[0]
    return (cue.moved(by_s) for cue in cues)


def _in_text(text: str) -> Iterator[Cue]:
    if not re.search(r"<(\w+:)?tt[\s>]", text[:4096]):
        if sniff.is_text(text[:100].encode()):
            raise BrokenMedia(sniff.TEXT_FOR_MEDIA)
        return read_cues(text)
    # yt-dlp takes a third of a second to load, and TTML is rare.
    from yt_dlp.utils import dfxp2srt

    try:
        subrip = dfxp2srt(text.strip().encode())
    except (ValueError, SyntaxError):  # Also for a segment in which nobody speaks.
        return iter(())
    return (replace(cue, text=re.sub("</?font.*?>", "", cue.text)) for cue in read_cues(subrip))


def _in_mp4(first: FetchedPart, rest: Iterator[FetchedPart]) -> Iterator[Cue]:
    with open_run(first, rest) as (media, _):
        for packet in media.demux():
            data = bytes(packet) if packet.size and packet.pts is not None else b""
            if data.lstrip().startswith(b"<"):
                yield from _in_text(data.partition(b"\x89PNG")[0].decode(errors="replace"))
            for cue in boxes.contents(data, b"vttc"):
                words, settings = (
                    b"".join(boxes.contents(cue, kind)) for kind in (b"payl", b"sttg")
                )
                texts = (text.decode(errors="replace").strip() for text in (words, settings))
                yield Cue(*_times(packet), *texts)


def _times(packet: Any) -> tuple[float, float]:
    tick = float(packet.time_base)
    return packet.pts * tick, (packet.pts + (packet.duration or 0)) * tick

"""Gathers a subtitle track's cues, from a stream's segments or from inside a file."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from av.stream import Disposition

from app.media.errors import BrokenMedia
from app.media.mp4 import boxes, sniff
from app.media.mp4.containers import open_media, open_run
from app.media.mp4.parts import FetchedPart, Part, readable_together
from app.media.mp4.verdict import Stage
from app.media.streams.webvtt import Cue, clock_offset_s, read_cues
from app.results.publish import Check

_TEXT_CODECS = ("mov_text", "subrip", "srt", "ass", "ssa", "webvtt", "text")
_MAX_TEXT_BYTES = 32 * 1024 * 1024


def cues_of_track(parts: Sequence[Part], stages: Sequence[Stage]) -> Iterator[Cue]:
    """At their times in the saved video, whose `stages` give each discontinuity's offset."""
    numbered = {stage.number: stage for stage in stages}
    for run in readable_together(parts, []):
        first = next(run)
        stage = numbered.get(first.part.stage, stages[0])
        if sniff.is_mp4(sniff.head_of(first.init or first.path)):
            yield from _placed(list(_in_mp4(first, run)), 0, stage)
            continue
        offset_s = None
        for arrival in (first, *run):
            files = filter(None, (arrival.init, arrival.path))
            text = "\n".join(
                sniff.head_of(path, size=_MAX_TEXT_BYTES).decode("utf-8-sig", "replace")
                for path in files
            )
            if (stated_s := clock_offset_s(text)) is not None:
                offset_s = stated_s
            yield from _placed(list(_in_text(text)), offset_s, stage)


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


def _placed(cues: list[Cue], offset_s: float | None, stage: Stage) -> Iterator[Cue]:
    """By the video's clock, unless that puts them outside it: then from the stage's start."""
    by_clock = [] if offset_s is None else [offset_s + stage.shift_s]
    for by_s in (*by_clock, 0, stage.start_s):
        if any(stage.start_s < c.end_s + by_s and c.start_s + by_s < stage.end_s for c in cues):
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

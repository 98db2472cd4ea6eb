"""Looks into a downloaded file, to see whether it is whole and can be saved as it is."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from app.media.errors import BrokenMedia
from app.media.mp4 import boxes, sniff, structure
from app.media.mp4.containers import audio_stream, codec_of, first_frame, open_media, video_stream
from app.media.mp4.verdict import moment

# Files of audio that need no other container.
_AUDIO_SUFFIXES = {
    **{
        name: f".{name}"
        for name in ("mp3", "flac", "wav", "ogg", "aiff", "caf", "amr", "wv", "ape")
    },
    "asf": ".wma",
}
# These state their length in a header. Other formats' is a guess, or takes in their subtitles.
_STATES_LENGTH = ("flac", "mxf", "ivf", "wv", "tta", "ape", "caf", "au", "w64")


@dataclass(frozen=True)
class Inspection:
    has_video: bool
    audio_tracks: int
    languages: tuple[str, ...]
    suffix: str | None  # If it can be saved as it is.
    stated_s: float | None

    def ensure_lasts(self, length_s: float) -> None:
        if self.stated_s and length_s < self.stated_s * 0.99 - 0.3:
            raise BrokenMedia(
                f"it lasts {moment(length_s)} of the {moment(self.stated_s)} it should"
            )


def inspect(path: Path) -> Inspection:
    structure.ensure_whole(path, by_index=True)
    head = sniff.head_of(path)
    if sniff.is_mp4(head) and b"mdat" not in boxes.kinds_in(path):
        raise BrokenMedia("it has a header and no media, like a stream's initialization segment")
    with open_media(path) as media:
        if "mp4" in media.format.name:
            _ensure_indexed_data(media, path.stat().st_size)
        video, audio = video_stream(media), audio_stream(media)
        if video and audio and _is_empty(path, video):
            video = None
        if not (video or audio):
            raise BrokenMedia("it has neither picture nor sound")
        suffix = _suffix(media, head, video, audio)
        if suffix and first_frame(media, video or audio) is None:
            raise BrokenMedia("no frame of it decodes")
        is_stated = media.format.name in _STATES_LENGTH or _flv_size(head) > path.stat().st_size
        stated_s = (media.duration or 0) / av.time_base if is_stated else None
        audio_tracks = len(media.streams.audio)
        return Inspection(bool(video), audio_tracks, languages_in(media), suffix, stated_s)


def languages_in(media: Any) -> tuple[str, ...]:
    return tuple(s.language for s in media.streams.audio if s.language not in (None, "und"))


def _ensure_indexed_data(media: Any, size: int) -> None:
    """The box that holds the media may leave its own size open, or overstate it."""
    for stream in media.streams:
        if len(index := stream.index_entries) and (end := index[-1].pos + index[-1].size) > size:
            raise BrokenMedia(f"it is cut short at {size} of {end} bytes")


def _is_empty(path: Path, stream: Any) -> bool:
    """A recorder with no camera can still announce video."""
    if len(stream.index_entries):
        return False
    with open_media(path) as media:
        return not any(packet.size for packet in media.demux(media.streams[stream.index]))


def _flv_size(head: bytes) -> float:
    """Tools leave it stale, so it counts only together with the length."""
    found = re.match(rb"FLV.*?filesize\0(.{8})", head, re.DOTALL)
    return struct.unpack(">d", found[1])[0] if found else 0


def _suffix(media: Any, head: bytes, video: Any, audio: Any) -> str | None:
    if "mp4" in media.format.name:
        is_quicktime = head[4:8] != b"ftyp" or head[8:12] == b"qt  "
        return None if is_quicktime else ".mp4" if video else ".m4a"
    suffix = None if video else _AUDIO_SUFFIXES.get(media.format.name)
    is_named_by_codec = suffix in (".ogg", ".mp3") and codec_of(audio) in ("opus", "mp2")
    return f".{codec_of(audio)}" if is_named_by_codec else suffix

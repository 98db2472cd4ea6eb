"""Opens media for reading with FFmpeg, which must never follow a reference out of the file."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.mp4.parts import FetchedPart, Joined
from app.media.streams.languages import same_language
from app.results.policy import state_of

# Playlist-like formats (hls, concat, dash) would open other files and URLs.
_FORMATS = (
    "mov,mpegts,matroska,ogg,flv,live_flv,avi,asf,mpeg,mxf,gxf,nut,rm,dv,wtv,swf,ivf,yuv4mpegpipe,"
    "gif,apng,mpjpeg,h261,h263,h264,hevc,vvc,obu,av1,m4v,mpegvideo,vc1,dirac,dnxhd,"
    "aac,loas,mp3,ac3,eac3,ac4,dts,dtshd,truehd,mlp,flac,wav,w64,aiff,caf,au,amr,amrnb,amrwb,"
    "ape,wv,tta,tak,mpc,mpc8,voc,oma,dsf,iamf"
)
_OPTIONS = {
    "format_whitelist": _FORMATS,
    "protocol_whitelist": "file",
    # A transport stream's audio may start late. Probing ends as soon as every stream is known.
    "analyzeduration": str(120 * av.time_base),
    "probesize": str(32 * 1024 * 1024),
}
# Tags may be in any encoding. PyAV 19 always reads them this way, and rejects the argument.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_STILL = Disposition.attached_pic | Disposition.timed_thumbnails
_COMMENTARY = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
_SIDE_DATA = ("timed_id3", "scte_35", "klv", "epg")
_FRAMES_TO_TRY = 50
_DISK_ERRORS: tuple[int, ...] = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
_DISK_ERRORS += (errno.ESTALE, errno.ENOTCONN, errno.ENODEV, errno.EMFILE)


class NoDecoder(Unavailable):
    """FFmpeg cannot work with a track, though a player may."""

    def __init__(self) -> None:
        super().__init__(Reason.UNSUPPORTED_MEDIA, "its codec is unknown")


@contextmanager
def open_media(source: Path | Joined) -> Iterator[InputContainer]:
    """FFmpeg's complaints about the content, also in the block, become `BrokenMedia`."""
    target: Any = str(source) if isinstance(source, Path) else source
    # AVI and program streams leave out the times of reordered frames.
    options = _OPTIONS | ({"fflags": "+genpts"} if isinstance(source, Path) else {})
    try:
        with av.open(target, "r", container_options=options, **_LENIENT_TAGS) as media:
            yield media
    except av.error.PatchWelcomeError as error:  # Such as a chain of Ogg files in differing forms.
        raise NoDecoder from error
    except av.FFmpegError as error:
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise
        if error.errno == errno.EIO and isinstance(source, Path):
            # FFmpeg also says this of a file that is cut short. A failing disk fails us too.
            state_of(source, lambda: None)
        raise BrokenMedia(f"it cannot be read as a video ({error.strerror})") from error


@contextmanager
def open_run(
    first: FetchedPart, rest: Iterator[FetchedPart]
) -> Iterator[tuple[InputContainer, Joined | None]]:
    if first.needs_seeking:
        with open_media(first.path) as media:
            yield media, None
    else:
        with Joined(first, rest) as joined, open_media(joined) as media:
            yield media, joined


def tags_in(path: Path) -> dict[str, str]:
    """Ogg keeps its tags with the stream."""
    with open_media(path) as media:
        return dict(media.streams[0].metadata if media.format.name == "ogg" else media.metadata)


def video_stream(media: InputContainer) -> Any:
    moving = [s for s in media.streams.video if not s.disposition & _STILL]
    if not (moving or media.streams.audio) and may_hide_video(media):
        raise NoDecoder
    # A transport stream can announce video or audio that it never carries.
    return _usable(moving, [s for s in moving if s.codec_context and s.codec_context.width])


def may_hide_video(media: InputContainer) -> bool:
    """In a transport stream, FFmpeg takes an unexpected codec, such as AV1, for data."""
    unknown = (s for s in media.streams if s.codec_context is None and s.type != "subtitle")
    return media.format.name == "mpegts" and any(s.name not in _SIDE_DATA for s in unknown)


def audio_stream(media: InputContainer, language: str | None = None) -> Any:
    """The one in `language`, else the default or the original."""

    def merit(stream: Any) -> tuple[bool, ...]:
        return (
            same_language(stream.language, language),
            not stream.disposition & _COMMENTARY,
            bool(stream.disposition & Disposition.default),
            bool(stream.disposition & Disposition.original),
        )

    audio_tracks = list(media.streams.audio)
    decodable = [s for s in audio_tracks if (c := s.codec_context) and c.sample_rate and c.channels]
    return _usable(audio_tracks, sorted(decodable, key=merit, reverse=True))


def _usable(streams: list[Any], usable: list[Any]) -> Any:
    if not usable and any(stream.codec_context is None for stream in streams):
        raise NoDecoder
    return usable[0] if usable else None


def codec_of(stream: Any) -> str:
    return str(stream.codec_context.codec.canonical_name)


def ensure_clear(packet: Any) -> None:
    if packet.has_sidedata("encryption_info") or "enc_key_id" in packet.stream.metadata:
        raise Unavailable(Reason.DRM)


def first_frame(media: InputContainer, stream: Any) -> Any:
    """None if nothing decodes. Noise can pass for a frame of audio, so most of those must."""
    first, good, bad, unsupported = None, 0, 0, 0
    for packet in media.demux(stream):
        ensure_clear(packet)
        try:
            frames = stream.codec_context.decode(packet if packet.size else None)
        except av.FFmpegError as error:
            bad += 1
            unsupported += isinstance(error, av.error.PatchWelcomeError)
            continue
        if frames and stream.type == "video":
            return frames[0]
        first, good = first or next(iter(frames), None), good + len(frames)
        if good >= _FRAMES_TO_TRY:
            break
    if not good and unsupported == bad > 0:
        raise NoDecoder
    return first if good > bad else None

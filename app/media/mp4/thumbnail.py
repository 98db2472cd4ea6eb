"""Checks images, and makes a video's thumbnail from the post's own image or else a frame."""

import io
import logging
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import av.filter

from app.media.mp4.containers import codec_of, first_frame, open_media, video_stream

_IMAGES = {"format_whitelist": "jpeg_pipe,png_pipe,webp_pipe,gif,gif_pipe,bmp_pipe,mov"}
_MAX_PIXELS = {"max_pixels": str(64 * 1024 * 1024)}
_SUFFIXES = {"mjpeg": ".jpg", "hevc": ".heic", "av1": ".avif"}

log = logging.getLogger(__name__)


def make_thumbnail(image: bytes | None, video: Path) -> bytes | None:
    """Always a JPEG. None if neither way works, which is no reason to lose the video."""
    with suppress(Exception):
        if image:
            codec, frame = _decode(image)
            return image if codec == "mjpeg" else _jpeg(frame)
    try:
        return _from_video(video)
    except Exception as error:
        log.info("No thumbnail could be made: %s", type(error).__name__)
        return None


def image_suffix(data: bytes) -> str | None:
    """None unless the data is a whole image."""
    try:
        codec, _ = _decode(data)
    except (av.FFmpegError, StopIteration, IndexError):
        return None
    # A JPEG that is cut short still decodes, but its last scan has no end marker.
    if codec == "mjpeg" and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda"):
        return None
    return _SUFFIXES.get(codec, f".{codec}")


def _decode(data: bytes) -> tuple[str, av.VideoFrame]:
    with av.open(io.BytesIO(data), "r", container_options=_IMAGES, options=_MAX_PIXELS) as image:
        return codec_of(image.streams.video[0]), next(image.decode(video=0))


def _from_video(path: Path) -> bytes | None:
    with open_media(path) as media:
        stream = video_stream(media)
        if stream is None:  # Audio alone may have a cover.
            return _jpeg(next(media.decode(video=0))) if media.streams.video else None
        # Videos often open on black, so take the key frame at a tenth of the way.
        media.seek((media.start_time or 0) + (media.duration or 0) // 10)
        return _jpeg(_as_shown(first_frame(media, stream), stream.sample_aspect_ratio))


def _as_shown(frame: Any, pixel_shape: Any) -> Any:
    """Upright, and with square pixels."""
    turns = round(frame.rotation / 90) % 4
    frame = frame.reformat(width=max(round(frame.width * min(float(pixel_shape or 1), 4)), 1))
    if not turns:
        return frame
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    turning = [graph.add("transpose", "cclock") for _ in range(turns)]
    graph.link_nodes(source, *turning, graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull()


def _jpeg(frame: av.VideoFrame) -> bytes:
    encoder: Any = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuvj420p"
    encoder.time_base, encoder.qmin, encoder.qmax = Fraction(1), 3, 3
    frame.pts = None
    return b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))

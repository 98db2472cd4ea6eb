"""Generates small videos for the demo, the tests and the benchmarks."""

import math
import tempfile
from array import array
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

FPS = 25
_AUDIO_BLOCK = 1024


def sample_video(seconds: float = 2, **options: Any) -> bytes:
    """An MP4 with its index in front. `options` are those of `write_sample`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        write_sample(path, seconds, **{"muxer": {"movflags": "faststart"}, **options})
        return path.read_bytes()


def write_sample(
    path: Path,
    seconds: float,
    *,
    height: int = 180,
    video: str | None = "libx264",
    audio: str | None = "aac",
    sample_rate: int = 48_000,
    muxer: dict[str, str] | None = None,
) -> None:
    """A moving gradient with a tone, and a key frame each second.

    The suffix picks the format: `index.m3u8` writes HLS, which `muxer` tunes with FFmpeg's options.
    """
    with av.open(str(path), "w", options=muxer or {}) as output:
        video_stream: Any = video and output.add_stream(video, rate=FPS)
        if video_stream:
            encoder = video_stream.codec_context
            encoder.width, encoder.height = height * 8 // 9 * 2, height
            encoder.pix_fmt, encoder.gop_size = "yuv420p", FPS
            if video == "libx264":
                encoder.options = {"preset": "veryfast", "sc_threshold": "0"}
        audio_stream: Any = audio and output.add_stream(audio, rate=sample_rate)
        if audio_stream:
            audio_stream.codec_context.layout = "mono"
        samples = 0
        for index in range(round(seconds * FPS)):
            if video_stream:
                output.mux(video_stream.encode(_gradient(index, encoder.width, height)))
            while audio_stream and samples < (index + 1) * sample_rate / FPS:
                output.mux(audio_stream.encode(_tone(samples, sample_rate)))
                samples += _AUDIO_BLOCK
        for stream in filter(None, (video_stream, audio_stream)):
            output.mux(stream.encode(None))


def _gradient(index: int, width: int, height: int) -> av.VideoFrame:
    frame = av.VideoFrame(width, height, "yuv420p")
    luma, blue, red = frame.planes
    luma.update(bytes((x + 4 * index) % 256 for x in range(luma.line_size)) * luma.height)
    blue.update(bytes([170]) * blue.buffer_size)
    red.update(bytes([100]) * red.buffer_size)
    frame.pts, frame.time_base = index, Fraction(1, FPS)
    return frame


def _tone(start: int, sample_rate: int) -> av.AudioFrame:
    frame = av.AudioFrame("s16", "mono", _AUDIO_BLOCK)
    step = 2 * math.pi * 440 / sample_rate
    wave = array("h", (int(4000 * math.sin(step * (start + n))) for n in range(_AUDIO_BLOCK)))
    frame.planes[0].update(wave.tobytes())
    frame.sample_rate, frame.pts, frame.time_base = sample_rate, start, Fraction(1, sample_rate)
    return frame

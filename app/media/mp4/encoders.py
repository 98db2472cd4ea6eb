"""Turns video into H.264 and audio into AAC, where they cannot be copied."""

import struct
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import av

from app.media.mp4.reader import Feed

AAC_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000)

_TICK = Fraction(1, 90_000)
_LEAST_TICKS = 90
_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}
_BITS_A_CHANNEL = 96_000
_PAUSE_S = 0.1

Write = Callable[[Any], None]


class _Encoder:
    """A damaged frame is left out, as a player would, and its time is kept in `damaged_at`."""

    def __init__(self, context: Any, write: Write) -> None:
        self.damaged_at: float | None = None
        self._context = context
        self._write = write
        self._next: int | None = None  # The time that the next frame is due, in ticks.

    def feed(self, source: Any) -> Feed:
        tick = float(source.time_base)

        def convert(packet: Any) -> None:
            try:
                frames = source.codec_context.decode(packet)
            except av.FFmpegError:
                # A broadcast starts anywhere, so the frames before the first good one do not count.
                if packet is not None and self._next is not None and self.damaged_at is None:
                    self.damaged_at = packet.pts * tick
                return
            for frame in frames:
                self._add(frame, tick)

        return convert

    def finish(self) -> None:
        self._encode(None)

    def _add(self, frame: Any, tick: float) -> None:
        raise NotImplementedError

    def _encode(self, frame: Any) -> None:
        for packet in self._context.encode(frame):
            self._write(packet)


class VideoEncoder(_Encoder):
    def __init__(self, stream: Any, write: Write, template: Any, first_frame: Any) -> None:
        context = stream.codec_context
        super().__init__(context, write)
        size = first_frame.width, first_frame.height
        context.width, context.height = (max(side // 2 * 2, 2) for side in size)
        context.pix_fmt, context.time_base = "yuv420p", _TICK
        context.options = {"preset": "veryfast", "crf": "18"}
        if template.sample_aspect_ratio:
            context.sample_aspect_ratio = template.sample_aspect_ratio
        if not (first_frame.format.is_rgb or first_frame.format.has_palette):
            for name in ("color_range", "color_primaries", "color_trc", "colorspace"):
                setattr(context, name, getattr(template.codec_context, name))
        if matrix := first_frame.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(struct.unpack("9i", bytes(matrix)))
        self._step = round(1 / float(context.framerate) / _TICK)
        # Some containers know only the order of decoding, which is then the frames' own order.
        self._has_times = not lacks_frame_times(template)

    def _add(self, frame: Any, tick: float) -> None:
        stamp = frame.pts if self._has_times else frame.dts
        due = None if stamp is None else round(stamp * tick / _TICK)
        if self._next is not None:
            # Overlapping frames are shown briefly, so that the later ones stay on time.
            due = self._next if due is None else max(due, self._next - self._step + _LEAST_TICKS)
        self._next = (due or 0) + self._step
        frame.pts, frame.time_base, frame.pict_type = due or 0, _TICK, 0
        self._encode(frame)


class AudioEncoder(_Encoder):
    """A pause becomes silence, since players would otherwise run the audio ahead."""

    _resampler: Any = None
    _form: object = None

    def finish(self) -> None:
        self._resample(None)
        super().finish()

    def _add(self, frame: Any, tick: float) -> None:
        context, rate = self._context, self._context.sample_rate
        due = None if frame.pts is None else round(frame.pts * tick * rate)
        if self._next is None:
            self._next = due or 0
        while due is not None and due - self._next > _PAUSE_S * rate:
            silence = av.AudioFrame("fltp", context.layout, min(due - self._next, rate))
            for plane in silence.planes:
                plane.update(bytes(plane.buffer_size))
            self._append(silence)
        if (form := (frame.format.name, frame.layout.name, frame.sample_rate)) != self._form:
            self._resample(None)
            self._form, self._resampler = form, av.AudioResampler("fltp", context.layout, rate)
        frame.pts = None
        self._resample(frame)

    def _resample(self, frame: Any) -> None:
        for converted in self._resampler.resample(frame) if self._resampler else ():
            self._append(converted)

    def _append(self, frame: Any) -> None:
        frame.sample_rate = rate = self._context.sample_rate
        frame.pts, frame.time_base = self._next, Fraction(1, rate)
        self._next += frame.samples
        self._encode(frame)


def set_up_aac(context: Any, rate: int, channels: int) -> Any:
    context.sample_rate = rate = rate if rate in AAC_RATES else 48000
    context.layout, context.format = _LAYOUTS.get(channels, "stereo"), "fltp"
    context.time_base = Fraction(1, rate)
    context.bit_rate = min(_BITS_A_CHANNEL, 4 * rate) * context.layout.nb_channels
    return context


def lacks_frame_times(video: Any) -> bool:
    """FFmpeg can work out when MPEG-2's reordered frames are shown, but not H.264's."""
    context = video.codec_context
    is_bare = video.container.format.name in ("avi", "asf", "mpeg", "h264", "hevc", "vvc")
    return is_bare and context.name in ("h264", "hevc", "vvc") and context.has_b_frames

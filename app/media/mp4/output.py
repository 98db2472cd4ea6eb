"""A stream of the output file, and how packets are copied into it."""

import errno
import struct
from typing import Any

import av

from app.media.mp4.containers import codec_of
from app.media.mp4.encoders import AAC_RATES, AudioEncoder, set_up_aac
from app.media.mp4.reader import Feed

_LEAST_STEP_S = 0.0002
_OVERLAP_S = 0.05
# These containers frame each packet in a way of their own, which the muxer takes off.
_FRAMING = ("mpegts", "aac", "mpeg", "h264", "hevc")


class CannotCopy(Exception):
    """The "video" or the "audio" cannot be copied, and must be encoded."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


class Writer:
    def __init__(self, output: Any, stream: Any) -> None:
        self.stream = stream
        self._mux = output.mux_one
        self._is_audio = stream.type == "audio"
        self._latest_s = float("-inf")

    def write(self, packet: Any, tick: float | None = None) -> None:
        """MP4 needs rising decoding times, which an overlap between segments would break."""
        tick = tick or float(packet.time_base)
        time = packet.dts * tick
        if time < self._latest_s + _LEAST_STEP_S:
            if self._is_audio and time < self._latest_s - _OVERLAP_S:
                return  # Players play audio that repeats, and fall behind the video.
            packet.dts = int((self._latest_s + _LEAST_STEP_S) / tick) + 1
            packet.pts = max(packet.pts, packet.dts)
            time = packet.dts * tick
        self._latest_s = time
        packet.stream = self.stream
        try:
            self._mux(packet)
        except av.FFmpegError as error:
            if error.errno == errno.EIO:  # A plain `OSError` is never blamed on the video.
                raise OSError(error.errno, error.strerror, error.filename) from error
            if isinstance(error, OSError):
                raise
            raise CannotCopy(self.stream.type) from error


class Copier:
    def __init__(self, output: Any, template: Any, *, may_change: bool) -> None:
        try:
            stream = output.add_stream_from_template(template, opaque=True)
        except ValueError as error:
            raise CannotCopy(template.type) from error
        if template.type == "video" and template.sample_aspect_ratio:
            stream.codec_context.sample_aspect_ratio = template.sample_aspect_ratio
        # Apple's players want this tag, but with it the muxer drops parameters that change.
        if codec_of(template) == "hevc" and not may_change:
            stream.codec_context.codec_tag = "hvc1"
        self.stream = stream
        self._writer = Writer(output, stream)
        self._form = _form(template)
        self._extradata = template.codec_context.extradata
        self._has_switched = False

    def feed(self, source: Any) -> Feed:
        if _form(source) != self._form:
            return self._converted(source)
        # MP4 keeps one set of H.264 or H.265 parameters; others must travel with the key frames.
        extradata = source.codec_context.extradata
        self._has_switched |= extradata != self._extradata
        prefix = _parameter_sets(codec_of(source), extradata) if self._has_switched else b""
        write, tick = self._writer.write, float(source.time_base)

        def copy(packet: Any) -> None:
            if packet is not None:
                write(_prefixed(prefix, packet) if prefix and packet.is_keyframe else packet, tick)

        return copy

    def finish(self) -> None:
        pass

    def _converted(self, source: Any) -> Feed:
        """An advert's audio is encoded to match the rest, which stays as it is."""
        codec, is_framed, *audio = self._form
        if codec != "aac" or audio[0] not in AAC_RATES or audio[1] > 2 or audio[2] != "LC":
            raise CannotCopy(source.type)
        rate, channels, _ = audio

        def write(packet: Any) -> None:
            header = _adts(rate, channels, packet.size) if is_framed else b""
            self._writer.write(_prefixed(header, packet))

        encoder = AudioEncoder(
            set_up_aac(av.CodecContext.create("aac", "w"), rate, channels), write
        )
        encode = encoder.feed(source)

        def convert(packet: Any) -> None:
            encode(packet)
            if packet is None:
                encoder.finish()

        return convert


def _form(stream: Any) -> tuple[Any, ...]:
    """The codec parameters that all packets of an output stream must share."""
    form = codec_of(stream), stream.container.format.name in _FRAMING
    if stream.type == "audio":
        context = stream.codec_context
        return *form, context.sample_rate, context.channels, context.profile
    return form


def _adts(rate: int, channels: int, size: int) -> bytes:
    """The header of an AAC-LC packet in a transport stream."""
    index = AAC_RATES.index(rate)
    bits = 0xFFF1 << 40 | 1 << 38 | index << 34 | channels << 30 | (size + 7) << 13 | 0x1FFC
    return bits.to_bytes(7)


def _parameter_sets(codec: str, record: bytes | None) -> bytes:
    """The units of an avcC or hvcC record, framed as in a packet. Transport streams have none."""
    if codec not in ("h264", "hevc") or not record or record[0] != 1:
        return b""
    units = b""
    position, groups = (5, 2) if codec == "h264" else (23, record[22])
    for group in range(groups):
        if codec == "h264":
            count, position = record[position] & (0xFF if group else 0x1F), position + 1
        else:
            count, position = int.from_bytes(record[position + 1 : position + 3]), position + 3
        for _ in range(count):
            size = int.from_bytes(record[position : position + 2])
            units += struct.pack(">I", size) + record[position + 2 : position + 2 + size]
            position += 2 + size
    return units


def _prefixed(prefix: bytes, packet: Any) -> Any:
    longer: Any = av.Packet(prefix + bytes(packet))
    longer.dts, longer.pts, longer.duration = packet.dts, packet.pts, packet.duration
    longer.time_base, longer.is_keyframe = packet.time_base, True
    return longer

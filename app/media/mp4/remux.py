"""Writes tracks into one tagged file, copying their packets wherever it can hold them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.output import OutputSpec
from app.media.mp4.containers import (
    audio_stream,
    codec_of,
    first_frame,
    open_media,
    open_run,
    video_stream,
)
from app.media.mp4.encoders import AudioEncoder, VideoEncoder, lacks_frame_times, set_up_aac
from app.media.mp4.inspection import languages_in
from app.media.mp4.interleave import Track, interleave
from app.media.mp4.output import CannotCopy, Copier, Writer
from app.media.mp4.parts import readable_together
from app.media.mp4.tags import Chapter, Tags, storable
from app.media.mp4.verdict import Reading
from app.media.streams.languages import iso_639_2
from app.results.publish import Check

_FITS_MP4 = {
    *("h264", "hevc", "vvc", "av1", "vp9", "mpeg4"),
    *("aac", "mp3", "ac3", "eac3", "opus", "flac", "alac"),
}
# The format and suffix for audio alone. Matroska holds any other codec.
_AUDIO_FILES = {
    **dict.fromkeys(("aac", "alac", "ac3", "eac3"), ("mp4", ".m4a")),
    **dict.fromkeys(("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le"), ("wav", ".wav")),
    "mp2": ("mp2", ".mp2"),
    "mp3": ("mp3", ".mp3"),
    "opus": ("opus", ".opus"),
    "vorbis": ("ogg", ".ogg"),
    "flac": ("flac", ".flac"),
}
_HOLDS_A_COVER = ("mp3", "mp4", "flac")
_OF_THE_CONTAINER = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration")


@dataclass(frozen=True)
class Built:
    path: Path
    reading: Reading
    has_video: bool
    languages: tuple[str, ...] = ()  # Of the audio tracks that there were to choose from.
    damaged_at: float | None = None


def remux(tracks: Sequence[Track], spec: OutputSpec, audio_only: bool, check: Check) -> Built:
    """The spec's target gets the suffix that suits what it holds."""
    encoded: set[str] = set()
    while True:
        try:
            return _remux(tracks, spec, audio_only, encoded, check)
        except CannotCopy as refusal:
            # A refused header does not say which stream is at fault.
            left = [kind for kind in (refusal.kind, "audio", "video") if kind not in encoded]
            if not left:
                raise BrokenMedia("no frame of it decodes") from refusal
            encoded.add(left[0])


def _remux(
    tracks: Sequence[Track], spec: OutputSpec, audio_only: bool, encoded: set[str], check: Check
) -> Built:
    with ExitStack() as writing:
        with _templates(tracks, audio_only, spec.choices.audio_language) as (video, audio):
            muxer, suffix = "mp4", ".mp4"
            if not video:
                codec = "aac" if "audio" in encoded else codec_of(audio)
                muxer, suffix = _AUDIO_FILES.get(codec, ("matroska", ".mka"))
            path = spec.target.with_suffix(suffix)
            output = writing.enter_context(_open_output(path, muxer))
            _describe(output, video or audio, spec.tags)
            outputs: dict[str, Any] = {}
            if video:
                may_change = len({part.period for part in tracks[0]}) > 1
                outputs["video"] = _video_output(output, video, "video" in encoded, may_change)
            if audio:
                copies = "audio" not in encoded and (not video or codec_of(audio) in _FITS_MP4)
                outputs["audio"] = _audio_output(output, audio, copies)
                if language := iso_639_2(spec.expected.language or audio.language):
                    output.streams[-1].metadata["language"] = language
            if not video and muxer in _HOLDS_A_COVER:
                _copy_cover(output, audio.container)
            languages = languages_in(audio.container) if audio else ()
        feeds = {kind: sink.feed for kind, sink in outputs.items()}
        reading = interleave(tracks, feeds, spec.choices.audio_language, check)
        for sink in outputs.values():
            sink.finish()
    _ensure_plays(path, "video" if video else "audio")
    damage = [at for o in outputs.values() if (at := getattr(o, "damaged_at", None)) is not None]
    return Built(path, reading, "video" in outputs, languages, min(damage, default=None))


@contextmanager
def _templates(
    tracks: Sequence[Track], audio_only: bool, language: str | None
) -> Iterator[tuple[Any, Any]]:
    """The first video and the first audio: an advert may come first, and be silent."""
    with ExitStack() as kept:
        video = audio = None
        for track in tracks:
            needs_video = track is tracks[0] and not audio_only
            needs_audio = track is tracks[-1]
            for run in readable_together(track, []) if needs_video or needs_audio else ():
                with ExitStack() as opened:
                    media, _ = opened.enter_context(open_run(next(run), run))
                    new_video = video_stream(media) if needs_video else None
                    new_audio = audio_stream(media, language) if needs_audio else None
                    if new_video or new_audio:
                        kept.push(opened.pop_all())
                video, audio = video or new_video, audio or new_audio
                needs_video, needs_audio = (
                    needs_video and not new_video,
                    needs_audio and not new_audio,
                )
                if not (needs_video or needs_audio):
                    break
        if not audio and len(tracks) > 1:
            raise BrokenMedia("its audio track has no sound")
        if not audio and audio_only:
            raise Unavailable(Reason.UNSUPPORTED_MEDIA, "it has no sound to save")
        if not (video or audio):
            raise BrokenMedia("it has neither picture nor sound")
        yield video, audio


@contextmanager
def _open_output(path: Path, muxer: str) -> Iterator[Any]:
    # Without "unofficial", Dolby Vision and 360° video lose the boxes that mark them.
    options = {"strict": "unofficial"} | ({"brand": "M4A "} if path.suffix == ".m4a" else {})
    output = av.open(str(path), "w", format=muxer, container_options=options)
    try:
        yield output
    except BaseException:
        with suppress(av.FFmpegError):
            output.close()
        path.unlink(missing_ok=True)
        raise
    try:
        output.close()
    except (av.InvalidDataError, av.ArgumentError) as error:
        raise CannotCopy("audio") from error


def _video_output(output: Any, template: Any, must_encode: bool, may_change: bool) -> Any:
    if codec_of(template) in _FITS_MP4 and not must_encode and not lacks_frame_times(template):
        return Copier(output, template, may_change=may_change)
    if (frame := first_frame(template.container, template)) is None:
        raise BrokenMedia("no frame of it decodes")
    rate = float(template.guessed_rate or 30)
    stream = output.add_stream("libx264", rate=Fraction(min(rate, 240)).limit_denominator(1001))
    return VideoEncoder(stream, Writer(output, stream).write, template, frame)


def _audio_output(output: Any, template: Any, copies: bool) -> Any:
    if copies:
        return Copier(output, template, may_change=False)
    stream = output.add_stream("aac")
    source = template.codec_context
    context = set_up_aac(stream.codec_context, source.sample_rate, source.channels)
    return AudioEncoder(context, Writer(output, stream).write)


def _copy_cover(output: Any, media: Any) -> None:
    for stream in media.streams.video:
        if stream.disposition & Disposition.attached_pic and codec_of(stream) in ("mjpeg", "png"):
            packet = next(media.demux(stream))
            if packet.size and stream.codec_context.width:
                packet.stream = cover = output.add_stream_from_template(stream, opaque=True)
                cover.disposition = Disposition.attached_pic
                cover.metadata.update(
                    {storable(k): storable(v) for k, v in stream.metadata.items()}
                )
                packet.pts = packet.dts = 0
                output.mux_one(packet)
                return


def _describe(output: Any, template: Any, tags: Tags) -> None:
    """The source's own tags and chapters stay, where the site gives none in their place."""
    media = template.container
    own = media.metadata | (template.metadata if media.format.name == "ogg" else {})
    kept = {storable(name).lower(): storable(text) for name, text in own.items()}
    kept = {name: text for name, text in kept.items() if name not in _OF_THE_CONTAINER}
    given = tags.by_ffmpeg_name()
    output.metadata.update(kept | given if tags.are_worth_writing else given | kept)
    start_s = (media.start_time or 0) / av.time_base
    chapters = tags.chapters or [
        Chapter(
            chapter["metadata"].get("title", ""),
            *(chapter[edge] * float(chapter["time_base"]) - start_s for edge in ("start", "end")),
        )
        for chapter in media.chapters()
    ]
    output.set_chapters(
        [
            {
                "id": number,
                "start": round(max(chapter.start_s, 0) * 1000),
                "end": round(chapter.end_s * 1000),
                "time_base": Fraction(1, 1000),
                "metadata": {"title": storable(chapter.title)},
            }
            for number, chapter in enumerate(sorted(chapters, key=lambda c: c.start_s), 1)
            if chapter.end_s > max(chapter.start_s, 0)
        ]
    )


def _ensure_plays(path: Path, kind: str) -> None:
    frame = None
    with suppress(BrokenMedia), open_media(path) as media:
        stream = video_stream(media) if kind == "video" else audio_stream(media)
        frame = stream and first_frame(media, stream)
    if frame is None:
        path.unlink(missing_ok=True)
        raise CannotCopy(kind)

"""Joins, validates and tags a video's tracks, and writes its subtitles."""

import itertools
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from app.core.errors import JobError, Snooze
from app.jobs.running.context import JobContext
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.output import Assembled, OutputSpec
from app.media.mp4.containers import (
    NoDecoder,
    ensure_clear,
    may_hide_video,
    open_media,
    open_run,
)
from app.media.mp4.inspection import Inspection, inspect
from app.media.mp4.interleave import Track, interleave
from app.media.mp4.parts import readable_together
from app.media.mp4.remux import Built, remux
from app.media.mp4.subtitles import Cue, cues_in_file, cues_of_track, written
from app.media.mp4.verdict import MediaWarning, check_timing, moment
from app.media.streams.languages import name_safe, same_language

_RESERVE_EVERY_BYTES = 8 * 1024 * 1024
_PACKETS_TO_CHECK = 20

Texts = Mapping[str, Callable[[], Track]]  # Subtitle tracks by language, fetched on a call.


def assemble(
    tracks: Sequence[Track], spec: OutputSpec, context: JobContext, texts: Texts
) -> Assembled:
    """A second track is the audio. A file that needs no change is not copied."""
    if spec.choices.audio_only:
        tracks = tracks[-1:]
    files = [p.file() for track in tracks for p in track if not p.is_segment]
    try:
        built = _build(tracks, list(filter(None, files)), spec, context)
    except NoDecoder:
        return _concatenate(tracks, spec, context)
    warnings = [*check_timing(built.reading, spec.expected), *_warnings(built, spec)]
    cues: dict[str, list[Cue]] = {}
    for language, fetch in texts.items():
        try:
            cues[language] = list(cues_of_track(fetch(), built.reading.periods))
        except JobError as error:
            if isinstance(error, Snooze) and error.code == "DISK_FULL":
                raise
            message = f"The {name_safe(language)} subtitles could not be saved: {error}"
            warnings.append(("SUBTITLES_MISSING", message))
    if spec.choices.subtitles and len(tracks[0]) == 1 and files and files[0]:
        shift_s = 0 if built.path.samefile(files[0]) else built.reading.periods[0].shift_s
        cues = cues_in_file(files[0], spec.choices.wants_subtitles, shift_s, context.alive) | cues
    subtitles = _write_subtitles(cues, spec.target)
    return Assembled(built.path, built.has_video, warnings, subtitles, built.reading.length_s)


def _build(
    tracks: Sequence[Track], files: list[Path], spec: OutputSpec, context: JobContext
) -> Built:
    choices = spec.choices
    inspected = {file: inspect(file) for file in files}
    is_one_file = len(files) == len(tracks) == len(tracks[0]) == 1
    if is_one_file and (found := inspected[files[0]]).suffix and _is_fine_as_it_is(found, spec):
        reading = interleave(tracks, {}, choices.audio_language, context.alive)
        path = _renamed(files[0], found.suffix)
        built = Built(path, reading, found.has_video, found.languages)
    else:
        context.reserve(spec.target.parent, sum(file.stat().st_size for file in files))
        is_audio = choices.audio_only or (is_one_file and not inspected[files[0]].has_video)
        built = remux(tracks, spec, is_audio, _check_with_reservations(spec.target, context))
    if not (built.has_video or choices.audio_only) and _hides_video(tracks[0], spec):
        raise NoDecoder
    for fetched in (fetched for track in built.reading.tracks for fetched in track):
        if fetched.path in inspected:
            inspected[fetched.path].ensure_lasts(fetched.held_s)
    return built


def _is_fine_as_it_is(found: Inspection, spec: OutputSpec) -> bool:
    choices = spec.choices
    must_choose = found.audio_tracks > 1 and choices.audio_language
    must_strip = found.has_video and choices.audio_only
    return not (must_choose or must_strip or spec.tags.are_worth_writing)


def _renamed(file: Path, suffix: str) -> Path:
    """Link it under a new name. The old one stays, in case this attempt is interrupted."""
    named = file.with_name(f"saved{suffix}")
    named.unlink(missing_ok=True)
    try:
        named.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, named)
    return named


def _check_with_reservations(target: Path, context: JobContext) -> Callable[[], None]:
    """A stream is joined while it arrives, so the file grows as the received bytes do."""
    reserved_at = context.latest.bytes_done or 0

    def check() -> None:
        nonlocal reserved_at
        context.alive()
        received = context.latest.bytes_done or 0
        if received > reserved_at + min(reserved_at, _RESERVE_EVERY_BYTES):
            context.reserve(target.parent, received - reserved_at)
            reserved_at = received

    return check


def _warnings(built: Built, spec: OutputSpec) -> Iterator[MediaWarning]:
    if built.damaged_at is not None:
        at = moment(built.damaged_at)
        yield "MEDIA_DAMAGED", f"Frames that do not decode were left out at {at}"
    if spec.expected.has_video and not (built.has_video or spec.choices.audio_only):
        yield "NO_PICTURE", "Only sound arrived, though its source says it has a picture"
    wanted, offered = spec.choices.audio_language, spec.expected.languages or built.languages
    # The label of a file's only track is often a default.
    is_labelled = spec.expected.languages or len(offered) > 1
    if wanted and is_labelled and not any(same_language(wanted, one) for one in offered):
        names = ", ".join(map(name_safe, offered))
        yield "LANGUAGE_MISSING", f"The video has no sound in {wanted}, only in {names}"


def _hides_video(track: Track, spec: OutputSpec) -> bool:
    run = next(readable_together(track, []))
    with open_run(next(run), run) as (media, _):
        return spec.expected.has_video is not False and may_hide_video(media)


def _concatenate(tracks: Sequence[Track], spec: OutputSpec, context: JobContext) -> Assembled:
    """The last resort for a codec that FFmpeg lacks, such as AC-4: the bytes, end to end."""
    parts_read = [list(run) for run in readable_together(tracks[0], [])]
    if len(tracks) > 1 or len(parts_read) > 1:
        raise NoDecoder
    paths = [path for path in (parts_read[0][0].init, *(a.path for a in parts_read[0])) if path]
    context.reserve(spec.target.parent, sum(path.stat().st_size for path in paths))
    joined = spec.target.with_suffix(".joined")
    with joined.open("wb") as target:
        for path in paths:
            with path.open("rb") as source:
                while block := source.read(1024 * 1024):
                    target.write(block)
                    context.alive()
    with open_media(joined) as media:
        packets = list(itertools.islice((p for p in media.demux() if p.size), _PACKETS_TO_CHECK))
        if not packets:
            raise BrokenMedia("it has neither picture nor sound")
        for packet in packets:
            ensure_clear(packet)
        is_promised = spec.expected.has_video
        has_video = bool(media.streams.video or is_promised or may_hide_video(media))
        suffix = media.format.name.partition(",")[0]
    if spec.choices.audio_only and has_video:
        raise Unavailable(Reason.UNSUPPORTED_MEDIA, "its sound's codec is unknown")
    suffixes = {"mov": "mp4" if has_video else "m4a", "mpegts": "ts", "matroska": "mkv"}
    path = joined.replace(joined.with_suffix(f".{suffixes.get(suffix, suffix)}"))
    message = "Tugline cannot decode one of its tracks, so it was saved as it came, and unchecked"
    return Assembled(path, has_video, [("MEDIA_UNCHECKED", message)])


def _write_subtitles(cues: Mapping[str, list[Cue]], video: Path) -> dict[str, Path]:
    paths = {}
    for language, said in cues.items():
        if said and (name := name_safe(language)) not in paths:
            paths[name] = video.with_suffix(f".{name}.vtt")
            paths[name].write_text(written(said), encoding="utf-8")
    return paths

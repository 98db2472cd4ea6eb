"""Joins, judges and tags a video's tracks, and sets its subtitles beside it."""

import itertools
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from app.core.errors import JobError, Snooze
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.order import Order, Saved
from app.media.fetch.share import Share
from app.media.mp4.containers import (
    NoDecoder,
    ensure_clear,
    may_hide_a_picture,
    open_media,
    open_run,
)
from app.media.mp4.inspection import Inspection, inspect
from app.media.mp4.interleave import Track, play
from app.media.mp4.parts import readable_together
from app.media.mp4.remux import Built, Recipe, remux
from app.media.mp4.subtitles import cues_in_file, cues_of_track
from app.media.mp4.verdict import Doubt, judge, moment
from app.media.streams.languages import name_safe, same_language
from app.media.streams.webvtt import Cue, written

_RESERVE_EVERY_BYTES = 8 * 1024 * 1024
_PACKETS_TO_CHECK = 20

Texts = Mapping[str, Callable[[], Track]]  # Subtitle tracks by language, fetched on a call.


def assemble(tracks: Sequence[Track], order: Order, share: Share, texts: Texts) -> Saved:
    """A second track is the sound. A file that needs no change is returned where it lies."""
    if order.wishes.audio_only:
        tracks = tracks[-1:]
    files = [p.file() for track in tracks for p in track if not p.is_segment]
    try:
        built = _build(tracks, list(filter(None, files)), order, share)
    except NoDecoder:
        return _as_it_came(tracks, order, share)
    doubts = [*judge(built.reading, order.expected), *_doubts(built, order)]
    cues: dict[str, list[Cue]] = {}
    for language, fetch in texts.items():
        try:
            cues[language] = list(cues_of_track(fetch(), built.reading.stages))
        except JobError as error:
            if isinstance(error, Snooze) and error.code == "DISK_FULL":
                raise
            message = f"The {name_safe(language)} subtitles could not be saved: {error}"
            doubts.append(Doubt("SUBTITLES_MISSING", message))
    if order.wishes.subtitles and len(tracks[0]) == 1 and files and files[0]:
        shift_s = 0 if built.path.samefile(files[0]) else built.reading.stages[0].shift_s
        cues = cues_in_file(files[0], order.wishes.wants_subtitles, shift_s, share.alive) | cues
    return Saved(built.path, built.has_picture, doubts, _write_subtitles(cues, order.target))


def _build(tracks: Sequence[Track], files: list[Path], order: Order, share: Share) -> Built:
    wishes = order.wishes
    looks = {file: inspect(file) for file in files}
    is_one_file = len(files) == len(tracks) == len(tracks[0]) == 1
    if is_one_file and (look := looks[files[0]]).suffix and _is_fine_as_it_is(look, order):
        reading = play(tracks, {}, wishes.audio_language, share.alive)
        path = _renamed(files[0], look.suffix)
        built = Built(path, reading, look.has_picture, look.languages)
    else:
        share.reserve(order.target.parent, sum(file.stat().st_size for file in files))
        is_sound = wishes.audio_only or (is_one_file and not looks[files[0]].has_picture)
        recipe = Recipe(order.tags, is_sound, wishes.audio_language, order.language)
        built = remux(tracks, order.target, recipe, _minding_the_disk(order.target, share))
    if not (built.has_picture or wishes.audio_only) and _hides_a_picture(tracks[0], order):
        raise NoDecoder
    for arrival in (arrival for track in built.reading.tracks for arrival in track):
        if arrival.path in looks:
            looks[arrival.path].ensure_lasts(arrival.held_s)
    return built


def _is_fine_as_it_is(look: Inspection, order: Order) -> bool:
    wishes = order.wishes
    must_choose = look.sounds > 1 and wishes.audio_language
    must_strip = look.has_picture and wishes.audio_only
    return not (must_choose or must_strip or order.tags.say_more_than_a_name)


def _renamed(file: Path, suffix: str) -> Path:
    """A second name: the first stays, for an attempt that is cut off before it publishes."""
    named = file.with_name(f"saved{suffix}")
    named.unlink(missing_ok=True)
    try:
        named.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, named)
    return named


def _minding_the_disk(target: Path, share: Share) -> Callable[[], None]:
    """A stream is joined while it arrives, so the file grows as the received bytes do."""
    reserved_at = share.context.latest.bytes_done or 0

    def check() -> None:
        nonlocal reserved_at
        share.alive()
        received = share.context.latest.bytes_done or 0
        if received > reserved_at + min(reserved_at, _RESERVE_EVERY_BYTES):
            share.reserve(target.parent, received - reserved_at)
            reserved_at = received

    return check


def _doubts(built: Built, order: Order) -> Iterator[Doubt]:
    if built.damaged_at is not None:
        yield Doubt(
            "MEDIA_DAMAGED",
            f"Frames that do not decode were left out at {moment(built.damaged_at)}",
        )
    if _lacks_picture(built, order):
        yield Doubt("NO_PICTURE", "Only sound arrived, though its source says it has a picture")
    wanted, offered = order.wishes.audio_language, order.languages or built.languages
    is_labelled = order.languages or len(offered) > 1  # A lone track's label is often a default.
    if wanted and is_labelled and not any(same_language(wanted, one) for one in offered):
        names = ", ".join(map(name_safe, offered))
        yield Doubt("LANGUAGE_MISSING", f"The video has no sound in {wanted}, only in {names}")


def _lacks_picture(built: Built, order: Order) -> bool:
    return bool(order.expected.has_picture) and not (built.has_picture or order.wishes.audio_only)


def _hides_a_picture(track: Track, order: Order) -> bool:
    run = next(readable_together(track, []))
    with open_run(next(run), run) as (media, _):
        return order.expected.has_picture is not False and may_hide_a_picture(media)


def _as_it_came(tracks: Sequence[Track], order: Order, share: Share) -> Saved:
    """The last resort for a codec that FFmpeg lacks, such as AC-4: the bytes, end to end."""
    arrivals = [list(run) for run in readable_together(tracks[0], [])]
    if len(tracks) > 1 or len(arrivals) > 1:
        raise NoDecoder
    paths = [path for path in (arrivals[0][0].init, *(a.path for a in arrivals[0])) if path]
    share.reserve(order.target.parent, sum(path.stat().st_size for path in paths))
    joined = order.target.with_suffix(".joined")
    with joined.open("wb") as target:
        for path in paths:
            with path.open("rb") as source:
                while block := source.read(1024 * 1024):
                    target.write(block)
                    share.alive()
    with open_media(joined) as media:
        packets = list(itertools.islice((p for p in media.demux() if p.size), _PACKETS_TO_CHECK))
        if not packets:
            raise BrokenMedia("it has neither picture nor sound")
        for packet in packets:
            ensure_clear(packet)
        is_promised = order.expected.has_picture
        has_picture = bool(media.streams.video or is_promised or may_hide_a_picture(media))
        suffix = media.format.name.partition(",")[0]
    if order.wishes.audio_only and has_picture:
        raise Unavailable(Reason.UNSUPPORTED_MEDIA, "its sound's codec is unknown")
    suffixes = {"mov": "mp4" if has_picture else "m4a", "mpegts": "ts", "matroska": "mkv"}
    path = joined.replace(joined.with_suffix(f".{suffixes.get(suffix, suffix)}"))
    message = "Tugline cannot decode one of its tracks, so it was saved as it came, and unchecked"
    return Saved(path, has_picture, [Doubt("MEDIA_UNCHECKED", message)])


def _write_subtitles(cues: Mapping[str, list[Cue]], video: Path) -> dict[str, Path]:
    paths = {}
    for language, said in cues.items():
        if said and (name := name_safe(language)) not in paths:
            paths[name] = video.with_suffix(f".{name}.vtt")
            paths[name].write_text(written(said), encoding="utf-8")
    return paths

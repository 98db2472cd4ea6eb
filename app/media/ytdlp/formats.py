"""Reads a video's versions and subtitles from what an extractor returned. No I/O."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from app.media.choices import Choices
from app.media.errors import Reason, Unavailable
from app.media.find.posts import Subtitles, Video
from app.media.find.sites.tiktok import is_music
from app.media.formats import Format, is_http
from app.media.mp4.tags import Chapter
from app.media.streams.languages import same_language

Info = dict[str, Any]
# Given formats, and whether they are subtitles, returns what fetches them.
Downloader = Callable[[Sequence[Info], bool], Callable[[Path, Any], Sequence[Path]]]

# Storyboards, and protocols that need another program. yt-dlp fetches unknown ones as files.
_UNSUPPORTED = re.compile(r"mhtml|rtmp\w*|rtsp|mms|ftps?|websocket\w*|\w+_live\w*")
_BEST_PREFERENCE = 100_000  # Fixed, so that two answers about one video can be compared.
_UNPLAYABLE = -100  # yt-dlp's `preference` for a codec that nothing decodes.
_SUBTITLE_TYPES = ("vtt", "srt", "ass", "ssa", "ttml", "dfxp")
_VERSION_FIELDS = (
    "height",
    "fps",
    "quality",
    "tbr",
    "vcodec",
    "acodec",
    "language",
    "language_preference",
    "preference",
    "protocol",
)
_USUAL_HEADERS = {"accept", "accept-language", "sec-fetch-mode", "user-agent", "referer", "origin"}
# With any of these, yt-dlp's HLS downloader does more than request what the playlist lists.
_SPECIAL_OPTIONS = (
    "available_at",
    "downloader_options",
    "extra_param_to_key_url",
    "extra_param_to_segment_url",
    "hls_aes",
    "hls_media_playlist_data",
    "impersonate",
    "request_data",
)


def read_video(info: Info, page_url: str, choices: Choices, downloader: Downloader) -> Video:
    if info.get("live_status") in ("is_live", "is_upcoming"):
        raise Unavailable(Reason.LIVE_STREAM)
    about = {name: value for name, value in info.items() if name != "formats"}
    formats = [about | fmt for fmt in reversed(info.get("formats") or [info]) if _is_usable(fmt)]
    formats = [fmt for fmt in formats if not is_music(fmt, formats)]
    formats = [fmt for fmt in formats if not _may_not_play(fmt)] or formats
    sources = list(_formats(formats, page_url, choices, downloader))
    if not sources and info.get("live_status") == "post_live":
        raise Unavailable(Reason.LIVE_STREAM, "its recording is not ready")
    is_clip = info.get("section_end") is not None
    chapters = [
        Chapter(chapter["title"], chapter["start_time"], chapter["end_time"])
        for chapter in info.get("chapters") or []
        if chapter.get("start_time") is not None and chapter.get("end_time")
    ]
    subtitles = tuple(_subtitles(info, page_url, choices, downloader))
    duration_s = None if is_clip else info.get("duration")
    return Video(sources, info.get("thumbnail"), duration_s, subtitles, tuple(chapters))


def is_preview(info: Info) -> bool:
    """SoundCloud marks its 30-second previews only in the formats' ids."""
    return all(
        str(fmt.get("format_id")).endswith("_preview") for fmt in info.get("formats") or [info]
    )


def spoken_languages(info: Info) -> set[str]:
    formats = info.get("formats") or [info]
    return {fmt["language"] for fmt in formats if fmt.get("language") and _may_have_audio(fmt)}


def _is_usable(fmt: Info) -> bool:
    return (
        not _UNSUPPORTED.fullmatch(fmt["protocol"])
        and (is_http(fmt["url"]) or fmt["url"].startswith("data:"))
        and (_may_have_video(fmt) or _may_have_audio(fmt))
    )


def _may_not_play(fmt: Info) -> bool:
    return (fmt.get("preference") or 0) <= _UNPLAYABLE or bool(fmt.get("has_drm"))


def _may_have_video(fmt: Info) -> bool:
    return fmt.get("vcodec") != "none"


def _may_have_audio(fmt: Info) -> bool:
    return fmt.get("acodec") != "none"


def _formats(
    formats: list[Info], page_url: str, choices: Choices, downloader: Downloader
) -> Iterator[Format]:
    """`formats` are in yt-dlp's order, best first. Each video track is paired with its audio."""

    def is_in_language(fmt: Info) -> bool:
        return same_language(fmt.get("language"), choices.audio_language)

    audio = sorted((f for f in formats if not _may_have_video(f)), key=is_in_language, reverse=True)

    def with_audio(fmt: Info) -> tuple[Info, ...]:
        related = [track for track in audio if _shares_a_manifest(track, fmt)]
        # A master playlist with no CODECS does not say that its variants have no audio.
        if audio and (not _may_have_audio(fmt) or (related and fmt.get("acodec") is None)):
            fitting = (one for one in related if one.get("language") == audio[0].get("language"))
            return fmt, next(fitting, audio[0])
        is_dubbed = audio and is_in_language(audio[0]) and not is_in_language(fmt)
        return (fmt, audio[0]) if is_dubbed else (fmt,)

    versions = [with_audio(fmt) for fmt in formats if _may_have_video(fmt)]
    if choices.audio_only or not versions:
        versions = [*((track,) for track in audio), *(one for one in versions if len(one) == 1)]
    for place, (_, mirrors) in enumerate(groupby(versions, _version_of)):
        for tracks in mirrors:
            yield replace(
                _source(tracks, page_url, downloader), preference=_BEST_PREFERENCE - place
            )


def _version_of(tracks: tuple[Info, ...]) -> list[object]:
    """Equal for one version at several addresses."""
    return [track.get(trait) for track in tracks for trait in _VERSION_FIELDS]


def _shares_a_manifest(one: Info, other: Info) -> bool:
    return bool(one.get("manifest_url")) and one["manifest_url"] == other.get("manifest_url")


def _source(tracks: tuple[Info, ...], page_url: str, downloader: Downloader) -> Format:
    main, *audio = tracks
    source = _format(main, page_url)
    if audio:
        track = _format(audio[0], page_url)
        source = replace(source, has_audio=True, audio=track, language=track.language)
    if not all(map(_is_plain_hls, tracks)):
        return replace(source, download=downloader(tracks, False))
    if audio and main.get("acodec") is None:
        # Only the master playlist knows whether this variant has audio of its own.
        return replace(source, url=main["manifest_url"], audio=None)
    return source


def _format(fmt: Info, page_url: str) -> Format:
    headers = {**fmt.get("http_headers", {})}
    is_dash = fmt["protocol"].startswith("http_dash")
    url = fmt.get("manifest_url") or fmt["url"] if is_dash else fmt["url"]
    return Format(
        url if is_http(url) else page_url,  # A `data:` URL holds the manifest itself.
        "dash" if is_dash else "hls" if fmt["protocol"].startswith("m3u8") else "direct",
        height=fmt.get("height"),
        bitrate=round(1000 * (fmt.get("tbr") or 0)),
        has_audio=_may_have_audio(fmt) if fmt.get("acodec") else None,
        has_video=None if _may_have_video(fmt) else False,
        language=fmt.get("language"),
        referer=headers.pop("Referer", page_url),
        headers={k: v for k, v in headers.items() if k not in ("Accept", "Sec-Fetch-Mode")},
    )


def _is_plain_hls(fmt: Info) -> bool:
    """Tugline fetches these itself, which is quicker and checks each segment's length."""
    return (
        fmt["protocol"].startswith("m3u8")
        and is_http(fmt["url"])
        and fmt.get("format_index") is None
        and not any(fmt.get(rule) for rule in _SPECIAL_OPTIONS)
        and {name.lower() for name in fmt.get("http_headers", {})} <= _USUAL_HEADERS
    )


def _subtitles(
    info: Info, page_url: str, choices: Choices, downloader: Downloader
) -> Iterator[Subtitles]:
    """Automatic captions are used for a language that is asked for by name and has no others."""
    written = info.get("subtitles") or {}
    offers = dict(written)
    for wanted in choices.subtitles:
        if not any(same_language(wanted, language) for language in written):
            automatic = info.get("automatic_captions") or {}
            fitting = sorted((one for one in automatic if same_language(wanted, one)), key=len)
            offers |= {language: automatic[language] for language in fitting[:1]}
    for language, formats in offers.items():
        for kind in _SUBTITLE_TYPES:
            for fmt in reversed([fmt for fmt in formats if fmt.get("ext") == kind]):
                track = {"id": info["id"], "http_headers": info.get("http_headers")} | fmt
                fetch = downloader([track], True)
                yield Subtitles(language, f".{kind}", Format(page_url, download=fetch))

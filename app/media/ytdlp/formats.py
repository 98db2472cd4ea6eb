"""Reads a video's versions and subtitles from what an extractor returned. No I/O."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from app.media.errors import Reason, Unavailable
from app.media.fetch.preferences import Wishes, same_language
from app.media.find.candidates import Rendition, Subtitles, Video, is_http, quality
from app.media.find.sites.tiktok import is_music
from app.media.mp4.tags import Chapter

Info = dict[str, Any]
# Given formats, and whether they are subtitles, returns what fetches them.
Downloader = Callable[[Sequence[Info], bool], Callable[[Path, Any], Sequence[Path]]]

# Storyboards, and what would take another program. Any protocol that it does not know is a file.
_FOREIGN = re.compile(r"mhtml|rtmp\w*|rtsp|mms|ftps?|websocket\w*|\w+_live\w*")
_BEST_RANK = 100_000  # Fixed, so that two answers about one video can be compared.
_UNPLAYABLE = -100  # yt-dlp's `preference` for a codec that nothing decodes.
_SUBTITLE_TYPES = ("vtt", "srt", "ass", "ssa", "ttml", "dfxp")
_TRAITS = (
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
# What yt-dlp's HLS downloader would do beyond requesting what the playlist lists.
_RULES = (
    "available_at",
    "downloader_options",
    "extra_param_to_key_url",
    "extra_param_to_segment_url",
    "hls_aes",
    "hls_media_playlist_data",
    "impersonate",
    "request_data",
)


def read_video(info: Info, page_url: str, wishes: Wishes, downloader: Downloader) -> Video:
    if info.get("live_status") in ("is_live", "is_upcoming"):
        raise Unavailable(Reason.LIVE_STREAM)
    about = {name: value for name, value in info.items() if name != "formats"}
    forms = [about | form for form in reversed(info.get("formats") or [info]) if _is_usable(form)]
    forms = [form for form in forms if not is_music(form, forms)]
    forms = [form for form in forms if not _is_doubtful(form)] or forms
    grades = [list(alike) for _, alike in groupby(_versions(forms, wishes), _grade)]
    sources = [
        replace(_source(tracks, page_url, downloader), rank=_BEST_RANK - place)
        for place, mirrors in enumerate(grades)
        for tracks in mirrors
    ]
    is_clip = info.get("section_end") is not None
    chapters = [
        Chapter(chapter["title"], chapter["start_time"], chapter["end_time"])
        for chapter in info.get("chapters") or []
        if chapter.get("start_time") is not None and chapter.get("end_time")
    ]
    subtitles = tuple(_subtitles(info, page_url, wishes, downloader))
    duration_s = None if is_clip else info.get("duration")
    return Video(sources, info.get("thumbnail"), duration_s, subtitles, tuple(chapters))


def spoken_languages(info: Info) -> set[str]:
    forms = info.get("formats") or [info]
    return {form["language"] for form in forms if form.get("language") and _may_sound(form)}


def _is_usable(form: Info) -> bool:
    return (
        not _FOREIGN.fullmatch(form["protocol"])
        and (is_http(form["url"]) or form["url"].startswith("data:"))
        and (_may_show(form) or _may_sound(form))
    )


def _is_doubtful(form: Info) -> bool:
    return (form.get("preference") or 0) <= _UNPLAYABLE or bool(form.get("has_drm"))


def _may_show(form: Info) -> bool:
    return form.get("vcodec") != "none"


def _may_sound(form: Info) -> bool:
    return form.get("acodec") != "none"


def _versions(forms: list[Info], wishes: Wishes) -> Iterator[tuple[Info, ...]]:
    """Best first, as are `forms`. yt-dlp's order stands, but for sound, language and the cap."""

    def is_spoken(form: Info) -> bool:
        wish, language = wishes.audio_language, form.get("language")
        return bool(wish and language and same_language(wish, language))

    def merit(tracks: tuple[Info, ...]) -> tuple[object, ...]:
        fits, height = quality(tracks[0].get("height"), wishes.max_height)
        return _may_sound(tracks[-1]), is_spoken(tracks[-1]), fits, 0 if fits else height

    sounds = sorted((f for f in forms if not _may_show(f)), key=is_spoken, reverse=True)
    versions: list[tuple[Info, ...]] = []
    for form in filter(_may_show, forms):
        alike = [sound for sound in sounds if _shares_a_manifest(sound, form)]
        # A master playlist with no CODECS does not say that its variants are mute.
        if sounds and (not _may_sound(form) or (alike and form.get("acodec") is None)):
            best = sounds[0]
            fitting = (s for s in alike if s.get("language") == best.get("language"))
            versions.append((form, next(fitting, best)))
        elif sounds and is_spoken(sounds[0]) and not is_spoken(form):
            versions.append((form, sounds[0]))
        else:
            versions.append((form,))
    versions.sort(key=merit, reverse=True)
    if wishes.audio_only or not versions:
        alone = [(sound,) for sound in sounds] + [v for v in versions if len(v) == 1]
        versions = sorted(alone, key=lambda v: (_may_sound(v[0]), is_spoken(v[0])), reverse=True)
    yield from versions[:3]
    # Should the best sound be what is missing, all those fail alike.
    first = versions[0][1:] if versions else ()
    yield from sorted(versions[3:], key=lambda tracks: bool(first) and tracks[1:] == first)


def _grade(tracks: tuple[Info, ...]) -> list[object]:
    """Equal for one version at several addresses."""
    return [track.get(trait) for track in tracks for trait in _TRAITS]


def _shares_a_manifest(one: Info, other: Info) -> bool:
    return bool(one.get("manifest_url")) and one["manifest_url"] == other.get("manifest_url")


def _source(tracks: tuple[Info, ...], page_url: str, downloader: Downloader) -> Rendition:
    main, *sound = tracks
    source = _rendition(main, page_url)
    if sound:
        source = replace(source, has_sound=True, audio=_rendition(sound[0], page_url))
    if source.is_dash:
        source = replace(source, audio=None)
    if not all(map(_is_bare_hls, tracks)):
        return replace(source, download=downloader(tracks, False))
    if sound and main.get("acodec") is None:
        # Only the master playlist knows whether this variant has sound of its own.
        return replace(source, url=main["manifest_url"], audio=None)
    return source


def _rendition(form: Info, page_url: str) -> Rendition:
    headers = {**form.get("http_headers", {})}
    is_dash = form["protocol"].startswith("http_dash")
    url = form.get("manifest_url") or form["url"] if is_dash else form["url"]
    return Rendition(
        url if is_http(url) else page_url,  # A `data:` URL holds the manifest itself.
        is_hls=form["protocol"].startswith("m3u8"),
        is_dash=is_dash,
        height=form.get("height"),
        bitrate=round(1000 * (form.get("tbr") or 0)),
        has_sound=_may_sound(form) if form.get("acodec") else None,
        referer=headers.pop("Referer", page_url),
        headers={k: v for k, v in headers.items() if k not in ("Accept", "Sec-Fetch-Mode")},
    )


def _is_bare_hls(form: Info) -> bool:
    """Our own fetcher is quicker with those, and holds each segment to its declared length."""
    return (
        form["protocol"].startswith("m3u8")
        and is_http(form["url"])
        and form.get("format_index") is None
        and not any(form.get(rule) for rule in _RULES)
        and {name.lower() for name in form.get("http_headers", {})} <= _USUAL_HEADERS
    )


def _subtitles(
    info: Info, page_url: str, wishes: Wishes, downloader: Downloader
) -> Iterator[Subtitles]:
    """A machine's captions stand in for a language that is asked for by name and has no others."""
    written = info.get("subtitles") or {}
    offers = dict(written)
    for wish in wishes.subtitles:
        if not any(same_language(wish, language) for language in written):
            automatic = info.get("automatic_captions") or {}
            fitting = sorted((one for one in automatic if same_language(wish, one)), key=len)
            offers |= {language: automatic[language] for language in fitting[:1]}
    for language, forms in offers.items():
        for kind in _SUBTITLE_TYPES:
            for form in reversed([form for form in forms if form.get("ext") == kind]):
                track = {"id": info["id"], "http_headers": info.get("http_headers")} | form
                fetch = downloader([track], True)
                yield Subtitles(language, f".{kind}", Rendition(page_url, download=fetch))

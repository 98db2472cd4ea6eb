"""Reads a DASH manifest and chooses among its representations. No I/O."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import urljoin
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.formats import is_audio, is_common, quality
from app.media.mp4.verdict import Expected
from app.media.streams import fragments
from app.media.streams.languages import same_language
from app.media.streams.tracks import Segment, Track, Version, ensure_countable

_START = re.compile(rb"<(\w+:)?MPD[\s>]")
_DURATION = re.compile(
    r"P(?:(\d+)Y)?(?:(\d+)M)?(?:([\d.]+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S?)?)?"
)
_SECONDS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)
_ASIDE = {"commentary", "description", "sign", "supplementary", "forced-subtitle"}


@dataclass(frozen=True)
class Representation:
    levels: tuple[Element, Element, Element, Element]  # MPD, period, adaptation set and itself.
    period: int
    period_s: float | None

    def get(self, name: str) -> str:
        return self.levels[3].get(name) or self.levels[2].get(name) or ""

    def number(self, name: str) -> int:
        return int(value) if (value := self.get(name).strip()).isdecimal() else 0

    def marks(self, tag: str, attribute: str) -> list[str]:
        return [mark.get(attribute, "") for level in self.levels[2:] for mark in level.findall(tag)]

    @property
    def codecs(self) -> list[str]:
        return [codec.strip() for codec in self.get("codecs").split(",") if codec.strip()]

    @property
    def kind(self) -> str:
        if re.search("wvtt|stpp|ttml|vtt", self.get("codecs") + self.get("mimeType")):
            return "text"
        is_extra = "trickmode" in str(self.marks("EssentialProperty", "schemeIdUri"))
        if is_extra or self.get("dependencyId"):
            return "other"
        kind = self.get("contentType") or self.get("mimeType").partition("/")[0]
        if self.codecs and all(map(is_audio, self.codecs)) and not self.get("height"):
            return "audio"
        return "video" if kind in ("", "application") and self.get("height") else kind

    @property
    def language(self) -> str | None:
        return None if self.get("lang") in ("", "und") else self.get("lang")

    @property
    def is_clear(self) -> bool:
        return not self.marks("ContentProtection", "schemeIdUri")

    def merit(self, max_height: int | None, language: str | None) -> tuple[object, ...]:
        roles = set(self.marks("Role", "value"))
        is_described = self.kind == "audio" and self.marks("Accessibility", "value")
        return (
            self.kind != "video" and same_language(self.language, language),
            not (roles & _ASIDE or is_described),
            self.kind != "video" and "main" in roles,
            not roles & {"dub", "alternate"},
            quality(self.number("height"), max_height),
            all(map(is_common, self.codecs)),
        )

    def base_url(self, url: str, mirror: int) -> str:
        for level in self.levels:
            if bases := level.findall("BaseURL"):
                url = urljoin(url, (bases[min(mirror, len(bases) - 1)].text or "").strip())
        return url


class Manifest:
    def __init__(self, body: bytes, url: str) -> None:
        try:
            root = ElementTree.fromstring(body.lstrip())
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise BrokenMedia("its manifest is malformed") from error
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        self._url = url
        self.duration_s = iso_seconds(root.get("mediaPresentationDuration"))
        is_over = bool(self.duration_s) and not root.get("minimumUpdatePeriod")
        self.ended = root.get("type") != "dynamic" or is_over
        self._periods = list(_periods(root, self.duration_s))
        self.mirrors = max(len(level.findall("BaseURL")) for level in root.iter()) or 1

    @property
    def urls(self) -> frozenset[str]:
        """Of the representations that are one file."""
        return frozenset(r.base_url(self._url, 0) for period in self._periods for r in period)

    def version(
        self,
        max_height: int | None,
        language: str | None = None,
        *,
        audio_only: bool = False,
        mirror: int = 0,
    ) -> Version:
        video_tracks: list[Representation] = []
        audio_tracks: list[Representation] = []
        is_lesser = False
        for period in self._periods:
            for kind, chosen in (("video", video_tracks), ("audio", audio_tracks)):
                offered = [r for r in period if r.kind == kind]
                if offered and not (audio_only and kind == "video" and _has_audio(period)):
                    chosen.append(_best([r for r in offered if r.is_clear], max_height, language))
                    best = _best(offered, max_height, language)
                    is_lesser |= best.number("height") != chosen[-1].number("height")
        if not (video_tracks or audio_tracks):
            raise BrokenMedia("its manifest lists no picture and no sound")
        everything = [r for period in self._periods for r in period]
        spoken = (r.language for r in everything if r.kind == "audio")
        is_muxed = any(is_audio(codec) for video in video_tracks for codec in video.codecs)
        expected = Expected(
            has_video=bool(video_tracks),
            has_audio=True if audio_tracks or is_muxed else None,
            language=audio_tracks[0].language if audio_tracks else None,
            languages=tuple(dict.fromkeys(filter(None, spoken))),
        )
        written = dict.fromkeys(r.language or "und" for r in everything if r.kind == "text")
        return Version(
            [self._track(chosen, mirror) for chosen in (video_tracks, audio_tracks) if chosen],
            max((r.number("height") for r in video_tracks), default=0) or None,
            (video_tracks or audio_tracks)[0].number("bandwidth"),
            expected,
            {language: partial(self.subtitles, language) for language in written},
            is_lesser,
        )

    def subtitles(self, language: str) -> Track:
        offers = (
            [r for r in period if r.kind == "text" and (r.language or "und") == language]
            for period in self._periods
        )
        return self._track([_best(offered, None, None) for offered in offers if offered], 0)

    def _track(self, chosen: list[Representation], mirror: int) -> Track:
        segments: list[Segment] = []
        for one in chosen:
            base_url = one.base_url(self._url, mirror)
            segments += fragments.segments_of(one.levels[1:], base_url, one.period, one.period_s)
            ensure_countable(len(segments))
        return Track(segments, self.ended)


def is_mpd(head: bytes) -> bool:
    start = head[:8192].removeprefix(b"\xef\xbb\xbf").lstrip()
    return start.startswith(b"<") and bool(_START.search(start)) and b"<html" not in start


def _has_audio(period: list[Representation]) -> bool:
    return any(representation.kind == "audio" for representation in period)


def _best(
    offered: list[Representation], max_height: int | None, language: str | None
) -> Representation:
    if not offered:
        raise Unavailable(Reason.DRM)
    merits = [r.merit(max_height, language) for r in offered]
    top = max(merits)
    best = [r for r, merit in zip(offered, merits, strict=True) if merit == top]
    # A dub's higher bit rate is no reason to take it over the language that is listed first.
    alike = (r for r in best if r.language == best[0].language)
    return max(alike, key=lambda r: r.number("bandwidth"))


def _periods(root: Element, total_s: float | None) -> Iterator[list[Representation]]:
    periods = root.findall("Period")
    start_s = 0.0
    for number, period in enumerate(periods):
        start_s = iso_seconds(period.get("start")) or start_s
        is_last = number + 1 == len(periods)
        end_s = total_s if is_last else iso_seconds(periods[number + 1].get("start"))
        length_s = iso_seconds(period.get("duration"))
        if length_s is None and end_s:
            # Some manifests count the total length from the first period's start, not from 0.
            length_s = end_s - start_s if end_s > start_s else end_s
        if length_s != 0:
            yield [
                Representation((root, period, group, representation), number, length_s)
                for group in period.findall("AdaptationSet")
                for representation in group.findall("Representation")
            ]
        start_s += length_s or 0


def iso_seconds(duration: str | None) -> float | None:
    with suppress(ValueError):
        if found := _DURATION.fullmatch((duration or "").strip()):
            return sum(float(n or 0) * s for n, s in zip(found.groups(), _SECONDS, strict=True))
    return None

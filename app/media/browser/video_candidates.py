"""Remembers every video that a page has shown, and judges which is the page's own. No I/O."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from urllib.parse import unquote, urldefrag, urlsplit

from app.core.urls import hostname
from app.media.browser.frame_report import Declared, Element, FrameReport, Place
from app.media.browser.tokens import Load, with_tokens
from app.media.find.posts import Subtitles, Video
from app.media.formats import Format, is_http, protocol_named_in
from app.media.streams.dash import iso_seconds

_ADVERT_URL = re.compile(
    r"(?<![a-z0-9])(ads?|advert\w*|(pre|mid|post)[-_]?roll|sponsor(ed)?|commercial|vast"
    r"|doubleclick|googlesyndication|imasdk|2mdn)\d*(?![a-z0-9])"
)
_USUAL_AREA = 640 * 360
_SAME_LENGTH_S = 0.35
_COUNTDOWN_S = 1.5


class Likelihood(IntEnum):
    OTHER = 0  # An advert, a suggestion or a reply.
    SUSPECT = 1  # It has controls, but its URL looks like an advert's.
    WEAK = 2  # Hidden, or a silent loop: it counts only on a page with nothing better.
    LIKELY = 3


@dataclass(eq=False)
class PlayerSource:
    """One source of one video element, as last reported."""

    frame: str
    frame_url: str
    element: Element
    subject: str
    before: "PlayerSource | None"  # What the element showed until this.
    is_current: bool = True
    ended_at: float | None = None
    is_up_next: bool = False

    @property
    def urls(self) -> list[str]:
        return [tag.url for tag in self.element.sources]

    @property
    def is_scripted(self) -> bool:
        """Whether a script supplies its data, so that only the page's requests show the URL."""
        return not any(map(is_http, self.urls))

    @property
    def may_be_advert(self) -> bool:
        """Whether playing it to its end could bring up the page's real video."""
        if not self.is_current or self.ended_at or self.element.loop or not self.urls:
            return False
        before = self.before
        if self.is_labelled_advert or not (before and before.ended_at):
            return True
        # What follows an advert is the video, unless it is as short as another advert.
        is_short = (self.element.duration_s or 0) <= (before.element.duration_s or math.inf)
        return is_short and not before.is_labelled_advert

    @property
    def is_labelled_advert(self) -> bool:
        return self.element.advert or any(map(_named_like_advert, self.urls))


@dataclass(eq=False)
class Candidate:
    video: Video
    likelihood: Likelihood
    score: float
    shown: PlayerSource | None = None
    is_declared: bool = False


@dataclass(eq=False)
class PageVideos:
    adverts: set[str]  # The files that the page's ad server has offered.
    declared: Declared = field(default_factory=Declared)
    page_url: str = ""
    seen: dict[tuple[str, int, str], PlayerSource] = field(default_factory=dict)

    def add(self, report: FrameReport, frame: str, holder: Place | None, now: float) -> None:
        """`holder` is the place of the frame itself in the pages around it."""
        current = {
            s.element.id: s for key, s in self.seen.items() if key[0] == report.id and s.is_current
        }
        for shown in self.seen.values():
            shown.is_current &= shown.frame != frame
        for place in (*report.videos, *report.embeds):
            place.put_within(holder)
        for element in report.videos:
            element.advert |= any(tag.url in self.adverts for tag in element.sources)
            before = current.get(element.id)
            if before and before.ended_at is None and set(before.urls) & set(element.ended):
                before.ended_at = now
            key = (report.id, element.id, element.sources[0].url if element.sources else "")
            if key in self.seen:
                shown = self.seen[key]
                if shown.ended_at:  # The player takes its advert label off at the end.
                    element.advert |= shown.element.advert
                element.resists |= shown.element.resists
                shown.element, shown.is_current = element, True
            else:
                shown = PlayerSource(frame, report.url, element, report.subject, before)
                shown.is_up_next = _is_up_next(before, shown, now)
                self.seen[key] = shown

    def candidates(self, loads: list[Load], segments: list[Load]) -> list[Candidate]:
        """Best first."""
        found = [self._candidate(s, None) for s in self.seen.values() if not s.is_scripted]
        found += self._from_network(loads, segments)
        files = [Format(url, referer=self.page_url) for url in self.declared.files if is_http(url)]
        if files and not any(candidate.is_declared for candidate in found):
            found.append(Candidate(Video(files), Likelihood.LIKELY, 0, is_declared=True))
        return sorted(found, key=lambda c: (c.likelihood, c.score), reverse=True)

    def _from_network(self, loads: list[Load], segments: list[Load]) -> Iterator[Candidate]:
        tagged = {url for shown in self.seen.values() for url in shown.urls}
        listing = [load for load in loads if load.names]
        for frame in dict.fromkeys(load.frame for load in loads):
            here = [s for s in self.seen.values() if s.frame == frame]
            players = [s for s in here if s.is_scripted and s.urls]
            own = [x for x in loads if x.frame == frame and x.source.url not in tagged]
            own = [x for x in own if not any(manifest.lists(x) for manifest in listing)]
            streams = [
                _with_tokens_and_length(load, loads, segments)
                for load in own
                if load.source.is_stream
            ]
            if not players:
                players = [s for s in here if s.is_scripted and s.is_current]
                players = sorted(players, key=lambda s: -s.element.area)[:1]
            for order, load in enumerate(streams):
                yield self._candidate(_player_of(load, order, streams, players), load)
            for load in own:
                # A file that a script fetched may be one track or one segment, unless it is all
                # that an element was given.
                fed = next(
                    (s for s in players if load.size and s.element.fed_bytes == load.size), None
                )
                if not load.source.is_stream and (fed or (load.by_element and not here)):
                    yield self._candidate(fed, load)

    def _candidate(self, shown: PlayerSource | None, load: Load | None) -> Candidate:
        """A video is known from a request that loaded it, or else from its element's tags."""
        video = Video([load.source]) if load else _from_tags(shown) if shown else Video([])
        urls = [source.url for source in video.sources]
        is_declared = bool(
            {*map(_without_signature, urls)} & {*map(_without_signature, self.declared.files)}
        )
        framed_at = [shown.frame_url] if shown and shown.frame_url != self.page_url else []
        is_suspect = any(map(_named_like_advert, urls + framed_at))
        length_s = load.duration_s if load else shown and shown.element.duration_s
        score = 0.3 * math.log2(min(length_s or 4, 600) / 4) + 3 * is_declared
        score += 3 * self._has_declared_length(length_s or None)
        if shown is None:
            likelihood = Likelihood.OTHER if is_suspect else Likelihood.WEAK
        else:
            likelihood = _likelihood(shown, is_suspect)
            score += _prominence(shown) + self._replacement_penalty(shown)
            audio = shown.element.has_audio and shown.is_scripted
            sources = [replace(s, has_audio=True) if audio else s for s in video.sources]
            video = Video(sources, shown.element.poster, video.duration_s, _subtitles(shown))
        likelihood = likelihood if self.adverts.isdisjoint(urls) else Likelihood.OTHER
        likelihood = Likelihood.LIKELY if is_declared else likelihood
        return Candidate(video, likelihood, score, shown, is_declared)

    def _has_declared_length(self, length_s: float | None) -> bool:
        text = self.declared.length
        declared_s = iso_seconds(text if text.startswith("P") else f"PT{text}")
        return bool(length_s and declared_s and abs(length_s - declared_s) < 1)

    def _replacement_penalty(self, shown: PlayerSource) -> float:
        """A video that another one replaces is probably the advert or the placeholder.

        If it played to its end and nothing else marks it, what follows may be a post-roll, so the
        lengths decide.
        """
        if shown.is_current:
            return 0
        after = next((s for s in self.seen.values() if s.before is shown), None)
        if not (after and shown.ended_at):
            return -2
        is_foreign = self._is_on_own_site(after) and not self._is_on_own_site(shown)
        is_forced = shown.element.resists and not after.element.resists
        return -3 if is_foreign or is_forced else -0.35

    def _is_on_own_site(self, shown: PlayerSource) -> bool:
        site = hostname(self.page_url).removeprefix("www.")
        return any(f".{hostname(url)}".endswith(f".{site}") for url in shown.urls)


def _likelihood(shown: PlayerSource, is_suspect: bool) -> Likelihood:
    element = shown.element
    if not element.is_own or shown.is_up_next:
        return Likelihood.OTHER
    if is_suspect:
        return Likelihood.SUSPECT if element.controls else Likelihood.OTHER
    return Likelihood.WEAK if element.is_decoration or element.area < 100 else Likelihood.LIKELY


def _prominence(shown: PlayerSource) -> float:
    element = shown.element
    size = min(max(math.log2(max(element.area, 1) / _USUAL_AREA), -4), 0.5)
    is_later_post = bool(element.post)
    return size + 1.5 * element.controls + (-0.5 if element.muted else 1) - 2 * is_later_post


def _is_up_next(before: PlayerSource | None, after: PlayerSource, now: float) -> bool:
    """An advert is replaced at once, in place. "Up next" counts down or changes the page."""
    if before is None or before.ended_at is None:
        return False
    if _likelihood(before, before.is_labelled_advert) < Likelihood.LIKELY:
        return before.is_up_next
    has_waited = before.element.controls and now - before.ended_at > _COUNTDOWN_S
    return has_waited or before.subject != after.subject


def _player_of(
    load: Load, order: int, streams: list[Load], players: list[PlayerSource]
) -> PlayerSource | None:
    """The element that plays a stream: one of the same length, else the one in the same order."""

    def fits(stream: Load, player: PlayerSource) -> bool:
        lengths = stream.duration_s, player.element.duration_s
        return bool(lengths[0] and lengths[1] and abs(lengths[0] - lengths[1]) < _SAME_LENGTH_S)

    free = [player for player in players if not any(fits(stream, player) for stream in streams)]
    fitting = [player for player in players if fits(load, player)] or free
    return min(fitting, key=lambda player: abs(players.index(player) - order), default=None)


def _with_tokens_and_length(stream: Load, loads: list[Load], segments: list[Load]) -> Load:
    lengths = (load.duration_s for load in loads if load.duration_s and stream.lists(load))
    source = with_tokens(stream, loads, segments)
    return replace(stream, source=source, duration_s=stream.duration_s or next(lengths, None))


def _subtitles(shown: PlayerSource) -> tuple[Subtitles, ...]:
    referer = urldefrag(shown.frame_url).url
    return tuple(
        Subtitles(
            track.language,
            ".srt" if urlsplit(track.url).path.endswith(".srt") else ".vtt",
            Format(track.url, referer=referer),
        )
        for track in shown.element.tracks
        if is_http(track.url)
    )


def _from_tags(shown: PlayerSource) -> Video:
    element = shown.element
    sources = [
        Format(
            urldefrag(tag.url).url,
            protocol_named_in(f"{tag.type} {tag.url}"),
            height=tag.height,
            has_audio=True if element.has_audio and len(element.sources) == 1 else None,
            referer=urldefrag(shown.frame_url).url,
        )
        for tag in element.sources
        if is_http(tag.url)
    ]
    return Video(sources, duration_s=element.duration_s if len(sources) == 1 else None)


def _without_signature(url: str) -> str:
    """A file's URL without a signature, unless the query is what names the file."""
    parts = urlsplit(url)
    names_file = re.search(r"\.(mp4|webm|mov|m3u8|mpd)$", parts.path)
    return f"{parts.netloc}{parts.path}?{'' if names_file else parts.query}"


def _named_like_advert(url: str) -> bool:
    parts = urlsplit(url)
    return bool(_ADVERT_URL.search(unquote(f"{parts.hostname}{parts.path}").lower()))

"""Loads a stream's manifests, and works out which tracks to fetch."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from app.core.errors import JobError, PermanentError
from app.core.urls import without_query
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.preferences import Wishes
from app.media.fetch.share import Share
from app.media.fetch.tokens import TokenTransport
from app.media.streams import dash, hls
from app.media.streams.manifests import MAX_MANIFEST_BYTES
from app.media.streams.tracks import Piece, Segment, Track, Version
from app.media.waiting import interruptibly
from app.net.http.client import HttpError
from app.net.http.responses import http_date

_MOST_VARIANTS = 6
_MOST_MIRRORS = 3
# A live playlist gains a segment within one and a half segments' time.
_STILL_FOR_SEGMENTS = 2
_STILL_FOR_S = (2, 30)
_LONG_UNCHANGED_S = 120

Loaded = tuple[str, bytes]  # A manifest's address after redirects, and its content.
Offer = Callable[[], Version]


@dataclass(frozen=True)
class Versions:
    transport: TokenTransport
    share: Share
    wishes: Wishes

    def load(self, url: str) -> Loaded:
        return self._load(url)[0]

    def offers(self, url: str, loaded: Loaded) -> Iterator[tuple[Offer, bool]]:
        """Best first, each with whether it is as good as the first."""
        landed, body = loaded
        self.transport.offer(url)
        self.transport.offer(landed)
        if dash.is_mpd(body):
            manifest = dash.Manifest(body, landed)
            for mirror in range(min(manifest.mirrors, _MOST_MIRRORS)):
                yield partial(self._dash, url, manifest, mirror), True
            return
        playlist = hls.parse_playlist(body, landed, self.wishes.audio_language)
        if isinstance(playlist, Track):
            yield (lambda: Version([self._ended(url, playlist, None)])), True
            return
        variants = self._ranked(playlist)
        for variant in variants[:_MOST_VARIANTS]:
            is_equal = _grade(variant) == _grade(variants[0])
            if is_equal or variant.has_picture is not False or self.wishes.audio_only:
                yield partial(self._hls, playlist, variant, is_lesser=not is_equal), is_equal

    def measure(self, loaded: Loaded) -> tuple[int | None, bool | None]:
        """The height that would be taken, and whether it has sound."""
        url, body = loaded
        if dash.is_mpd(body):
            version = dash.Manifest(body, url).version(self.wishes.max_height)
            return version.height, version.has_sound
        playlist = hls.parse_playlist(body, url)
        if isinstance(playlist, Track):
            return None, None
        best = self._ranked(playlist)[0]
        return best.height, best.has_sound

    def track(self, url: str, master: hls.Master | None = None) -> Track:
        track = self._playlist(url, master)[0]
        return self._ended(url, track, master)

    def _ranked(self, master: hls.Master) -> list[hls.Variant]:
        wishes = self.wishes
        return master.ranked(wishes.max_height, wishes.audio_language, audio_only=wishes.audio_only)

    def _hls(self, master: hls.Master, variant: hls.Variant, *, is_lesser: bool) -> Version:
        urls = [variant.url, variant.audio_url]
        if variant.audio_url and (self.wishes.audio_only or variant.has_picture is False):
            del urls[0]
        tracks: list[Track] = []
        for url in dict.fromkeys(filter(None, urls)):
            track = self._playlist(url, master)[0]
            is_over = bool(tracks)  # The first track has shown that the stream is over.
            tracks.append(self._ended(url, replace(track, ended=track.ended or is_over), master))
        return Version(
            tracks,
            variant.height,
            variant.bandwidth,
            variant.has_picture,
            variant.has_sound,
            variant.language,
            master.languages,
            {
                language: partial(self._subtitles, url, master)
                for language, url in variant.subtitles.items()
            },
            is_lesser,
        )

    def _subtitles(self, url: str, master: hls.Master) -> Track:
        loaded = self.load(url)
        if not hls.is_playlist(loaded[1]):  # Some name the text itself.
            return Track([Segment(Piece(url), 0)])
        return self._parsed(loaded, master)

    def _dash(self, url: str, manifest: dash.Manifest, mirror: int) -> Version:
        def version(manifest: dash.Manifest) -> Version:
            height, language = self.wishes.max_height, self.wishes.audio_language
            only = self.wishes.audio_only
            return manifest.version(height, language, audio_only=only, mirror=mirror)

        def look_again() -> tuple[Track, float]:
            (landed, body), unchanged_s = self._load(url)
            return version(dash.Manifest(body, landed)).tracks[0], unchanged_s

        chosen = version(manifest)
        for track in chosen.tracks:
            track.ensure_savable()
        self._ensure_over(chosen.tracks[0], look_again)
        texts = {name: partial(manifest.subtitles, name) for name in manifest.subtitle_languages}
        return replace(chosen, subtitles=texts)

    def _playlist(self, url: str, master: hls.Master | None) -> tuple[Track, float]:
        loaded, unchanged_s = self._load(url)
        return self._parsed(loaded, master), unchanged_s

    def _parsed(self, loaded: Loaded, master: hls.Master | None) -> Track:
        url, body = loaded
        self.transport.offer(url)
        playlist = hls.parse_playlist(body, url, imports=master.variables if master else None)
        if isinstance(playlist, hls.Master):  # A redirector's, which wraps the real one.
            url, body = self.load(self._ranked(playlist)[0].url)
            playlist = hls.parse_playlist(body, url, imports=playlist.variables)
        if isinstance(playlist, hls.Master):
            raise BrokenMedia("its master playlist leads only to other master playlists")
        return playlist

    def _ended(self, url: str, track: Track, master: hls.Master | None) -> Track:
        track.ensure_savable()
        self._ensure_over(track, partial(self._playlist, url, master))
        return track

    def _ensure_over(self, track: Track, look_again: Callable[[], tuple[Track, float]]) -> None:
        """A recording's playlist can lack its end tag. It is live only if it still grows."""
        if track.ended:
            return
        longest_s = max(segment.duration_s for segment in track.segments)
        patience_s = min(max(_STILL_FOR_SEGMENTS * longest_s, _STILL_FOR_S[0]), _STILL_FOR_S[1])
        until = time.monotonic() + patience_s
        self.share.context.note("Seeing whether the stream is still live")
        while True:
            again, unchanged_s = look_again()
            if _extent(again) != _extent(track):
                raise Unavailable(Reason.LIVE_STREAM)
            if again.ended or unchanged_s > _LONG_UNCHANGED_S or time.monotonic() >= until:
                return
            self.share.sleep(patience_s / 4)

    def _load(self, url: str) -> tuple[Loaded, float]:
        """And for how many seconds its server says that it has not changed."""

        def load() -> tuple[Loaded, float]:
            with self.transport.open(url) as response:
                response.raise_for_status()
                now, then = (
                    http_date(response.headers.get(h, "")) for h in ("Date", "Last-Modified")
                )
                body = response.read_all(MAX_MANIFEST_BYTES)
                return (response.url, body), now - then if now and then else 0

        return interruptibly(load, self.share.check)


def is_lost(error: JobError) -> bool:
    """Whether this version cannot be had, so that only another can help."""
    is_refusal = isinstance(error, HttpError) and isinstance(error, PermanentError)
    return is_refusal or isinstance(error, BrokenMedia) or error.code == Reason.DRM.name


def _grade(variant: hls.Variant) -> object:
    return variant.height, variant.bandwidth, variant.has_picture, variant.has_sound


def _extent(track: Track) -> object:
    last = track.segments[-1].piece if track.segments else None
    return len(track.segments), track.first_number, last and (without_query(last.url), last.span)

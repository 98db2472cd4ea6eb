"""Loads a stream's manifests, and works out which tracks to fetch."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from app.core.errors import JobError, PermanentError
from app.core.urls import without_query
from app.media.choices import Choices
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.output import VideoWatcher
from app.media.fetch.transport import TokenTransport
from app.media.streams import dash, hls
from app.media.streams.manifests import MAX_MANIFEST_BYTES
from app.media.streams.tracks import Resource, Segment, Track, Version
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
    watcher: VideoWatcher
    choices: Choices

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
        playlist = hls.parse_playlist(body, landed, self.choices.audio_language)
        if isinstance(playlist, Track):
            yield (lambda: Version([self._ended(url, playlist, None)])), True
            return
        variants = playlist.ranked(self.choices)
        for variant in variants[:_MOST_VARIANTS]:
            is_equal = _traits(variant) == _traits(variants[0])
            if is_equal or variant.has_video is not False or self.choices.audio_only:
                yield partial(self._hls, playlist, variant, is_lesser=not is_equal), is_equal

    def measure(self, loaded: Loaded) -> tuple[int | None, bool | None]:
        """The height that would be taken, and whether it has audio."""
        url, body = loaded
        if dash.is_mpd(body):
            version = dash.Manifest(body, url).version(self.choices.max_height)
            return version.height, version.has_audio
        playlist = hls.parse_playlist(body, url)
        if isinstance(playlist, Track):
            return None, None
        best = playlist.ranked(self.choices)[0]
        return best.height, best.has_audio

    def _hls(self, master: hls.Master, variant: hls.Variant, *, is_lesser: bool) -> Version:
        urls = [variant.url, variant.audio.url if variant.audio else None]
        if variant.audio and (self.choices.audio_only or variant.has_video is False):
            del urls[0]
        tracks: list[Track] = []
        for url in dict.fromkeys(filter(None, urls)):
            track = self._playlist(url, master)[0]
            is_over = bool(tracks)  # The first track has shown that the stream is over.
            tracks.append(self._ended(url, replace(track, ended=track.ended or is_over), master))
        return Version(
            tracks,
            variant.height,
            variant.bitrate,
            variant.has_video,
            variant.has_audio,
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
            return Track([Segment(Resource(url), 0)])
        return self._parsed(loaded, master)

    def _dash(self, url: str, manifest: dash.Manifest, mirror: int) -> Version:
        def version(manifest: dash.Manifest) -> Version:
            height, language = self.choices.max_height, self.choices.audio_language
            only = self.choices.audio_only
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
            url, body = self.load(playlist.ranked(self.choices)[0].url)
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
        wait_s = min(max(_STILL_FOR_SEGMENTS * longest_s, _STILL_FOR_S[0]), _STILL_FOR_S[1])
        until = time.monotonic() + wait_s
        self.watcher.context.note("Seeing whether the stream is still live")
        while True:
            again, unchanged_s = look_again()
            if _extent(again) != _extent(track):
                raise Unavailable(Reason.LIVE_STREAM)
            if again.ended or unchanged_s > _LONG_UNCHANGED_S or time.monotonic() >= until:
                return
            self.watcher.sleep(wait_s / 4)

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

        return interruptibly(load, self.watcher.check)


def is_lost(error: JobError) -> bool:
    """Whether this version cannot be had, so that only another can help."""
    is_refusal = isinstance(error, HttpError) and isinstance(error, PermanentError)
    return is_refusal or isinstance(error, BrokenMedia) or error.code == Reason.DRM.name


def _traits(variant: hls.Variant) -> object:
    return variant.height, variant.bitrate, variant.has_video, variant.has_audio


def _extent(track: Track) -> object:
    last = track.segments[-1].resource if track.segments else None
    return len(track.segments), track.first_number, last and (without_query(last.url), last.span)

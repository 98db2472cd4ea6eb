"""Loads a stream's manifests, and works out which tracks to fetch."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from app.core.urls import without_query
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.transport import PlayerHttp
from app.media.formats import Document, Format
from app.media.mp4.verdict import Expected
from app.media.streams import dash, hls
from app.media.streams.tracks import MAX_MANIFEST_BYTES, Resource, Segment, Track, Version
from app.media.waiting import interruptibly

_MOST_VARIANTS = 6
_MOST_MIRRORS = 3
# A live playlist gains a segment within one and a half segments' time.
_STILL_FOR_SEGMENTS = 2
_STILL_FOR_S = (2, 30)
_LONG_UNCHANGED_S = 120


@dataclass(frozen=True)
class Versions:
    http: PlayerHttp
    context: JobContext
    choices: Choices

    def load(self, url: str) -> Document:
        return interruptibly(partial(self.http.read, url, MAX_MANIFEST_BYTES), self.context.check)

    def ranked(self, url: str, manifest: Document) -> Iterator[tuple[Callable[[], Version], bool]]:
        """What loads each version, best first, and whether that version is as good as the first."""
        self.http.note_manifest(url)
        self.http.note_manifest(manifest.url)
        if dash.is_mpd(manifest.body):
            mpd = dash.Manifest(manifest.body, manifest.url)
            for mirror in range(min(mpd.mirrors, _MOST_MIRRORS)):
                yield partial(self._dash, url, mpd, mirror), True
            return
        playlist = hls.parse_playlist(manifest.body, manifest.url, self.choices.audio_language)
        if isinstance(playlist, Track):
            yield (lambda: Version([self._ended(playlist, url, self._media_playlist)])), True
            return
        variants = playlist.ranked(self.choices)
        for variant in variants[:_MOST_VARIANTS]:
            is_equal = _traits(variant) == _traits(variants[0])
            if is_equal or variant.has_video is not False or self.choices.audio_only:
                yield partial(self._hls, playlist, variant, is_lesser=not is_equal), is_equal

    def measured(self) -> Format:
        """The stream's format, with the height and audio of the version that would be taken."""
        source, height, has_audio = self.http.source, None, None
        url, body, _ = manifest = source.manifest or self.load(source.url)
        if dash.is_mpd(body):
            version = dash.Manifest(body, url).version(self.choices.max_height)
            height, has_audio = version.height, version.expected.has_audio
        elif isinstance(playlist := hls.parse_playlist(body, url), hls.Master):
            best = playlist.ranked(self.choices)[0]
            height, has_audio = best.height, best.has_audio
        has_audio = source.has_audio if has_audio is None or source.audio else has_audio
        return replace(source, manifest=manifest, height=height, has_audio=has_audio)

    def _hls(self, master: hls.Master, variant: hls.Variant, *, is_lesser: bool) -> Version:
        urls = [variant.url, variant.audio.url if variant.audio else None]
        if variant.audio and (self.choices.audio_only or variant.has_video is False):
            del urls[0]
        parse = partial(self._media_playlist, master=master)
        tracks: list[Track] = []
        for url in dict.fromkeys(filter(None, urls)):
            track = parse(self.load(url))
            is_over = track.ended or bool(tracks)  # The first track has shown it for the second.
            tracks.append(self._ended(replace(track, ended=is_over), url, parse))
        expected = Expected(
            has_video=variant.has_video,
            has_audio=variant.has_audio,
            language=variant.language,
            languages=master.languages,
        )
        texts = {name: partial(self._text, url, master) for name, url in variant.subtitles.items()}
        return Version(tracks, variant.height, variant.bitrate, expected, texts, is_lesser)

    def _text(self, url: str, master: hls.Master) -> Track:
        if hls.is_playlist((document := self.load(url)).body):
            return self._media_playlist(document, master)
        return Track([Segment(Resource(url), 0)])  # Some name the text itself.

    def _media_playlist(self, document: Document, master: hls.Master | None = None) -> Track:
        url, body, _ = document
        self.http.note_manifest(url)
        playlist = hls.parse_playlist(body, url, imports=master.variables if master else None)
        if isinstance(playlist, hls.Master):  # A redirector's, which wraps the real one.
            url, body, _ = self.load(playlist.ranked(self.choices)[0].url)
            playlist = hls.parse_playlist(body, url, imports=playlist.variables)
        if isinstance(playlist, hls.Master):
            raise BrokenMedia("its master playlist leads only to other master playlists")
        return playlist

    def _dash(self, url: str, mpd: dash.Manifest, mirror: int) -> Version:
        def version_in(mpd: dash.Manifest) -> Version:
            height, language = self.choices.max_height, self.choices.audio_language
            return mpd.version(height, language, audio_only=self.choices.audio_only, mirror=mirror)

        version = version_in(mpd)
        version.tracks[-1].ensure_savable()
        self._ended(
            version.tracks[0],
            url,
            lambda new: version_in(dash.Manifest(new.body, new.url)).tracks[0],
        )
        return version

    def _ended(self, track: Track, url: str, parse: Callable[[Document], Track]) -> Track:
        """A recording's playlist can lack its end tag. It is live only if it still grows."""
        track.ensure_savable()
        if track.ended:
            return track
        longest_s = max(segment.duration_s for segment in track.segments)
        wait_s = min(max(_STILL_FOR_SEGMENTS * longest_s, _STILL_FOR_S[0]), _STILL_FOR_S[1])
        until = time.monotonic() + wait_s
        self.context.note("Seeing whether the stream is still live")
        while True:
            again = parse(document := self.load(url))
            if _extent(again) != _extent(track):
                raise Unavailable(Reason.LIVE_STREAM)
            if again.ended or document.unchanged_s > _LONG_UNCHANGED_S or time.monotonic() >= until:
                return track
            self.context.sleep(wait_s / 4)


def _traits(variant: hls.Variant) -> object:
    return variant.height, variant.bitrate, variant.has_video, variant.has_audio


def _extent(track: Track) -> object:
    last = track.segments[-1].resource if track.segments else None
    return len(track.segments), track.first_number, last and (without_query(last.url), last.span)

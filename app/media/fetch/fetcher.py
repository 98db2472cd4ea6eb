"""Downloads one format over one transport, and returns a validated file."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.core.errors import JobError, PermanentError, Snooze
from app.core.urls import without_query
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.output import Assembled, OutputSpec, VideoWatcher
from app.media.fetch.transport import TokenTransport, Transport
from app.media.fetch.versions import Loaded, Versions, is_lost
from app.media.find.candidates import has_video_suffix
from app.media.formats import Format
from app.media.mp4 import sniff
from app.media.mp4.parts import Part
from app.media.mp4.segment_checks import AbsentSegment
from app.media.mp4.verdict import MediaWarning, moment
from app.media.streams.dash import is_mpd
from app.media.streams.manifests import is_manifest, pointer_in
from app.media.streams.segments import SegmentFetcher
from app.media.streams.tracks import Resource, Segment, Track, Version
from app.net.download.whole_file import DownloadOptions, download
from app.net.http.client import Http, HttpError
from app.net.limits import throttle

# Segments are small and many, so the time goes on round trips unless many are in flight.
PARALLEL_SEGMENTS = 32


class Fetcher:
    def __init__(
        self,
        transport: Transport,
        source: Format,
        folder: Path,
        watcher: VideoWatcher,
        spec: OutputSpec,
    ) -> None:
        """`folder` keeps partial files, from which a later attempt resumes."""
        self._transport = transport
        self._source = source
        self._folder = folder
        self._watcher = watcher
        self._spec = spec
        self._tokens = TokenTransport(transport, source.query)
        self._versions = Versions(self._tokens, watcher, spec.choices)
        self._parallel = PARALLEL_SEGMENTS if isinstance(transport, Http) else 1
        self._files = WholeFiles(transport, self._tokens, watcher)

    def fetch(self) -> Assembled:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            return self._fetch(self._source)
        except BrokenMedia:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise

    def measured(self) -> Format:
        """A stream, with the height and audio of the version that would be taken."""
        source = self._source
        loaded = source.playlist or self._versions.load(source.url)
        height, has_audio = self._versions.measure(loaded)
        has_audio = source.has_audio if has_audio is None or source.audio else has_audio
        return replace(source, playlist=loaded, height=height, has_audio=has_audio)

    def _fetch(self, source: Format) -> Assembled:
        if source.download:
            files = source.download(self._folder, self._watcher)
            saved = self._assemble([[Part.whole(file)] for file in files], self._spec)
            kind = "dash" if source.is_dash else "hls" if source.is_hls else "direct"
            return replace(saved, source_type=kind)
        if source.audio and self._spec.choices.audio_only:
            source = source.audio
        if not (source.is_stream or source.playlist):
            head = sniff.head_of(self._files.get(source.url, self._folder))
            source = replace(source, url=pointer_in(head) or source.url)
        if loaded := self._manifest(source, self._folder):
            kind = "dash" if is_mpd(loaded[1]) else "hls"
            return replace(self._first_that_works(source, loaded), source_type=kind)
        try:
            return self._save(source, Version([_whole(source.url)]))
        except BrokenMedia:
            self._ensure_meant_as_media(source)
            raise

    def _manifest(self, source: Format, folder: Path) -> Loaded | None:
        """None if the source is a file, which is then on disk. The content decides."""
        if source.is_stream or source.playlist:
            return source.playlist or self._versions.load(source.url)
        file = self._files.get(source.url, folder)
        return self._versions.load(source.url) if is_manifest(sniff.head_of(file)) else None

    def _ensure_meant_as_media(self, source: Format) -> None:
        head = sniff.head_of(self._files.get(source.url, self._folder))
        is_named = source.referer or source.audio or has_video_suffix(source.url)
        if head and not (is_named or sniff.is_media(head) or sniff.is_text(head)):
            raise Unavailable(Reason.NO_VIDEO, "the link leads to a file of another kind")

    def _first_that_works(self, source: Format, loaded: Loaded) -> Assembled:
        """A backup variant is tried after any failure, and a lesser one if a playlist is gone."""
        errors: list[JobError] = []
        may_settle = True
        for offer, is_equal in self._versions.offers(source.url, loaded):
            if not (is_equal or may_settle):
                break
            version = None
            try:
                version = offer()
                return self._save(source, version)
            except JobError as error:
                if isinstance(error, Snooze) and not isinstance(error, HttpError):
                    raise
                if isinstance(error, PermanentError) and not is_lost(error):
                    raise
                may_settle &= version is None and is_lost(error)
                errors.append(error)
        raise errors[0]

    def _save(self, source: Format, version: Version) -> Assembled:
        tracks = version.tracks
        if source.audio and len(tracks) == 1:
            tracks = [*tracks, self._audio(source.audio)]
        timed = sorted((entry for track in tracks for entry in track.starts()), key=lambda e: e[0])
        resources = [resource for _, segment in timed for resource in segment.resources]
        grade = (version.height, version.bandwidth) if version.bandwidth is not None else None
        folder = self._folder / digest(repr((grade, source.height, len(resources))))
        expected = self._spec.expected
        spec = replace(
            self._spec,
            expected=replace(
                expected,
                has_video=version.has_video,
                has_audio=expected.has_audio or version.has_audio,
                gaps=tuple((at, at + s.duration_s) for at, s in timed if s.is_gap),
            ),
            language=version.language,
            languages=version.languages,
        )
        texts = {
            language: partial(self._text_parts, load, folder / digest(language))
            for language, load in version.subtitles.items()
            if spec.choices.wants_subtitles(language)
        }
        with SegmentFetcher(
            self._tokens, resources, folder, self._watcher, self._parallel
        ) as segments:
            parts = [list(self._parts(track, segments)) for track in tracks]
            try:
                saved = self._assemble(parts, spec, texts)
            except AbsentSegment:
                absent = segments.absent
                raise next(
                    absent[resource] for resource in resources if resource in absent
                ) from None
        return replace(saved, warnings=[*_warnings(version), *saved.warnings])

    def _audio(self, source: Format) -> Track:
        if loaded := self._manifest(source, self._folder / "audio"):
            choices = self._spec.choices.model_copy(update={"audio_only": True})
            offer, _ = next(replace(self._versions, choices=choices).offers(source.url, loaded))
            return offer().tracks[-1]
        return _whole(source.url)

    def _assemble(
        self,
        tracks: Sequence[Sequence[Part]],
        spec: OutputSpec,
        texts: Mapping[str, Callable[[], Sequence[Part]]] | None = None,
    ) -> Assembled:
        # FFmpeg loads while the first segments arrive, and joins them while the rest do.
        from app.media.fetch.assembly import assemble

        return assemble(tracks, spec, self._watcher, texts or {})

    def _parts(self, track: Track, segments: SegmentFetcher) -> Iterator[Part]:
        gap_s = 0.0
        for segment in track.segments:
            if segment.is_gap:
                gap_s += segment.duration_s
                continue
            resource = segment.resource
            yield Part(
                partial(self._files.get, resource.url, self._folder)
                if segment.is_file
                else partial(segments.wait_for, resource),
                partial(segments.wait_for, segment.init) if segment.init else None,
                segment.duration_s or None,
                segment.slack_s,
                gap_s,
                segment.stage,
                is_segment=not segment.is_file,
                is_sized=bool(resource.span),
            )
            gap_s = 0

    def _text_parts(self, load: Callable[[], Track], folder: Path) -> list[Part]:
        track = load()
        track.ensure_savable()
        resources = [resource for segment in track.segments for resource in segment.resources]
        with SegmentFetcher(
            self._tokens, resources, folder, self._watcher, self._parallel, is_media=False
        ) as segments:
            for resource in resources:
                segments.wait_for(resource)
        return list(self._parts(track, segments))


def _whole(url: str) -> Track:
    return Track([Segment(Resource(url), 0, is_file=True)])


def _warnings(version: Version) -> Iterator[MediaWarning]:
    if version.is_lesser:
        yield lesser_version(version.height)
    track = version.tracks[0]
    if not track.ended and track.first_number > 1:
        message = (
            f"The stream was live, and its host has kept only the last {moment(track.duration_s)}"
        )
        yield MediaWarning("MEDIA_SHORT", message)


def lesser_version(height: int | None) -> MediaWarning:
    saved = f"the {height}p one" if height else "a lesser one"
    return MediaWarning(
        "LESSER_VERSION", f"The best version could not be had, so {saved} was saved"
    )


class WholeFiles:
    def __init__(self, transport: Transport, tokens: TokenTransport, watcher: VideoWatcher) -> None:
        self._transport = transport
        self._tokens = tokens
        self._watcher = watcher
        self._paths: dict[str, Path] = {}

    def get(self, url: str, parent: Path) -> Path:
        if url not in self._paths:
            # A fresh signature must find the same folder, and another track another.
            twins = sum(without_query(other) == without_query(url) for other in self._paths)
            folder = parent / digest(without_query(url) + "+" * twins)
            folder.mkdir(parents=True, exist_ok=True)
            signed, offered = self._tokens.signed(url), self._tokens.offered(url)
            try:
                self._paths[url] = self._download(signed, folder)
            except HttpError as error:
                if offered == signed or not isinstance(error, PermanentError):
                    raise
                self._paths[url] = self._download(offered, folder)
        return self._paths[url]

    def _download(self, url: str, folder: Path) -> Path:
        watcher = self._watcher
        if isinstance(self._transport, Http):
            options = DownloadOptions(watcher.settings)
            return download(self._transport, url, folder, options, watcher).path
        path = folder / "whole"
        with self._transport.open(url) as response, path.open("wb") as file:
            response.raise_for_status()
            watcher.reserve(folder, response.length or 0)
            while block := response.read(1024 * 1024):
                file.write(block)
                watcher.progress(file.tell(), response.length)
                throttle(watcher, len(block))
        return path


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]

"""Downloads one format, and returns a validated file."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.core.errors import JobError, PermanentError, Snooze
from app.core.urls import without_query
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.output import Assembled, OutputSpec, VideoWatcher
from app.media.fetch.transport import PlayerHttp
from app.media.fetch.versions import Versions
from app.media.formats import Document, Format, digest, has_video_suffix
from app.media.loading import load
from app.media.mp4 import sniff
from app.media.mp4.parts import Part
from app.media.mp4.segment_checks import AbsentSegment
from app.media.mp4.verdict import MediaWarning, moment
from app.media.streams.manifests import pointer_in, protocol_in
from app.media.streams.segments import SegmentFetcher
from app.media.streams.tracks import Resource, Segment, Track, Version
from app.net.download.options import DownloadOptions
from app.net.download.whole_file import download
from app.net.http.client import HttpError
from app.net.limits import throttle

# FFmpeg loads while the first segments arrive, and joins them while the rest do.
_ASSEMBLE = "app.media.fetch.assembly:assemble"


class Fetcher:
    def __init__(
        self, http: PlayerHttp, folder: Path, watcher: VideoWatcher, spec: OutputSpec
    ) -> None:
        """`folder` keeps partial files, from which a later attempt resumes."""
        self._http = http
        self._folder = folder
        self._watcher = watcher
        self._context = watcher.context
        self._spec = spec
        self._versions = Versions(http, watcher.context, spec.choices)
        self._files: dict[str, Path] = {}  # By URL.

    def fetch(self) -> Assembled:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            return self._fetch(self._http.source)
        except BrokenMedia:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise

    def _fetch(self, source: Format) -> Assembled:
        if source.download and not self._http.relay:
            tracks = [[Part.whole(file)] for file in source.download(self._folder, self._watcher)]
            saved: Assembled = load(_ASSEMBLE)(tracks, self._spec, self._context, {})
            return replace(saved, protocol=source.protocol)
        if source.audio and self._spec.choices.audio_only:
            source = source.audio
        if not source.is_stream:
            source = replace(source, url=pointer_in(self._head(source.url)) or source.url)
        if manifest := self._manifest(source):
            saved = self._first_that_works(source, manifest)
            return replace(saved, protocol=protocol_in(manifest.body))
        try:
            return self._save(source, Version([_whole(source.url)]))
        except BrokenMedia:
            head = self._head(source.url)
            is_named = source.referer or source.audio or has_video_suffix(source.url)
            if head and not (is_named or sniff.is_media(head) or sniff.is_text(head)):
                message = "the link leads to a file of another kind"
                raise Unavailable(Reason.NO_VIDEO, message) from None
            raise

    def _manifest(self, source: Format) -> Document | None:
        """None if the source is a file, which is then on disk. The content decides."""
        if source.is_stream or protocol_in(self._head(source.url)) != "direct":
            return source.manifest or self._versions.load(source.url)
        return None

    def _first_that_works(self, source: Format, manifest: Document) -> Assembled:
        """A backup variant is tried after any failure, and a lesser one if a playlist is gone."""
        errors: list[JobError] = []
        may_take_lesser = True
        for load_version, is_equal in self._versions.ranked(source.url, manifest):
            if not (is_equal or may_take_lesser):
                break
            version = None
            try:
                version = load_version()
                return self._save(source, version)
            except JobError as error:
                if isinstance(error, Snooze) and not isinstance(error, HttpError):
                    raise
                if isinstance(error, PermanentError) and not _is_lost(error):
                    raise
                may_take_lesser &= version is None and _is_lost(error)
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
        expected = replace(
            version.expected,
            duration_s=self._spec.expected.duration_s,
            has_audio=self._spec.expected.has_audio or version.expected.has_audio,
            gaps=tuple((at, at + s.duration_s) for at, s in timed if s.is_gap),
        )
        spec = replace(self._spec, expected=expected)
        texts = {
            language: partial(self._text_parts, load_track, folder / digest(language))
            for language, load_track in version.subtitles.items()
            if spec.choices.wants_subtitles(language)
        }
        with SegmentFetcher(self._http, resources, folder, self._watcher) as segments:
            parts = [list(self._parts(track, segments)) for track in tracks]
            try:
                saved: Assembled = load(_ASSEMBLE)(parts, spec, self._context, texts)
            except AbsentSegment:
                raise next(filter(None, map(segments.absent.get, resources))) from None
        return replace(saved, warnings=[*_warnings(version), *saved.warnings])

    def _audio(self, source: Format) -> Track:
        if manifest := self._manifest(source):
            choices = self._spec.choices.model_copy(update={"audio_only": True})
            versions = replace(self._versions, choices=choices)
            load_version, _ = next(versions.ranked(source.url, manifest))
            return load_version().tracks[-1]
        return _whole(source.url)

    def _parts(self, track: Track, segments: SegmentFetcher) -> Iterator[Part]:
        gap_s = 0.0
        for segment in track.segments:
            if segment.is_gap:
                gap_s += segment.duration_s
                continue
            resource = segment.resource
            yield Part(
                partial(self._file, resource.url)
                if segment.is_file
                else partial(segments.wait_for, resource),
                partial(segments.wait_for, segment.init) if segment.init else None,
                segment.duration_s or None,
                segment.slack_s,
                gap_s,
                segment.period,
                is_segment=not segment.is_file,
                is_sized=bool(resource.span),
            )
            gap_s = 0

    def _text_parts(self, load_track: Callable[[], Track], folder: Path) -> list[Part]:
        track = load_track()
        track.ensure_savable()
        resources = [resource for segment in track.segments for resource in segment.resources]
        with SegmentFetcher(self._http, resources, folder, self._watcher, is_media=False) as texts:
            for resource in resources:
                texts.wait_for(resource)
        return list(self._parts(track, texts))

    def _head(self, url: str) -> bytes:
        return sniff.head_of(self._file(url))

    def _file(self, url: str) -> Path:
        if url not in self._files:
            # A fresh signature must find the same folder, and another track another.
            namesakes = sum(without_query(other) == without_query(url) for other in self._files)
            folder = self._folder / digest(without_query(url) + "+" * namesakes)
            folder.mkdir(exist_ok=True)
            self._files[url] = self._download(url, folder)
        return self._files[url]

    def _download(self, url: str, folder: Path) -> Path:
        watcher = self._watcher
        if not self._http.relay:
            options = DownloadOptions(self._context.settings)
            return download(self._http, url, folder, options, watcher).path
        path = folder / "whole"  # The browser makes one request, and cannot resume.
        with self._http.open(url) as response, path.open("wb") as file:
            response.raise_for_status()
            watcher.reserve(folder, response.length or 0)
            while block := response.read(1024 * 1024):
                file.write(block)
                watcher.progress(file.tell(), response.length)
                throttle(self._context, len(block))
        return path


def _whole(url: str) -> Track:
    return Track([Segment(Resource(url), 0, is_file=True)])


def _is_lost(error: JobError) -> bool:
    """Whether this version cannot be had, so that only another can help."""
    is_refusal = isinstance(error, HttpError) and isinstance(error, PermanentError)
    return is_refusal or isinstance(error, BrokenMedia) or error.code == Reason.DRM.name


def _warnings(version: Version) -> Iterator[MediaWarning]:
    if version.is_lesser:
        yield lesser_version(version.height)
    track = version.tracks[0]
    if not track.ended and track.first_number > 1:
        kept = moment(track.duration_s)
        yield "MEDIA_SHORT", f"The stream was live, and its host has kept only the last {kept}"


def lesser_version(height: int | None) -> MediaWarning:
    saved = f"the {height}p one" if height else "a lesser one"
    return "LESSER_VERSION", f"The best version could not be had, so {saved} was saved"

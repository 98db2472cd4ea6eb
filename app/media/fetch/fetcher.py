"""Gets one source, in one way, and leaves a file that has been judged."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.core.errors import JobError, PermanentError, Snooze
from app.media.errors import BrokenMedia, Reason, Unavailable
from app.media.fetch.files import WholeFiles, digest
from app.media.fetch.order import Order, Saved
from app.media.fetch.share import Share
from app.media.fetch.tokens import TokenTransport
from app.media.fetch.transport import Transport
from app.media.fetch.versions import Loaded, Versions, is_lost
from app.media.find.candidates import Rendition, has_video_suffix
from app.media.mp4 import sniff
from app.media.mp4.parts import Part
from app.media.mp4.segment_checks import AbsentSegment
from app.media.mp4.verdict import Doubt, moment
from app.media.streams.dash import is_mpd
from app.media.streams.manifests import is_manifest
from app.media.streams.segments import SegmentFetcher
from app.media.streams.tracks import Piece, Segment, Track, Version
from app.net.http.client import Http, HttpError

# Segments are small and many, so the time goes on round trips unless many are in flight.
PARALLEL_SEGMENTS = 32


class Fetcher:
    def __init__(
        self, transport: Transport, source: Rendition, folder: Path, share: Share, order: Order
    ) -> None:
        """`folder` keeps what a later attempt can go on from."""
        self._transport = transport
        self._source = source
        self._folder = folder
        self._share = share
        self._order = order
        self._tokens = TokenTransport(transport, source.query)
        self._versions = Versions(self._tokens, share, order.wishes)
        self._parallel = PARALLEL_SEGMENTS if isinstance(transport, Http) else 1
        self._files = WholeFiles(transport, self._tokens, share)

    def fetch(self) -> Saved:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            return self._fetch(self._source)
        except BrokenMedia:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise

    def measured(self) -> Rendition:
        """A stream, with the height and sound of the version that would be taken."""
        source = self._source
        loaded = source.playlist or self._versions.load(source.url)
        height, has_sound = self._versions.measure(loaded)
        has_sound = source.has_sound if has_sound is None or source.audio else has_sound
        return replace(source, playlist=loaded, height=height, has_sound=has_sound)

    def _fetch(self, source: Rendition) -> Saved:
        if source.download:
            files = source.download(self._folder, self._share)
            saved = self._assemble([[Part.whole(file)] for file in files], self._order)
            kind = "dash" if source.is_dash else "hls" if source.is_hls else "direct"
            return replace(saved, source_type=kind)
        if source.audio and self._order.wishes.audio_only:
            source = source.audio
        if loaded := self._manifest(source, self._folder):
            kind = "dash" if is_mpd(loaded[1]) else "hls"
            return replace(self._first_that_works(source, loaded), source_type=kind)
        try:
            return self._save(source, Version([_whole(source.url)]))
        except BrokenMedia:
            self._ensure_meant_as_media(source)
            raise

    def _manifest(self, source: Rendition, folder: Path) -> Loaded | None:
        """None if the source is a file, which is then on disk. The content decides."""
        if source.is_stream or source.playlist:
            return source.playlist or self._versions.load(source.url)
        file = self._files.get(source.url, folder)
        return self._versions.load(source.url) if is_manifest(sniff.head_of(file)) else None

    def _ensure_meant_as_media(self, source: Rendition) -> None:
        head = sniff.head_of(self._files.get(source.url, self._folder))
        is_named = source.referer or source.audio or has_video_suffix(source.url)
        if head and not (is_named or sniff.is_media(head) or sniff.is_text(head)):
            raise Unavailable(Reason.NO_VIDEO, "the link leads to a file of another kind")

    def _first_that_works(self, source: Rendition, loaded: Loaded) -> Saved:
        """A backup stands in after any failure, a lesser variant only for a lost playlist."""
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

    def _save(self, source: Rendition, version: Version) -> Saved:
        tracks = version.tracks
        if source.audio and len(tracks) == 1:
            tracks = [*tracks, self._sound(source.audio)]
        timed = sorted((entry for track in tracks for entry in track.starts()), key=lambda e: e[0])
        pieces = [piece for _, segment in timed for piece in segment.pieces]
        grade = (version.height, version.bandwidth) if version.bandwidth is not None else None
        folder = self._folder / digest(repr((grade, source.height, len(pieces))))
        expected = self._order.expected
        order = replace(
            self._order,
            expected=replace(
                expected,
                has_picture=version.has_picture,
                has_sound=expected.has_sound or version.has_sound,
                gaps=tuple((at, at + s.duration_s) for at, s in timed if s.is_gap),
            ),
            language=version.language,
            languages=version.languages,
        )
        texts = {
            language: partial(self._text_parts, load, folder / digest(language))
            for language, load in version.subtitles.items()
            if order.wishes.wants_subtitles(language)
        }
        with SegmentFetcher(self._tokens, pieces, folder, self._share, self._parallel) as segments:
            parts = [list(self._parts(track, segments)) for track in tracks]
            try:
                saved = self._assemble(parts, order, texts)
            except AbsentSegment:
                absent = segments.absent
                raise next(absent[piece] for piece in pieces if piece in absent) from None
        return replace(saved, doubts=[*_doubts(version), *saved.doubts])

    def _sound(self, source: Rendition) -> Track:
        if loaded := self._manifest(source, self._folder / "audio"):
            wishes = replace(self._order.wishes, audio_only=True)
            offer, _ = next(replace(self._versions, wishes=wishes).offers(source.url, loaded))
            return offer().tracks[-1]
        return _whole(source.url)

    def _assemble(
        self,
        tracks: Sequence[Sequence[Part]],
        order: Order,
        texts: Mapping[str, Callable[[], Sequence[Part]]] | None = None,
    ) -> Saved:
        # FFmpeg loads while the first segments arrive, and joins them while the rest do.
        from app.media.fetch.assembly import assemble

        return assemble(tracks, order, self._share, texts or {})

    def _parts(self, track: Track, segments: SegmentFetcher) -> Iterator[Part]:
        gap_s = 0.0
        for segment in track.segments:
            if segment.is_gap:
                gap_s += segment.duration_s
                continue
            piece = segment.piece
            yield Part(
                partial(self._files.get, piece.url, self._folder)
                if segment.is_file
                else partial(segments.wait_for, piece),
                partial(segments.wait_for, segment.init) if segment.init else None,
                segment.duration_s or None,
                segment.slack_s,
                gap_s,
                segment.stage,
                is_segment=not segment.is_file,
                is_sized=bool(piece.span),
            )
            gap_s = 0

    def _text_parts(self, load: Callable[[], Track], folder: Path) -> list[Part]:
        track = load()
        track.ensure_savable()
        pieces = [piece for segment in track.segments for piece in segment.pieces]
        with SegmentFetcher(
            self._tokens, pieces, folder, self._share, self._parallel, is_media=False
        ) as segments:
            for piece in pieces:
                segments.wait_for(piece)
        return list(self._parts(track, segments))


def _whole(url: str) -> Track:
    return Track([Segment(Piece(url), 0, is_file=True)])


def _doubts(version: Version) -> Iterator[Doubt]:
    if version.is_lesser:
        yield lesser_version(version.height)
    track = version.tracks[0]
    if not track.ended and track.first_number > 1:
        message = (
            f"The stream was live, and its host has kept only the last {moment(track.duration_s)}"
        )
        yield Doubt("MEDIA_SHORT", message)


def lesser_version(height: int | None) -> Doubt:
    saved = f"the {height}p one" if height else "a lesser one"
    return Doubt("LESSER_VERSION", f"The best version could not be had, so {saved} was saved")

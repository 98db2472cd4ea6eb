"""Tries every fair way of getting a video, in order, and none of them twice."""

import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from app.core.errors import JobError, RetryableError, Snooze
from app.jobs.running.context import JobContext
from app.media.errors import BrokenMedia, LinkExpired, NoBrowser, Reason, Unavailable
from app.media.fetch.fetcher import Fetcher, lesser_version
from app.media.fetch.order import Order, Saved
from app.media.fetch.preferences import Wishes, warn
from app.media.fetch.share import Share
from app.media.find.candidates import Post, Rendition, Video, ensure_fresh, quality, ranked
from app.media.find.finder import Finder
from app.media.mp4.tags import Tags
from app.media.mp4.verdict import Expected
from app.net.http.client import HttpError

_MOST_SOURCES = 6

log = logging.getLogger(__name__)


class Way(Enum):
    PLAIN = "a plain request"
    SESSION = "the browser session's request"
    NAVIGATION = "a browser navigation"


@dataclass(frozen=True)
class Fetched:
    path: Path
    source_type: str
    source: Rendition
    has_picture: bool = True
    subtitles: dict[str, Path] = field(default_factory=dict)  # By language.


class Fallbacks:
    def __init__(self, context: JobContext, finder: Finder, post: Post, wishes: Wishes) -> None:
        self._context = context
        self._finder = finder
        self._post = post
        self._wishes = wishes
        self._max_height = wishes.max_height
        self._tags = Tags()
        self._count = len(post.videos)
        self._errors: list[JobError] = []

    def fetch(self, index: int, tags: Tags | None = None) -> Fetched:
        """The post's video at `index`. What is suspect in it goes into the job's warnings."""
        self._tags = tags or Tags()
        saved, source = self._first_that_works(index)
        for code, message in saved.doubts:
            if code == "LANGUAGE_MISSING" and source.rank:
                continue  # An extractor knows the languages of all its formats, and has said so.
            which = f"Video {index + 1}: " if self._count > 1 else ""
            warn(self._context, self._wishes, code, which + message)
        return Fetched(saved.path, saved.source_type, source, saved.has_picture, saved.subtitles)

    def _first_that_works(self, index: int) -> tuple[Saved, Rendition]:
        """If every way fails, the error is the first one's."""
        self._errors = []
        tried: set[tuple[str, int, Way]] = set()
        trouble: JobError | None = None
        best: Rendition | None = None
        for video, source, way in self._plan(index):
            if trouble and way is not Way.PLAIN:
                break
            if (source.url, source.rank, way) in tried:
                continue
            tried.add((source.url, source.rank, way))
            best = best or source
            try:
                saved = self._try(video, source, way, index)
            except JobError as error:
                if not _may_try_another_way(error):
                    raise
                log.info("Fetching by %s failed: %s", way.value, error)
                self._errors.append(error)
                # Trouble on the line is left to the next attempt, if any, which can resume.
                job = self._context.job
                if isinstance(error, RetryableError | Snooze) and way is Way.PLAIN:
                    trouble = error if job.attempt < job.max_attempts else None
                continue
            if self._is_lesser(source, best):
                saved = replace(saved, doubts=[lesser_version(source.height), *saved.doubts])
            return saved, source
        raise trouble or next(iter(self._errors), Unavailable(Reason.NO_VIDEO))

    def _try(self, video: Video, source: Rendition, way: Way, index: int) -> Saved:
        if way is Way.PLAIN and self._finder.refusal:
            raise self._finder.refusal
        ensure_fresh(source.url)
        if self._errors:
            self._context.note(f"Trying {way.value}")
        source = source if way is Way.PLAIN else replace(source, download=None)
        with self._fetcher(video, source, way, index) as fetcher:
            return fetcher.fetch()

    def _plan(self, index: int) -> Iterator[tuple[Video, Rendition, Way]]:
        """Each step is worked out only once the one before it has failed."""
        video = self._post.videos[index]
        sources = self._sources(video, index)
        if not sources:
            return
        for mirror in self._equals(sources):
            yield video, mirror, Way.PLAIN
            if self._is_stale():
                break
        # A playlist that was read beforehand may be what is wrong.
        best = replace(sources[0], playlist=None)
        for way in (Way.SESSION, Way.NAVIGATION):
            if not self._is_stale():
                yield video, best, way
        if not self._finder.is_direct and self._refresh():
            video = self._post.videos[index]
            sources = self._sources(video, index)
            for best in sources[:1]:
                yield video, best, Way.SESSION
        for source in sources[:_MOST_SOURCES]:
            yield video, source, Way.PLAIN

    def _sources(self, video: Video, index: int) -> list[Rendition]:
        sources = ranked(video.sources, self._max_height)
        # A manifest can hold a better picture than the files beside it.
        if len(sources) > 1 and sources[0].height and not sources[0].rank:
            for place, source in enumerate(sources):
                if source.is_stream and source.height is None:
                    with (
                        suppress(JobError),
                        self._fetcher(video, source, Way.PLAIN, index) as fetcher,
                    ):
                        ensure_fresh(source.url)
                        sources[place] = fetcher.measured()
        return ranked(sources, self._max_height)

    def _equals(self, sources: list[Rendition]) -> list[Rendition]:
        best = self._grade(sources[0])
        return [source for source in sources if self._grade(source) == best][:_MOST_SOURCES]

    def _grade(self, source: Rendition) -> tuple[int, bool, tuple[bool, int]]:
        return source.rank, source.has_sound is not False, quality(source.height, self._max_height)

    def _is_lesser(self, source: Rendition, best: Rendition) -> bool:
        is_poorer = (source.bitrate or math.inf) < 0.9 * (best.bitrate or 0)
        return self._grade(source) < self._grade(best) or (
            self._grade(source) == self._grade(best) and is_poorer
        )

    def _is_stale(self) -> bool:
        """Whether only a fresh URL can help."""
        error = self._errors[-1]
        is_403 = isinstance(error, HttpError) and error.status == 403
        return isinstance(error, LinkExpired) or (is_403 and self._post.refresh_on_403)

    def _refresh(self) -> bool:
        self._context.note("Finding the video afresh")
        post = self._finder.find_again()
        if len(post.videos) != self._count:
            return False
        self._post = post
        return True

    @contextmanager
    def _fetcher(self, video: Video, source: Rendition, way: Way, index: int) -> Iterator[Fetcher]:
        context = self._context
        share = Share(context, index, self._count)
        with ExitStack() as stack:
            transport = (
                stack.enter_context(self._finder.http(source))
                if way is Way.PLAIN
                else self._finder.browser().transport(
                    source, context.workdir, share.alive, navigate=way is Way.NAVIGATION
                )
            )
            expected = Expected(video.duration_s, has_sound=source.has_sound)
            order = Order(context.staging / f"{index}.mp4", self._wishes, self._tags, expected)
            yield Fetcher(transport, source, context.workdir / str(index), share, order)


def _may_try_another_way(error: JobError) -> bool:
    is_refusal = isinstance(error, HttpError) and error.code != "RATE_LIMITED"
    is_unusable = isinstance(error, BrokenMedia | LinkExpired | NoBrowser | RetryableError)
    return is_refusal or is_unusable or error.code == "TOO_MANY_REDIRECTS"

"""The order of fallbacks for a video, whether yt-dlp or the browser found it.

Mirrors of the best format come first, then requests through the browser, then fresh URLs, and
last the lesser formats. No request is made twice.
"""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from enum import Enum

from app.core.errors import JobError, RetryableError, Snooze
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.errors import BrokenMedia, LinkExpired, NoBrowser, Reason, Unavailable
from app.media.fetch.fetcher import Fetcher, lesser_version
from app.media.fetch.output import Assembled, OutputSpec, VideoWatcher
from app.media.find.candidates import Post, Video, ensure_fresh
from app.media.find.finder import Finder
from app.media.formats import Format, ranked
from app.media.mp4.tags import Tags
from app.media.mp4.verdict import Expected
from app.net.http.client import HttpError

_MOST_SOURCES = 6

log = logging.getLogger(__name__)


class RequestMode(Enum):
    PLAIN = "a plain request"
    SESSION = "the browser session's request"
    NAVIGATION = "a browser navigation"


class Fallbacks:
    def __init__(self, context: JobContext, finder: Finder, post: Post, choices: Choices) -> None:
        self._context = context
        self._finder = finder
        self._post = post
        self._choices = choices
        self._tags = Tags()
        self._count = len(post.videos)
        self._errors: list[JobError] = []

    def fetch(self, index: int, tags: Tags | None = None) -> tuple[Assembled, Format]:
        """The post's video at `index`. What is suspect in it goes into the job's warnings."""
        self._tags = tags or Tags()
        saved, source = self._first_that_works(index)
        for code, message in saved.warnings:
            if code == "LANGUAGE_MISSING" and source.preference:
                continue  # An extractor knows the languages of all its formats, and has said so.
            which = f"Video {index + 1}: " if self._count > 1 else ""
            self._choices.warn(self._context, code, which + message)
        return saved, source

    def _first_that_works(self, index: int) -> tuple[Assembled, Format]:
        """If every fallback fails, the error is the first one's."""
        self._errors = []
        tried: set[tuple[str, int, RequestMode]] = set()
        transient: JobError | None = None
        best: Format | None = None
        for video, source, mode in self._plan(index):
            if transient and mode is not RequestMode.PLAIN:
                break
            if (source.url, source.preference, mode) in tried:
                continue
            tried.add((source.url, source.preference, mode))
            best = best or source
            try:
                saved = self._try(video, source, mode, index)
            except JobError as error:
                if not _may_fall_back(error):
                    raise
                log.info("Fetching by %s failed: %s", mode.value, error)
                self._errors.append(error)
                # A network error is left to the next attempt, if any, which can resume.
                job = self._context.job
                if isinstance(error, RetryableError | Snooze) and mode is RequestMode.PLAIN:
                    transient = error if job.attempt < job.max_attempts else None
                continue
            if source.is_worse_than(best, self._choices):
                saved = replace(saved, warnings=[lesser_version(source.height), *saved.warnings])
            return saved, source
        raise transient or next(iter(self._errors), Unavailable(Reason.NO_VIDEO))

    def _try(self, video: Video, source: Format, mode: RequestMode, index: int) -> Assembled:
        if mode is RequestMode.PLAIN and self._finder.refusal:
            raise self._finder.refusal
        ensure_fresh(source.url)
        if self._errors:
            self._context.note(f"Trying {mode.value}")
        source = source if mode is RequestMode.PLAIN else replace(source, download=None)
        with self._fetcher(video, source, mode, index) as fetcher:
            return fetcher.fetch()

    def _plan(self, index: int) -> Iterator[tuple[Video, Format, RequestMode]]:
        """Each step is worked out only once the one before it has failed."""
        video = self._post.videos[index]
        sources = self._sources(video, index)
        if not sources:
            return
        for mirror in self._mirrors_of_best(sources):
            yield video, mirror, RequestMode.PLAIN
            if self._is_stale():
                break
        # A playlist that was read beforehand may be what is wrong.
        best = replace(sources[0], playlist=None)
        for mode in (RequestMode.SESSION, RequestMode.NAVIGATION):
            # An enclosure is meant for plain clients, so a browser helps only against a firewall.
            is_worth_trying = not self._finder.is_enclosure or _is_403(self._errors[0])
            if is_worth_trying and not self._is_stale():
                yield video, best, mode
        if not self._finder.is_direct and self._refresh():
            video = self._post.videos[index]
            sources = self._sources(video, index)
            for best in sources[:1]:
                yield video, best, RequestMode.SESSION
        for source in sources[:_MOST_SOURCES]:
            yield video, source, RequestMode.PLAIN

    def _sources(self, video: Video, index: int) -> list[Format]:
        sources = ranked(video.sources, self._choices)
        # A manifest can hold a better version than the files beside it.
        if len(sources) > 1 and sources[0].height and not sources[0].preference:
            for place, source in enumerate(sources):
                if source.is_stream and source.height is None:
                    with (
                        suppress(JobError),
                        self._fetcher(video, source, RequestMode.PLAIN, index) as fetcher,
                    ):
                        ensure_fresh(source.url)
                        sources[place] = fetcher.measured()
        return ranked(sources, self._choices)

    def _mirrors_of_best(self, sources: list[Format]) -> list[Format]:
        best = sources[0].grade(self._choices)
        return [source for source in sources if source.grade(self._choices) == best][:_MOST_SOURCES]

    def _is_stale(self) -> bool:
        """Whether only a fresh URL can help."""
        error = self._errors[-1]
        return isinstance(error, LinkExpired) or (_is_403(error) and self._post.refresh_on_403)

    def _refresh(self) -> bool:
        self._context.note("Finding the video afresh")
        post = self._finder.find_again()
        if len(post.videos) != self._count:
            return False
        self._post = post
        return True

    @contextmanager
    def _fetcher(
        self, video: Video, source: Format, mode: RequestMode, index: int
    ) -> Iterator[Fetcher]:
        context = self._context
        watcher = VideoWatcher(context, index, self._count)
        with ExitStack() as stack:
            transport = (
                stack.enter_context(self._finder.http(source))
                if mode is RequestMode.PLAIN
                else self._finder.browser().transport(
                    source, context.workdir, watcher.alive, navigate=mode is RequestMode.NAVIGATION
                )
            )
            expected = Expected(video.duration_s, has_audio=source.has_audio)
            spec = OutputSpec(context.staging / f"{index}.mp4", self._choices, self._tags, expected)
            yield Fetcher(transport, source, context.workdir / str(index), watcher, spec)


def _is_403(error: JobError) -> bool:
    return isinstance(error, HttpError) and error.status == 403


def _may_fall_back(error: JobError) -> bool:
    is_refusal = isinstance(error, HttpError) and error.code != "RATE_LIMITED"
    is_unusable = isinstance(error, BrokenMedia | LinkExpired | NoBrowser | RetryableError)
    return is_refusal or is_unusable or error.code == "TOO_MANY_REDIRECTS"

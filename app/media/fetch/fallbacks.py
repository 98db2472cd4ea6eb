"""The order of fallbacks for a video, whether yt-dlp or the browser found it.

Mirrors of the best format come first, then requests through the browser, then fresh URLs, and
last the lesser formats. No request is made twice.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum

from app.core.errors import JobError, RetryableError, Snooze
from app.media.errors import BrokenMedia, LinkExpired, NoBrowser, Reason, Unavailable
from app.media.fetch.fetcher import Fetcher, lesser_version
from app.media.fetch.output import Assembled, OutputSpec, VideoWatcher
from app.media.fetch.versions import Versions
from app.media.find.finder import Finder
from app.media.find.posts import Post, ensure_fresh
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
    """Fetches the post's video at `index`. `post` is replaced if it has to be found afresh."""

    def __init__(self, finder: Finder, post: Post, index: int, tags: Tags) -> None:
        self.post = post
        self._finder, self._context, self._choices = finder, finder.context, finder.choices
        self._index = index
        self._tags = tags
        self._errors: list[JobError] = []

    def fetch(self) -> tuple[Assembled, Format]:
        """If every fallback fails, the error is the first one's."""
        tried: set[tuple[str, int, RequestMode]] = set()
        transient: JobError | None = None
        best: Format | None = None
        for source, mode in self._plan():
            if transient and mode is not RequestMode.PLAIN:
                break
            if (source.url, source.preference, mode) in tried:
                continue
            tried.add((source.url, source.preference, mode))
            best = best or source
            try:
                saved = self._try(source, mode)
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
                saved.warnings.insert(0, lesser_version(source.height))
            self._report_warnings(saved, source)
            return saved, source
        raise transient or next(iter(self._errors), Unavailable(Reason.NO_VIDEO))

    def _report_warnings(self, saved: Assembled, source: Format) -> None:
        which = f"Video {self._index + 1}: " if len(self.post.videos) > 1 else ""
        for code, message in saved.warnings:
            # An extractor knows the languages of all its formats, and has warned already.
            if not (code == "LANGUAGE_MISSING" and source.preference):
                self._choices.warn(self._context, code, which + message)

    def _try(self, source: Format, mode: RequestMode) -> Assembled:
        context, index, videos = self._context, self._index, self.post.videos
        if mode is RequestMode.PLAIN and self._finder.refusal:
            raise self._finder.refusal
        ensure_fresh(source.url)
        if self._errors:
            context.note(f"Trying {mode.value}")
        relay = None
        if mode is not RequestMode.PLAIN:
            relay = self._finder.browser().relay(source, navigate=mode is RequestMode.NAVIGATION)
        expected = Expected(videos[index].duration_s, has_audio=source.has_audio)
        spec = OutputSpec(context.staging / f"{index}.mp4", self._choices, self._tags, expected)
        watcher = VideoWatcher(context, index, len(videos))
        with self._finder.http(source, relay) as http:
            return Fetcher(http, context.workdir / str(index), watcher, spec).fetch()

    def _plan(self) -> Iterator[tuple[Format, RequestMode]]:
        """Each step is worked out only once the one before it has failed."""
        if not (sources := self._sources()):
            return
        best_grade = sources[0].grade(self._choices)
        mirrors = [source for source in sources if source.grade(self._choices) == best_grade]
        for mirror in mirrors[:_MOST_SOURCES]:
            yield mirror, RequestMode.PLAIN
            if self._is_stale():
                break
        # A manifest that was read beforehand may be what is wrong.
        best = replace(sources[0], manifest=None)
        for mode in (RequestMode.SESSION, RequestMode.NAVIGATION):
            # An enclosure is meant for plain clients, so a browser helps only against a firewall.
            is_worth_trying = not self._finder.listed.is_enclosure or _is_403(self._errors[0])
            if is_worth_trying and not self._is_stale():
                yield best, mode
        if not self._finder.is_direct:
            self._context.note("Finding the video afresh")
            if len((post := self._finder.find_again()).videos) == len(self.post.videos):
                self.post = post
                sources = self._sources()
                yield from ((best, RequestMode.SESSION) for best in sources[:1])
        yield from ((source, RequestMode.PLAIN) for source in sources[:_MOST_SOURCES])

    def _sources(self) -> list[Format]:
        sources = ranked(self.post.videos[self._index].sources, self._choices)
        # A manifest can hold a better version than the files beside it.
        if len(sources) > 1 and sources[0].height and not sources[0].preference:
            for place, source in enumerate(sources):
                if source.is_stream and source.height is None:
                    with suppress(JobError), self._finder.http(source) as http:
                        ensure_fresh(source.url)
                        sources[place] = Versions(http, self._context, self._choices).measured()
        return ranked(sources, self._choices)

    def _is_stale(self) -> bool:
        """Whether only a fresh URL can help."""
        error = self._errors[-1]
        return isinstance(error, LinkExpired) or (_is_403(error) and self.post.refresh_on_403)


def _is_403(error: JobError) -> bool:
    return isinstance(error, HttpError) and error.status == 403


def _may_fall_back(error: JobError) -> bool:
    is_refusal = isinstance(error, HttpError) and error.code != "RATE_LIMITED"
    is_unusable = isinstance(error, BrokenMedia | LinkExpired | NoBrowser | RetryableError)
    return is_refusal or is_unusable or error.code == "TOO_MANY_REDIRECTS"

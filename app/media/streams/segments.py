"""Fetches a stream's segments into a folder, many at once, keeping what is already there."""

import os
import threading
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from app.core.errors import RetryableError, Snooze
from app.core.urls import without_query
from app.media.fetch.output import VideoWatcher
from app.media.fetch.transport import PlayerHttp
from app.media.formats import digest
from app.media.streams.resources import ResourceFetcher
from app.media.streams.tracks import Resource
from app.media.waiting import POLL_S
from app.net.http.client import HttpError
from app.net.limits import throttle

# Segments are small and many, so the time goes on round trips unless many are in flight.
_MOST_PARALLEL = 32
# A burst of new connections overflows a small server's backlog, so each success adds one.
_FIRST_PARALLEL = 8
# Under a speed limit, more connections would only idle until their server drops them.
_LIMITED_PARALLEL = 2
_TRIES = 3
_PAUSE_S = 0.2
_LONGEST_PAUSE_S = 5
_RESERVE_EVERY_BYTES = 8 * 1024 * 1024


class SegmentFetcher:
    """Works in the background from `with` on; `wait_for` hands over each file as it lands."""

    def __init__(
        self,
        http: PlayerHttp,
        resources: Iterable[Resource],
        folder: Path,
        watcher: VideoWatcher,
        *,
        is_media: bool = True,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.absent: dict[Resource, HttpError] = {}  # Implied resources that do not exist.
        self._fetcher = ResourceFetcher(http, self._count, is_media)
        self._folder = folder
        self._watcher = watcher
        self._is_media = is_media
        self._names = {
            resource: _name(n, resource) for n, resource in enumerate(dict.fromkeys(resources))
        }
        kept = {entry.name: entry.stat().st_size for entry in os.scandir(folder)}
        self._done = {resource for resource, name in self._names.items() if kept.get(name)}
        self._done_bytes = self._received = sum(kept[self._names[one]] for one in self._done)
        self._waiting = deque((one, 0) for one in self._names if one not in self._done)
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._error: BaseException | None = None
        self._threads = 0
        self._ceiling = 1 if http.relay else _MOST_PARALLEL
        self._limit = min(_FIRST_PARALLEL, self._ceiling)
        self._reserve_at = 0
        self._wanted: Resource | None = None

    def __enter__(self) -> "SegmentFetcher":
        with self._changed:
            self._add_threads()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def wait_for(self, resource: Resource) -> Path | None:
        while True:
            with self._changed:
                self._wanted = resource
                self._changed.wait_for(lambda: resource in self._done or self._error, POLL_S)
                if self._error:
                    raise self._error
                received, ready = self._received, resource in self._done
                estimate = self._done_bytes * len(self._names) // max(len(self._done), 1)
            if self._is_media:
                self._watcher.progress(received, max(estimate, received) if estimate else None)
            else:
                self._watcher.alive()
            if ready:
                return None if resource in self.absent else self._folder / self._names[resource]

    def _allowed_threads(self) -> int:
        return min(self._limit, _LIMITED_PARALLEL) if self._watcher.speed_limit else self._limit

    def _add_threads(self) -> None:
        for _ in range(min(self._allowed_threads() - self._threads, len(self._waiting))):
            self._threads += 1
            threading.Thread(target=self._work, name="segments", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._changed:
                if (
                    self._stopped.is_set()
                    or not self._waiting
                    or self._threads > self._allowed_threads()
                ):
                    self._threads -= 1
                    return
                (resource, failures), ceiling = self._waiting.popleft(), self._ceiling
            try:
                try:
                    size = self._fetch(resource)
                except (RetryableError, Snooze) as error:
                    self._back_off(resource, failures, ceiling, error)
                else:
                    self._on_fetched(resource, size)
            except BaseException as error:
                with self._changed:
                    self._error = self._error or error
                    self._stopped.set()
                    self._changed.notify_all()

    def _back_off(
        self, resource: Resource, failures: int, ceiling: int, error: RetryableError | Snooze
    ) -> None:
        """Halve the connections, once for all requests that were in flight together."""
        asked_s = getattr(error, "delay_s", None) or 0
        failures += ceiling == 1  # With more connections, we may be the cause.
        if failures >= _TRIES or asked_s > _LONGEST_PAUSE_S:
            raise error
        with self._changed:
            if ceiling == self._ceiling:
                self._limit = self._ceiling = max(self._limit // 2, 1)
        self._stopped.wait(max(asked_s, _PAUSE_S * (failures + 1)))
        with self._changed:
            self._waiting.appendleft((resource, failures))

    def _fetch(self, resource: Resource) -> int:
        try:
            return self._fetcher.fetch(resource, self._folder / self._names[resource])
        except HttpError as error:
            # A bucket that may not be listed answers 403 for what it does not hold.
            if not (resource.is_implied and error.status in (403, 404, 410)):
                raise
            self.absent[resource] = error
            return 0

    def _count(self, size: int) -> None:
        if self._stopped.is_set():
            raise InterruptedError
        with self._changed:
            self._received += size
        throttle(self._watcher, size)

    def _on_fetched(self, resource: Resource, size: int) -> None:
        with self._changed:
            stored, count = self._done_bytes + size, len(self._done) + 1
            if is_due := stored >= self._reserve_at:
                self._reserve_at = min(2 * stored, stored + _RESERVE_EVERY_BYTES)
        if is_due:
            # Ask for half: the estimate can be far too high, and more than a disk holds fails.
            self._watcher.reserve(self._folder, stored * (len(self._names) - count) // count // 2)
        with self._changed:
            self._done.add(resource)
            self._done_bytes += size
            self._limit = min(self._limit + 1, self._ceiling)
            self._add_threads()
            if resource == self._wanted:
                self._changed.notify_all()


def _name(index: int, resource: Resource) -> str:
    """It leaves out the query, so that a freshly signed playlist finds the same files."""
    return f"{index}-" + digest(f"{without_query(resource.url)} {resource.span}")

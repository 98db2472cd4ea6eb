"""One poller of SQL for all open event streams. With none open, nothing runs."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from anyio import to_thread
from sqlalchemy.exc import DBAPIError

from app.core.db import unavailable

log = logging.getLogger(__name__)

T = TypeVar("T", covariant=True)

POLL_EVERY_S = 0.5
QUIET_EVERY_S = 2
MAX_BACKLOG = 50

# However slow polling gets, it rests this many times as long as it works.
_REST_FACTOR = 5


class Watch(Protocol[T]):
    """Both methods may block."""

    def first(self) -> T | None:
        """What a stream that has just opened needs, if the next poll will not bring it."""

    def poll(self) -> T | None:
        """What is new since the last poll, if anything."""


@dataclass
class _Topic:
    source: Watch[Any]
    inboxes: set[asyncio.Queue[Any]] = field(default_factory=set)
    is_failing: bool = False


_END = object()


class Feed:
    def __init__(self) -> None:
        self._topics: dict[Hashable, _Topic] = {}
        self._poller: asyncio.Task[None] | None = None
        self._is_closed = False

    async def follow(
        self, key: Hashable, create: Callable[[], Watch[T]]
    ) -> AsyncGenerator[T | None]:
        """Streams with the same key share one source. None means that nothing changed."""
        if self._is_closed:
            return
        topic = self._topics.setdefault(key, _Topic(create()))
        inbox: asyncio.Queue[Any] = asyncio.Queue()
        topic.inboxes.add(inbox)
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            item = await to_thread.run_sync(topic.source.first, abandon_on_cancel=True)
            while item is not _END:
                yield item
                try:
                    async with asyncio.timeout(QUIET_EVERY_S):
                        item = await inbox.get()
                except TimeoutError:
                    item = None
        except DBAPIError as error:
            log.warning("%s", unavailable(error))
        finally:
            self._leave(key, topic, inbox)

    def close(self) -> None:
        self._is_closed = True
        for topic in self._topics.values():
            for inbox in topic.inboxes:
                inbox.put_nowait(_END)

    def _leave(self, key: Hashable, topic: _Topic, inbox: asyncio.Queue[Any]) -> None:
        topic.inboxes.discard(inbox)
        if not topic.inboxes and self._topics.get(key) is topic:
            del self._topics[key]

    async def _poll(self) -> None:
        while self._topics:
            started = time.monotonic()
            for key, topic in list(self._topics.items()):
                item = await to_thread.run_sync(_poll_safely, topic, abandon_on_cancel=True)
                for inbox in list(topic.inboxes) if item is not None else ():
                    if inbox.qsize() < MAX_BACKLOG:
                        inbox.put_nowait(item)
                    else:  # Its reader has stalled, and can connect again for a fresh start.
                        inbox.put_nowait(_END)
                        self._leave(key, topic, inbox)
            spent = time.monotonic() - started
            await asyncio.sleep(min(max(POLL_EVERY_S, spent * _REST_FACTOR), 5))


def _poll_safely(topic: _Topic) -> Any:
    try:
        item = topic.source.poll()
    except Exception as error:
        if not topic.is_failing:  # An outage would otherwise repeat one line twice a second.
            if isinstance(error, DBAPIError):
                log.warning("%s", unavailable(error))
            else:
                log.exception("Could not look for changes")
        topic.is_failing = True
        return None
    topic.is_failing = False
    return item

"""The bundle that engine code works on: the database, the settings and the registry."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy.orm import Session

from app.core.db import Database
from app.core.settings import Settings
from app.jobs.lane import Registry
from app.jobs.models import Job

T = TypeVar("T")
Listener = Callable[[Session, Sequence[Job]], None]

_LOCK_FOR_S = 0.6
_SQLITE_TRIES_EVERY_S = 0.1


@dataclass(frozen=True)
class JobStore:
    db: Database
    settings: Settings
    registry: Registry
    listeners: Sequence[Listener] = ()  # Each is called in the transaction that finishes jobs.

    def is_rate_limited(self, queue: str) -> bool:
        """If so, even a message that claims nothing costs the worker an interval."""
        return self.registry.queues[queue].interval_s(self.settings) > 0


def sharing_the_lock(store: JobStore, slices: Iterable[T]) -> Iterator[T]:
    """For a loop of transactions. SQLite has no queue for its lock: waiters only try again."""
    since = time.monotonic()
    for piece in slices:
        if store.db.is_sqlite and time.monotonic() - since > _LOCK_FOR_S:
            time.sleep(1.1 * _SQLITE_TRIES_EVERY_S)
            since = time.monotonic()
        yield piece

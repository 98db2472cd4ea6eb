"""How a lane declares itself. Code is named, not imported, so that declaring costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.core.settings import Settings


@cache
def load(path: str) -> Any:
    """Import what a declaration names as `module:attribute`."""
    return resolve_name(path)


@dataclass(frozen=True)
class QueueEntry:
    name: str
    title: str
    # The seconds that a worker leaves between two tasks, which Celery's `rate_limit` enforces.
    interval_s: Callable[[Settings], float] = lambda settings: 0


@dataclass(frozen=True)
class KindEntry:
    """One kind of job. Its Celery task is `tugline.<name>`."""

    name: str
    queue: str
    body: str  # `(JobContext) -> Outcome`. Only workers load it.
    rules: str = "app.jobs.kind:Kind"  # Front ends load this too, so it must be light.
    batched: bool = False  # One task may run many quick jobs of this kind.


@dataclass(frozen=True)
class FollowEntry:
    """One type of thing that can be followed. `app/follows/source.py` has the types named here."""

    name: str
    kind: str  # The kind of job that checks it.
    read: str  # `(Check) -> Findings`. Only workers load it.
    recognise: str | None = None  # `(Sample) -> Match`, unless its address alone tells.
    rules: str = "app.follows.source:Source"  # Front ends load this too, so it must be light.
    requests: tuple[str, ...] = ()  # The request models whose options it accepts.


@dataclass(frozen=True)
class ConfigKey:
    """A whole number that the operator changes while Tugline runs."""

    name: str
    default: int | None = None
    most: int = 2**63 - 1
    is_size: bool = False  # It may be written as 2M.
    meaning: str = ""


LIMIT_RATE = ConfigKey(
    "limit_rate",
    0,
    is_size=True,
    meaning="Bytes a second for each machine, such as `2M`. 0 is no limit.",
)


class Match(IntEnum):
    """How sure a lane is that a pasted link is its own. The surest lane gets it."""

    NO = 0
    LAST_RESORT = 1
    HINTED = 2
    BY_HOST = 3
    BY_FILE_NAME = 4
    CERTAIN = 5


@dataclass(frozen=True)
class Lane:
    name: str  # Plural, as the dashboard filters and counts by it.
    queues: tuple[QueueEntry, ...]
    kinds: tuple[KindEntry, ...]
    # `Request` models by name. The first takes plain links, also at `POST /api/<name>`.
    requests: Mapping[str, str] = field(default_factory=dict)
    matcher: str | None = None  # `(url, Settings) -> Match`
    config: tuple[ConfigKey, ...] = ()
    follows: tuple[FollowEntry, ...] = ()
    # `(JobStore, jobs) -> None`. Called after any lane's jobs have completed, and more than once.
    after_jobs: str | None = None


@dataclass
class Registry:
    lanes: dict[str, Lane] = field(default_factory=dict)
    queues: dict[str, QueueEntry] = field(default_factory=dict)
    kinds: dict[str, KindEntry] = field(default_factory=dict)
    requests: dict[str, str] = field(default_factory=dict)
    config: dict[str, ConfigKey] = field(default_factory=lambda: {LIMIT_RATE.name: LIMIT_RATE})
    follows: dict[str, FollowEntry] = field(default_factory=dict)

    def register(self, *lanes: Lane) -> None:
        for lane in lanes:
            self.lanes[lane.name] = lane
            self.queues |= {queue.name: queue for queue in lane.queues}
            self.kinds |= {kind.name: kind for kind in lane.kinds}
            self.requests |= lane.requests
            self.config |= {key.name: key for key in lane.config}
            self.follows |= {entry.name: entry for entry in lane.follows}

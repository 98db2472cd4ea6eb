"""What a lane tells the follows about one type of thing that can be followed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.follows.models import Follow
from app.jobs.batch import Batch
from app.jobs.lane import Registry, load
from app.jobs.models import Job
from app.jobs.submission import Step


@dataclass(frozen=True)
class Sample:
    """The start of an address's answer, from which its type is guessed."""

    settings: Settings
    url: str
    is_refused: bool
    content_type: str
    is_attachment: bool
    text: str

    @property
    def is_page(self) -> bool:
        return self.content_type in ("text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Item:
    """Something that is to be fetched once."""

    key: str
    title: str | None
    steps: Callable[[], Iterable[Step]]  # Called only if it is wanted, outside any transaction.
    alias: str | None = None  # Another name that it may have been seen under.
    published: datetime | None = None
    is_version: bool = False  # It takes the place of all that came before it.


@dataclass(frozen=True)
class Findings:
    """What one check has read. Nothing of it counts until the check completes, but its items."""

    items: Sequence[Item] = ()  # Those that were seen before are left out for the lane.
    state: dict[str, Any] | None = None  # Merged into the follow's.
    title: str | None = None
    news: Sequence[str] = ()  # Sentences for the notice, beside the titles of new items.
    every_s: float | None = None  # Until the next check, in place of the follow's interval.
    ended: str | None = None  # Why there is to be no next check.
    # Runs once, in the completing transaction. The jobs that it adds become the check's children.
    publish: Callable[[Batch, Follow], object] | None = None


class Source:
    """The rules for a type of follow. Its reading is declared apart, in `FollowEntry`."""

    every_s: ClassVar[float] = 6 * 3600
    least_every_s: ClassVar[float] = 1
    # It saves nothing, so one follow serves all who name its address.
    is_shared: ClassVar[bool] = False
    priority: ClassVar[int] = -10
    priority_by_hand: ClassVar[int] = 0

    def address(self, url: str, settings: Settings) -> str | None:
        """The URL to follow, if this one is ours by its look alone. May raise `InputError`."""
        return None

    def not_before(self, batch: Batch, follow: Follow) -> datetime | None:
        """Asked before any check is queued, also by hand. A later time puts the check off."""
        return None

    def on_saved(self, session: Session, follow: Follow, job: Job) -> None:
        """Called in the transaction that completes a job of one of the follow's items."""
        return


def source_of(registry: Registry, name: str | None) -> Source:
    source: Source = load(registry.follows[name].rules)() if name else Source()
    return source

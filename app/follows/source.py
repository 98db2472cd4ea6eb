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
class Description:
    """What names and tags an item, whichever lane saves it. Its job stores it as JSON."""

    title: str | None = None
    date: str | None = None  # YYYY-MM-DD
    show: str | None = None
    author: str | None = None
    summary: str | None = None
    image: str | None = None
    show_summary: str | None = None
    show_image: str | None = None
    # The check fills these in.
    key: str = ""
    number: int | None = None
    number_in_day: int | None = None

    def fields(self) -> dict[str, str | None]:
        """Its values for a name's template."""
        episode = f"{self.number:02}" if self.number else None
        known = {"title": self.title, "date": self.date, "playlist": self.show, "episode": episode}
        return {name: value for name, value in known.items() if value}


@dataclass(frozen=True)
class Item:
    """An episode, a video or a version of a file, which a follow fetches once."""

    key: str
    title: str | None
    # Called only if it is wanted, outside any transaction, and with the description if it has one.
    steps: Callable[..., Iterable[Step]]
    alias: str | None = None  # Another name that it may have been seen under.
    published: datetime | None = None
    is_version: bool = False  # It replaces all earlier items, as a file's new version does.
    description: Description | None = None
    marks: dict[str, str] | None = None  # For an item whose key may change or be reused.
    length_s: float | None = None
    entry: int | None = None  # Shared by the enclosures of a feed's entry, which are one episode.
    recency: int = 0  # Orders the items that their dates do not. Higher is newer.
    is_out: bool = True  # False for a premiere that is yet to come, or a stream that is live.
    is_backlog: bool = False  # It is in a part of the listing that earlier checks did not reach.
    is_beyond_limit: bool = False


@dataclass(frozen=True)
class Findings:
    """What one check has read. Items are recorded at once, and the rest at its end."""

    items: Sequence[Item] = ()  # Including those that were seen before.
    state: dict[str, Any] | None = None  # Merged into the follow's.
    title: str | None = None
    moved_to: str | None = None  # The follow's new address.
    news: Sequence[str] = ()  # Sentences for the notice, beside the titles of new items.
    every_s: float | None = None  # Until the next check, in place of the follow's interval.
    ended: str | None = None  # Why there is to be no next check.
    # Runs once, in the completing transaction. The jobs that it adds become the check's children.
    publish: Callable[[Batch, Follow], object] | None = None
    steps: Iterable[Step] = ()  # For jobs that every check needs, and that report for themselves.


class Source:
    """The rules for a type of follow. Its reading is declared apart, in `FollowEntry`."""

    every_s: ClassVar[float] = 6 * 3600
    least_every_s: ClassVar[float] = 1
    # It saves nothing, so one follow serves all who name its address.
    is_shared: ClassVar[bool] = False
    has_episodes: ClassVar[bool] = False  # Whether `keep_last` and `keep_days` apply to it.
    priority: ClassVar[int] = -10
    priority_by_hand: ClassVar[int] = 0

    def address(self, url: str, settings: Settings) -> str | None:
        """The URL to follow, if its form alone shows its type. May raise `InputError`."""
        return None

    def not_before(self, batch: Batch, follow: Follow) -> datetime | None:
        """Asked before any check is queued, also by hand. A later time puts the check off."""
        return None

    def ask_for_cleanup(self, follow: Follow) -> None:
        if self.has_episodes and {"keep_last", "keep_days"} & follow.options.keys():
            follow.cleanups_asked += 1

    def on_saved(self, session: Session, follow: Follow, job: Job) -> None:
        """Called in the transaction that completes a job of one of the follow's items."""
        return


class EpisodeSource(Source):
    has_episodes = True


def source_of(registry: Registry, name: str | None) -> Source:
    source: Source = load(registry.follows[name].rules)() if name else Source()
    return source

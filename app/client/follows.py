"""Following playlists, feeds, files, manifests and fics."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.client.connection import PathLike
from app.client.reading import JobReading
from app.core.bulk import chunks
from app.core.errors import InputError, NotFoundError
from app.core.textfiles import read_text
from app.core.urls import without_query
from app.follows import records, schedule
from app.follows.models import OPERATOR, Follow
from app.follows.views import FollowRef, FollowView, describe
from app.jobs import transitions
from app.jobs.batch import Batch, commit
from app.jobs.lane import load
from app.jobs.limits import folders
from app.jobs.models import Job
from app.jobs.store import sharing_the_lock
from app.jobs.views.documents import JobView

_REQUEST = "app.follows.request:FollowRequest"
_SLICE = 50
_MIN_PREFIX = 4


class Following(JobReading):
    def follow(self, url: str, output_dir: PathLike | None = None, **options: Any) -> FollowView:
        """Nothing is fetched yet. `options` are `every`, `from_now`, `type` and its lane's."""
        request = load(_REQUEST).of(url=url, output_dir=output_dir, **options)
        return self._add([request.plan(self.store.registry, self.settings)])[0]

    def import_opml(
        self,
        opml: PathLike | None = None,
        output_dir: PathLike | None = None,
        *,
        text: str = "",
        **options: Any,
    ) -> list[FollowView]:
        """Follow all the feeds in an OPML file, or in its `text`, or none if one is refused."""
        if opml is not None:
            text = read_text(Path(opml), "OPML file")
        options, plans = {"type": "feed", "output_dir": output_dir, **options}, []
        for url, title in load("app.follows.opml:read_opml")(text):
            request = load(_REQUEST).of(**options | {"url": url})
            try:
                plans.append(replace(request.plan(self.store.registry, self.settings), title=title))
            except InputError as error:
                name = title or without_query(url)[:200]
                raise InputError(f"The feed {name!r} cannot be followed. {error}") from None
        return self._add(plans)

    def export_opml(self) -> str:
        """A follow that has not been checked yet may be a feed, so it is included."""
        feeds = select(Follow).where((Follow.type == "feed") | Follow.type.is_(None))
        with self.store.db.read() as session:
            follows = session.scalars(feeds.order_by(Follow.created_at, Follow.url))
            titles = {follow.url: records.name_of(follow) for follow in follows}
        return str(load("app.follows.opml:write_opml")(titles))

    def follows(
        self, follow: FollowRef | None = None, *, limit: int | None = None
    ) -> list[FollowView]:
        """Newest first, or only the one that is named."""
        newest = select(Follow).order_by(Follow.created_at.desc(), Follow.id).limit(limit)
        with self.store.db.read() as session:
            found = session.scalars(newest).all() if follow is None else [_find(session, follow)]
            return describe(session, found)

    def pause_follow(self, follow: FollowRef) -> FollowView:
        """This cancels its check. The jobs that it has added go on."""
        return commit(self.store, partial(_set_paused, follow, True))

    def resume_follow(self, follow: FollowRef) -> FollowView:
        return commit(self.store, partial(_set_paused, follow, False))

    def unfollow(self, follow: FollowRef) -> FollowView:
        """Its files stay. So does the follow, for any Discord members who share it."""

        def remove(batch: Batch) -> FollowView:
            found = _find(batch.session, follow)
            [view] = describe(batch.session, [found])
            follower = OPERATOR if OPERATOR in records.followers(batch.session, found.id) else None
            left = 0 if records.remove(batch, found, follower) else view.followers - 1
            return view.model_copy(update={"followers": left})

        return commit(self.store, remove)

    def check(self, follow: FollowRef | None = None, *, due: bool = False) -> list[JobView]:
        """Queue a check of one follow, or of all. `wait` then also waits for what they find."""
        wanted = select(Follow.id).order_by(Follow.created_at)
        schedule.notice_clock_change(self.store)
        if due:
            wanted = wanted.where(Follow.next_check_at <= self.store.db.now())
        with self.store.db.read() as session:
            if follow is not None:
                wanted = wanted.filter_by(id=_find(session, follow).id)
            ids = session.scalars(wanted).all()
        checks: list[Job] = []
        for some in sharing_the_lock(self.store, chunks(ids, _SLICE)):
            checks += self.transact(partial(schedule.queue_checks, follow_ids=some, only_due=due))
        return self._describe(checks)

    def follow_named(self, name: object) -> FollowView | None:
        """The follow that `pause` and `resume` would take `name` for. A job's id comes first."""
        if isinstance(name, str):
            with suppress(NotFoundError):
                [follow] = self.follows(name)
                with suppress(NotFoundError):
                    self.job(name)
                    return None
                return follow
        return name if isinstance(name, FollowView) else None

    def _add(self, plans: Sequence[records.Plan]) -> list[FollowView]:
        for folder in {plan.folder for plan in plans if plan.folder}:
            folders.register(self.store, Path(folder))

        def add(batch: Batch) -> list[FollowView]:
            added = dict.fromkeys(records.add(batch, plan) for plan in plans)
            return describe(batch.session, list(added))

        return commit(self.store, add)


def _set_paused(follow: FollowRef, paused: bool, batch: Batch) -> FollowView:
    check = records.lock_with_check(batch, found := _find(batch.session, follow))
    found.paused = paused
    if paused and check and check.status.is_live:
        transitions.cancel(batch.store, batch.session, check.id)
        found.next_check_at = found.next_check_at and batch.now
    return describe(batch.session, [found])[0]


def _find(session: Session, given: FollowRef) -> Follow:
    """By its id, the start of that, or its URL, as long as this fits only one follow."""
    reference = given.id if isinstance(given, FollowView) else given.strip()
    was_at = Follow.key.in_([records.key_of(reference, trusted) for trusted in (True, False)])
    fits = (Follow.url == reference) | was_at
    if len(reference) >= _MIN_PREFIX:
        fits |= Follow.id.startswith(reference, autoescape=True)
    found = session.scalars(select(Follow).where(fits).limit(2)).all()
    if len(found) > 1:
        raise InputError(f"More than one follow fits {reference[:100]!r}: give its whole id")
    if not found:
        raise NotFoundError(f"There is no follow {reference[:100]!r}")
    return found[0]

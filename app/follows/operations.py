"""What the client does with follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.core.urls import without_query
from app.follows import records, schedule
from app.follows.models import OPERATOR, Follow
from app.follows.views import FollowRef, FollowView, describe
from app.jobs import transitions
from app.jobs.batch import Batch, commit
from app.jobs.lane import load
from app.jobs.limits import folders
from app.jobs.models import Job
from app.jobs.store import JobStore, sharing_the_lock

Transact = Callable[[Callable[[Batch], list[Job]]], list[Job]]

_SLICE = 50
_MIN_PREFIX = 4


def follow(store: JobStore, fields: Mapping[str, Any]) -> FollowView:
    request = load("app.follows.request:FollowRequest").of(**fields)
    plan = request.plan(store.registry, store.settings)
    return _add(store, [plan])[0]


def import_opml(store: JobStore, text: str, fields: Mapping[str, Any]) -> list[FollowView]:
    """Follow all of the document's feeds with the same options, or none if one is refused."""
    model, plans = load("app.follows.request:FollowRequest"), []
    for url, title in load("app.follows.opml:read_opml")(text):
        request = model.of(**{"type": "feed", **fields, "url": url})
        try:
            plans.append(replace(request.plan(store.registry, store.settings), title=title))
        except InputError as error:
            raise InputError(
                f"The feed {title or without_query(url)[:200]!r} cannot be followed. {error}"
            ) from None
    return _add(store, plans)


def _add(store: JobStore, plans: Sequence[records.Plan]) -> list[FollowView]:
    for folder in {plan.folder for plan in plans if plan.folder}:
        folders.register(store, Path(folder))

    def add(batch: Batch) -> list[FollowView]:
        return describe(batch.session, list(dict.fromkeys(records.add(batch, p) for p in plans)))

    return commit(store, add)


def export_opml(store: JobStore) -> str:
    """A follow that has not been checked yet may be a feed, so it is included."""
    feeds = select(Follow).where((Follow.type == "feed") | Follow.type.is_(None))
    with store.db.read() as session:
        follows = session.scalars(feeds.order_by(Follow.created_at, Follow.url))
        titles = {follow.url: records.name_of(follow) for follow in follows}
    return str(load("app.follows.opml:write_opml")(titles))


def set_paused(store: JobStore, reference: FollowRef, paused: bool) -> FollowView:
    """Pausing cancels its check. The jobs that it has added go on."""

    def change(batch: Batch) -> FollowView:
        check = records.lock_with_check(batch, found := _find(batch.session, reference))
        found.paused = paused
        if paused and check and check.status.is_live:
            transitions.cancel(store, batch.session, check.id)
            found.next_check_at = found.next_check_at and batch.now
        return describe(batch.session, [found])[0]

    return commit(store, change)


def follows(store: JobStore, reference: FollowRef | None, limit: int | None) -> list[FollowView]:
    newest = select(Follow).order_by(Follow.created_at.desc(), Follow.id).limit(limit)
    with store.db.read() as session:
        if reference is None:
            return describe(session, session.scalars(newest).all())
        return describe(session, [_find(session, reference)])


def unfollow(store: JobStore, reference: FollowRef) -> FollowView:
    """The operator leaves a follow to those who share it, and removes one that is only theirs."""

    def remove(batch: Batch) -> FollowView:
        found = _find(batch.session, reference)
        [view] = describe(batch.session, [found])
        follower = OPERATOR if OPERATOR in records.followers(batch.session, found.id) else None
        left = 0 if records.remove(batch, found, follower) else view.followers - 1
        return view.model_copy(update={"followers": left})

    return commit(store, remove)


def check(
    store: JobStore, transact: Transact, reference: FollowRef | None, only_due: bool
) -> list[Job]:
    wanted = select(Follow.id).order_by(Follow.created_at)
    schedule.notice_clock_change(store)
    if only_due:
        wanted = wanted.where(Follow.next_check_at <= store.db.now())
    with store.db.read() as session:
        if reference is not None:
            wanted = wanted.filter_by(id=_find(session, reference).id)
        ids = session.scalars(wanted).all()
    checks: list[Job] = []
    for start in sharing_the_lock(store, range(0, len(ids), _SLICE)):
        some = ids[start : start + _SLICE]
        checks += transact(partial(schedule.queue_checks, follow_ids=some, only_due=only_due))
    return checks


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

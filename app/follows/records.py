"""Adds, finds and removes follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from app.follows.filters import Filters
from app.follows.models import OPERATOR, Follow, Follower, ItemStatus, SeenItem
from app.follows.source import source_of
from app.jobs import transitions
from app.jobs.batch import Batch, dedupe_key, new_id
from app.jobs.models import Job
from app.net.http.access import Access

_CHECK_KEY = "check:"
# Giving one of these options drops the other.
_EXCLUSIVE = {
    "overwrite": "keep_both",
    "keep_both": "overwrite",
    "name": "layout",
    "layout": "name",
}

IS_CHECK = Job.dedupe_key.startswith(_CHECK_KEY)


@dataclass(frozen=True)
class Plan:
    """A validated request. What is None, or missing from `options`, was not given."""

    url: str
    type: str | None
    folder: str = ""
    trusted: bool = False
    every_s: float | None = None
    from_now: bool | None = None
    priority: int | None = None
    options: dict[str, Any] = field(default_factory=dict)  # None drops one.
    secrets: dict[str, Any] = field(default_factory=dict, repr=False)
    title: str | None = None
    resets: bool = False  # Whether a repeat drops what it does not give.


def add(batch: Batch, plan: Plan, follower: str = OPERATOR) -> Follow:
    """A repeat changes the options that it gives, and keeps the rest and what was seen."""
    session, source = batch.session, source_of(batch.store.registry, plan.type)
    key = key_of(plan.url, source.is_shared or plan.trusted)
    has_moved_here = (Follow.url == plan.url) & (Follow.trusted == plan.trusted)
    same = select(Follow).filter_by(folder=plan.folder).where((Follow.key == key) | has_moved_here)
    same = same.order_by(Follow.key != key).limit(1)
    if (follow := session.scalar(same.with_for_update(key_share=True))) is None:
        follow = Follow(
            id=new_id(),
            key=key,
            url=plan.url,
            folder=plan.folder,
            title=plan.title,
            is_guess=True,
            state={},
            every_s=source.every_s,
            next_check_at=batch.now,
            created_at=batch.now,
        )
        _apply(batch, replace(plan, resets=True), follow)
        session.add(follow)
        session.flush()
    elif follower == OPERATOR:
        before = follow.options
        _apply(batch, plan, follow)
        if follow.options != before:
            reconsider(session, follow)
    session.merge(Follower(follow_id=follow.id, name=follower))
    session.flush()
    return follow


def _apply(batch: Batch, plan: Plan, follow: Follow) -> None:
    if plan.type and plan.type != follow.type:
        follow.state = {}
    if plan.type:
        follow.type, follow.is_guess = plan.type, False
    if follow.next_check_at and (follow.failures or plan.every_s not in (None, follow.every_s)):
        follow.next_check_at = batch.now
    follow.every_s = plan.every_s or follow.every_s
    if plan.resets:
        follow.from_now, follow.priority, follow.options, follow.secrets = False, 0, {}, {}
    follow.from_now = follow.from_now if plan.from_now is None else plan.from_now
    follow.priority = follow.priority if plan.priority is None else plan.priority
    options = _merged(follow.options, plan.options)
    Filters.model_validate(options)  # The old and the new may contradict each other.
    follow.trusted, follow.options = plan.trusted, options
    access = Access.from_secrets(plan.secrets, plan.url)
    if "access" in follow.secrets:
        access = Access.from_secrets(follow.secrets, follow.url).updated_by(access)
    hidden = _merged(follow.secrets.get("options", {}), plan.secrets.get("options", {}))
    follow.secrets = {"access": access.stored(), "options": hidden}


def _merged(kept: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    displaced = {_EXCLUSIVE.get(name) for name, value in given.items() if value}
    options = {name: value for name, value in kept.items() if name not in displaced} | given
    return {name: value for name, value in options.items() if value is not None}


def key_of(url: str, trusted: bool) -> str:
    return dedupe_key("follow", url, trusted)


def reconsider(session: Session, follow: Follow, *conditions: ColumnElement[bool]) -> None:
    """Have the next check judge again the items that were filtered out."""
    filtered = update(SeenItem).filter_by(follow_id=follow.id, status=ItemStatus.FILTERED)
    session.execute(
        filtered.where(*conditions).values(status=ItemStatus.WAITING, is_rejected=False)
    )


def remove(batch: Batch, follow: Follow, follower: str | None = None) -> bool:
    """Take one follower off it, or else all. Return whether the follow is gone.

    The jobs that it has added go on.
    """
    session = batch.session
    check = lock_with_check(batch, follow)
    if follower is not None:
        session.execute(delete(Follower).filter_by(follow_id=follow.id, name=follower))
        if followers(session, follow.id):
            if follower == OPERATOR:  # Their login leaves with them.
                follow.trusted, follow.secrets = False, {}
            return False
    session.execute(delete(Follow).filter_by(id=follow.id))
    if check:
        transitions.cancel(batch.store, session, check.id)
    return True


def lock(session: Session, follow_id: str) -> Follow | None:
    session.flush()
    return session.get(
        Follow, follow_id, with_for_update={"key_share": True}, populate_existing=True
    )


def lock_with_check(batch: Batch, follow: Follow) -> Job | None:
    """Return its last check. That is locked first, as a completing check does, against deadlock."""
    check = batch.find(check_key(follow.id))
    lock(batch.session, follow.id)
    return check


def followers(session: Session, follow_id: str) -> Sequence[str]:
    return session.scalars(select(Follower.name).filter_by(follow_id=follow_id)).all()


def followed_by(session: Session, follower: str) -> Sequence[Follow]:
    theirs = select(Follow).join(Follower).where(Follower.name == follower)
    return session.scalars(theirs.order_by(Follow.created_at, Follow.id)).all()


def check_key(follow_id: str) -> str:
    """The same for all of a follow's checks, so that only one can be live."""
    return _CHECK_KEY + follow_id


def checked_by(job: Job) -> str | None:
    """The id of the follow, if the job is a check."""
    key = job.dedupe_key
    return key.removeprefix(_CHECK_KEY) if key.startswith(_CHECK_KEY) else None


def name_of(follow: Follow) -> str:
    return follow.title or follow.url.partition("://")[2].partition("?")[0]

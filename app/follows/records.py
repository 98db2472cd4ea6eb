"""Adds, finds and removes follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.core.errors import InputError, NotFoundError
from app.follows.models import OPERATOR, Follow, Follower
from app.follows.source import source_of
from app.jobs import transitions
from app.jobs.batch import Batch, dedupe_key, new_id
from app.jobs.models import Job

_MIN_PREFIX = 4
_CHECK_KEY = "check:"

IS_CHECK = Job.dedupe_key.startswith(_CHECK_KEY)


@dataclass(frozen=True)
class Plan:
    """A request that has been found in order."""

    url: str
    type: str | None
    folder: str = ""
    trusted: bool = False
    every_s: float | None = None
    from_now: bool = False
    priority: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, Any] = field(default_factory=dict, repr=False)


def add(batch: Batch, plan: Plan, follower: str = OPERATOR) -> Follow:
    """A repeat changes the follow's options, and keeps what it has seen."""
    session, source = batch.session, source_of(batch.store.registry, plan.type)
    key = dedupe_key("follow", plan.url, source.is_shared or plan.trusted)
    same = select(Follow).filter_by(key=key, folder=plan.folder)
    if (follow := session.scalar(same.with_for_update(key_share=True))) is None:
        follow = Follow(
            id=new_id(),
            key=key,
            url=plan.url,
            folder=plan.folder,
            is_guess=True,
            state={},
            every_s=source.every_s,
            next_check_at=batch.now,
            created_at=batch.now,
        )
        _apply(batch, plan, follow)
        session.add(follow)
        session.flush()
    elif follower == OPERATOR:
        _apply(batch, plan, follow)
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
    follow.from_now, follow.priority = plan.from_now, plan.priority
    follow.trusted, follow.options, follow.secrets = plan.trusted, plan.options, plan.secrets


def remove(batch: Batch, follow: Follow, follower: str | None = None) -> bool:
    """Take one follower off it, or else all. Return whether the follow is gone.

    The jobs that it has added go on.
    """
    session = batch.session
    check = batch.find(check_key(follow.id))  # Locked first, as by a check that is completing.
    lock(session, follow.id)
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


def unfollow(batch: Batch, follow: Follow) -> bool:
    """The operator leaves a follow to those who share it, and removes one that is only theirs."""
    is_follower = OPERATOR in followers(batch.session, follow.id)
    return remove(batch, follow, OPERATOR if is_follower else None)


def find(session: Session, reference: str) -> Follow:
    """By its id, the start of that, or its URL, as long as this fits only one follow."""
    fits = Follow.url == reference
    if len(reference) >= _MIN_PREFIX:
        fits |= Follow.id.startswith(reference, autoescape=True)
    found = session.scalars(select(Follow).where(fits).limit(2)).all()
    if len(found) > 1:
        raise InputError(f"More than one follow fits {reference[:100]!r}: give its whole id")
    if not found:
        raise NotFoundError(f"There is no follow {reference[:100]!r}")
    return found[0]


def lock(session: Session, follow_id: str) -> Follow | None:
    session.flush()
    return session.get(
        Follow, follow_id, with_for_update={"key_share": True}, populate_existing=True
    )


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

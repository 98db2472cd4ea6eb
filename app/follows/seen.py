"""What a follow has seen, and which of it is still owed."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, exists, select
from sqlalchemy.orm import Session

from app.core.errors import ConflictError
from app.follows import records
from app.follows.models import Debt, Follow, SeenItem
from app.follows.source import Item, source_of
from app.jobs.batch import Batch
from app.jobs.kind import kind_of
from app.jobs.lane import Registry
from app.jobs.models import LIVE, Child, Job, Status
from app.jobs.views.queries import load_jobs

MOST_TRIES = 3

_TITLE_LENGTH = 300
_OWED = select(Debt.job_id).where(Debt.job_id.in_(bindparam("jobs", expanding=True)))

HAS_LIVE_JOB = exists().where(Job.id == Debt.job_id, Job.status.in_(LIVE))


def stored(name: str) -> str:
    """Hashed, since an index limits length and a URL may hold a token."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:32]


@dataclass(frozen=True)
class Seen:
    """As it was when a check began. All keys are `stored` ones."""

    keys: dict[str, str]  # By key and by alias.
    unfinished: set[str]  # Seen only by a check that was then interrupted.
    owed: set[str]  # Failed, with tries left.
    busy: set[str]

    def key_of(self, item: Item) -> str | None:
        names = (stored(name) for name in (item.key, item.alias) if name)
        return next((self.keys[name] for name in names if name in self.keys), None)


def load_seen(session: Session, follow: Follow) -> Seen:
    columns = select(SeenItem.key, SeenItem.alias, SeenItem.round, SeenItem.tries)
    rows = session.execute(columns.filter_by(follow_id=follow.id)).all()
    debts = session.execute(select(Debt.key, HAS_LIVE_JOB).filter_by(follow_id=follow.id)).all()
    busy = {key for key, is_live in debts if is_live}
    failed = {key for key, _ in debts} - busy
    return Seen(
        {name: row.key for row in rows for name in (row.alias, row.key) if name},
        {row.key for row in rows if row.round > follow.rounds},
        {row.key for row in rows if row.key in failed and row.tries < MOST_TRIES},
        busy,
    )


def record(session: Session, follow: Follow, item: Item, key: str, jobs: list[Job] | None) -> None:
    """In the transaction that adds its jobs. With None for those, it is skipped."""
    row = session.get(SeenItem, (follow.id, key))
    if row is None:
        if item.is_version:
            session.execute(delete(SeenItem).filter_by(follow_id=follow.id))
        row = SeenItem(follow_id=follow.id, key=key, round=follow.rounds + 1, tries=0)
        row.alias = item.alias and stored(item.alias)
        row.title = item.title and item.title[:_TITLE_LENGTH]
        session.add(row)
    else:
        session.execute(delete(Debt).filter_by(follow_id=follow.id, key=key))
    if jobs is not None:
        row.tries += 1
        session.flush()
        _owe(session, follow.id, key, (j.id for j in jobs if j.status is not Status.COMPLETED))


def pass_over(session: Session, follow: Follow, names: Iterable[str]) -> None:
    """Items that one of the follow's jobs has found by itself."""
    known = set(session.scalars(select(SeenItem.key).filter_by(follow_id=follow.id)))
    keys = set(map(stored, names)) - known
    session.add_all(SeenItem(follow_id=follow.id, key=key, round=0, tries=0) for key in keys)


def retry(batch: Batch, follow: Follow, key: str) -> list[Job]:
    """An item that its source no longer lists, by those of its jobs that are still on record."""
    session = batch.session
    if (row := session.get(SeenItem, (follow.id, key))) is None:
        return []  # A newer version has taken its place.
    row.tries += 1
    owed = select(Debt.job_id).filter_by(follow_id=follow.id, key=key)
    jobs = load_jobs(session, session.scalars(owed).all())
    for job in jobs:
        if job.status is Status.FAILED:
            with suppress(ConflictError):  # Another job is doing its work.
                kind_of(batch.store, job.kind).retry(batch, job)
    return jobs


def settle_debts(registry: Registry, session: Session, jobs: Sequence[Job]) -> None:
    """Called as any jobs finish. What a job leads to, such as an extraction, is owed in turn."""
    settled = {job.id: job for job in jobs if job.status is not Status.FAILED}
    for job_id in set(session.connection().scalars(_OWED, {"jobs": list(settled)})):
        _settle(registry, session, settled[job_id])


def _settle(registry: Registry, session: Session, job: Job) -> None:
    debts = session.execute(select(Debt.follow_id, Debt.key).filter_by(job_id=job.id)).all()
    children = select(Job.id).join(Child, Child.child_id == Job.id)
    children = children.where(Child.parent_id == job.id, Job.status != Status.COMPLETED)
    for follow_id, key in debts:
        follow = records.lock(session, follow_id)
        if follow and job.status is Status.COMPLETED:
            _owe(session, follow_id, key, session.scalars(children).all())
            source_of(registry, follow.type).on_saved(session, follow, job)
    session.execute(delete(Debt).filter_by(job_id=job.id))


def _owe(session: Session, follow_id: str, key: str, job_ids: Iterable[str]) -> None:
    known = session.scalars(select(Debt.job_id).filter_by(follow_id=follow_id, key=key))
    session.add_all(
        Debt(follow_id=follow_id, key=key, job_id=job_id) for job_id in set(job_ids) - set(known)
    )

"""The overall status of a set of jobs, as the webhook, the API and the dashboard report it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, and_, exists, false, func, select
from sqlalchemy.orm import Session, aliased

from app.core.errors import NotFoundError
from app.files.releases.models import Release
from app.jobs.models import Job, Status
from app.jobs.views.documents import View

# By the record, which knows of assets whose jobs have been forgotten.
IS_UNFINISHED = Release.installed_at.is_(None) | Release.update.is_not(None)

_FETCHES = Job.url.is_not(None)  # An extraction's bytes were counted when they were downloaded.
_BY_STATUS = select(
    Job.status,
    func.count().label("jobs"),
    func.count().filter(Job.paused).label("paused"),
    func.count().filter(_FETCHES, Job.bytes_total.is_(None)).label("unsized"),
    func.sum(Job.progress_percent).label("percent"),
    func.sum(Job.bytes_done).filter(_FETCHES).label("done"),
    func.sum(Job.bytes_total).filter(_FETCHES).label("total"),
    func.sum(Job.bytes_per_second).filter(_FETCHES).label("speed"),
    func.max(Job.updated_at).label("updated_at"),
).group_by(Job.status)


@dataclass(frozen=True)
class Totals:
    status: Status
    counts: Counter[Status]
    paused: int
    progress_percent: int
    bytes_done: int
    bytes_total: int | None
    bytes_per_second: int
    updated_at: datetime


class ReleaseView(View):
    id: str
    status: Status
    progress_percent: int
    counts: dict[str, int]  # Jobs by status.
    bytes_done: int
    bytes_total: int | None  # None until every download's size is known.
    bytes_per_second: int
    updated_at: datetime


def current_jobs(release_id: str) -> ColumnElement[bool]:
    """Selects a release's jobs, less the failures that a corrected manifest left behind.

    Submitting again requeues every failed job that is still wanted. So one that had ended before
    its asset's newest download was created is no longer part of the release. Nor is one that
    had ended by the time a version was whole.
    """
    member = aliased(Job)
    in_release = member.release_id == release_id
    newest = (
        select(member.release_asset_id.label("asset"), func.max(member.created_at).label("at"))
        .where(in_release, member.url.is_not(None))
        .group_by(member.release_asset_id)
        .subquery()
    )
    left_behind = (
        select(member.seq)
        .join(newest, newest.c.asset == member.release_asset_id)
        .where(in_release, member.finished_at < newest.c.at, member.status != Status.COMPLETED)
    )
    is_its = Release.release_id == release_id
    installed_at = select(func.min(Release.installed_at)).where(is_its).scalar_subquery()
    made_good = select(member.seq).where(
        in_release,
        member.status != Status.COMPLETED,
        member.finished_at <= installed_at,
        ~_is_unfinished(release_id),
    )
    return and_(
        Job.release_id == release_id, Job.seq.not_in(left_behind), Job.seq.not_in(made_good)
    )


def _is_unfinished(release_id: str) -> ColumnElement[bool]:
    return exists().where(Release.release_id == release_id, IS_UNFINISHED).correlate(None)


def totals_of(
    session: Session, is_member: ColumnElement[bool], release_id: str | None
) -> Totals | None:
    """None if there are no such jobs."""
    is_unfinished = false() if release_id is None else _is_unfinished(release_id)
    query = _BY_STATUS.add_columns(is_unfinished.label("is_unfinished")).where(is_member)
    if not (rows := session.execute(query).all()):
        return None
    counts = Counter({row.status: row.jobs for row in rows})
    is_sized = not any(row.unsized for row in rows)
    return Totals(
        status=overall_status(set(counts), rows[0].is_unfinished),
        counts=counts,
        paused=sum(row.paused for row in rows if row.status.is_live),
        progress_percent=sum(row.percent for row in rows) // counts.total(),
        bytes_done=sum(row.done or 0 for row in rows),
        bytes_total=sum(row.total or 0 for row in rows) if is_sized else None,
        bytes_per_second=sum(row.speed or 0 for row in rows),
        updated_at=max(row.updated_at for row in rows),
    )


def summarise(session: Session, release_id: str) -> ReleaseView:
    if not (totals := totals_of(session, current_jobs(release_id), release_id)):
        raise NotFoundError(f"There is no release {release_id[:100]!r}")
    counts = {status.value: totals.counts[status] for status in Status}
    return ReleaseView(id=release_id, **vars(totals) | {"counts": counts})


def overall_status(statuses: set[Status], is_unfinished: bool = False) -> Status:
    """Live while any job is; then as bad as its worst job. An unfinished release has failed."""
    if statuses == {Status.PENDING}:
        return Status.PENDING
    if any(status.is_live for status in statuses):
        return Status.IN_PROGRESS
    worst = next(s for s in (Status.FAILED, Status.CANCELLED, Status.COMPLETED) if s in statuses)
    return Status.FAILED if worst is Status.COMPLETED and is_unfinished else worst

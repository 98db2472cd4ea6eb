"""The overall status of a set of jobs, as the webhook, the API and the dashboard report it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, and_, exists, false, func, select
from sqlalchemy.orm import Session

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


class JobSet(NamedTuple):
    """Jobs that have one overall status, such as a release's or a playlist's."""

    is_member: ColumnElement[bool]
    is_record: ColumnElement[bool] = false()  # Selects the releases that they install.

    @classmethod
    def of_release(cls, release_id: str) -> Self:
        return cls(Job.release_id == release_id, Release.release_id == release_id)

    @property
    def is_unfinished(self) -> ColumnElement[bool]:
        return exists().where(self.is_record, IS_UNFINISHED).select_from(Release).correlate(None)

    def current(self) -> Self:
        """A release's jobs, less the failures that a corrected manifest left behind.

        Submitting again requeues every failed job that is still wanted. So one that had ended
        before its asset's newest download was created is no longer part of the release. Nor is one
        that had ended by the time a version was whole.
        """
        newest = (
            select(Job.release_asset_id.label("asset"), func.max(Job.created_at).label("at"))
            .where(self.is_member, Job.url.is_not(None))
            .group_by(Job.release_asset_id)
            .subquery()
        )
        undone = select(Job.seq).where(self.is_member, Job.status != Status.COMPLETED)
        left_behind = undone.join(newest, newest.c.asset == Job.release_asset_id).where(
            Job.finished_at < newest.c.at
        )
        installed_at = select(func.min(Release.installed_at)).where(self.is_record)
        made_good = undone.where(
            Job.finished_at <= installed_at.scalar_subquery(), ~self.is_unfinished
        )
        others = (Job.seq.not_in(old.correlate(None)) for old in (left_behind, made_good))
        return self._replace(is_member=and_(self.is_member, *others))

    def totals(self, session: Session) -> Totals | None:
        """None if there are no such jobs."""
        query = _BY_STATUS.add_columns(self.is_unfinished.label("is_unfinished"))
        if not (rows := session.execute(query.where(self.is_member)).all()):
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
    if not (totals := JobSet.of_release(release_id).current().totals(session)):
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

"""A release's overall status, as the webhook, the API and the dashboard report it."""

from datetime import datetime

from sqlalchemy import ColumnElement, Exists, and_, exists, func, select
from sqlalchemy.orm import Session, aliased

from app.core.errors import NotFoundError
from app.files.releases.models import Release
from app.jobs.models import Job, Status
from app.jobs.views.documents import View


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


def _is_unfinished(release_id: str) -> Exists:
    """By the record, which knows of assets whose jobs have been forgotten."""
    lacks_some = Release.installed_at.is_(None) | Release.update.is_not(None)
    return exists().where(Release.release_id == release_id, lacks_some).correlate(None)


def summarise(session: Session, release_id: str) -> ReleaseView:
    """Never COMPLETED while the record lacks a part, whatever became of that part's jobs."""
    groups = session.execute(
        select(
            Job.kind,
            Job.status,
            func.count().label("jobs"),
            func.count(Job.bytes_total).label("sized"),
            func.sum(Job.progress_percent).label("percent"),
            func.sum(Job.bytes_done).label("done"),
            func.sum(Job.bytes_total).label("total"),
            func.sum(Job.bytes_per_second).label("speed"),
            func.max(Job.updated_at).label("updated_at"),
            _is_unfinished(release_id).label("is_unfinished"),
        )
        .where(current_jobs(release_id))
        .group_by(Job.kind, Job.status)
    ).all()
    if not groups:
        raise NotFoundError(f"There is no release {release_id[:100]!r}")
    counts = {status: sum(g.jobs for g in groups if g.status is status) for status in Status}
    downloads = [group for group in groups if group.kind == "download"]
    is_sized = all(group.sized == group.jobs for group in downloads)
    is_unfinished = groups[0].is_unfinished
    overall = overall_status({status for status in Status if counts[status]})
    return ReleaseView(
        id=release_id,
        status=Status.FAILED if overall is Status.COMPLETED and is_unfinished else overall,
        progress_percent=sum(group.percent for group in groups) // sum(counts.values()),
        counts={status.value: count for status, count in counts.items()},
        bytes_done=sum(group.done for group in downloads),
        bytes_total=sum(group.total for group in downloads) if is_sized else None,
        bytes_per_second=sum(group.speed or 0 for group in downloads),
        updated_at=max(group.updated_at for group in groups),
    )


def overall_status(statuses: set[Status]) -> Status:
    """Live while any job is; then as bad as its worst job."""
    if statuses == {Status.PENDING}:
        return Status.PENDING
    if any(status.is_live for status in statuses):
        return Status.IN_PROGRESS
    return next(s for s in (Status.FAILED, Status.CANCELLED, Status.COMPLETED) if s in statuses)

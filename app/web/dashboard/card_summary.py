"""What one card is about, and the overall status of its jobs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import and_, false, func, select
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.files.models import Extract
from app.files.releases.models import Release
from app.files.releases.records import is_job_of
from app.files.releases.status import IS_UNFINISHED, JobSet, overall_status
from app.jobs.models import Child, Job, Status
from app.jobs.views.queries import children_of


class Subject(NamedTuple):
    """A whole release, or else a job with the parts that feed it and the jobs that it found."""

    type: Literal["release", "job"]
    id: str
    folder: str | None = None  # The release's, if its id is installed in several.

    def jobs(self, session: Session) -> JobSet:
        """A release's jobs, or a job's children."""
        if self.type == "job":
            return JobSet(Job.id.in_(select(Child.child_id).filter_by(parent_id=self.id)))
        if not (namesakes := releases_sharing_an_id(session, [self.id])) and not self.folder:
            return JobSet.of_release(self.id)
        if self.folder is None:  # What is left is from folders that are no longer on record.
            return JobSet(and_(Job.release_id == self.id, *(~is_job_of(r) for r in namesakes)))
        release = session.scalar(select(Release).filter_by(folder=self.folder))
        return JobSet(is_job_of(release) if release else false(), Release.folder == self.folder)


def releases_sharing_an_id(session: Session, ids: Collection[str]) -> Sequence[Release]:
    shared = select(Release.release_id).where(Release.release_id.in_(ids))
    shared = shared.group_by(Release.release_id).having(func.count() > 1).correlate(None)
    return session.scalars(select(Release).where(Release.release_id.in_(shared))).all()


def ids_of(subjects: Sequence[Subject], type: str) -> list[str]:
    return [subject.id for subject in subjects if subject.type == type]


def statuses_of(session: Session, subjects: Sequence[Subject]) -> dict[Subject, Status]:
    """For a page of subjects, in a few queries. One that has been removed is left out."""
    jobs, releases = ids_of(subjects, "job"), ids_of(subjects, "release")
    children = select(Child.parent_id, Job.status).join(Job, Job.id == Child.child_id)
    seen: dict[tuple[str, str], set[Status]] = defaultdict(set)
    for type, query in (
        ("job", select(Job.id, Job.status).where(Job.id.in_(jobs))),
        ("job", children.where(Child.parent_id.in_(jobs))),
        ("release", select(Job.release_id, Job.status).where(Job.release_id.in_(releases))),
    ):
        for id, status in session.execute(query.distinct()):
            seen[type, str(id)].add(status)
    unfinished = select(Release.release_id).where(Release.release_id.in_(releases), IS_UNFINISHED)
    for release_id in session.scalars(unfinished):
        seen["release", release_id].add(Status.FAILED)

    found = {}
    for subject in subjects:
        statuses = seen[subject.type, subject.id]
        # Its jobs may be another folder's, or failures that a corrected manifest left behind.
        if subject.type == "release" and len(statuses) > 1:
            if totals := subject.jobs(session).current().totals(session):
                found[subject] = totals.status
        elif statuses:
            found[subject] = overall_status(statuses)
    return found


def members(session: Session, subjects: Sequence[Subject]) -> list[str]:
    """The id of every job on these cards."""
    found: dict[str, None] = {}
    for release in (subject for subject in subjects if subject.type == "release"):
        found |= dict.fromkeys(
            session.scalars(select(Job.id).where(release.jobs(session).is_member))
        )
    fresh = ids_of(subjects, "job")
    while fresh:
        found |= dict.fromkeys(fresh)
        lists = list(children_of(session, fresh).values())
        lists += session.scalars(select(Extract.part_ids).where(among(Extract.job_id, fresh)))
        fresh = [job_id for ids in lists for job_id in ids if job_id not in found]
    return list(found)

"""What one card is about, and the overall status of its jobs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.files.models import Extract
from app.files.releases.models import Release
from app.files.releases.status import IS_UNFINISHED, overall_status, summarise
from app.jobs.models import Child, Job, Status
from app.jobs.views.queries import children_of

Type = Literal["release", "job"]


class Subject(NamedTuple):
    """A whole release, or else a job with the parts that feed it and the jobs that it found."""

    type: Type
    id: str


def ids_of(subjects: Sequence[Subject], type: Type) -> list[str]:
    return [subject.id for subject in subjects if subject.type == type]


def standings(session: Session, subjects: Sequence[Subject]) -> dict[Subject, Status]:
    """For a few subjects. One that has been removed is left out."""
    jobs, releases = ids_of(subjects, "job"), ids_of(subjects, "release")
    found = select(Child.parent_id, Job.status).join(Job, Job.id == Child.child_id)
    seen: dict[Subject, set[Status]] = defaultdict(set)
    for query in (
        select(Job.id, Job.status).where(Job.id.in_(jobs)),
        found.where(Child.parent_id.in_(jobs)).distinct(),
    ):
        for job_id, status in session.execute(query):
            seen[Subject("job", job_id)].add(status)
    members = select(Job.release_id, Job.status).where(Job.release_id.in_(releases))
    for release_id, status in session.execute(members.distinct()):
        seen[Subject("release", str(release_id))].add(status)
    unfinished = select(Release.release_id).where(Release.release_id.in_(releases), IS_UNFINISHED)
    lacking = {Subject("release", release_id) for release_id in session.scalars(unfinished)}

    def of(subject: Subject, statuses: set[Status]) -> Status:
        status = overall_status(statuses, subject in lacking)
        # Only then can a failure be one that a corrected manifest left behind.
        is_mixed = subject.type == "release" and len(statuses) > 1 and not status.is_live
        return summarise(session, subject.id).status if is_mixed else status

    return {subject: of(subject, statuses) for subject, statuses in seen.items()}


def members(session: Session, subjects: Sequence[Subject]) -> list[str]:
    """The id of every job on these cards."""
    found: dict[str, None] = {}
    for some in chunks(ids_of(subjects, "release")):
        found |= dict.fromkeys(session.scalars(select(Job.id).where(Job.release_id.in_(some))))
    fresh = ids_of(subjects, "job")
    while fresh:
        found |= dict.fromkeys(fresh)
        lists = list(children_of(session, fresh).values())
        for some in chunks(fresh):
            lists += session.scalars(select(Extract.part_ids).where(Extract.job_id.in_(some)))
        fresh = [job_id for ids in lists for job_id in ids if job_id not in found]
    return list(found)

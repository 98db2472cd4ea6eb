"""Reads jobs for people to look at."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Row,
    and_,
    bindparam,
    exists,
    func,
    or_,
    select,
    true,
)
from sqlalchemy.orm import Session

from app.core.bulk import among, chunks
from app.core.errors import InputError, NotFoundError
from app.jobs.models import MOST_PRIORITY, Child, Dependency, Job, JobEvent, Status, snapshot
from app.jobs.views.documents import EventView, JobView
from app.jobs.views.reasons import Reasons

_MIN_PREFIX = 4
_MOST_WORDS = 20

_JOB_IDS: BindParameter[str] = bindparam("jobs")
_ROWS = select(Job.__table__).where(among(Job.id, _JOB_IDS))
_SUMMARIES = select(Job.id, Job.kind, Job.status, Job.paused, Job.name, Job.queue).where(
    among(Job.id, _JOB_IDS)
)
_PARTS = (
    select(Dependency.extract_job_id, Job.id, Job.status)
    .join(Job, Job.id == Dependency.download_job_id)
    .where(among(Dependency.extract_job_id, _JOB_IDS))
    .order_by(Dependency.id)
)
_CHILDREN = (
    select(Child.parent_id, Job.id)
    .join(Job, Job.id == Child.child_id)
    .where(among(Child.parent_id, _JOB_IDS))
    .order_by(Job.seq)
)

IN_TURN = (Job.priority.desc(), Job.seq)  # The order in which pending jobs start.


def find_job(session: Session, job_id: str) -> Job:
    """By its id, or by the start of it, as long as that fits only one job."""
    if job := session.scalar(select(Job).where(Job.id == job_id)):
        return job
    if len(job_id) >= _MIN_PREFIX:
        starting = select(Job).where(Job.id.startswith(job_id, autoescape=True))
        found = session.scalars(starting.limit(2)).all()
        if len(found) > 1:
            raise InputError(f"More than one job's id starts with {job_id!r}")
        if found:
            return found[0]
    raise NotFoundError(f"There is no job {job_id[:100]!r}")


def load_jobs(session: Session, job_ids: Sequence[str]) -> list[Job]:
    """In the order given. A job that was pruned is left out."""
    found = {job.id: job for job in session.scalars(select(Job).where(among(Job.id, job_ids)))}
    return [found[job_id] for job_id in job_ids if job_id in found]


def read_jobs(session: Session, job_ids: Sequence[str]) -> list[Job]:
    """As `load_jobs` but much quicker, for jobs that are not changed through the session."""
    rows = session.connection().execute(_ROWS, {"jobs": job_ids}).all()
    found = {job.id: job for job in map(snapshot, rows)}
    return [found[job_id] for job_id in job_ids if job_id in found]


def summaries(
    session: Session, job_ids: Sequence[str]
) -> Iterator[Row[str, str, Status, bool, str, str]]:
    """Only what a table of jobs shows, in the order given."""
    for ids in chunks(job_ids, 5000):
        rows = session.connection().execute(_SUMMARIES, {"jobs": ids}).all()
        found = {row[0]: row for row in rows}
        yield from (found[job_id] for job_id in ids if job_id in found)


def matching(words: str, *texts: Any) -> ColumnElement[bool]:
    """Each word, in any case, is in one of `texts`: by default a job's name, title and URL."""
    texts = texts or (Job.name, Job.url, Job.result["title"].as_string())
    conditions = []
    for word in unicodedata.normalize("NFC", words).replace("\0", " ").split()[:_MOST_WORDS]:
        if word.isascii():
            conditions.append(or_(*(text.icontains(word, autoescape=True) for text in texts)))
        else:
            # SQLite, and PostgreSQL in the C locale, know the cases of ASCII letters only.
            pattern = "".join(map(_in_either_case, word))
            conditions.append(or_(*(text.regexp_match(pattern) for text in texts)))
    return and_(true(), *conditions)


def _in_either_case(character: str) -> str:
    cases = {form for form in (character.lower(), character.upper()) if len(form) == 1}
    return f"[{''.join(cases | {character})}]" if character.isalpha() else re.escape(character)


def select_ids(session: Session, *, group: str | None, release: str | None) -> Sequence[str]:
    """Of the submission that the job `group` belongs to, or else of a release."""
    is_member = Job.trace_id == group_of(session, group) if group else Job.release_id == release
    ids = session.scalars(select(Job.id).where(is_member).order_by(Job.seq)).all()
    if not ids:
        raise NotFoundError(f"There is no release {(release or '')[:100]!r}")
    return ids


def group_of(session: Session, job_id: str) -> str:
    """A group's own id will do too."""
    is_group = session.scalar(select(exists().where(Job.trace_id == job_id)))
    return job_id if is_group else find_job(session, job_id).trace_id


def list_ids(
    session: Session,
    *,
    kind: str | None = None,
    status: Status | None = None,
    release_id: str | None = None,
    group: str | None = None,
    search: str | None = None,
    before: str | None = None,
    limit: int | None = None,
) -> Sequence[str]:
    """Newest first. `before` is the id of the last job on the previous page."""
    query = select(Job.id).order_by(Job.seq.desc()).limit(limit)
    for column, wanted in ((Job.kind, kind), (Job.status, status), (Job.release_id, release_id)):
        if wanted is not None:
            query = query.where(column == wanted)
    if group is not None:
        query = query.where(Job.trace_id == group_of(session, group))
    if search:
        query = query.where(matching(search))
    if before is not None:
        query = query.where(Job.seq < find_job(session, before).seq)
    return session.scalars(query).all()


def history(session: Session, job_id: str) -> list[EventView]:
    events = session.scalars(select(JobEvent).filter_by(job_id=job_id).order_by(JobEvent.id))
    return [EventView(type=e.type, message=e.message, at=e.created_at) for e in events]


def children_of(session: Session, job_ids: Sequence[str]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = defaultdict(list)
    for parent, child in session.connection().execute(_CHILDREN, {"jobs": job_ids}):
        children[parent].append(child)
    return children


def describe(session: Session, jobs: Sequence[Job], now: datetime) -> list[JobView]:
    parts: dict[str, list[str]] = defaultdict(list)
    unfinished: dict[str, int] = defaultdict(int)
    rows = session.connection().execute(_PARTS, {"jobs": [job.id for job in jobs]})
    for job_id, part_id, status in rows:
        parts[job_id].append(part_id)
        unfinished[job_id] += status.is_live
    completed = (job for job in jobs if job.status is Status.COMPLETED)
    children = children_of(session, [j.id for j in completed if "hides_children" not in j.result])
    reasons = Reasons(session, now)
    return [
        JobView.of(job, reasons.of(job, unfinished[job.id]), parts[job.id], children[job.id])
        for job in jobs
    ]


def ahead_of_all(session: Session) -> int:
    """The priority that puts a job before every pending one."""
    highest = session.scalar(select(func.max(Job.priority)).filter_by(status=Status.PENDING))
    return min(max(highest or 0, 0) + 1, MOST_PRIORITY)

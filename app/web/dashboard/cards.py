"""Loads what the dashboard's cards show."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from app.client import Client
from app.files.models import Download
from app.files.releases.status import Totals
from app.jobs.models import Job, Status
from app.jobs.views.documents import JobView
from app.jobs.views.queries import load_jobs
from app.web.dashboard.card_summary import Subject, ids_of
from app.web.dashboard.job_tree import URGENCY, JobCard, load_job_cards

MAX_MEMBERS = 6


@dataclass(frozen=True)
class GroupCard(Totals):
    """A release, or a job with the jobs that it found, such as a playlist."""

    subject: Subject
    finder: JobView | None  # None for a release.
    members: list[JobCard]
    member_count: int
    templates = ("group.html",)

    @property
    def key(self) -> str:
        return f"job-{self.finder.id}" if self.finder else element_id("release", str(self.subject))

    @property
    def name(self) -> str:
        return self.finder.name if self.finder else self.subject.id

    @property
    def is_paused(self) -> bool:
        return 0 < self.paused == self.counts[Status.PENDING] + self.counts[Status.IN_PROGRESS]

    @property
    def can_hurry(self) -> bool:
        return self.counts[Status.PENDING] > self.paused


Card = JobCard | GroupCard


def element_id(prefix: str, name: str) -> str:
    return f"{prefix}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def load_cards(client: Client, session: Session, subjects: Sequence[Subject]) -> list[Card]:
    """In the order given, less any that were removed meanwhile."""
    cards: dict[Subject, Card | None] = {}
    for single in load_job_cards(client, session, load_jobs(session, ids_of(subjects, "job"))):
        cards[single.subject] = single
        if single.job.children:
            cards[single.subject] = _group(client, session, single.subject, single.job)
    for subject in (subject for subject in subjects if subject.type == "release"):
        cards[subject] = _group(client, session, subject, None)
    return [card for subject in subjects if (card := cards.get(subject))]


def _group(
    client: Client, session: Session, subject: Subject, finder: JobView | None
) -> GroupCard | None:
    jobs = subject.jobs(session)
    totals = jobs.totals(session)
    if totals and not finder and totals.counts.keys() & {Status.FAILED, Status.CANCELLED}:
        jobs = jobs.current()
        totals = jobs.totals(session)
    if totals is None:
        return None
    urgency = case(*((Job.status == status, place) for place, status in enumerate(URGENCY)))
    # Of a release's completed jobs, the newest brought the version that is there.
    is_history = (Job.status == Status.COMPLETED) & Job.release_id.is_not(None)
    rank = case((Job.finished_at.is_(None), -Job.priority), else_=0).label("rank")
    rows = session.execute(
        select(Job.id, Job.seq, func.count().over(), rank)
        .outerjoin(Download, Download.job_id == Job.id)
        .where(jobs.is_member, Download.extract_job_id.is_(None))
        .order_by(urgency, rank, case((is_history, -Job.seq), else_=Job.seq))
        .limit(MAX_MEMBERS)
    ).all()
    heads = load_jobs(
        session, [row.id for row in sorted(rows, key=lambda row: (row.rank, row.seq))]
    )
    return GroupCard(
        **vars(totals),
        subject=subject,
        finder=finder,
        members=load_job_cards(client, session, heads),
        member_count=rows[0][2] if rows else 0,
    )

"""Loads what the dashboard's cards show."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from app.client import Client
from app.files.models import Download
from app.files.releases.status import current_jobs
from app.jobs.models import Child, Job, Status
from app.jobs.views.documents import JobView
from app.jobs.views.queries import load_jobs
from app.web.dashboard.card_summary import Subject, ids_of, standing, unfinished
from app.web.dashboard.job_tree import URGENCY, Chain, load_chains

MAX_CHAINS = 6

_FETCHES = Job.url.is_not(None)  # An extraction's bytes were counted when they were downloaded.
_TALLIES = select(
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
class Group:
    """A release, or a job with the jobs that it found, such as a playlist."""

    subject: Subject
    finder: JobView | None  # None for a release.
    counts: Counter[Status]
    paused: int
    progress_percent: int
    bytes_per_second: int
    updated_at: datetime
    chains: list[Chain]
    chain_count: int
    bytes_done: int
    bytes_total: int | None
    is_unfinished: bool = False  # By a release's record, whatever became of its jobs.
    templates = ("group.html",)

    @property
    def key(self) -> str:
        return f"job-{self.finder.id}" if self.finder else element_id("release", self.subject.id)

    @property
    def name(self) -> str:
        return self.finder.name if self.finder else self.subject.id

    @property
    def status(self) -> Status:
        return standing(set(self.counts), self.is_unfinished)

    @property
    def is_paused(self) -> bool:
        return 0 < self.paused == self.counts[Status.PENDING] + self.counts[Status.IN_PROGRESS]

    @property
    def can_hurry(self) -> bool:
        return self.counts[Status.PENDING] > self.paused


Card = Chain | Group


def element_id(prefix: str, name: str) -> str:
    return f"{prefix}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"


def load_cards(client: Client, session: Session, subjects: Sequence[Subject]) -> list[Card]:
    """In the order given, less any that were removed meanwhile."""
    cards: dict[Subject, Card | None] = {}
    for chain in load_chains(client, session, load_jobs(session, ids_of(subjects, "job"))):
        cards[chain.subject] = chain
        if chain.job.children:
            found = Job.id.in_(select(Child.child_id).filter_by(parent_id=chain.job.id))
            cards[chain.subject] = _group(client, session, chain.subject, found, chain.job)
    lacking = unfinished(session, ids_of(subjects, "release"))
    for subject in (subject for subject in subjects if subject.type == "release"):
        group = _group(client, session, subject, Job.release_id == subject.id, None)
        cards[subject] = group and replace(group, is_unfinished=subject.id in lacking)
    return [card for subject in subjects if (card := cards.get(subject))]


def _group(
    client: Client,
    session: Session,
    subject: Subject,
    is_member: ColumnElement[bool],
    finder: JobView | None,
) -> Group | None:
    tallies = session.execute(_TALLIES.where(is_member)).all()
    if not finder and any(tally.status in (Status.FAILED, Status.CANCELLED) for tally in tallies):
        is_member = current_jobs(subject.id)
        tallies = session.execute(_TALLIES.where(is_member)).all()
    urgency = case(*((Job.status == status, place) for place, status in enumerate(URGENCY)))
    # Of a release's completed jobs, the newest brought the version that is there.
    is_history = (Job.status == Status.COMPLETED) & Job.release_id.is_not(None)
    rank = case((Job.finished_at.is_(None), -Job.priority), else_=0).label("rank")
    rows = session.execute(
        select(Job.id, Job.seq, func.count().over(), rank)
        .outerjoin(Download, Download.job_id == Job.id)
        .where(is_member, Download.extract_job_id.is_(None))
        .order_by(urgency, rank, case((is_history, -Job.seq), else_=Job.seq))
        .limit(MAX_CHAINS)
    ).all()
    if not tallies:
        return None
    heads = load_jobs(
        session, [row.id for row in sorted(rows, key=lambda row: (row.rank, row.seq))]
    )
    counts = Counter({tally.status: tally.jobs for tally in tallies})
    is_sized = not any(tally.unsized for tally in tallies)
    return Group(
        subject,
        finder,
        counts,
        paused=sum(tally.paused for tally in tallies if tally.status.is_live),
        progress_percent=sum(tally.percent for tally in tallies) // counts.total(),
        bytes_per_second=sum(tally.speed or 0 for tally in tallies),
        updated_at=max(tally.updated_at for tally in tallies),
        chains=load_chains(client, session, heads),
        chain_count=rows[0][2] if rows else 0,
        bytes_done=sum(tally.done or 0 for tally in tallies),
        bytes_total=sum(tally.total or 0 for tally in tallies) if is_sized else None,
    )

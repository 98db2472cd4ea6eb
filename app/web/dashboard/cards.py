"""Loads what the dashboard's cards show."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from app.client import Client
from app.files.models import Download, Extract
from app.files.releases.status import Totals, overall_status
from app.jobs.kind import Report
from app.jobs.models import Job, Status
from app.jobs.views.documents import JobView
from app.jobs.views.queries import describe, load_jobs
from app.web.api.results import folder_of, name_of
from app.web.dashboard.card_summary import Subject, ids_of

MAX_MEMBERS = 6
MAX_PARTS = 8

# What a person most wants to see, when not everything fits.
URGENCY = (Status.IN_PROGRESS, Status.FAILED, Status.PENDING, Status.CANCELLED, Status.COMPLETED)


@dataclass(frozen=True)
class JobCard:
    """One job, with the parts that feed it and what it left on disk."""

    job: JobView
    status: Status  # Of the job and all its parts together.
    is_paused: bool
    can_hurry: bool
    parts: list[JobView]
    part_count: int
    folder: str
    report: Report

    @property
    def subject(self) -> Subject:
        return Subject("job", self.job.id)

    @property
    def key(self) -> str:
        return f"job-{self.job.id}"

    @property
    def name(self) -> str:
        return self.job.name

    @property
    def template(self) -> list[Any]:
        return [f"kinds/{self.job.kind}.html", "card.html"]

    @property
    def saved_size(self) -> int:
        """An audio track is far smaller than the video that was fetched for it."""
        return sum(filter(None, self.job.result.get("sizes", []))) or self.job.bytes_done

    @cached_property
    def files(self) -> list[str]:
        return self.links(self.report.paths)

    @cached_property
    def has_tree(self) -> bool:
        return any(map(_is_full_folder, self.report.paths))

    @property
    def is_gone(self) -> bool:
        return bool(self.report.paths) and not (self.files or self.has_tree)

    def links(self, paths: Sequence[str | None]) -> list[str]:
        """The addresses of those of the job's files that are still on disk."""
        names = [name_of(self.folder, path) for path in paths if path and os.path.isfile(path)]
        return [file_link(self.job.id, name) for name in names if name]


@dataclass(frozen=True)
class GroupCard(Totals):
    """A release, or a job with the jobs that it found, such as a playlist."""

    subject: Subject
    parent: JobView | None  # None for a release.
    members: list[JobCard]
    member_count: int
    template = "group.html"

    @property
    def key(self) -> str:
        return f"job-{self.parent.id}" if self.parent else element_id("release", str(self.subject))

    @property
    def name(self) -> str:
        return self.parent.name if self.parent else self.subject.id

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
    client: Client, session: Session, subject: Subject, parent: JobView | None
) -> GroupCard | None:
    jobs = subject.jobs(session)
    totals = jobs.totals(session)
    if totals and not parent and totals.counts.keys() & {Status.FAILED, Status.CANCELLED}:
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
        parent=parent,
        members=load_job_cards(client, session, heads),
        member_count=rows[0][2] if rows else 0,
    )


def file_link(job_id: str, name: str) -> str:
    return f"ui/jobs/{job_id}/files/{quote(name, errors='replace')}"


def load_job_cards(client: Client, session: Session, heads: Sequence[Job]) -> list[JobCard]:
    fed = select(Extract.job_id, Extract.part_ids)
    fed = fed.where(Extract.job_id.in_([job.id for job in heads]))
    part_ids = {row.job_id: row.part_ids for row in session.execute(fed)}
    loaded = {job.id: job for job in load_jobs(session, [i for v in part_ids.values() for i in v])}
    parts = {job.id: [loaded[i] for i in part_ids.get(job.id, []) if i in loaded] for job in heads}
    shown = {job_id: _most_urgent(its_parts) for job_id, its_parts in parts.items()}
    everything = [*heads, *(part for some in shown.values() for part in some)]
    views = {view.id: view for view in describe(session, everything, client.store.db.now())}

    def card(job: Job) -> JobCard:
        together = [job, *parts[job.id]]
        # While parts are live, the job that they feed only waits for them.
        working = [part for part in parts[job.id] if part.status.is_live] or [job]
        return JobCard(
            job=views[job.id],
            status=overall_status({j.status for j in together})
            if job.status.is_live
            else job.status,
            is_paused=job.status.is_live and all(each.paused for each in working),
            can_hurry=any(each.status is Status.PENDING and not each.paused for each in working),
            parts=[views[part.id] for part in shown[job.id]],
            part_count=len(parts[job.id]),
            folder=folder_of(job),
            report=client.report(views[job.id]) if job.status is Status.COMPLETED else Report(),
        )

    return [card(job) for job in heads]


def _most_urgent(parts: Sequence[Job]) -> list[Job]:
    chosen = sorted(parts, key=lambda part: URGENCY.index(part.status))[:MAX_PARTS]
    return [part for part in parts if part in chosen]


def _is_full_folder(path: str) -> bool:
    try:
        with os.scandir(path) as entries:
            return next(entries, None) is not None
    except OSError:
        return False

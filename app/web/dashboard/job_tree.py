"""One job as a card shows it: with the parts that feed it, and what it left on disk."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.client import Client
from app.files.models import Extract
from app.files.releases.status import overall_status
from app.jobs.kind import Report
from app.jobs.models import Job, Status
from app.jobs.views.documents import JobView
from app.jobs.views.queries import describe, load_jobs
from app.web.api.results import folder_of, name_of
from app.web.dashboard.card_summary import Subject

MAX_PARTS = 8

# What a person most wants to see, when not everything fits.
URGENCY = (Status.IN_PROGRESS, Status.FAILED, Status.PENDING, Status.CANCELLED, Status.COMPLETED)


@dataclass(frozen=True)
class JobCard:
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
    def templates(self) -> list[str]:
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

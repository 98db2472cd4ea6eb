"""Which jobs a Remove or a Clear all forgets, and which files would go with them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from app.client import Client
from app.core.db import chunks
from app.files.models import Download
from app.jobs.models import Child, Job, Status
from app.jobs.saving import unwanted_sources
from app.jobs.views.queries import children_of, load_jobs
from app.results.deleting import deletable_of
from app.web.dashboard import board
from app.web.dashboard.card_summary import Subject, members
from app.web.dashboard.filters import Filter

_IS_AN_ITEM = ~exists().where(Child.parent_id == Job.id) & ~exists().where(
    Download.job_id == Job.id, Download.extract_job_id.is_not(None)
)


@dataclass(frozen=True)
class Deletion:
    """What ticking "Also delete" would take from the disk."""

    count: int
    size: int
    folders: list[str]


@dataclass(frozen=True)
class Clearing:
    job_ids: list[str]  # With their parts, and the jobs that they found.

    @classmethod
    def of_filter(cls, session: Session, wanted: Filter) -> Self:
        """A card is shown for any one of its jobs, so its other jobs are not part of the answer."""
        shown = board.finished(session, wanted) if wanted.show != "live" else ()
        ids = members(session, [subject for subject, status in shown if not status.is_live])
        if wanted.q.strip():
            ids = _with_family(session, having(session, ids, board.matches(wanted.q)))
        if wanted.show in ("failed", "cancelled"):
            ids = having(session, ids, Job.status == Status(wanted.show.upper()))
        return cls(_with_family(session, ids))

    def item_count(self, session: Session) -> int:
        return len(having(session, self.job_ids, _IS_AN_ITEM))

    def deletion(self, session: Session) -> Deletion:
        sources, _ = unwanted_sources(session, load_jobs(session, self.job_ids))
        doomed = deletable_of(session.connection(), sources, thorough=False)
        files = [file for file in doomed if not file.state.is_folder]
        by_output_folder: dict[str, list[str]] = {}
        outputs = {source.id: source.folder for source in sources}
        for file in files:
            by_output_folder.setdefault(outputs[file.source_id], []).append(
                os.path.dirname(file.path)
            )
        folders = sorted({os.path.commonpath(each) for each in by_output_folder.values()})
        return Deletion(len(files), sum(file.state.size for file in files), folders)

    def run(self, client: Client, delete_files: bool) -> None:
        with client.store.db.read() as session:
            children = {id_ for ids in children_of(session, self.job_ids).values() for id_ in ids}
        # A child goes with its parent. In slices, since the answer describes every job.
        for some in chunks([job_id for job_id in self.job_ids if job_id not in children]):
            client.forget(some, delete_files=delete_files)


def having(session: Session, ids: Sequence[str], condition: ColumnElement[bool]) -> list[str]:
    queries = (select(Job.id, condition).where(Job.id.in_(some)) for some in chunks(ids))
    return [job_id for query in queries for job_id, holds in session.execute(query) if holds]


def _with_family(session: Session, ids: Sequence[str]) -> list[str]:
    """An archive's part stands for the whole archive."""
    heads = list(ids)
    for some in chunks(ids):
        extractions = select(Job.id).join(Download, Download.extract_job_id == Job.id)
        heads += session.scalars(extractions.where(Download.job_id.in_(some)))
    return members(session, [Subject("job", job_id) for job_id in dict.fromkeys(heads)])

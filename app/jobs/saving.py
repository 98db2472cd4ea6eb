"""Ties the record of saved files to jobs: publishing under a job's fence, and deleting by job."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.bulk import among, chunks
from app.core.db import Database, before_commit
from app.core.errors import Interrupted
from app.jobs import transitions
from app.jobs.models import Child, Job
from app.jobs.running import workspace
from app.results import owners, record
from app.results.deleting import delete_sources
from app.results.models import SavedSource
from app.results.policy import OnConflict
from app.results.publication import Publication, record_publications
from app.results.publish import fingerprint, flush_folders
from app.results.record import Saved, Source

if TYPE_CHECKING:
    from app.jobs.running.context import JobContext

MOVES_IN_A_TRANSACTION = 2000


class Saving(Publication):
    """A job's publication. Add the files, `prepare`, and give `commit` to `Outcome.publish`."""

    def __init__(
        self, context: "JobContext", source: Source, on_conflict: OnConflict, is_update: bool
    ) -> None:
        source.job_id = context.job.id
        super().__init__(
            context.db,
            source,
            lambda: context.staging,
            context.job.work_directory + workspace.INTENT,
            on_conflict,
            is_update,
            context.alive,
        )
        self._job = context.job

    def prepare(self) -> None:
        """More renames than suit the completing transaction get transactions of their own."""
        super().prepare()
        while self.steps_left > MOVES_IN_A_TRANSACTION:
            self.check()
            with self.db.write() as session:
                lock_held(session, self._job)
                self.apply(MOVES_IN_A_TRANSACTION)

    def commit(self, session: Session) -> None:
        self.rename(session)
        record_savings(session, [self])

    def rename(self, session: Session) -> None:
        """Under the job's fence. `record_savings` must follow in the same transaction."""
        self.apply(flush=partial(_flush_before_commit, session))

    @classmethod
    def record_more(cls, session: Session, savings: Sequence[Self]) -> None:
        """A subclass writes its own rows here, for all of a batch's savings at once."""


def record_savings(session: Session, savings: Sequence[Saving]) -> None:
    before = record_publications(session.connection(), savings)
    for saving, earlier in zip(savings, before, strict=True):
        _hand_over(session, earlier, saving.source, saving._job)
    for kind in {type(saving) for saving in savings}:
        kind.record_more(session, [saving for saving in savings if type(saving) is kind])


def confirm(job: Job, source: Source, files: Sequence[Saved], session: Session) -> None:
    """For a job that found a source's files in place, and now stands for them."""
    source.job_id = job.id
    record.restamp(session.connection(), files)
    _hand_over(session, record.store_source(session.connection(), source), source, job)


def lock_held(session: Session, job: Job) -> None:
    """Check the job's fence, and keep any rescue or cancel waiting until the commit."""
    if not transitions.is_held(session, job, lock=True):
        raise Interrupted


def saved_by(session: Session, job: Job) -> list[Path]:
    """The current files and folders of the source that the job was the last to save."""
    source = record.source_of_job(session.connection(), job.id)
    files = record.current_files(session.connection(), source) if source else []
    return [Path(file.path) for file in files]


def is_still_saved(session: Session, job: Job) -> bool:
    """By stamps alone, so that it is quick enough for a transaction."""
    if (source := record.source_of_job(session.connection(), job.id)) is None:
        return False
    files = record.current_files(session.connection(), source)
    return len(files) == source.file_count and all(
        fingerprint(file.path) == file.state.stamp for file in files
    )


def unwanted_sources(
    session: Session, jobs: Sequence[Job]
) -> tuple[list[Source], dict[str, set[str]]]:
    """Of these jobs' sources, those that nobody else wants; and who gives up each of the others."""
    connection, by_id = session.connection(), {job.id: job for job in jobs}
    wanted_by = owners.owners_of(connection, list(by_id))
    leaving: dict[str, set[str]] = defaultdict(set)
    links = select(Child.__table__).where(among(Child.child_id, by_id))
    for parent, child in session.execute(links):
        if parent in by_id:
            leaving[child].add(by_id[parent].dedupe_key)
    unwanted, given_up = [], {}
    for source in record.sources_where(connection, among(SavedSource.job_id, by_id)):
        job_id = source.job_id or ""
        # A job that is named by itself loses its only owner, or else its submitter.
        only_owner = wanted_by[job_id] if len(wanted_by[job_id]) == 1 else {owners.SUBMITTER}
        given_up[job_id] = leaving[job_id] or only_owner
        if wanted_by[job_id] <= given_up[job_id]:
            unwanted.append(source)
    return unwanted, given_up


def listed_elsewhere(session: Session, jobs: Sequence[Job]) -> set[str]:
    """Those that one of these jobs lists, and that another playlist or follow lists too."""
    keys, inside, outside = {job.dedupe_key for job in jobs}, set[str](), set[str]()
    parents = select(Child.child_id, Job.dedupe_key).join(Job, Job.id == Child.parent_id)
    parents = parents.where(among(Child.child_id, [job.id for job in jobs]))
    for child, key in session.execute(parents):
        (inside if key in keys else outside).add(child)
    return inside & outside


def delete_results(db: Database, jobs: Sequence[Job]) -> None:
    """A release's files are not its jobs', so they stay."""
    with db.read() as session:
        unwanted, given_up = unwanted_sources(session, jobs)
    delete_sources(db, unwanted)
    for job_ids in chunks(list(given_up)):
        with db.write() as session:
            for job_id in job_ids:
                owners.drop_owners(session.connection(), job_id, given_up[job_id])


def _flush_before_commit(session: Session, folders: set[Path]) -> None:
    """A batch's jobs mostly share a folder, and then one flush serves them all."""
    for folder in folders:
        before_commit(session, folder, partial(flush_folders, [folder]))


def _hand_over(session: Session, earlier: Source | None, source: Source, job: Job) -> None:
    if earlier and earlier.job_id and source.job_id not in (None, earlier.job_id):
        owners.hand_over(session.connection(), earlier.job_id, job.id, job.parent_id is None)

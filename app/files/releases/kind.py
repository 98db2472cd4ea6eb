"""What the engine knows of `install` jobs."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy

from sqlalchemy.orm import Session

from app.core.errors import NotFoundError
from app.files.releases import records
from app.files.releases.previous import discard_older
from app.files.results import InstallResult
from app.jobs.batch import Batch
from app.jobs.kind import Kind, Report
from app.jobs.models import Job
from app.jobs.request import Changes
from app.jobs.store import JobStore
from app.jobs.views.documents import JobView


class InstallKind(Kind):
    amendable = frozenset({"overwrite", "keep_both"})

    def files(self, session: Session, job: Job) -> Sequence[str]:
        """Its files are the release's, and stay when the job is forgotten."""
        return []

    def report(self, job: JobView) -> Report:
        if job.output is None:
            return Report()  # It queued more downloads, and a later `install` job reports.
        result = InstallResult.model_validate(job.result)
        counts = f"{result.added} added, {result.replaced} replaced, {result.removed} removed"
        what = f"Files: {counts}" if result.changed else "Nothing has changed"
        state = "rolled back" if result.is_rollback else "up to date"
        return Report([job.output], remarks=[f"{job.name} is {state}. {what}."])

    def tidy(self, store: JobStore, job: Job) -> None:
        with suppress(NotFoundError), store.db.read() as session:
            discard_older(store.settings, records.release_of(session, job))

    def amend(self, batch: Batch, job: Job, changes: Changes) -> None:
        found = records.release_of(batch.session, job)
        release = records.lock(batch.session, found.seq)
        if release.update:
            wanted = deepcopy(release.update)
            wanted["recipe"]["options"] |= changes.options()
            release.update = wanted

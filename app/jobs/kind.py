"""What a lane tells the engine about one kind of job."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.jobs.batch import Batch
from app.jobs.lane import load
from app.jobs.models import Job, Status
from app.jobs.store import JobStore
from app.jobs.transitions import Progress
from app.jobs.views.documents import JobView

if TYPE_CHECKING:
    from app.jobs.request import Changes


@dataclass(frozen=True)
class Report:
    """What a command prints of a completed job."""

    paths: Sequence[str] = ()
    details: Sequence[tuple[str, str]] = ()  # Labels and values.
    remarks: Sequence[str] = ()


class Kind:
    """The defaults suit a job that leaves one file. Its body is declared apart, in `KindEntry`."""

    # Content types by suffix, of results that the lane has decoded and a browser may play or show.
    playable: ClassVar[Mapping[str, str]] = {}
    amendable: ClassVar[Collection[str]] = ()  # The keys that `amend` takes.

    def stall_limit_s(self, settings: Settings) -> float:
        """How long the body may go without reporting progress before it is stopped."""
        return settings.stall_limit_s

    def results_exist(self, session: Session, job: Job) -> bool:
        """Whether a completed job can be reported again instead of being redone."""
        return job.output is not None and Path(job.output).exists()

    def files(self, session: Session, job: Job) -> Sequence[str]:
        """The absolute paths of what a completed job saved."""
        return [job.output] if job.output else []

    def report(self, job: JobView) -> Report:
        return Report([job.output] if job.output else [])

    def awaited(self, session: Session, job: Job) -> Progress | None:
        """For a job that raised `Awaiting`: how far the others are, or None if they have ended."""
        return None

    def on_finished(self, session: Session, job: Job) -> None:
        """Called in whichever transaction makes the job COMPLETED, FAILED or CANCELLED."""
        return

    def cancel_with(self, session: Session, job: Job) -> list[Job]:
        """Other jobs that have no purpose once this one is cancelled."""
        return []

    def retry(self, batch: Batch, job: Job) -> None:
        """Requeue a failed or cancelled job, with whatever else it needs."""
        batch.requeue(job)

    def needs_only_requeuing(self, session: Session, job_ids: Sequence[str]) -> Iterable[str]:
        """Those for which `retry` would do no more, so that they can be retried in bulk."""
        return job_ids if type(self).retry is Kind.retry else ()

    def amend(self, batch: Batch, job: Job, changes: "Changes") -> None:
        """Change the `amendable` options or secrets of a job that was just retried."""
        return

    def tidy(self, store: JobStore, job: Job) -> None:
        """Remove the lane's own leftovers of a job that is over for good. Safe to repeat."""
        return

    def upkeep(self, store: JobStore) -> None:
        """A chore for the service's reconciler, every few seconds."""
        return


def kind_of(store: JobStore, name: str) -> Kind:
    kind: Kind = load(store.registry.kinds[name].rules)()
    return kind


def reuse(batch: Batch, key: str) -> Job | None:
    """The job that a repeated request stands for, requeued if it had failed or been cancelled.

    None when there is no such job, or when it completed and its results are gone.
    """
    job = batch.find(key)
    if job is None or job.status.is_live:
        return job
    kind = kind_of(batch.store, job.kind)
    if job.status is Status.COMPLETED:
        return job if kind.results_exist(batch.session, job) else None
    kind.retry(batch, job)
    return job

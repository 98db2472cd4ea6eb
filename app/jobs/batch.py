"""One submission: the transaction in which lanes find, add and requeue jobs."""

import hashlib
import json
import secrets as random
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.errors import ConflictError
from app.jobs import transitions
from app.jobs.models import LIVE, Dependency, EventType, Job, JobEvent, JobSecret, Status
from app.jobs.store import JobStore


def dedupe_key(kind: str, *identity: object) -> str:
    """Equal for two requests that mean the same work. Hashed, since an index limits length."""
    return f"{kind}:{hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()[:32]}"


class Batch:
    """A function that takes a batch may be run again if another process wins a race for a key."""

    def __init__(self, store: JobStore, session: Session) -> None:
        self.store = store
        self.session = session
        self.settings = store.settings
        self.now = store.db.now()
        self.trace_id = random.token_hex(8)
        self.queued: list[Job] = []  # Added or requeued here, so in need of a message.

    def find(self, key: str) -> Job | None:
        """The live job with this key, else the newest finished one.

        The row stays locked, so a job seen live cannot finish before this batch commits.
        """
        newest = select(Job).where(Job.dedupe_key == key)
        newest = newest.order_by(Job.status.in_(LIVE).desc(), Job.seq.desc()).limit(1)
        return self.session.scalar(newest.with_for_update(key_share=True))

    def reuse(self, key: str) -> Job | None:
        """The job that a repeated request stands for, requeued if it had failed or been cancelled.

        None when there is no such job, or when it completed and its results are gone.
        """
        job = self.find(key)
        if job is None or job.status.is_live:
            return job
        kind = self.store.kind(job.kind)
        if job.status is Status.COMPLETED:
            return job if kind.results_exist(self.session, job) else None
        kind.retry(self, job)
        return job

    def add(
        self,
        kind: str,
        key: str,
        *,
        name: str,
        url: str | None = None,
        trusted: bool = True,
        target_directory: Path | None = None,
        release_id: str | None = None,
        asset_id: str | None = None,
        job_id: str | None = None,
    ) -> Job:
        job_id = job_id or random.token_hex(8)
        job = Job(
            id=job_id,
            kind=kind,
            queue=self.store.kind(kind).queue,
            status=Status.PENDING,
            dedupe_key=key,
            trace_id=self.trace_id,
            name=name,
            url=url,
            trusted=trusted,
            release_id=release_id,
            release_asset_id=asset_id,
            target_directory=target_directory and str(target_directory),
            work_directory=str(self.settings.parts_dir / job_id),
            max_attempts=self.settings.max_attempts,
            created_at=self.now,
            updated_at=self.now,
            queued_at=self.now,
        )
        self.session.add(job)
        self.session.flush()
        self.session.add(
            JobEvent(job_id=job.id, type=EventType.SUBMITTED, message="", created_at=self.now)
        )
        self.queued.append(job)
        return job

    def requeue(self, job: Job, reason: str = "Retried on request") -> None:
        """Start the job afresh. A running one is taken from its worker."""
        twin = self.find(job.dedupe_key)
        if twin and twin.id != job.id and twin.status.is_live:
            raise ConflictError(f"Job {twin.id} is already doing the work of job {job.id}")
        if transitions.requeue(self.store, self.session, job, reason):
            self.queued.append(job)

    def set_secrets(self, job: Job, secrets: dict[str, Any]) -> None:
        """Replace what the body will find in `context.secrets`. A finished job keeps none."""
        if job.status.is_live:
            self.session.merge(JobSecret(job_id=job.id, data=secrets))

    def set_dependencies(self, job: Job, part_ids: list[str]) -> None:
        self.session.execute(delete(Dependency).where(Dependency.extract_job_id == job.id))
        self.session.add_all(
            Dependency(extract_job_id=job.id, download_job_id=part_id) for part_id in part_ids
        )

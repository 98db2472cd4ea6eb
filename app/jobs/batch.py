"""One submission: the transaction in which lanes find, add and requeue jobs."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import bindparam, delete, insert, select, update
from sqlalchemy.exc import IntegrityError, OperationalError
from sqlalchemy.orm import Session

from app.core.bulk import among, insert_many
from app.core.errors import ConflictError
from app.core.urls import redact
from app.jobs import transitions
from app.jobs.limits.hosts import host_of
from app.jobs.limits.readiness import AWAITS_PARTS
from app.jobs.models import (
    LIVE,
    WITH_ITS_PARTS,
    Child,
    Dependency,
    EventType,
    Job,
    JobEvent,
    JobSecret,
    Status,
    snapshot_of,
    stamp_at,
)
from app.jobs.sending.admission import withdraw
from app.jobs.store import JobStore
from app.jobs.views.queries import read_jobs
from app.results.owners import SUBMITTER, add_owners

T = TypeVar("T")

_TRIES = 4
_encode = json.JSONEncoder(default=str).encode
_LEAVE_TO_CHORD = (
    update(Job)
    .where(among(Job.seq, bindparam("seqs")), AWAITS_PARTS)
    .values(sent_stamp=WITH_ITS_PARTS)
)


def dedupe_key(kind: str, *identity: object) -> str:
    """Equal for two requests that mean the same work. Hashed, since an index limits length."""
    return f"{kind}:{hashlib.sha256(_encode(identity).encode()).hexdigest()[:32]}"


def new_id() -> str:
    return os.urandom(8).hex()


@dataclass
class NewJob:
    kind: str
    key: str
    name: str
    url: str | None = None
    trusted: bool = True
    target_directory: Path | None = None
    release_id: str | None = None
    asset_id: str | None = None
    job_id: str = field(default_factory=new_id)
    secrets: dict[str, Any] | None = field(default=None, repr=False)
    host: str | None = None  # By default the URL's.
    priority: int | None = None  # By default the submission's.


@dataclass(frozen=True)
class Terms:
    """What every job of one submission gets."""

    trace_id: str = field(default_factory=new_id)
    priority: int = 0
    paused: bool = False
    parent: Job | None = None

    @classmethod
    def below(cls, parent: Job) -> "Terms":
        return cls(parent.trace_id, parent.priority, parent=parent)


def with_warning(job: Job, code: str, message: str) -> list[dict[str, str]]:
    warning = {"code": code, "message": redact(message)[: transitions.MAX_MESSAGE_LENGTH]}
    return job.warnings if warning in job.warnings else [*job.warnings, warning]


class Batch:
    """A function that takes a batch may be run again if another process wins a race for a key."""

    def __init__(self, store: JobStore, session: Session, terms: Terms | str | None = None) -> None:
        self.store = store
        self.session = session
        self.settings = store.settings
        self.now = store.db.now()
        self.terms = terms if isinstance(terms, Terms) else Terms(terms or new_id())
        self.trace_id = self.terms.trace_id
        self.queued: list[Job] = []  # Added or requeued here, so in need of a message.
        self.moved: list[Job] = []  # Their order in the queue changed.
        self.unblocked: set[str] = set()  # Queues in which other jobs can start now.

    def find(self, key: str) -> Job | None:
        """The live job with this key, else the newest finished one.

        The row stays locked, so a job seen live cannot finish before this batch commits.
        """
        newest = select(Job).where(Job.dedupe_key == key)
        newest = newest.order_by(Job.status.in_(LIVE).desc(), Job.seq.desc()).limit(1)
        return self.session.scalar(newest.with_for_update(key_share=True))

    def known(self, keys: Sequence[str]) -> set[str]:
        """Those of the keys that any job has ever had."""
        return set(self.session.scalars(select(Job.dedupe_key).where(among(Job.dedupe_key, keys))))

    def add(self, kind: str, key: str, **fields: Any) -> Job:
        """`fields` are those of `NewJob`."""
        [added] = self.add_all([NewJob(kind, key, **fields)])
        self.queued[-1] = job = self.session.get_one(Job, added.seq)
        return job

    def add_all(self, drafts: Sequence[NewJob]) -> list[Job]:
        """Return snapshots: setting their attributes changes no row."""
        if not drafts:
            return []
        parent = self.terms.parent
        shared = {
            "paused": self.terms.paused,
            "parent_id": parent and parent.id,
            "runtime": parent and parent.runtime,
            "status": Status.PENDING,
            "trace_id": self.trace_id,
            "max_attempts": self.settings.max_attempts,
            **dict.fromkeys(("created_at", "updated_at", "queued_at"), self.now),
        }
        kinds, parts_dir = self.store.registry.kinds, str(self.settings.parts_dir)
        rows: list[dict[str, Any]] = [
            {
                "id": draft.job_id,
                "turn": turn,
                "kind": draft.kind,
                "queue": kinds[draft.kind].queue,
                "dedupe_key": draft.key,
                "name": draft.name,
                "url": draft.url,
                "priority": self.terms.priority if draft.priority is None else draft.priority,
                "host": host_of(draft.url) if draft.host is None else draft.host,
                "trusted": draft.trusted and (parent is None or parent.trusted),
                "release_id": draft.release_id,
                "release_asset_id": draft.asset_id,
                "target_directory": draft.target_directory and str(draft.target_directory),
                "work_directory": f"{parts_dir}/{draft.job_id}",
            }
            for turn, draft in enumerate(drafts, stamp_at(self.now) + len(self.queued))
        ]
        self.session.flush()
        connection = self.session.connection()
        insert_many(connection, Job, rows, **shared)
        event = {"type": EventType.SUBMITTED.value, "message": "", "created_at": self.now}
        insert_many(connection, JobEvent, [{"job_id": d.job_id} for d in drafts], **event)
        if secrets := [{"job_id": d.job_id, "data": d.secrets} for d in drafts if d.secrets]:
            insert_many(connection, JobSecret, secrets)
        # Reading every row back would cost more than inserting it did.
        [first] = read_jobs(self.session, [drafts[0].job_id])
        numbered = select(Job.id, Job.seq).where(Job.seq >= first.seq)
        seqs = dict(connection.execute(numbered).all())
        jobs = [snapshot_of({**vars(first), **row, "seq": seqs[row["id"]]}) for row in rows]
        self.queued += jobs
        return jobs

    def requeue(self, job: Job, reason: str = "Retried on request") -> None:
        """Start the job afresh. A running one is taken from its worker."""
        twin = self.find(job.dedupe_key)
        if twin and twin.id != job.id and twin.status.is_live:
            raise ConflictError(f"Job {twin.id} is already doing the work of job {job.id}")
        if transitions.requeue(self.store, self.session, job, reason):
            self.queued.append(job)

    def warn(self, job: Job, code: str, message: str) -> None:
        """Tell the user something about the job that does not stop it."""
        self.session.get_one(Job, job.seq).warnings = job.warnings = with_warning(
            job, code, message
        )

    def set_priority(self, jobs: Job | Sequence[Job], priority: int) -> None:
        """Finished jobs are skipped. The change counts from the next free slot."""
        jobs = [jobs] if isinstance(jobs, Job) else jobs
        changed = [job for job in jobs if job.status.is_live and job.priority != priority]
        if changed:
            moved = update(Job).where(among(Job.seq, [job.seq for job in changed]))
            self.session.connection().execute(moved.values(priority=priority, updated_at=self.now))
        # A message that was sent ahead would keep the job in its old place.
        sent = [
            job for job in changed if job.sent_stamp and not self.store.is_rate_limited(job.queue)
        ]
        withdraw(self.session, [job.id for job in sent])
        for job in changed:
            vars(job)["priority"] = priority  # Past the ORM, which would write it again.
        self.moved += changed

    def keep_order(self) -> None:
        """Let the jobs that were requeued here run in the order of their submission."""
        if len({job.turn for job in self.queued}) > 1:
            together = update(Job).where(among(Job.seq, [job.seq for job in self.queued]))
            self.session.connection().execute(together.values(turn=stamp_at(self.now)))

    def take_on(self, jobs: Iterable[Job]) -> None:
        """Bring jobs that were joined, and not added, under the submission's terms."""
        jobs = list({job.id: job for job in (*jobs, *self.queued)}.values())
        priority, parent = self.terms.priority, self.terms.parent
        self.session.flush()
        if priority:  # A repeat that names none leaves the one that the job has.
            self.set_priority(jobs, priority)
        if parent:
            self.session.execute(delete(Child).where(Child.parent_id == parent.id))
            links = [{"parent_id": parent.id, "child_id": j.id} for j in jobs if j.id != parent.id]
            if links:
                self.session.connection().execute(insert(Child), links)
        add_owners(self.session.connection(), _new_owners(jobs, parent))

    @property
    def queues(self) -> set[str]:
        """The queues in which this batch may have changed what runs next."""
        return {job.queue for job in (*self.queued, *self.moved)} | self.unblocked

    def close(self) -> None:
        """Leave jobs that wait for parts to their chord, so that admission never scans them."""
        self.session.flush()
        if seqs := [job.seq for job in self.queued if not job.host]:
            self.session.connection().execute(_LEAVE_TO_CHORD, {"seqs": seqs})

    def secrets(self, job: Job) -> dict[str, Any]:
        row = self.session.get(JobSecret, job.id)
        return row.data if row else {}

    def set_secrets(self, job: Job, secrets: dict[str, Any]) -> None:
        """Replace what the body will find in `context.secrets`. A finished job keeps none."""
        if job.status.is_live:
            self.session.merge(JobSecret(job_id=job.id, data=secrets))

    def set_dependencies(self, job: Job, part_ids: list[str]) -> None:
        self.session.execute(delete(Dependency).where(Dependency.extract_job_id == job.id))
        self.session.add_all(
            Dependency(extract_job_id=job.id, download_job_id=part_id) for part_id in part_ids
        )


def _new_owners(jobs: Sequence[Job], parent: Job | None) -> set[tuple[str, str]]:
    """Who comes to want these jobs' files. A job that has only its submitter needs no row."""
    saving = [job for job in jobs if job.target_directory and not job.release_id]
    if parent:
        submitted = {(job.id, SUBMITTER) for job in saving if job.parent_id is None}
        return submitted | {(job.id, parent.dedupe_key) for job in saving}
    own = {None, *(job.id for job in jobs)}
    return {(job.id, SUBMITTER) for job in saving if job.parent_id not in own}


def commit(store: JobStore, work: Callable[[Batch], T], terms: Terms | None = None) -> T:
    """Run `work` in one durable transaction, and again if it loses a race."""
    tries = 0
    while True:
        try:
            with store.db.write(durable=True) as session:
                batch = Batch(store, session, terms)
                answer = work(batch)
                batch.close()
                return answer
        except (IntegrityError, OperationalError) as error:
            # Another process added the same work first, or locked it in another order.
            is_race = isinstance(error, IntegrityError) or "deadlock" in str(error.orig)
            tries += 1
            if not is_race or tries == _TRIES:
                raise

"""Runs a task's job: claim, hold, settle.

A message and two transactions cost more than a small download does. So after a quick job, the task
claims a batch of its host's next jobs in the transaction that settles the last. It runs them one
after another, and settles them together. A single job is a batch of one.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from sqlalchemy import bindparam, select, update
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.core.db import unavailable
from app.core.errors import (
    FolderUnavailable,
    Interrupted,
    JobError,
    PermanentError,
    RetryableError,
    Snooze,
    TuglineError,
    from_os_error,
)
from app.core.log import job_context
from app.core.machine import process_id
from app.core.urls import without_query
from app.jobs import transitions
from app.jobs.lane import load
from app.jobs.limits import folders
from app.jobs.limits.readiness import IS_UNBLOCKED
from app.jobs.models import WITH_ITS_PARTS, Job, JobSecret, Status
from app.jobs.outcome import Outcome
from app.jobs.running import workspace
from app.jobs.running.completing import complete_all
from app.jobs.running.context import BatchReads, JobContext
from app.jobs.running.core_slot import CoreSlot
from app.jobs.running.lease import Lease, Shutdown
from app.jobs.sending.admission import Admission
from app.jobs.store import JobStore
from app.jobs.upkeep.tidy import tidy

log = logging.getLogger(__name__)

BATCH_S = 0.45  # A batch is sized to take this long, and starts no job after twice as long.
MOST_IN_A_BATCH = 100  # Each keeps a file open until the batch is flushed.
_QUICK_BATCH = 16  # Jobs that come this many to a batch may be waiting for nothing but the CPU.

_secrets = JobSecret.__table__.c
_SECRETS = select(_secrets.job_id, _secrets.data).where(among(_secrets.job_id, bindparam("jobs")))
_CLEAR_STAMP = (
    update(Job)
    .where(Job.id == bindparam("job"), Job.sent_stamp == bindparam("stamp"))
    # If a part is unfinished, its chord brings another callback.
    .where((Job.sent_stamp != WITH_ITS_PARTS) | IS_UNBLOCKED)
    .values(sent_stamp=None)
)


@dataclass
class TaskRun:
    """What a worker gives to one task's run, and what it has to follow up afterwards."""

    shutdown: Shutdown = field(default_factory=Shutdown)
    admission: Admission | None = None  # Without it, the task runs only its own job.
    added_to: set[str] = field(default_factory=set)  # The queues that gained child jobs.
    incomplete: list[Job] = field(default_factory=list)  # Jobs that ran and did not complete.


def run_job(
    store: JobStore,
    job_id: str,
    *,
    stamp: int | None = None,
    how: str = "",
    task: TaskRun | None = None,
) -> Status | None:
    """Return the status that the job was left in, or None if there was nothing to claim.

    Never raises for a job's sake: a chord's callback must fire however its parts ended.
    """
    task, statuses = task or TaskRun(), dict[str, Status]()
    try:
        claimed = [] if task.shutdown.is_set() else _claim(store, job_id, stamp, how)
        while claimed:
            claimed = _BatchRun(store, task, claimed, statuses).run()
    except DBAPIError as error:
        log.warning("Job %s was left for the reconciler. %s", job_id, unavailable(error))
    except Exception:
        log.exception("Could not run job %s; it is rescued when its lease ends", job_id)
    return statuses.get(job_id)


def _claim(store: JobStore, job_id: str, stamp: int | None, how: str) -> list[JobContext]:
    with store.db.write() as session:
        if job := transitions.claim(store, session, job_id, process_id(), how, stamp):
            return contexts_for(store, session, [job])
        if stamp is not None:
            # This message came too early. Clearing its stamp gets another sent when it is time.
            session.connection().execute(_CLEAR_STAMP, {"job": job_id, "stamp": stamp})
        return []


def contexts_for(store: JobStore, session: Session, jobs: Sequence[Job]) -> list[JobContext]:
    secrets = dict(session.connection().execute(_SECRETS, {"jobs": [j.id for j in jobs]}).all())
    reads = BatchReads(jobs)
    return [JobContext(store, job, secrets.get(job.id, {}), reads) for job in jobs]


class _BatchRun:
    """Jobs that were claimed together."""

    def __init__(
        self, store: JobStore, task: TaskRun, claimed: list[JobContext], statuses: dict[str, Status]
    ) -> None:
        self._store = store
        self._task = task
        self._statuses = statuses
        self._ran = 0
        self._folder_is_good_until: dict[str, float] = {}
        self._claimed_at = time.monotonic()
        self._core = CoreSlot()
        # If a job turns out to be slow, its lease's thread settles the others.
        self._lock = threading.Lock()
        self._unstarted = deque(claimed)
        self._finished: list[tuple[JobContext, Outcome]] = []

    def run(self) -> list[JobContext]:
        """Return the next batch, if one was claimed."""
        if len(self._unstarted) >= _QUICK_BATCH:
            self._core.acquire(self._store.settings, self._task.shutdown)
        started = time.monotonic()
        context: JobContext | None = self._unstarted.popleft()
        following: list[JobContext] = []
        while context:
            job = context.job
            lease = Lease(context, self._task.shutdown, self._claimed_at, self._settle_others)
            with job_context(job.id, job.trace_id), lease:
                name = without_query(job.name) if "://" in job.name else job.name
                log.info("Started %s %s, attempt %d", job.kind, name, job.attempt)
                outcome = self._attempt(context)
                self._ran += 1
                elapsed_s = time.monotonic() - started
                # A temporary error may be the host's or the disk's, and would hit the next job too.
                goes_on = isinstance(outcome, Outcome | PermanentError)
                goes_on &= not self._task.shutdown.is_set()
                with self._lock:
                    self._core.release_if_idle()
                    if isinstance(outcome, Outcome):
                        self._finished.append((context, outcome))
                    has_more = goes_on and self._unstarted and elapsed_s < 2 * BATCH_S
                    upcoming = self._unstarted.popleft() if has_more else None
                if upcoming is None:
                    following = self._settle(self._next_size(elapsed_s) if goes_on else 0)
                if not isinstance(outcome, Outcome):
                    self._conclude([(context, outcome)])
            context = upcoming
        return following

    def _attempt(self, context: JobContext) -> Outcome | JobError | None:
        try:
            return self._run_body(context)
        except (Exception, Interrupted) as error:
            return _classified(error)
        except BaseException:
            with self._store.db.write() as session:
                transitions.hand_back(self._store, session, context.job)
            self._settle()
            raise

    def _run_body(self, context: JobContext) -> Outcome:
        job = context.job
        self._require_folder(job)
        try:
            outcome: Outcome = load(self._store.registry.kinds[job.kind].body)(context)
        except FolderUnavailable:
            raise
        except Exception:
            # If the drive has gone, that is the cause, whatever the body made of it.
            folders.require(self._store, job, job.target_directory)
            raise
        self._require_folder(job)
        return outcome

    def _require_folder(self, job: Job) -> None:
        """Quick jobs for one folder share a look at it."""
        folder, now = job.target_directory, time.monotonic()
        if folder and now > self._folder_is_good_until.get(folder, 0):
            folders.require(self._store, job, folder)
            self._folder_is_good_until[folder] = now + BATCH_S

    def _next_size(self, elapsed_s: float) -> int:
        return min(int(BATCH_S * self._ran / elapsed_s), 4 * self._ran, MOST_IN_A_BATCH)

    def _settle_others(self) -> None:
        if not self._lock.locked():  # The lease must be renewed even while a flush is stuck.
            self._settle()

    def _settle(self, next_size: int = 0) -> list[JobContext]:
        """Complete the finished jobs, hand back the unstarted, and claim up to `next_size` more."""
        store, following = self._store, list[JobContext]()
        with self._lock:
            self._core.release()
            finished, self._finished = self._finished, []
            unstarted, self._unstarted = self._unstarted, deque()
            if not (finished or unstarted):
                return []
            try:
                for context, _ in finished:
                    context.flush()
                with store.db.write() as session:
                    completed, errors = complete_all(store, session, finished, self._task.added_to)
                    if unstarted:
                        transitions.hand_back_unstarted(store, session, [c.job for c in unstarted])
                    if next_size and completed and len(completed) == len(finished):
                        following = self._claim_more(session, completed[-1], next_size)
                results: dict[str, Job | JobError | None] = {job.id: job for job in completed}
                results |= {job_id: _classified(error) for job_id, error in errors.items()}
            except (Exception, Interrupted) as error:
                results = dict.fromkeys((each.job.id for each, _ in finished), _classified(error))
                following = []
                for context in unstarted:
                    _settle_error(context, Snooze("CONFLICT", "Its batch could not be saved", 0))
        self._conclude([(context, results.get(context.job.id)) for context, _ in finished])
        return following

    def _claim_more(self, session: Session, last: Job, most: int) -> list[JobContext]:
        admission = self._task.admission
        if admission is None or self._task.added_to:  # Child jobs are sent when the task ends.
            return []
        if not (job_ids := admission.next_batch(session, last, most)):
            return []
        jobs = transitions.claim_all(self._store, session, job_ids, process_id(), "in a batch")
        return contexts_for(self._store, session, jobs)

    def _conclude(self, results: Sequence[tuple[JobContext, Job | JobError | None]]) -> None:
        to_tidy = []
        for context, result in results:
            job = context.job
            with closing(context):
                ended = _settle_error(context, result) if isinstance(result, JobError) else result
            if ended := ended or _reload(self._store, job):
                with job_context(job.id, job.trace_id):
                    _log_result(ended)
                # If another worker has the job by now, only this attempt's files may go.
                to_tidy.append(job if ended.status is Status.IN_PROGRESS else ended)
                self._statuses[job.id] = ended.status
                if ended.status is not Status.COMPLETED:
                    self._task.incomplete.append(ended)
            else:  # It was forgotten while it ran.
                workspace.remove_all(job)
        tidy(self._store, to_tidy)


def _settle_error(context: JobContext, error: JobError) -> Job | None:
    """Outlast a database restart rather than leave the job to a rescue, which costs an attempt."""
    deadline = time.monotonic() + context.settings.lease_s
    while True:
        try:
            with context.db.write() as session:
                done = context.latest.bytes_done
                return transitions.settle_error(context.store, session, context.job, error, done)
        except OperationalError as outage:
            # The disk that stopped the job may hold the database too.
            is_full = "disk is full" in str(outage.orig) and not context.stopped.is_set()
            if time.monotonic() > deadline and not is_full:
                raise
            context.last_active = time.monotonic()
            time.sleep(0.02 if is_full else 0.2)


def _classified(error: BaseException) -> JobError | None:
    if isinstance(error, Interrupted):
        return None  # Whoever stopped the job has changed its row.
    if isinstance(error, JobError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    if isinstance(error, DBAPIError) and (
        isinstance(error, OperationalError) or error.connection_invalidated
    ):
        outage = unavailable(error)
        return Snooze(outage.code, outage.message, 1)
    if isinstance(error, TuglineError):
        return PermanentError(error.code, error.message)
    log.error("The job's code failed", exc_info=error)
    return RetryableError("INTERNAL_ERROR", f"Unexpected {type(error).__name__}; see the log")


def _reload(store: JobStore, job: Job) -> Job | None:
    with store.db.read() as session:
        return session.scalar(select(Job).where(Job.id == job.id))


def _log_result(job: Job) -> None:
    if job.status is Status.FAILED:
        log.error("Failed: %s (%s)", job.error_message, job.error_code)
    elif job.status is Status.PENDING:
        log.warning("Waiting: %s", job.note)
    elif job.status is Status.IN_PROGRESS:
        log.warning("Stopped: another worker has the job now")
    else:
        log.info("%s %s", job.status.capitalize(), job.output or job.name)

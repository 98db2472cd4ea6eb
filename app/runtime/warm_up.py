"""Takes made-up jobs from their submission to their end, in a transaction that is rolled back.

A supervisor does this before it forks. Its parts then share the compiled statements, the built
models and the certificates. Each would spend a tenth of a second and several megabytes on its own.
"""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.core.errors import TuglineError
from app.core.machine import process_id
from app.files.earlier_results import look_up
from app.files.models import History, Options
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.config import get_config
from app.jobs.lane import LIMIT_RATE
from app.jobs.limits import folders
from app.jobs.models import Job, stamp_at
from app.jobs.running import runner
from app.jobs.sending.backlog import Backlog
from app.jobs.sending.deliveries import plan_deliveries
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats
from app.jobs.views.queries import describe
from app.lanes import request_model
from app.net.http.tls import tls_context
from app.results import record
from app.results.policy import FileState
from app.results.publish import FOLDER


class _RollBack(Exception):
    pass


def warm_up(store: JobStore) -> None:
    with suppress(_RollBack, DBAPIError, TuglineError), store.db.write() as session:
        _run_sample_jobs(store, session)
        raise _RollBack
    with suppress(TuglineError):
        tls_context()
    store.db.close()  # A connection cannot cross a fork.


def _run_sample_jobs(store: JobStore, session: Session) -> None:
    batch, connection = Batch(store, session), session.connection()
    heartbeats.HeartbeatThread(store.db, process_id(), heartbeats.WORKER).beat(connection)
    heartbeats.alive(session, batch.now)
    get_config(session, LIMIT_RATE)
    urls = [f"http://warm-up.invalid/{batch.trace_id}-{number}.bin" for number in range(3)]
    request = request_model("downloads").of(urls=urls, output_dir=store.settings.home)
    first, *rest = jobs = [job for step in request.steps(store.settings) for job in step(batch)]
    describe(session, jobs, batch.now)

    look_up(connection, jobs)
    Options()  # Pydantic builds these two models when they are first used.
    History()
    runner.contexts_for(store, session, jobs)
    folders.nearest_shared(connection, store.settings.home)

    backlog, stamp = Backlog(first.queue, None), stamp_at(batch.now)
    backlog.in_flight(connection)
    backlog.has_sent_more_than(connection, 0)
    next(backlog.by_priority(connection, batch.now), None)
    backlog.heads(connection, first.priority, first.host, 1)
    backlog.length(connection, first.priority, first.host, 1)
    plan_deliveries(session, [first.id], stamp, None)
    transitions.claim(store, session, first.id, process_id(), stamp=-stamp)
    # A statement for several rows is compiled apart from that for one.
    _complete(store, session, [first])
    _complete(store, session, rest)


def _complete(store: JobStore, session: Session, jobs: Sequence[Job]) -> None:
    connection, done = session.connection(), transitions.Progress(100, 0, 0)
    held = transitions.claim_all(store, session, [job.id for job in jobs], process_id(), "")
    transitions.held_among(session, held, lock=True)
    sources = [record.Source(job.dedupe_key, job.name) for job in jobs]
    record.store_sources(connection, sources)
    states = {job.name: FileState(FOLDER) for job in jobs}
    record.drop_paths(connection, list(states))
    record.add_files(connection, sources[0], states, (), store.db.now())
    finished = [transitions.Finished(job, transitions.Completion(), done) for job in held]
    transitions.record_completed(store, session, transitions.complete(store, session, finished))

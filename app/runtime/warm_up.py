"""Takes a made-up job from its submission to its end, in a transaction that is rolled back.

A supervisor does this before it forks. Its parts then share the compiled statements, the built
models and the certificates. Each would spend a tenth of a second and several megabytes on its own.
"""

from contextlib import suppress

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from app.core.errors import TuglineError
from app.core.machine import process_id
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.models import stamp_at
from app.jobs.sending.backlog import Backlog
from app.jobs.sending.deliveries import plan_deliveries
from app.jobs.store import JobStore
from app.jobs.upkeep.heartbeats import WORKER, HeartbeatThread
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
        _run_sample_job(store, session)
        raise _RollBack
    with suppress(TuglineError):
        tls_context()
    store.db.close()  # A connection cannot cross a fork.


def _run_sample_job(store: JobStore, session: Session) -> None:
    batch, connection = Batch(store, session), session.connection()
    HeartbeatThread(store.db, process_id(), WORKER).beat(connection)
    url = f"http://warm-up.invalid/{batch.trace_id}.bin"
    request = request_model("downloads").of(urls=url, output_dir=store.settings.home)
    [job] = [job for step in request.steps(store.settings) for job in step(batch)]
    describe(session, [job], batch.now)

    backlog, stamp = Backlog(job.queue, None), stamp_at(batch.now)
    backlog.in_flight(connection)
    backlog.has_sent_more_than(connection, 0)
    next(backlog.by_priority(connection, batch.now), None)
    backlog.heads(connection, job.priority, job.host, 1)
    plan_deliveries(session, [job.id], stamp, None)

    transitions.claim(store, session, job.id, process_id(), stamp=-stamp)
    source = record.Source(job.dedupe_key, url)
    record.drop_paths(connection, [url])
    record.store_source(connection, source)
    record.add_files(connection, source, {url: FileState(FOLDER)}, (), batch.now)
    if held := transitions.claim(store, session, job.id, process_id()):
        transitions.held_among(session, [held], lock=True)
        done = transitions.Finished(held, transitions.Completion(), transitions.Progress(100, 0, 0))
        transitions.record_completed(store, session, transitions.complete(store, session, [done]))

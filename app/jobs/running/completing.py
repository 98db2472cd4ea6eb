"""Completes the jobs of a batch in one transaction, with as few statements as they allow."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from sqlalchemy.exc import IntegrityError, OperationalError
from sqlalchemy.orm import Session

from app.core.errors import Interrupted, Snooze
from app.core.log import job_context
from app.jobs import transitions
from app.jobs.batch import Batch, Terms
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import record_savings
from app.jobs.store import JobStore
from app.jobs.transitions import Finished


def complete_all(
    store: JobStore,
    session: Session,
    finished: Sequence[tuple[JobContext, Outcome]],
    added_to: set[str],
) -> tuple[list[Job], dict[str, BaseException]]:
    """Return the completed jobs, and the errors of others by id. A job in neither was taken away.

    `added_to` gains the queues of any child jobs.
    """
    held = transitions.held_among(session, [context.job for context, _ in finished], lock=True)
    completed: list[Job] = []
    errors: dict[str, BaseException] = {}
    together, savings = [], []
    for context, outcome in finished:
        job = context.job
        if job.id not in held:
            continue
        try:
            with job_context(job.id, job.trace_id):
                if outcome.publish or outcome.children:
                    outcome = _with_children(store, job, outcome, added_to)
                    # Its conflict must not undo the rows of others, whose files are in place.
                    with session.begin_nested() if len(finished) > 1 else nullcontext():
                        alone = [Finished(job, outcome, context.latest)]
                        completed += transitions.complete(store, session, alone)
                    continue
                if outcome.saving:
                    outcome.saving.rename(session)
                    savings.append(outcome.saving)
                together.append(Finished(job, outcome, context.latest))
        except (Exception, Interrupted) as error:
            if len(finished) == 1 or isinstance(error, OperationalError):
                raise
            errors[job.id] = error
    record_savings(session, savings)
    completed += transitions.complete(store, session, together)
    transitions.record_completed(store, session, completed)
    return completed, errors


def _with_children(store: JobStore, job: Job, outcome: Outcome, added_to: set[str]) -> Outcome:
    if (children := outcome.children) is None:
        return outcome

    def publish(session: Session) -> None:
        if outcome.publish:
            outcome.publish(session)
        # Read again, since its priority may have changed while it ran.
        batch = Batch(store, session, Terms.below(session.get_one(Job, job.seq)))
        try:
            found = children(batch)
            found = found if isinstance(found, Iterable) else [found]
            batch.take_on(child for child in found if isinstance(child, Job))
            batch.close()
            added_to.update(batch.queues)
        except IntegrityError:
            raise Snooze("CONFLICT", "Another process added the same work first", 0) from None

    return replace(outcome, publish=publish)

"""Takes jobs from workers that died or froze."""

import logging

from sqlalchemy import select

from app.core.machine import is_known_dead
from app.jobs import transitions
from app.jobs.faults import contained
from app.jobs.models import Job, Status
from app.jobs.store import JobStore

log = logging.getLogger(__name__)

_RUNNING = select(Job).where(Job.status == Status.IN_PROGRESS)


def rescue(store: JobStore) -> None:
    now = store.db.now()
    with store.db.read() as session:
        running = session.scalars(_RUNNING).all()
    for job in running:
        expired = job.lease_expires_at is None or job.lease_expires_at < now
        if expired or is_known_dead(job.worker or ""):
            with contained(job, "rescue"), store.db.write() as session:
                is_free = transitions.lock_if_free(session, job.id)
                if is_free and transitions.rescue(store, session, job):
                    log.warning("Rescued %s from a dead or frozen worker", job.name)

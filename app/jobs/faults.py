"""Keeps a fault in a lane's code for one job from harming the others."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from app.core.log import job_context
from app.jobs.models import Job

log = logging.getLogger(__name__)


@contextmanager
def contained(job: Job, doing: str) -> Iterator[None]:
    """Logs a failure under the job's id and goes on. An outage of the database is let through."""
    with job_context(job.id, job.trace_id):
        try:
            yield
        except OperationalError:
            raise
        except Exception:
            log.exception("Could not %s %s", doing, job.name)

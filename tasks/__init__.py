"""The Celery app, as `celery -A tasks` finds it."""

from celery import Celery

import celeryconfig
from tasks import jobs, worker
from tasks.events import BatchedEvents

__all__ = ["app", "jobs", "worker"]

app = Celery("tugline", set_as_current=False)
app.config_from_object(celeryconfig)
app.steps["consumer"].add(BatchedEvents)

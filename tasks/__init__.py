"""The Celery app, as `celery -A tasks` finds it."""

import celeryconfig
from tasks import jobs, worker
from tasks.backend import ChordApp
from tasks.events import BatchedEvents

__all__ = ["app", "jobs", "worker"]

app = ChordApp("tugline", set_as_current=False)
app.config_from_object(celeryconfig)
app.steps["consumer"].add(BatchedEvents)

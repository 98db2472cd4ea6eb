"""Starts the parts that the service and a private runtime have in common."""

import os
from functools import partial

from app.core.settings import Settings
from app.runtime.broker import EmbeddedBroker
from app.runtime.supervisor import Supervisor
from app.runtime.wiring import Wiring


def start_broker(supervisor: Supervisor) -> EmbeddedBroker:
    broker = EmbeddedBroker()
    supervisor.start("broker", broker.become, stops_last=True)
    return broker


def export(settings: Settings, broker_url: str) -> None:
    """Make this process's environment the whole truth, for Celery and for forked children."""
    os.environ.update(settings.to_environment(), TUGLINE_BROKER_URL=broker_url)
    for name in list(os.environ):
        if name.startswith(("CELERY_", "DJANGO_SETTINGS")):  # Meant for some other project.
            del os.environ[name]
    os.chdir("/")  # Celery imports from the working directory.


def start_worker(supervisor: Supervisor, wiring: Wiring, queue: str, slots: int) -> None:
    supervisor.start(f"{queue} worker", partial(wiring.run_worker, [queue], slots))

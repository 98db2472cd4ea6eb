"""Runs a worker or Flower in this process."""

import os
import signal
import socket
import warnings
from collections.abc import Sequence
from importlib import import_module

from celery import platforms
from celery.exceptions import SecurityWarning

from app.jobs.lane import load
from app.runtime.processes import lower_priority, stop_with_parent
from tasks import app
from tasks.pool import ElasticPool

_TELL_FLOWER_EVERY_S = 10
_WORKER_MODULES = (
    "app.jobs.upkeep.heartbeats",
    "app.jobs.running.runner",
    "app.runtime.storage",
    "celery.app.amqp",
    "celery.app.control",
    "celery.app.events",
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.events.dispatcher",
    "billiard.popen_fork",
    "billiard.sharedctypes",
    "billiard.synchronize",
    "celery.worker.components",
    "celery.worker.consumer",
    "celery.worker.strategy",
    "kombu.transport.redis",
    "sqlalchemy.dialects.sqlite",
    "tasks.dispatch",
)


def preload() -> None:
    """Import once, before forking, what every worker would import for itself."""
    for module in _WORKER_MODULES:
        import_module(module)


def run_worker(queues: Sequence[str], slots: int) -> None:
    # Celery's worry about running as root is pickle, which this app does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # Celery's own has each child load a C parser to make this one call, at 4 MB and 50 ms.
    vars(platforms)["set_pdeathsig"] = lambda name: stop_with_parent(signal.SIGKILL)
    app.set_current()
    worker = app.Worker(
        hostname=f"{'+'.join(queues)}.{os.getpid()}@{socket.gethostname()}",
        queues=list(queues),
        concurrency=slots,
        autoscale=(slots, 1),
        autoscaler_cls=ElasticPool,
        heartbeat_interval=_TELL_FLOWER_EVERY_S,
        pool="prefork",
        without_mingle=True,
        without_gossip=True,
        quiet=True,
    )
    worker.start()
    if worker.exitcode:
        raise SystemExit(worker.exitcode)


def run_flower(port: int, password: str) -> None:
    lower_priority()  # On a busy machine Flower may fall behind; the workers should not.
    # In the environment, since a command line is visible to every user of the machine.
    os.environ["FLOWER_BASIC_AUTH"] = f"tugline:{password}"
    options = ["--address=127.0.0.1", f"--port={port}", "--max_tasks=2000", "--logging=warning"]
    options.append("--tasks_columns=name,uuid,state,received,runtime,worker,exception")
    options.append("--enable_events=False")  # The workers send them unasked.
    app.set_current()
    # Not through `celery flower`, which loads an interactive shell's 10 MB as well.
    context = load("celery.bin.base:CLIContext")(app, no_color=True, workdir=None, quiet=True)
    commands = load("click:Group")(commands=[load("flower.command:flower")])
    commands.main(["flower", *options], obj=context)

"""The process behind `PrivateRuntime`: it supervises workers and reconciles one command's jobs."""

import gc
import json
import logging
import os
from typing import NoReturn

from app.core.errors import TuglineError
from app.core.log import configure_logging
from app.core.settings import Settings
from app.runtime import startup
from app.runtime.private import FINISHED, PRIVATE_VARIABLE
from app.runtime.supervisor import Supervisor
from app.runtime.wiring import Wiring

log = logging.getLogger(__name__)

_STDIN = 0


def serve_command(settings: Settings, wiring: Wiring) -> NoReturn:
    configure_logging(settings, "runtime")
    try:
        with Supervisor(settings) as supervisor:
            broker = startup.start_broker(supervisor)
            startup.export(settings, broker.url)
            os.environ[PRIVATE_VARIABLE] = os.urandom(8).hex()
            with supervisor.stopping_at_once():  # The command may turn out to need no workers.
                wiring.preload_worker()
            broker.wait_until_listening()
            _serve(supervisor, settings, wiring, broker.url)
    except TuglineError as error:
        log.error("%s", error.message)
    except Exception:
        log.exception("The runtime crashed")
    finally:
        os._exit(0)  # A command is waiting for this exit, and unloading the libraries is slow.


def _serve(supervisor: Supervisor, settings: Settings, wiring: Wiring, broker_url: str) -> None:
    from app.jobs.upkeep.private_reconciler import PrivateReconciler
    from app.jobs.upkeep.reconciler import PASS_EVERY_S
    from app.runtime.storage import open_store, preload_kinds

    served: set[str] = set()
    reconciler: PrivateReconciler | None = None
    unread, rest_s = b"", PASS_EVERY_S
    while not supervisor.stop_requested:
        new: dict[str, str] = {}
        if supervisor.poll(rest_s, [_STDIN]):
            received = os.read(_STDIN, 1 << 20)
            *lines, unread = (unread + received).split(b"\n")
            if FINISHED.encode() in lines:
                supervisor.stop(grace_s=0)
            if supervisor.stop_requested or not received:
                return
            for line in lines:
                new |= json.loads(line)
        for queue in dict.fromkeys(new.values()):
            if queue not in served:
                served.add(queue)
                preload_kinds([queue])
                startup.start_worker(supervisor, wiring, queue, settings.concurrency(queue))
        if not served:
            continue
        gc.enable()
        if reconciler is None:
            # Opened only now: the command has migrated the database by the time it sends jobs.
            store = open_store(settings)
            supervisor.before_fork = store.db.close  # SQLite connections cannot cross a fork.
            dispatcher = wiring.dispatcher(broker_url)
            reconciler = PrivateReconciler(store, dispatcher, os.environ[PRIVATE_VARIABLE])
        reconciler.take(new)
        rest_s = reconciler.run_once() or PASS_EVERY_S

"""The service's reconciler: a pass over the queues twice a second, and the slower chores."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from app.core.machine import process_id
from app.jobs.kind import kind_of
from app.jobs.lane import load
from app.jobs.sending.deliveries import Dispatcher
from app.jobs.store import JobStore
from app.jobs.upkeep.chore_errors import ChoreErrors
from app.jobs.upkeep.heartbeats import RECONCILER, HeartbeatThread
from app.jobs.upkeep.prune import prune
from app.jobs.upkeep.reconciler import PASS_EVERY_S, Reconciler

log = logging.getLogger(__name__)

Chores = dict[str, Callable[[], object]]

_LANE_CHORES_EVERY_S = 5.0
_WEBHOOKS_EVERY_S = 1.0
_PRUNE_EVERY_S = 3600.0


def run_reconciler(store: JobStore, dispatcher: Dispatcher) -> None:
    """Blocks until SIGTERM or Ctrl-C."""
    stop = threading.Event()
    chore_errors = ChoreErrors()
    heartbeat = HeartbeatThread(
        store.db, process_id(), RECONCILER, failing_chores=chore_errors.current
    )
    heartbeat.start()
    reconciler = Reconciler(store, dispatcher, chore_errors=chore_errors)

    def reconcile() -> None:
        while not stop.is_set():
            stop.wait(reconciler.run_once() or PASS_EVERY_S)

    def repeat(chores: Chores, every_s: float) -> None:
        while not stop.is_set():
            for name, chore in chores.items():
                with chore_errors.contained(name):
                    chore()
            stop.wait(every_s)

    # Each on its own thread, so that a slow webhook or a long prune never delays a rescue.
    threading.Thread(target=reconcile, daemon=True).start()
    for timed in _chores(store):
        threading.Thread(target=repeat, args=timed, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    log.info("Reconciling")
    try:
        while True:
            time.sleep(3600)
    except KeyboardInterrupt:
        stop.set()
        heartbeat.stop()


def _chores(store: JobStore) -> list[tuple[Chores, float]]:
    def run_upkeep(kind: str) -> None:
        kind_of(store, kind).upkeep(store)

    lanes: Chores = {
        f"maintain {kind} jobs": partial(run_upkeep, kind) for kind in store.registry.kinds
    }
    chores = [(lanes, _LANE_CHORES_EVERY_S)]
    if days := store.settings.retention_days:
        every_s = min(_PRUNE_EVERY_S, max(days * 86400 / 10, 1))
        chores.append(({"prune": partial(prune, store, timedelta(days=days))}, every_s))
    if store.settings.webhook_url:
        deliver = partial(load("app.notices.webhook:deliver_due"), store)
        chores.append(({"deliver webhooks": deliver}, _WEBHOOKS_EVERY_S))
    if store.settings.notify_urls:
        send = partial(load("app.notices.sending:send_due"), store)
        chores.append(({"send notices": send}, _WEBHOOKS_EVERY_S))
    return chores

"""Open connections that one job has finished with, kept for this process's next job."""

import os
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from app.net.http.address import AddressRule

# Long enough to bridge two jobs. Any longer would deny other workers a host's few connections.
IDLE_S = 4.0
_MOST_KEPT = 16


class Route(NamedTuple):
    """A connection serves another job only if all of this is the same."""

    origin: str
    proxy: str | None  # With its login.
    rule: AddressRule | None  # It was applied when the connection was made, and is not again.
    identity: str  # Some servers remember a login for as long as the connection lasts.
    trust: object  # The certificates against which the server was checked.
    connections: int


class _Idle(NamedTuple):
    route: Hashable
    pool: object
    close: Callable[[], object]
    until: float


class IdlePools:
    """A pool has one owner at a time: it is here or with a job, never both."""

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Idle] = []  # Oldest first
        self._is_sweeping = False

    def take(self, route: Hashable) -> Any:
        with self._lock:
            for idle in reversed(self._idle):
                if idle.route == route:
                    self._idle.remove(idle)
                    return idle.pool
        return None

    def keep(self, route: Hashable, pool: object, close: Callable[[], object]) -> None:
        with self._lock:
            self._idle.append(_Idle(route, pool, close, time.monotonic() + IDLE_S))
            if len(self._idle) > _MOST_KEPT:
                self._idle.pop(0).close()
            if not self._is_sweeping:
                threading.Thread(target=self._sweep, name="kept-pools", daemon=True).start()
                self._is_sweeping = True

    def _sweep(self) -> None:
        while True:
            with self._lock:
                now = time.monotonic()
                while self._idle and self._idle[0].until <= now:
                    self._idle.pop(0).close()
                if not self._idle:
                    self._is_sweeping = False
                    return
                pause_s = self._idle[0].until - now
            time.sleep(pause_s)


IDLE_POOLS = IdlePools()

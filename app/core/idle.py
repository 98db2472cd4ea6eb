"""What one job has finished with, such as open connections, kept for this process's next job."""

import os
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

# Long enough to bridge two jobs. Any longer would deny other workers a host's few connections.
IDLE_S = 4.0
_MOST_KEPT = 16


class _Idle(NamedTuple):
    key: Hashable
    resource: object
    close: Callable[[], object]
    until: float


class IdleResources:
    """Each has one owner at a time: it is here or with a job, never both."""

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Idle] = []  # Oldest first
        self._is_sweeping = False

    def take(self, key: Hashable) -> Any:
        with self._lock:
            for idle in reversed(self._idle):
                if idle.key == key:
                    self._idle.remove(idle)
                    return idle.resource
        return None

    def keep(self, key: Hashable, resource: object, close: Callable[[], object]) -> None:
        with self._lock:
            self._idle.append(_Idle(key, resource, close, time.monotonic() + IDLE_S))
            if len(self._idle) > _MOST_KEPT:
                self._idle.pop(0).close()
            if not self._is_sweeping:
                threading.Thread(target=self._sweep, name="idle-resources", daemon=True).start()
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


IDLE = IdleResources()

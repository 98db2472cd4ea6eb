"""A client's link to whichever broker serves its home folder at the moment."""

import threading
from collections.abc import Callable

from app.core.settings import Settings
from app.jobs.sending.deliveries import Dispatcher
from app.runtime.discovery import broker_url


class BrokerLink:
    """The embedded broker gets a new address with each start of the service."""

    def __init__(self, settings: Settings, connect: Callable[[str], Dispatcher]) -> None:
        self._settings = settings
        self._connect = connect
        self._lock = threading.Lock()
        self._current: tuple[str, Dispatcher] | None = None

    def dispatcher(self) -> Dispatcher | None:
        url = broker_url(self._settings)
        with self._lock:
            if self._current and self._current[0] != url:
                self.close()
            if url and not self._current:
                self._current = (url, self._connect(url))
            return self._current[1] if self._current else None

    def close(self) -> None:
        current, self._current = self._current, None
        if current:
            current[1].close()

"""Keeps one failing chore from stopping the others."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from app.core.db import unavailable
from app.jobs.sending.deliveries import BrokerUnavailable

log = logging.getLogger(__name__)


class ChoreErrors:
    """Each chore's error is logged once, and `status` shows it until the chore succeeds."""

    def __init__(self) -> None:
        self._failing: dict[str, type[Exception]] = {}
        self._outages: set[str] = set()

    def current(self) -> list[str]:
        failing = dict(self._failing)  # Other threads change it.
        return [f"{chore} ({error.__name__})" for chore, error in failing.items()]

    @contextmanager
    def contained(self, chore: str) -> Iterator[None]:
        try:
            yield
        except OperationalError as outage:
            self._note_outage(chore, unavailable(outage).message)
        except BrokerUnavailable as outage:
            self._note_outage(chore, f"Jobs are waiting for the broker: {outage}")
        except Exception as error:
            if self._failing.get(chore) is not type(error):
                log.exception("Could not %s", chore)
            self._failing[chore] = type(error)
        else:
            self._failing.pop(chore, None)
            self._outages.discard(chore)

    def _note_outage(self, chore: str, message: str) -> None:
        if not self._outages:
            log.warning("%s", message)
        self._outages.add(chore)

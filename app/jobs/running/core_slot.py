"""Lets only as many batches of quick jobs run at once as the machine has cores.

Jobs for a nearby host hardly wait for it. More processes then only push each other out of the
processor's caches, which made a long list a fifth slower.
"""

import os
import time
from contextlib import suppress

from app.core.settings import Settings
from app.jobs.running.lease import Shutdown
from app.net.limits import Slot, Slots

_POLL_S = 0.02
_LONGEST_WAIT_S = 2.0
_BUSY_SHARE = 0.4  # A batch that uses the CPU for less of its time than this gives up its slot.
_SLACK_S = 0.02  # This much waiting is not counted, so that one slow answer does not cost the slot.


class CoreSlot:
    """Held only while the batch keeps its core busy, so a distant host's jobs are not held up."""

    def __init__(self) -> None:
        self._slot: Slot | None = None
        self._since = self._cpu_before = 0.0

    def acquire(self, settings: Settings, shutdown: Shutdown) -> None:
        """Goes on without one after a while, since the batch's lease is not renewed meanwhile."""
        slots = Slots(settings, "cores", os.cpu_count() or 1)
        deadline = time.monotonic() + min(_LONGEST_WAIT_S, settings.lease_s / 4)
        with suppress(OSError):  # The jobs themselves will report a full disk.
            while not (self._slot or shutdown.is_set()) and time.monotonic() < deadline:
                if slot := slots.acquire():
                    self._slot = slot
                else:
                    time.sleep(_POLL_S)
        self._since, self._cpu_before = time.monotonic(), time.process_time()

    def release_if_idle(self) -> None:
        if self._slot:
            held_s = time.monotonic() - self._since - _SLACK_S
            if time.process_time() - self._cpu_before < _BUSY_SHARE * held_s:
                self.release()

    def release(self) -> None:
        slot, self._slot = self._slot, None
        if slot:
            slot.release()

"""The thread that renews a running job's lease, reports its progress and sees a cancel."""

import contextvars
import logging
import mmap
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import InterfaceError, InternalError, OperationalError
from sqlalchemy.orm import Session

from app.core.db import unavailable
from app.core.errors import RetryableError
from app.core.units import format_duration
from app.jobs import transitions
from app.jobs.kind import kind_of
from app.jobs.models import Job
from app.jobs.running.context import JobContext
from app.jobs.running.late_start import LateStarts

log = logging.getLogger(__name__)

_TICK_S = 0.1
_REPORT_EVERY_S = 0.3
_OBEY_WITHIN_S = 30

_late_starts = LateStarts()


class Shutdown:
    """A worker's order to hand jobs back. Shared memory carries it to forked pool children."""

    def __init__(self, *, may_exit: bool = False) -> None:
        self._flag = mmap.mmap(-1, 1)
        self._creator = os.getpid() if may_exit else None

    def set(self) -> None:
        self._flag[0] = 1

    def is_set(self) -> bool:
        return bool(self._flag[0])

    @property
    def in_replaceable_process(self) -> bool:
        return self._creator not in (None, os.getpid())


class Lease:
    def __init__(
        self,
        context: JobContext,
        shutdown: Shutdown,
        claimed_at: float,
        on_tick: Callable[[], object],
    ) -> None:
        """`on_tick` is called from the lease's thread, which a quick job never starts."""
        self._on_tick = context.leave_batch = on_tick
        self._context = context
        self._shutdown = shutdown
        self._lease_s = context.settings.lease_s
        self._stall_limit_s = kind_of(context.store, context.job.kind).stall_limit_s(
            context.settings
        )
        self._released = threading.Event()
        self._renewed, self._looked = claimed_at, time.monotonic()
        self._reported = context.latest
        self._speed: float | None = None
        self._sample: tuple[float, int] | None = None
        self._variables = contextvars.copy_context()
        self._thread: threading.Thread | None = None
        context.lease_is_fresh = lambda: time.monotonic() - self._renewed < self._lease_s

    def __enter__(self) -> None:
        _late_starts.add(self._start)

    def __exit__(self, *exception: object) -> None:
        _late_starts.withdraw(self._start)
        self._released.set()
        if self._thread:
            self._thread.join()
        self._context.lease_is_fresh = lambda: True  # From here on the fence decides.

    def _start(self) -> None:
        thread = threading.Thread(target=self._variables.run, args=(self._hold,), daemon=True)
        try:
            thread.start()
        except RuntimeError:
            log.exception("Could not hold the job; it is rescued when its lease ends")
            self._context.stopped.set()
        else:
            self._thread = thread

    def _hold(self) -> None:
        held = True
        while held and not self._released.wait(_TICK_S):
            try:
                held = self._tick()
            except (OperationalError, InterfaceError, InternalError) as error:
                log.warning("Could not renew the lease. %s", unavailable(error))
                held = not self._shutdown.is_set()
                self._released.wait(0.5)
            except Exception as error:
                log.exception("Could not hold the job")
                held = False
                self._give_up(error)
        if not held:
            self._context.stopped.set()
        if not self._released.wait(_OBEY_WITHIN_S) and self._shutdown.in_replaceable_process:
            log.error("The job does not stop; ending this process to free its slot")
            os._exit(1)

    def _give_up(self, error: Exception) -> None:
        """If even this fails, the lease runs out and the job is rescued."""
        store, job = self._context.store, self._context.job
        failure = RetryableError(
            "INTERNAL_ERROR", f"Unexpected {type(error).__name__}; see the log"
        )
        with suppress(Exception):
            self._change(lambda session: transitions.settle_error(store, session, job, failure))

    def _tick(self) -> bool:
        """False once the job is no longer this worker's."""
        context, now = self._context, time.monotonic()
        store, job = context.store, context.job
        self._on_tick()
        if self._shutdown.is_set():
            self._change(lambda session: transitions.hand_back(store, session, job))
            return False
        if now - context.last_active > self._stall_limit_s:
            limit = format_duration(self._stall_limit_s)
            error = RetryableError("TIME_LIMIT", f"It made no progress for {limit}")
            self._change(lambda session: transitions.settle_error(store, session, job, error))
            return False
        if now - self._looked < _REPORT_EVERY_S:
            return True
        self._looked = now
        progress = context.latest
        if progress == self._reported and now - self._renewed < self._lease_s / 3:
            with store.db.read() as session:
                return transitions.is_held(session, job)
        speed = self._measure(now, progress.bytes_done)
        if not self._change(lambda s: transitions.renew(store, s, job, progress, speed)):
            return False
        self._renewed, self._reported = now, progress
        return True

    def _change(self, transition: Callable[[Session], Job | None]) -> Job | None:
        with self._context.db.write() as session:
            return transition(session)

    def _measure(self, now: float, done: int) -> int | None:
        if self._sample and done >= self._sample[1]:
            elapsed = now - self._sample[0]
            latest = (done - self._sample[1]) / elapsed
            weight = 1.0 if self._speed is None else min(elapsed / 2, 1.0)
            self._speed = weight * latest + (1 - weight) * (self._speed or 0)
        self._sample = (now, done)
        return None if self._speed is None else int(self._speed)

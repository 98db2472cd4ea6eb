"""Waits that a cancel or a time limit can end, whatever the other side is doing."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from app.core.errors import PermanentError
from app.jobs.running.context import JobContext
from app.results.publish import Check

POLL_S = 0.05

T = TypeVar("T")


class Deadline:
    """The time allowed for finding a page's video."""

    def __init__(self, limit_ms: int, check: Check) -> None:
        self._limit_ms = limit_ms
        self._check = check
        self._ends_at = time.monotonic() + limit_ms / 1000

    @classmethod
    def for_finding(cls, context: JobContext) -> "Deadline":
        return cls(context.settings.extraction_timeout_ms, context.alive)

    @property
    def remaining_s(self) -> float:
        return self._ends_at - time.monotonic()

    def check(self) -> None:
        self._check()
        if self.remaining_s <= 0:
            raise PermanentError(
                "EXTRACTION_TIMEOUT",
                f"Finding the video timed out after {self._limit_ms} ms (EXTRACTION_TIMEOUT_MS)",
            )


def result_of(future: Future[T], check: Check) -> T:
    while not wait([future], POLL_S).done:
        check()
    return future.result()


def interruptibly(work: Callable[[], T], check: Check) -> T:
    """Run blocking work. If `check` raises, the work is left to end by its own timeout.

    Unlike an executor's thread, this one does not hold up the process's exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="media", daemon=True).start()
    return result_of(future, check)

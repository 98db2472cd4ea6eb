"""Shows jobs' progress on standard error: bars on a terminal, plain lines anywhere else."""

from __future__ import annotations

import sys
import time
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from app.cli.output import activity, say
from app.jobs.lane import load

if TYPE_CHECKING:
    from app.jobs.views.documents import JobView
    from app.runtime.waiting import OnChange

_LINE_EVERY_S = 5


def showing_progress() -> AbstractContextManager[OnChange]:
    if not sys.stderr.isatty():
        return nullcontext(_Lines().update)
    bars: AbstractContextManager[OnChange] = load("app.cli.bars:showing_bars")()  # Rich is slow.
    return bars


class _Lines:
    def __init__(self) -> None:
        self._last: dict[str, tuple[object, float]] = {}

    def update(self, jobs: list[JobView]) -> None:
        now = time.monotonic()
        for job in jobs:
            is_held_up = job.waiting and not job.waiting.is_routine
            is_news = job.status == "COMPLETED" and job.id in self._last
            is_running = job.status == "IN_PROGRESS" or (job.kind == "folder" and job.bytes_done)
            state = (job.status, is_held_up and job.waiting)
            shown, at = self._last.get(job.id, (None, 0.0))
            if is_running:
                is_news = shown != state or now - at > _LINE_EVERY_S
            if is_news or (is_held_up and shown != state):
                at = now
                say(f"{job.kind} {job.name}: {job.progress_percent}% {activity(job)}".rstrip())
            self._last[job.id] = (state, at)

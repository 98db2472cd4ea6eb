"""Submits work, waits for it, and reports how it ended."""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from app.cli.group import Submit, open_client
from app.cli.output import activity, say
from app.cli.summary import job_list, print_results, summaries
from app.core.settings import Settings, load_settings
from app.jobs.lane import load
from app.runtime.discovery import broker_url
from app.runtime.private import PrivateRuntime
from app.runtime.private_main import serve_command
from app.runtime.wiring import Wiring

if TYPE_CHECKING:
    from app.client import Client
    from app.client.reading import JobRef
    from app.jobs.views.documents import JobView

_LINE_EVERY_S = 5


def run_to_the_end(
    wiring: Wiring,
    submit: Submit,
    settings: Settings | None = None,
    *,
    detach: bool = False,
    timeout: float | None = None,
    as_json: bool = False,
) -> int:
    """Return the command's exit status."""
    if wiring.open_client is None:  # In the service, SIGTERM means shutdown, not Ctrl-C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = settings or load_settings()
    runtime = PrivateRuntime(settings, wiring.command)
    try:
        if not detach and broker_url(settings) is None:
            # The workers start on another core while this process submits.
            is_alone = threading.active_count() == 1
            runtime.start(partial(serve_command, settings, wiring) if is_alone else None)
        with open_client(wiring, settings) as client:
            queued = submit(client)
            how = {"detach": detach, "timeout": timeout, "as_json": as_json}
            wiring.on_queued({"jobs": [getattr(job, "id", job) for job in queued], "how": how})
            if detach:
                _report_queued(client, queued, as_json)
                return 0
            jobs, status = _wait(client, client.views(queued), timeout, runtime)
    finally:
        runtime.stop(finished=False)
    print_results(jobs, client.report, as_json)
    return status or int(any(job.status != "COMPLETED" for job in jobs))


def _wait(
    client: Client, jobs: list[JobView], timeout: float | None, runtime: PrivateRuntime
) -> tuple[list[JobView], int]:
    latest = {job.id: job for job in jobs}
    try:
        # Rich is slow to import, so it is loaded only for a terminal.
        bars = load("app.cli.bars:showing_bars")() if sys.stderr.isatty() else None
        with bars or nullcontext(_ProgressLines().update) as show:

            def on_change(changed: list[JobView]) -> None:
                latest.update((job.id, job) for job in changed)
                show(changed)

            return client.wait(jobs, timeout, on_change=on_change, runtime=runtime), 0
    except (KeyboardInterrupt, TimeoutError) as stop:
        is_timeout = isinstance(stop, TimeoutError)
        live = [job.id for job in latest.values() if job.status.is_live]
        left = list((latest | {job.id: job for job in client.views(live)}).values())
        goes_on = client.is_served(job.queue for job in left if job.status.is_live)
        then = "The service carries on with the jobs" if goes_on else "Nothing is lost"
        say(f"{'Timed out' if is_timeout else 'Stopped'}. {then}; the same command resumes.")
        return left, 1 if is_timeout else 130


def _report_queued(client: Client, jobs: Sequence[JobRef], as_json: bool) -> None:
    job_list(client, jobs).print(as_json)
    unserved = {queue for queue in client.store.registry.queues if not client.is_served([queue])}
    if unserved and any(j.status.is_live and j.queue in unserved for j in summaries(client, jobs)):
        say("Queued, but no service is running to do the jobs. Start one with `tugline up`.")


class _ProgressLines:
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


def private_runtime(wiring: Wiring) -> None:
    """The hidden command that runs a Python program's own workers."""
    serve_command(load_settings(), wiring)

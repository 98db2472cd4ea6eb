"""Submits work, waits for it, and reports how it ended."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from typer import Context

from app.cli.group import open_client
from app.cli.output import say
from app.cli.progress import showing_progress
from app.cli.summary import print_jobs, print_results
from app.core.settings import load_settings
from app.runtime.discovery import broker_url
from app.runtime.private import PrivateRuntime
from app.runtime.private_main import serve_command

if TYPE_CHECKING:
    from app.client import Client, JobRef
    from app.core.settings import Settings
    from app.jobs.views.documents import JobView
    from app.runtime.wiring import Wiring

    Submit = Callable[[Client], Sequence[JobRef]]


def run_to_the_end(
    wiring: Wiring,
    settings: Settings,
    submit: Submit,
    *,
    detach: bool = False,
    timeout: float | None = None,
    as_json: bool = False,
) -> int:
    """Return the command's exit status."""
    if wiring.open_client is None:  # In the service it is not the user who sends this.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    runtime = PrivateRuntime(settings, wiring.command)
    try:
        if not detach and broker_url(settings) is None:
            # It loads on another core while this process submits.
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
        with showing_progress() as show:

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
    queues = print_jobs(client, jobs, as_json)
    if queues and not client.is_served(queues):
        say("Queued, but no service is running to do the jobs. Start one with `tugline up`.")


def private_runtime(context: Context) -> None:
    """The hidden command that runs a Python program's own workers."""
    serve_command(load_settings(), context.obj)

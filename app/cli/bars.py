"""Progress bars, for a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from app.cli.output import activity
from app.core.log import printable
from app.core.units import format_duration
from app.jobs.views.documents import JobView
from app.runtime.waiting import OnChange

_MOST_ROWS = 12


@contextmanager
def showing_bars() -> Iterator[OnChange]:
    bars = _Bars()
    with Live(bars, console=Console(stderr=True), refresh_per_second=8, redirect_stdout=False):
        yield bars.update


class _Bars:
    def __init__(self) -> None:
        self._jobs: dict[str, JobView] = {}

    def update(self, jobs: list[JobView]) -> None:
        self._jobs = self._jobs | {job.id: job for job in jobs}  # Another thread draws from it.

    def __rich__(self) -> RenderableType:
        jobs = list(self._jobs.values())
        table = Table.grid(
            Column(no_wrap=True, style="dim", min_width=8),
            Column(no_wrap=True, max_width=28),
            Column(width=16),
            Column(justify="right", width=4),
            Column(ratio=1),
            padding=(0, 1),
            expand=True,
        )
        for job in _most_relevant(jobs):
            is_lost = job.status in ("FAILED", "CANCELLED")
            detail = job.status.lower() if not job.status.is_live else activity(job) + _left(job)
            table.add_row(
                job.kind,
                Text(printable(job.name)),
                ProgressBar(completed=job.progress_percent, complete_style="cyan", width=16),
                f"{job.progress_percent}%",
                Text(printable(detail), style="red" if is_lost else "dim"),
            )
        if len(jobs) <= _MOST_ROWS:
            return table
        finished = sum(not job.status.is_live for job in jobs)
        return Group(table, f"{finished} of {len(jobs)} jobs finished")


def _most_relevant(jobs: list[JobView]) -> list[JobView]:
    if len(jobs) <= _MOST_ROWS:
        return jobs
    in_order = ("IN_PROGRESS", "PENDING", "FAILED")
    return list(islice((job for s in in_order for job in jobs if job.status == s), _MOST_ROWS))


def _left(job: JobView) -> str:
    if not (job.bytes_total and job.bytes_per_second) or job.note:
        return ""
    return f", {format_duration((job.bytes_total - job.bytes_done) / job.bytes_per_second)} left"

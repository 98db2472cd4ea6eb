"""Prints for people and for programs. Results go to standard output, the rest to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from app.core.log import printable
from app.core.units import format_size
from app.core.urls import redact

if TYPE_CHECKING:
    from app.jobs.kind import Report
    from app.jobs.views.documents import JobView


def say(text: str) -> None:
    print(printable(redact(text)), file=sys.stderr, flush=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None))


def print_jobs_json(jobs: Iterable[JobView], **extra: Any) -> None:
    documents = (job.model_dump(mode="json") for job in jobs)
    if extra or sys.stdout.isatty():
        print_json({"jobs": list(documents), **extra})
        return
    sys.stdout.write('{"jobs": [')  # One job at a time, since there may be 100,000.
    for number, document in enumerate(documents):
        sys.stdout.write(f"{', ' if number else ''}{json.dumps(document)}")
    print("]}")


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that `grep` and `awk` can read. The last one is never cut or padded."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, [*widths[:-1], 0])).rstrip())


def print_report(report: Report) -> None:
    if report.details:
        print_table(
            [
                ("" if number else label, line)
                for label, value in report.details
                for number, line in enumerate(value.split("\n"))
            ]
        )
        print()
    for path in report.paths:
        print(printable(path))


def local_time(moment: datetime) -> str:
    local = moment.astimezone()
    is_today = local.date() == datetime.now().astimezone().date()
    return f"{local:%H:%M:%S}" if is_today else f"{local:%Y-%m-%d %H:%M:%S}"


def activity(job: JobView) -> str:
    """What the job is doing, why it waits, or why it failed."""
    if job.error:
        return job.error.message
    if job.waiting:
        until = f"; waiting until {local_time(job.waiting.until)}" if job.waiting.until else ""
        return job.waiting.reason + until
    if not job.status.is_live:
        return ""
    if job.note or not job.bytes_done:
        return job.note or ""
    total = f" of {format_size(job.bytes_total)}" if job.bytes_total else ""
    speed = f" at {format_size(job.bytes_per_second)}/s" if job.bytes_per_second else ""
    return format_size(job.bytes_done) + total + speed

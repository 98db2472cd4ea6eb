"""Prints for people and for programs. Results go to standard output, the rest to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from app.core.log import printable
from app.core.units import format_size
from app.core.urls import redact

if TYPE_CHECKING:
    from app.jobs.kind import Report
    from app.jobs.views.documents import JobView


T = TypeVar("T")


def say(text: str) -> None:
    print(printable(redact(text)), file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Answer:
    """What a command has to say, to a person or with `--json` to a program."""

    document: Any  # It may hold pydantic models, and iterators of them.
    rows: Iterable[Sequence[object]] | str = ()  # A table or a line, for standard output.
    notes: Iterable[str] | str = ()  # For standard error, unless the document is printed.
    warnings: Iterable[str] = ()  # For standard error in either case.
    status: int = 0

    def print(self, as_json: bool) -> int:
        if as_json:
            print_json(self.document)
        else:
            print_table([(self.rows,)] if isinstance(self.rows, str) else self.rows)
        notes = [self.notes] if isinstance(self.notes, str) else self.notes
        for text in (*(() if as_json else notes), *self.warnings):
            say(text)
        return self.status


def listing(
    name: str, items: Iterable[T], headings: str, row: Callable[[T], Sequence[object]], empty: str
) -> Answer:
    """`headings` are separated by commas, and `empty` is said if there is no item."""
    items = iter(items)
    if (first := next(items, None)) is None:
        return Answer({name: []}, notes=empty)
    items = chain([first], items)
    return Answer({name: items}, chain([headings.split(", ")], map(row, items)))


def print_json(document: Any) -> None:
    indent = 2 if sys.stdout.isatty() else None
    encode = json.JSONEncoder(indent=indent, default=_plain).encode
    if indent or not (isinstance(document, dict) and list(document) == ["jobs"]):
        print(encode(document))
        return
    sys.stdout.write('{"jobs": [')  # One job at a time, since there may be 100,000.
    for number, job in enumerate(document["jobs"]):
        sys.stdout.write(f"{', ' if number else ''}{encode(job)}")
    print("]}")


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value.model_dump(mode="json")


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Plain columns that `grep` and `awk` can read. The last one is never cut or padded."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    widths[-1:] = [0]
    sys.stdout.writelines("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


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

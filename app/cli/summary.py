"""What a command says of its jobs when it ends."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from app.cli.output import Answer, print_json, print_report, say
from app.jobs.lane import load

if TYPE_CHECKING:
    from app.client import Client
    from app.client.reading import JobRef
    from app.jobs.kind import Report
    from app.jobs.views.documents import JobView

# A job's own message also shows on the dashboard, so it names no flag.
HINTS = {
    "FILE_EXISTS": "Add --overwrite to replace it, or --keep-both.",
    "WRONG_PASSWORD": "Give it with --password or --password-file.",
    "PASSWORD_REQUIRED": "Give it with --password or --password-file.",
    "WEB_PAGE": "Log in with --cookies or -H, or save the page itself with --name page.html.",
    "ACCESS_DENIED": "If it needs a login, pass --cookies or -H. A fresh link keeps the bytes.",
    "LOGIN_REQUIRED": "Pass your browser's cookies with --cookies.",
    "BAD_ENCODING": "Name another with --encoding.",
    "NOTHING_LEFT": "Give a smaller --strip-components.",
    "NOT_AN_ARCHIVE": "--no-extract saves it as it is.",
    "UNSUPPORTED_FORMAT": "--no-extract saves it as it is.",
    "LINK_LEFT_OUT": "--keep-links keeps it.",
    "DISK_TOO_SMALL": "Choose another disk with -o or TUGLINE_PARTS_DIR.",
}


def job_list(client: Client, jobs: Sequence[JobRef]) -> Answer:
    def rows() -> Iterator[Sequence[object]]:
        for job in summaries(client, jobs):
            yield job.id, job.kind, "PAUSED" if job.paused else job.status, job.name

    return Answer({"jobs": client.iter_views(jobs)}, rows())


def summaries(client: Client, jobs: Sequence[JobRef]) -> Iterator[JobView]:
    """With only a few fields for those that are given by id, which is much quicker to read."""
    yield from (job for job in jobs if not isinstance(job, str))
    with client.store.db.read() as session:
        read = load("app.jobs.views.queries:summaries")  # This module loads before the engine.
        yield from read(session, [job for job in jobs if isinstance(job, str)])


def print_results(
    jobs: Sequence[JobView], report_of: Callable[[JobView], Report], as_json: bool
) -> None:
    parts = {part for job in jobs if job.error or job.output for part in job.parts}
    hinted: dict[str, None] = {}
    for job in jobs:
        for warning in job.warnings:
            say(f"Warning: {job.name}: {warning.message} [{warning.code}]")
            hinted[warning.code] = None
        if job.id in parts:
            continue  # Its extraction's result is reported instead.
        if job.error:
            say(f"Failed: {job.name}: {job.error.message} [{job.error.code}, job {job.id}]")
            hinted[job.error.code] = None
        elif job.status == "CANCELLED":
            say(f"Cancelled: {job.name}")
        elif job.status == "COMPLETED":
            report = report_of(job)
            for remark in report.remarks:
                say(remark)
            if not as_json:
                print_report(report)
    for code in hinted:
        if code in HINTS:
            say(f"Hint for {code}: {HINTS[code]}")
    if as_json:
        print_json({"jobs": jobs})

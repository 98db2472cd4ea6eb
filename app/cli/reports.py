"""The commands that report on jobs, queues and saved files."""

import socket
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.flags import AsJson
from app.cli.output import (
    Answer,
    activity,
    listing,
    local_time,
    print_json,
    print_report,
    print_table,
)
from app.client import Client
from app.core.errors import TuglineError
from app.core.log import printable
from app.core.units import format_duration, format_size
from app.jobs.views.documents import JobView
from app.lanes import REGISTRY
from app.results.listing import PAGE_SIZE, SavedFileView
from app.runtime.discovery import running_service


def jobs(
    client: Client,
    every: Annotated[bool, Option("--all", help="Every job, not only the newest 100.")] = False,
    kind: Annotated[str | None, Option(help=f"{', '.join(REGISTRY.kinds)}.")] = None,
    status: Annotated[str | None, Option(help="Such as pending or failed.")] = None,
    release: Annotated[str | None, Option(metavar="ID", help="One release's jobs.")] = None,
    group: Annotated[str | None, Option(metavar="ID", help="Jobs submitted with this one.")] = None,
    search: Annotated[
        str | None, Option(metavar="TEXT", help="Words of a name, title or URL.")
    ] = None,
) -> Answer:
    def row(job: JobView) -> tuple[str, ...]:
        done = f"{job.progress_percent:3}%"
        return job.id, job.kind, job.status, done, job.name[:48], activity(job)

    filters = {"release_id": release, "search": search, "limit": None if every else 100}
    found = client.iter_views(client.job_ids(kind=kind, status=status, group=group, **filters))
    return listing("jobs", found, "ID, KIND, STATUS, DONE, NAME, DETAIL", row, "No jobs.")


def show(
    client: Client,
    job_id: Annotated[str, Argument(metavar="ID", help="A job's id, or the start of it.")],
    as_json: AsJson = False,
) -> None:
    job = client.job(job_id)
    history = client.history(job)
    if as_json:
        print_json({"jobs": [job], "history": history})
        return
    facts = {
        "Job": f"{job.id} ({job.kind})",
        "Name": job.name,
        "URL": job.url,
        "Release": job.release_id and f"{job.release_id}, asset {job.asset_id}",
        "Status": f"{job.status}, {job.progress_percent}%",
        "Attempt": f"{job.attempt} of {job.max_attempts}",
        "Error" if job.error else "Now": activity(job),
        "Code": job.error and job.error.code,
        "Priority": job.priority,
        "Parts": " ".join(job.parts),
        "Found by": job.parent_id,
        "Children": " ".join(job.children[:8])
        + f" and {len(job.children) - 8} more" * (len(job.children) > 8),
        "Output": job.output,
        "Trace": job.trace_id,
    }
    print_table([fact for fact in facts.items() if fact[1]])
    for warning in job.warnings:
        print(printable(f"Warning: {warning.message} [{warning.code}]"))
    print()
    if job.status == "COMPLETED" and (report := client.report(job)).details:
        print_report(report)
    print_table([(local_time(event.at), event.type, event.message) for event in history])


def files(
    client: Client,
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Only the files below this folder.")
    ] = None,
    search: Annotated[
        str | None, Option(metavar="WORDS", help="Words of a path, title, account or show.")
    ] = None,
    every: Annotated[
        bool, Option("--all", help=f"Every file, not only the newest {PAGE_SIZE}.")
    ] = False,
) -> Answer:
    def row(file: SavedFileView) -> tuple[str, ...]:
        return local_time(file.saved_at), format_size(file.size), file.path

    found = client.files(folder, search=search, limit=None if every else PAGE_SIZE)
    answer = listing("files", found, "SAVED, SIZE, PATH", row, "No files.")
    more = f"These are the newest {PAGE_SIZE}. --all lists every file."
    return replace(answer, warnings=[more]) if len(found) == PAGE_SIZE and not every else answer


def status(client: Client, as_json: AsJson = False) -> None:
    report = client.status(probe=True)
    service = running_service(client.settings)
    if as_json:
        print_json(report)
        return
    print(f"Service: {f'running at {service.web_url}' if service else 'none on this machine'}")
    print(f"Broker:  {report.broker}")
    if report.speed_limit:
        print(f"Limit:   {format_size(report.speed_limit)}/s")
    print()
    rows: list[tuple[object, ...]] = [
        ("QUEUE", "WORKERS", "RUNNING", "WAITING", "OLDEST WAITING", "STATE")
    ]
    for queue in report.queues:
        state = ["paused"] * queue.paused
        if queue.cooldown_until:
            state.append(f"in cooldown until {local_time(queue.cooldown_until)}")
        oldest = "-"
        if queue.oldest_waiting_s is not None:
            oldest = f"{format_duration(queue.oldest_waiting_s)} ({queue.oldest_waiting_job})"
        counts = (queue.workers, queue.running, queue.pending)
        rows.append((queue.name, *counts, oldest, ", ".join(state) or "open"))
    print_table(rows)
    if report.hosts:
        print()
        rows = [("HOST", "STATE", "WHY")]
        for host in report.hosts:
            until = host.held_until and f"held until {local_time(host.held_until)}"
            rows.append((host.host, until or f"one start every {host.gap_s:g} s", host.reason))
        print_table(rows)
    if report.workers:
        print()
        rows = [("ROLE", "HOST", "PID", "QUEUES", "SLOTS", "LAST SEEN")]
        for w in report.workers:
            role = w.role + " (one command's)" * w.private
            served = (",".join(w.queues), w.concurrency) if w.queues else ("-", "-")
            rows.append((role, w.host, w.pid, *served, local_time(w.seen_at)))
        print_table(rows)
    for warning in filter(None, (*report.warnings, report.unwritable)):
        print(f"\nWarning: {warning}")


def health(
    client: Client,
    part: Annotated[str, Argument(metavar="PART", help="A queue's name, or reconciler.")],
) -> None:
    here = [w for w in client.status().workers if w.host == socket.gethostname()]
    if not any(part in (worker.role, *worker.queues) for worker in here if not worker.private):
        raise TuglineError("UNHEALTHY", f"No heartbeat from {part} on this machine")
    print("ok")

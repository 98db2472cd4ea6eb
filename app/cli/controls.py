"""The commands that change what the queue does."""

import re
from datetime import timedelta
from typing import Annotated, Any

from typer import Argument, Context, Option

from app.cli.flags import AsJson, Fields, waiting, with_flags
from app.cli.group import open_client, submit_and_wait
from app.cli.output import print_jobs_json, print_table
from app.cli.summary import print_jobs
from app.core.errors import InputError
from app.lanes import REGISTRY

DEFAULT_PRUNE_DAYS = 30

AnyJob = Annotated[str | None, Argument(metavar="ID", show_default=False)]
JobOrQueue = Annotated[
    str | None,
    Argument(
        metavar="ID|QUEUE", help=f"A job, a follow, or a queue: {', '.join(REGISTRY.queues)}."
    ),
]
JobQueueOrHost = Annotated[
    str | None,
    Argument(
        metavar="ID|QUEUE|HOST", help="A job, a follow, a queue, or a host that `status` lists."
    ),
]
Group = Annotated[
    str | None, Option(metavar="ID", help="Every job that was submitted with this one.")
]
Release = Annotated[str | None, Option(metavar="ID", help="Every job of this release.")]


def cancel(
    context: Context,
    job_id: AnyJob = None,
    group: Group = None,
    release: Release = None,
    as_json: AsJson = False,
) -> None:
    which = _which(job_id, group, release)
    with open_client(context.obj) as client:
        job_ids = client.steering(job_id, **which).cancel()
        print_jobs(client, client.job_ids(release_id=release) if release else job_ids, as_json)


@with_flags(Fields("app.jobs.request:Changes", "--password TEXT --overwrite --priority N"), waiting)
def retry(
    context: Context,
    job_id: AnyJob = None,
    group: Group = None,
    release: Release = None,
    **changes: Any,
) -> None:
    which, priority = _which(job_id, group, release), changes.pop("priority", None)
    submit_and_wait(context, lambda c: c.steering(job_id, **which).retry(changes, priority, True))


def pause(
    context: Context,
    name: JobOrQueue = None,
    group: Group = None,
    release: Release = None,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        jobs = client.pause(name, **_which(name, group, release))
        if jobs or as_json:
            print_jobs(client, jobs, as_json)
        elif client.follow_named(name):
            print(f"Paused {name}. The jobs that it has already added will run.")
        else:
            print(f"Paused {name}. Jobs that are running will finish.")


def resume(
    context: Context,
    name: JobQueueOrHost = None,
    group: Group = None,
    release: Release = None,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        jobs = client.resume(name, **_which(name, group, release))
        if jobs or as_json:
            print_jobs(client, jobs, as_json)
        else:
            print(f"Resumed {name}.")


def priority(
    context: Context,
    words: Annotated[list[str], Argument(metavar="[ID] N", help="Higher goes first; 0 is usual.")],
    group: Group = None,
    release: Release = None,
    as_json: AsJson = False,
) -> None:
    *job_ids, number = words
    if len(job_ids) > 1 or not re.fullmatch(r"[+-]?[0-9]{1,20}", number):
        raise InputError("Give a job's id and then a whole number, as in `priority 3f2a 10`")
    job_id = next(iter(job_ids), None)
    with open_client(context.obj) as client:
        steering = client.steering(job_id, **_which(job_id, group, release))
        print_jobs(client, steering.prioritise(int(number)), as_json)


# So that a negative number is not taken for an option.
priority.context_settings = {"ignore_unknown_options": True}  # type: ignore[attr-defined]


def forget(
    context: Context,
    job_id: AnyJob = None,
    group: Group = None,
    release: Release = None,
    delete_files: Annotated[
        bool, Option("--delete-files", help="Also delete its results, unless they were changed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        jobs = client.forget(job_id, **_which(job_id, group, release), delete_files=delete_files)
    if as_json:
        print_jobs_json(jobs)
    else:
        print(f"Forgot {len(jobs)} job(s).")


def prune(
    context: Context,
    older_than: Annotated[
        float | None,
        Option(
            min=0,
            max=36500,
            metavar="DAYS",
            help=f"0 prunes every finished job.  [default: the retention, or {DEFAULT_PRUNE_DAYS}]",
        ),
    ] = None,
) -> None:
    with open_client(context.obj) as client:
        default = client.settings.retention_days or DEFAULT_PRUNE_DAYS
        days = default if older_than is None else older_than
        pruned = client.prune(timedelta(days=days))
    print(
        f"Removed {pruned.jobs} job(s) older than {days:g} day(s), "
        f"and {pruned.folders} folder(s) of partial files."
    )


def config(
    context: Context,
    key: Annotated[str | None, Argument(metavar="KEY", show_default=False)] = None,
    value: Annotated[str | None, Argument(metavar="VALUE", show_default=False)] = None,
) -> None:
    with open_client(context.obj) as client:
        values = {name: client.config(name, value) for name in ([key] if key else REGISTRY.config)}
    shown = {name: "" if found is None else found for name, found in values.items()}
    if key:
        print(shown[key])
    else:
        print_table(list(shown.items()))


def _which(job_id: str | None, group: str | None, release: str | None) -> dict[str, Any]:
    if sum(given is not None for given in (job_id, group, release)) != 1:
        raise InputError("Give either a job's id, --group or --release")
    return {"group": group, "release": release}

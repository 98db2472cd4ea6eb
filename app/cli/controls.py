"""The commands that change what the queue does."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from app.cli.flags import Fields, with_flags
from app.cli.group import Submit
from app.cli.output import Answer, print_table
from app.cli.summary import job_list
from app.core.errors import InputError
from app.lanes import REGISTRY

if TYPE_CHECKING:
    from app.client import Client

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
    client: "Client", job_id: AnyJob = None, group: Group = None, release: Release = None
) -> Answer:
    job_ids = client.steering(job_id, group, release).cancel()
    return job_list(client, client.job_ids(release_id=release) if release else job_ids)


@with_flags(Fields("app.jobs.request:Changes", "--password TEXT --overwrite --priority N"))
def retry(
    job_id: AnyJob = None, group: Group = None, release: Release = None, **changes: Any
) -> Submit:
    priority = changes.pop("priority", None)
    return lambda client: client.steering(job_id, group, release).retry(changes, priority, True)


def pause(
    client: "Client", name: JobOrQueue = None, group: Group = None, release: Release = None
) -> Answer:
    if jobs := client.pause(name, group=group, release=release):
        return job_list(client, jobs)
    if client.follow_named(name):
        return Answer({"jobs": []}, f"Paused {name}. The jobs that it has already added will run.")
    return Answer({"jobs": []}, f"Paused {name}. Jobs that are running will finish.")


def resume(
    client: "Client", name: JobQueueOrHost = None, group: Group = None, release: Release = None
) -> Answer:
    jobs = client.resume(name, group=group, release=release)
    return job_list(client, jobs) if jobs else Answer({"jobs": []}, f"Resumed {name}.")


def priority(
    client: "Client",
    words: Annotated[list[str], Argument(metavar="[ID] N", help="Higher goes first; 0 is usual.")],
    group: Group = None,
    release: Release = None,
) -> Answer:
    *job_ids, number = words
    if len(job_ids) > 1 or not re.fullmatch(r"[+-]?[0-9]{1,20}", number):
        raise InputError("Give a job's id and then a whole number, as in `priority 3f2a 10`")
    steering = client.steering(next(iter(job_ids), None), group, release)
    return job_list(client, steering.prioritise(int(number)))


# So that a negative number is not taken for an option.
priority.context_settings = {"ignore_unknown_options": True}  # type: ignore[attr-defined]


def forget(
    client: "Client",
    job_id: AnyJob = None,
    group: Group = None,
    release: Release = None,
    delete_files: Annotated[
        bool, Option("--delete-files", help="Also delete its results, unless they were changed.")
    ] = False,
) -> Answer:
    jobs = client.forget(job_id, group=group, release=release, delete_files=delete_files)
    return Answer({"jobs": jobs}, f"Forgot {len(jobs)} job(s).")


def prune(
    client: "Client",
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
    default = client.settings.retention_days or DEFAULT_PRUNE_DAYS
    days = default if older_than is None else older_than
    pruned = client.prune(timedelta(days=days))
    print(
        f"Removed {pruned.jobs} job(s) older than {days:g} day(s), "
        f"and {pruned.folders} folder(s) of partial files."
    )


def config(
    client: "Client",
    key: Annotated[str | None, Argument(metavar="KEY", show_default=False)] = None,
    value: Annotated[str | None, Argument(metavar="VALUE", show_default=False)] = None,
) -> None:
    values = {name: client.config(name, value) for name in ([key] if key else REGISTRY.config)}
    shown = {name: "" if found is None else found for name, found in values.items()}
    if key:
        print(shown[key])
    else:
        print_table(list(shown.items()))

"""`tugline follow`, `follows`, `unfollow` and `check`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from app.cli import downloads, flags
from app.cli.group import open_client, submit_and_wait
from app.cli.output import local_time, print_json, print_table, say
from app.core.errors import InputError
from app.core.links import links_in_argument
from app.core.units import format_duration

if TYPE_CHECKING:
    from app.client import Client
    from app.follows.views import FollowView
    from app.jobs.views.documents import JobView

_HELP = "A follow's id, the start of it, or its URL."


@flags.with_flags(
    flags.Fields(
        "app.follows.request:FollowRequest",
        "--every TIME --from-now --type TYPE --release R --keep-last N --keep-days N --reset",
    ),
    flags.Fields(downloads.GET, f"{flags.SAVING} -r/--recursive --delete {downloads.ARCHIVES}"),
    downloads.unpacking,
    downloads.VIDEOS,
)
def follow(
    context: Context,
    url: Annotated[str | None, Argument(metavar="URL", show_default=False)] = None,
    opml: Annotated[
        Path | None, Option(metavar="FILE", help="Follow every feed in an OPML file.")
    ] = None,
    as_json: flags.AsJson = False,
    **options: Any,
) -> None:
    links = links_in_argument(url) if url else []
    if len(links) + bool(opml) != 1:
        raise InputError("Follow one URL at a time, or give --opml")
    given = flags.request_fields(**options)
    with open_client(context.obj) as client:
        added = client.import_opml(opml, **given) if opml else [client.follow(links[0], **given)]
        is_served = client.is_served(client.store.registry.queues)
    _print(added, as_json)
    if not (is_served or added[0].ended):
        say("No service is running. `tugline check` checks it now, and `tugline up` on time.")


def follows(
    context: Context,
    opml: Annotated[bool, Option("--opml", help="Print the feeds as an OPML file.")] = False,
    as_json: flags.AsJson = False,
) -> None:
    if opml and as_json:
        raise InputError("Choose between --opml and --json")
    with open_client(context.obj) as client:
        if opml:
            # Character references suit a terminal or a pipe of any encoding.
            print(client.export_opml().encode("ascii", "xmlcharrefreplace").decode(), end="")
            return
        found = client.follows()
    if found or as_json:
        _print(found, as_json)
    else:
        say("Nothing is followed.")


def unfollow(
    context: Context,
    follow_id: Annotated[str, Argument(metavar="ID", help=_HELP)],
    as_json: flags.AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        removed = client.unfollow(follow_id)
    if as_json:
        _print([removed], as_json)
    else:
        print(f"Unfollowed {removed.id}.")
    if removed.followers:
        say(f"It stays for {removed.followers} Discord member(s). Unfollow it again to remove it.")


@flags.with_flags(flags.waiting)
def check(
    context: Context,
    follow_id: Annotated[
        str | None, Argument(metavar="ID", help=f"{_HELP}  [default: all]")
    ] = None,
    due: Annotated[bool, Option("--due", help="Check only the follows that are due.")] = False,
) -> None:
    def queue(client: "Client") -> "list[JobView]":
        checks = client.check(follow_id, due=due)
        if follow_id and not (checks or due):
            [skipped] = client.follows(follow_id)
            say(f"{skipped.name} was not checked. {_why_not(skipped)}")
        elif not (checks or due):
            say("There is nothing to check now.")
        return checks

    submit_and_wait(context, queue)


def _why_not(follow: "FollowView") -> str:
    if follow.paused:
        return f"It is paused; `tugline resume {follow.id}` undoes that."
    return follow.ended or f"Its site may not be asked yet. Its next check: {_next_check(follow)}."


def _print(found: "Sequence[FollowView]", as_json: bool) -> None:
    if as_json:
        print_json({"follows": [follow.model_dump(mode="json") for follow in found]})
        return
    rows = [
        (
            follow.id,
            follow.type or "-",
            format_duration(follow.every_s),
            local_time(follow.last_check_at) if follow.last_check_at else "never",
            _next_check(follow),
            "  ".join([follow.name, *(f"({remark})" for remark in _remarks(follow))]),
        )
        for follow in found
    ]
    print_table([("ID", "TYPE", "EVERY", "LAST CHECK", "NEXT CHECK", "NAME"), *rows])


def _next_check(follow: "FollowView") -> str:
    if follow.next_check_at is None:
        return "ended"
    if follow.paused:
        return "paused"
    is_due = follow.check_job_id or follow.next_check_at <= datetime.now(UTC)
    return "now" if is_due else local_time(follow.next_check_at)


def _remarks(follow: "FollowView") -> list[str]:
    remarks = [follow.ended] if follow.ended else []
    if follow.last_error:
        times = f" {follow.failures} times in a row, so it backs off" * (follow.failures > 1)
        remarks.append(f"Failed{times}: {follow.last_error.message}")
    return remarks + [f"{follow.failed_items} item(s) failed"] * bool(follow.failed_items)

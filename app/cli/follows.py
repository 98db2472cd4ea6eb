"""`tugline follow`, `follows`, `unfollow` and `check`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from app.cli import downloads, flags, videos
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
    flags.saving, videos.choosing, flags.without(downloads.archives, "refresh", "keep_both")
)
def follow(
    context: Context,
    url: Annotated[str, Argument(metavar="URL", show_default=False)],
    every: Annotated[
        str | None, Option(metavar="TIME", help="Time between checks, such as 30m.  [default: 6h]")
    ] = None,
    from_now: Annotated[bool, Option("--from-now", help="Skip what is already there.")] = False,
    type_: Annotated[
        str | None,
        Option(
            "--type", metavar="TYPE", help="playlist, feed, file or manifest.  [default: detected]"
        ),
    ] = None,
    release: Annotated[
        str | None, Option(metavar="R", help="The release that a manifest may update.")
    ] = None,
    priority: Annotated[
        int, Option(metavar="N", help="Priority of the downloads that this follow queues.")
    ] = 0,
    as_json: flags.AsJson = False,
    **options: Any,
) -> None:
    [link, *others] = links_in_argument(url)
    if others:
        raise InputError("Follow one URL at a time")
    options = downloads.request_fields(**options)
    extract = options.pop("extract")
    given = {name: value for name, value in options.items() if value}
    given |= {} if extract else {"extract": False}
    given |= {"every": every, "from_now": from_now, "type": type_, "release": release}
    with open_client(context.obj) as client:
        added = client.follow(link, priority=context.params["priority"], **given)
        is_served = client.is_served(client.store.registry.queues)
    _print([added], context.params["as_json"])
    if not (is_served or added.ended):
        say("No service is running. `tugline check` checks it now, and `tugline up` on time.")


def follows(context: Context, as_json: flags.AsJson = False) -> None:
    with open_client(context.obj) as client:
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


@flags.with_flags(flags.without(flags.waiting, "priority"))
def check(
    context: Context,
    follow_id: Annotated[
        str | None, Argument(metavar="ID", help=f"{_HELP}  [default: all]")
    ] = None,
    due: Annotated[bool, Option("--due", help="Check only the follows that are due.")] = False,
    **options: Any,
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
    is_due = follow.check_job_id or follow.next_check_at <= datetime.now(UTC)
    return "now" if is_due else local_time(follow.next_check_at)


def _remarks(follow: "FollowView") -> list[str]:
    remarks = [follow.ended] if follow.ended else []
    if follow.last_error:
        times = f" {follow.failures} times in a row, so it backs off" * (follow.failures > 1)
        remarks.append(f"Failed{times}: {follow.last_error.message}")
    return remarks + [f"{follow.failed_items} item(s) failed"] * bool(follow.failed_items)

"""`tugline follow`, `follows`, `unfollow` and `check`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from app.cli import downloads, flags
from app.cli.group import Submit
from app.cli.output import Answer, listing, local_time, say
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
    client: "Client",
    url: Annotated[str | None, Argument(metavar="URL", show_default=False)] = None,
    opml: Annotated[
        Path | None, Option(metavar="FILE", help="Follow every feed in an OPML file.")
    ] = None,
    **options: Any,
) -> Answer:
    links = links_in_argument(url) if url else []
    if len(links) + bool(opml) != 1:
        raise InputError("Follow one URL at a time, or give --opml")
    given = flags.request_fields(**options)
    added = client.import_opml(opml, **given) if opml else [client.follow(links[0], **given)]
    if added[0].ended or client.is_served(client.store.registry.queues):
        return _listing(added)
    advice = "No service is running. `tugline check` checks it now, and `tugline up` on time."
    return replace(_listing(added), warnings=[advice])


def follows(
    client: "Client",
    opml: Annotated[bool, Option("--opml", help="Print the feeds as an OPML file.")] = False,
    as_json: flags.AsJson = False,
) -> None:
    if opml and as_json:
        raise InputError("Choose between --opml and --json")
    if opml:  # Character references suit a terminal or a pipe of any encoding.
        print(client.export_opml().encode("ascii", "xmlcharrefreplace").decode(), end="")
    else:
        _listing(client.follows()).print(as_json)


def unfollow(
    client: "Client", follow_id: Annotated[str, Argument(metavar="ID", help=_HELP)]
) -> Answer:
    removed = client.unfollow(follow_id)
    stays = f"It stays for {removed.followers} Discord member(s). Unfollow it again to remove it."
    warnings = [stays] if removed.followers else []
    return Answer({"follows": [removed]}, f"Unfollowed {removed.id}.", warnings=warnings)


def check(
    follow_id: Annotated[
        str | None, Argument(metavar="ID", help=f"{_HELP}  [default: all]")
    ] = None,
    due: Annotated[bool, Option("--due", help="Check only the follows that are due.")] = False,
) -> Submit:
    def queue(client: "Client") -> "list[JobView]":
        checks = client.check(follow_id, due=due)
        if follow_id and not (checks or due):
            [skipped] = client.follows(follow_id)
            say(f"{skipped.name} was not checked. {_why_not(skipped)}")
        elif not (checks or due):
            say("There is nothing to check now.")
        return checks

    return queue


def _why_not(follow: "FollowView") -> str:
    if follow.paused:
        return f"It is paused; `tugline resume {follow.id}` undoes that."
    return follow.ended or f"Its site may not be asked yet. Its next check: {_next_check(follow)}."


def _listing(found: "Sequence[FollowView]") -> Answer:
    headings = "ID, TYPE, EVERY, LAST CHECK, NEXT CHECK, NAME"
    return listing("follows", found, headings, _row, "Nothing is followed.")


def _row(follow: "FollowView") -> list[str]:
    last = local_time(follow.last_check_at) if follow.last_check_at else "never"
    name = "  ".join([follow.name, *(f"({remark})" for remark in _remarks(follow))])
    every = format_duration(follow.every_s)
    return [follow.id, follow.type or "-", every, last, _next_check(follow), name]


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
        times = f" {follow.failures} times in a row, so it backs off" if follow.failures > 1 else ""
        remarks.append(f"Failed{times}: {follow.last_error.message}")
    if follow.failed_items:
        remarks.append(f"{follow.failed_items} item(s) failed")
    return remarks

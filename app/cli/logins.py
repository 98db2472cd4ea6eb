"""`tugline login`, `logins` and `logout`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from app.cli.flags import AsJson
from app.cli.group import open_client
from app.cli.output import local_time, print_json, print_table, say

if TYPE_CHECKING:
    from app.net.saved_logins import LoginView

Site = Annotated[str, Argument(metavar="SITE", help="A host name, such as x.com.")]


def login(
    context: Context,
    site: Site,
    cookies: Annotated[
        Path, Option(metavar="FILE", help="A Netscape cookies file from a signed-in browser.")
    ],
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        _print([client.login(site, cookies)], as_json)


def logins(context: Context, as_json: AsJson = False) -> None:
    with open_client(context.obj) as client:
        found = client.logins()
    if found or as_json:
        _print(found, as_json)
    else:
        say("No login is saved.")


def logout(context: Context, site: Site, as_json: AsJson = False) -> None:
    with open_client(context.obj) as client:
        dropped = client.logout(site)
    if as_json:
        _print([dropped], as_json)
    else:
        print(f"Dropped the login for {dropped.site}.")


def _print(found: "Sequence[LoginView]", as_json: bool) -> None:
    if as_json:
        print_json({"logins": [each.model_dump(mode="json") for each in found]})
        return
    rows = [
        (e.site, local_time(e.saved_at), "expired" if e.expired_at else "in use") for e in found
    ]
    print_table([("SITE", "SAVED", "STATE"), *rows])

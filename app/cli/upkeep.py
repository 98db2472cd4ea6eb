"""The commands for backups, drives, notices and saved logins."""

import signal
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.output import Answer, listing, local_time, say
from app.client import Client
from app.core.settings import load_settings
from app.jobs.views.documents import NoticeUrlView
from app.net.saved_logins import LoginView
from app.runtime import backups

Site = Annotated[str, Argument(metavar="SITE", help="A host name, such as x.com.")]
File = Annotated[Path, Argument(metavar="FILE", help="The backup.")]


def backup(
    file: File,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the draft is removed.
    say(f"Backed up to {backups.back_up(load_settings(), file, overwrite)}")


def restore(file: File) -> None:
    kept = backups.restore(load_settings(), file)
    say(f"Restored {file}." + (f" The database that it replaced is now {kept}" if kept else ""))


def drives(
    client: Client,
    forget: Annotated[
        Path | None, Option(metavar="DIR", help="This folder is no longer on a drive of its own.")
    ] = None,
) -> Answer:
    if forget:
        say(f"Forgot the drive at {client.forget_drive(forget)}")
    found = client.drives()
    rows = [("MOUNT POINT", "STATE"), *((drive.mount, drive.problem or "ok") for drive in found)]
    return Answer({"drives": found}, rows)


def notices(
    client: Client,
    test: Annotated[bool, Option("--test", help="Send a test notice to each URL.")] = False,
) -> Answer:
    def row(url: NoticeUrlView) -> tuple[object, ...]:
        return url.number, url.waiting, f"failed: {url.error}" if url.error else "ok"

    urls = client.notices(test=test)
    answer = listing("urls", urls, "URL, WAITING, STATE", row, "TUGLINE_NOTIFY_URLS is not set.")
    return replace(answer, status=int(test and any(url.error for url in urls)))


def login(
    client: Client,
    site: Site,
    cookies: Annotated[
        Path, Option(metavar="FILE", help="A Netscape cookies file from a signed-in browser.")
    ],
) -> Answer:
    return _logins([client.login(site, cookies)])


def logins(client: Client) -> Answer:
    return _logins(client.logins())


def logout(client: Client, site: Site) -> Answer:
    dropped = client.logout(site)
    return Answer({"logins": [dropped]}, f"Dropped the login for {dropped.site}.")


def _logins(found: list[LoginView]) -> Answer:
    def row(login: LoginView) -> tuple[str, ...]:
        return login.site, local_time(login.saved_at), "expired" if login.expired_at else "in use"

    return listing("logins", found, "SITE, SAVED, STATE", row, "No login is saved.")

"""The commands for backups, drives and notices."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from app.cli.flags import AsJson
from app.cli.group import open_client
from app.cli.output import print_json, print_table, say
from app.core.settings import load_settings
from app.runtime import backups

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
    context: Context,
    forget: Annotated[
        Path | None, Option(metavar="DIR", help="This folder is no longer on a drive of its own.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        if forget:
            say(f"Forgot the drive at {client.forget_drive(forget)}")
        found = client.drives()
    if as_json:
        print_json({"drives": [drive.model_dump() for drive in found]})
    else:
        print_table([("MOUNT POINT", "STATE"), *((d.mount, d.problem or "ok") for d in found)])


def notices(
    context: Context,
    test: Annotated[bool, Option("--test", help="Send a test notice to each URL.")] = False,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        urls = client.notices(test=test)
    if as_json:
        print_json({"urls": [url.model_dump() for url in urls]})
    elif urls:
        rows = [(u.number, u.waiting, f"failed: {u.error}" if u.error else "ok") for u in urls]
        print_table([("URL", "WAITING", "STATE"), *rows])
    else:
        say("TUGLINE_NOTIFY_URLS is not set.")
    if test and any(url.error for url in urls):
        raise Exit(1)

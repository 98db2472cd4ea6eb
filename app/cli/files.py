"""`tugline files`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from app.cli.flags import AsJson
from app.cli.group import open_client
from app.cli.output import local_time, print_json, print_table, say
from app.core.units import format_size
from app.results.listing import PAGE_SIZE


def files(
    context: Context,
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Only the files below this folder.")
    ] = None,
    search: Annotated[
        str | None, Option(metavar="WORDS", help="Words of a path, title, account or show.")
    ] = None,
    every: Annotated[
        bool, Option("--all", help=f"Every file, not only the newest {PAGE_SIZE}.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        found = client.files(folder, search=search, limit=None if every else PAGE_SIZE)
    if as_json:
        print_json({"files": [file.model_dump(mode="json") for file in found]})
    elif found:
        rows = [(local_time(file.saved_at), format_size(file.size), file.path) for file in found]
        print_table([("SAVED", "SIZE", "PATH"), *rows])
    else:
        say("No files.")
    if len(found) == PAGE_SIZE and not every:
        say(f"These are the newest {PAGE_SIZE}. --all lists every file.")

"""`tugline recs`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from app.cli.flags import AsJson
from app.cli.group import PLAIN, open_client
from app.cli.output import print_json
from app.core.log import printable
from app.fics.recs.moving import export_library, import_file

Server = Annotated[int, Option(metavar="ID", help="The Discord server's id.")]

recs = Typer(no_args_is_help=True, **PLAIN)


@recs.command("import", help="Add the rows of a CSV, or a list of links, to a server's library.")
def import_(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE", help="- is standard input.")],
    server: Server,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        report = import_file(client.store, client.transact, file, server)
    if as_json:
        print_json(report.model_dump())
    else:
        print(*map(printable, (*report.lines, report.headline)), sep="\n")


@recs.command(help="Write a server's library to standard output, as CSV.")
def export(context: Context, server: Server) -> None:
    with open_client(context.obj) as client:
        sys.stdout.buffer.write(export_library(client.store, server))

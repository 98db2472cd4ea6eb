"""`tugline recs`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from app.cli.flags import AsJson
from app.cli.group import PLAIN, open_client
from app.cli.output import print_json
from app.core.log import printable
from app.fics.recs.export import export_csv
from app.fics.recs.servers import check_id

Server = Annotated[int, Option(metavar="ID", help="The Discord server's id.")]

recs = Typer(no_args_is_help=True, **PLAIN)


@recs.command(
    "import", help="Add a spreadsheet (CSV, XLSX or ODS) or a list of links to a server's library."
)
def import_(
    context: Context,
    file: Annotated[Path, Argument(metavar="FILE", help="- is standard input.")],
    server: Server,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="A CSV file's encoding, such as cp1251.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        report = client.import_recs(file, server=server, encoding=encoding)
    if as_json:
        print_json(report.model_dump())
    else:
        print(*map(printable, (*report.lines, report.headline)), sep="\n")


@recs.command(help="Write a server's library to standard output, as CSV.")
def export(context: Context, server: Server) -> None:
    with open_client(context.obj) as client, client.store.db.read() as session:
        sys.stdout.buffer.write(export_csv(session, check_id(server, "server")))


@recs.command(help="Erase what is stored about a member, or with no member, the whole server.")
def forget(
    context: Context,
    server: Server,
    member: Annotated[int | None, Argument(metavar="[MEMBER_ID]")] = None,
    as_json: AsJson = False,
) -> None:
    with open_client(context.obj) as client:
        count = client.forget_recs(member, server=server)
    if as_json:
        print_json({"erased": count})
    elif member is None:
        print(f"Erased server {server}. Recs: {count:,}")
    else:
        print(f"Erased member {member} from server {server}. Recommendations: {count:,}")

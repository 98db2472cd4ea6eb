"""`tugline recs`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.output import Answer
from app.client import Client
from app.fics.recs.export import export_csv
from app.fics.recs.servers import check_id

Server = Annotated[int, Option(metavar="ID", help="The Discord server's id.")]


def import_(
    client: Client,
    file: Annotated[Path, Argument(metavar="FILE", help="- is standard input.")],
    server: Server,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="A CSV file's encoding, such as cp1251.")
    ] = None,
) -> Answer:
    """Add a spreadsheet (CSV, XLSX or ODS) or a list of links to a server's library."""
    report = client.import_recs(file, server=server, encoding=encoding)
    return Answer(report, [(line,) for line in (*report.lines, report.headline)])


def export(client: Client, server: Server) -> None:
    """Write a server's library to standard output, as CSV."""
    with client.store.db.read() as session:
        sys.stdout.buffer.write(export_csv(session, check_id(server, "server")))


def forget(
    client: Client,
    server: Server,
    member: Annotated[int | None, Argument(metavar="[MEMBER_ID]")] = None,
) -> Answer:
    """Erase what is stored about a member, or with no member, the whole server."""
    count = client.forget_recs(member, server=server)
    line = f"Erased member {member} from server {server}. Recommendations: {count:,}"
    return Answer({"erased": count}, line if member else f"Erased server {server}. Recs: {count:,}")


recs = {"import": import_, "export": export, "forget": forget}

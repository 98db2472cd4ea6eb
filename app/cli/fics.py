"""`tugline fic`."""

from typing import Annotated, Any

from typer import Context, Option

from app.cli import flags
from app.cli.group import submit_request


@flags.with_flags(flags.waiting)
def fic(
    context: Context,
    urls: flags.Urls = None,
    input_file: flags.InputFile = None,
    refresh: Annotated[bool, Option("--refresh", help="Fetch again, though done before.")] = False,
    exec: flags.Exec = None,
    **options: Any,
) -> None:
    wanted = flags.given_urls(urls, input_file)
    submit_request(context, "fics", urls=wanted, refresh=refresh, exec=exec, **options)

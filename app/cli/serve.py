"""The commands that run the service, or one part of it."""

import gc
import logging
import re
import time
from contextlib import closing
from typing import Annotated

from sqlalchemy.exc import OperationalError
from typer import Argument, Context, Option

from app.cli.service import (
    listen,
    login_url,
    reconcile_forever,
    required_broker,
    run_service,
    run_workers,
    serve_web,
    web_url,
)
from app.core.db import Database, unavailable
from app.core.errors import InputError
from app.core.log import configure_logging
from app.core.settings import Settings, load_settings
from app.lanes import REGISTRY
from app.runtime.backups import leaving_one_file

log = logging.getLogger(__name__)

_WAITING_CANNOT_HELP = re.compile(r"authentication|password|does not exist|no such|pg_hba|invalid")

Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]")
]
Port = Annotated[
    int | None, Option(min=0, max=65535, metavar="N", help="0 picks a free one.  [default: 8470]")
]


def up(context: Context, host: Host = None, port: Port = None) -> None:
    run_service(load_settings(_given(host=host, port=port)), context.obj)


def worker(
    context: Context,
    queues: Annotated[
        list[str], Argument(metavar="QUEUE", help="downloads, extracts, media or ao3.")
    ],
    concurrency: Annotated[
        int | None,
        Option(
            "-c", "--concurrency", min=1, max=1000, metavar="N", help="Jobs at once in each queue."
        ),
    ] = None,
) -> None:
    names = list(dict.fromkeys(name for given in queues for name in given.split(",")))
    if unknown := [name for name in names if name not in REGISTRY.queues]:
        raise InputError(
            f"There is no queue {unknown[0]!r}; the queues are {', '.join(REGISTRY.queues)}"
        )
    slots = _given(**{f"{name}_concurrency": concurrency for name in names})
    settings = load_settings(slots)
    configure_logging(settings, "service")
    _wait_for_database(settings)
    run_workers(settings, context.obj, names)


def reconcile(context: Context) -> None:
    settings = load_settings()
    configure_logging(settings, "reconciler")
    gc.enable()
    _wait_for_database(settings)
    with leaving_one_file(settings):
        reconcile_forever(settings, context.obj, required_broker(settings))


def web(context: Context, host: Host = None, port: Port = None) -> None:
    settings = load_settings(_given(host=host, port=port))
    configure_logging(settings, "web")
    with leaving_one_file(settings), listen(settings) as listener:
        print(f"Dashboard  {login_url(web_url(listener, settings), settings)}", flush=True)
        serve_web(settings, context.obj, listener)


def bot(context: Context) -> None:
    settings = load_settings()
    configure_logging(settings, "bot")
    gc.enable()
    context.obj.run_bot(settings)


def _wait_for_database(settings: Settings) -> None:
    """After a power cut, the database's machine may be the last to start."""
    required_broker(settings)
    said = ""
    with closing(Database(settings)) as database:
        while not database.is_sqlite:
            try:
                database.engine.connect().close()
                return
            except OperationalError as error:
                reason = unavailable(error).message
                if _WAITING_CANNOT_HELP.search(reason):
                    raise
                if reason != said:
                    log.warning("Waiting for the database. %s", said := reason)
                time.sleep(0.5)


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}

"""The commands that run the service, or one part of it."""

import gc
from typing import Annotated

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
from app.core.errors import InputError
from app.core.log import configure_logging
from app.core.settings import load_settings
from app.lanes import REGISTRY
from app.runtime.backups import leaving_one_file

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
    run_workers(load_settings(slots), context.obj, names)


def reconcile(context: Context) -> None:
    settings = load_settings()
    configure_logging(settings, "reconciler")
    gc.enable()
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


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}

"""The commands that run the service, or one part of it."""

import gc
import logging
import re
import socket
import sys
import time
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from typing import Annotated
from urllib.parse import quote

from sqlalchemy.exc import OperationalError
from typer import Argument, Option

from app.cli.daemon.runner import CommandRunner
from app.cli.daemon.server import serve_commands
from app.cli.group import open_client
from app.core.db import Database, unavailable
from app.core.errors import InputError, TuglineError
from app.core.log import configure_logging
from app.core.machine import process_id
from app.core.settings import Settings, load_settings
from app.core.urls import redact
from app.jobs.store import JobStore
from app.lanes import REGISTRY
from app.runtime import discovery, startup
from app.runtime.backups import leaving_one_file
from app.runtime.broker import free_port
from app.runtime.storage import open_store, preload_kinds, share_store
from app.runtime.supervisor import Supervisor
from app.runtime.upkeep import run_reconciler
from app.runtime.warm_up import warm_up
from app.runtime.wiring import Wiring

log = logging.getLogger(__name__)


_WAITING_CANNOT_HELP = re.compile(r"authentication|password|does not exist|no such|pg_hba|invalid")

Host = Annotated[
    str | None, Option(metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]")
]
Port = Annotated[
    int | None, Option(min=0, max=65535, metavar="N", help="0 picks a free one.  [default: 8470]")
]


def up(wiring: Wiring, host: Host = None, port: Port = None) -> None:
    settings = _start("service", host=host, port=port)
    with (
        discovery.sole_service(settings),
        leaving_one_file(settings),
        Supervisor(settings) as supervisor,
        _listen(settings) as listener,
    ):
        (store := share_store(settings)).db.close()
        token = settings.token()
        broker = None if settings.broker_url else startup.start_broker(supervisor)
        broker_url = broker.url if broker else _required_broker(settings)
        flower_port = free_port(settings.flower_port)
        flower_url = f"http://127.0.0.1:{flower_port}"
        settings = settings.model_copy(update={"flower_url": settings.flower_url or flower_url})
        startup.export(settings, broker_url)
        _preload(wiring, store, REGISTRY.queues)
        runner = CommandRunner(settings, wiring)
        if broker:
            broker.wait_until_listening()
        service = discovery.Service(
            process_id(), _web_url(listener, settings), flower_url, broker_url
        )
        discovery.announce(settings, service)

        def start(name: str, run: Callable[[], object]) -> None:
            def without_listener() -> None:
                listener.close()  # A part that outlived us would otherwise keep the port.
                run()

            supervisor.start(name, without_listener)

        for queue in REGISTRY.queues:
            start(
                f"{queue} worker", partial(wiring.run_worker, [queue], settings.concurrency(queue))
            )
        start("commands", partial(serve_commands, settings, runner))
        start("reconciler", partial(_reconcile_forever, settings, wiring, broker_url))
        supervisor.start("web", partial(_serve_web, settings, wiring, listener))
        start("flower", partial(wiring.run_flower, flower_port, token))
        if settings.discord_token:
            start("bot", partial(wiring.run_bot, settings))

        _print_addresses(settings, service, embedded=broker is not None)
        _supervise(supervisor)
        discovery.withdraw(settings)


def worker(
    wiring: Wiring,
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
    settings = _start("service", **{f"{name}_concurrency": concurrency for name in names})
    broker_url = _required_broker(settings)
    _wait_for_database(settings)
    (store := share_store(settings)).db.close()
    with leaving_one_file(settings), Supervisor(settings) as supervisor:
        startup.export(settings, broker_url)
        _preload(wiring, store, names)
        for queue in names:
            startup.start_worker(supervisor, wiring, queue, settings.concurrency(queue))
        log.info("Serving %s from %s", ", ".join(names), broker_url)
        _supervise(supervisor)


def reconcile(wiring: Wiring) -> None:
    settings = _start("reconciler")
    broker_url = _required_broker(settings)
    gc.enable()
    _wait_for_database(settings)
    with leaving_one_file(settings):
        _reconcile_forever(settings, wiring, broker_url)


def web(wiring: Wiring, host: Host = None, port: Port = None) -> None:
    settings = _start("web", host=host, port=port)
    with leaving_one_file(settings), _listen(settings) as listener:
        print(f"Dashboard  {_login_url(_web_url(listener, settings), settings)}", flush=True)
        _serve_web(settings, wiring, listener)


def bot(wiring: Wiring) -> None:
    gc.enable()
    wiring.run_bot(_start("bot"))


def _start(process: str, **flags: object) -> Settings:
    settings = load_settings({name: value for name, value in flags.items() if value is not None})
    configure_logging(settings, process)
    return settings


def _preload(wiring: Wiring, store: JobStore, queues: Collection[str]) -> None:
    """Before the workers are forked, so that they share it."""
    wiring.preload_worker()
    preload_kinds(queues)
    warm_up(store)


def _reconcile_forever(settings: Settings, wiring: Wiring, broker_url: str) -> None:
    run_reconciler(open_store(settings), wiring.dispatcher(broker_url))


def _required_broker(settings: Settings) -> str:
    if url := discovery.broker_url(settings):
        return url
    raise InputError("This needs a broker: set TUGLINE_BROKER_URL, or run `tugline up` instead")


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=512)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        message = f"Cannot listen on {settings.host}:{settings.port}: {reason}. Try another --port."
        raise TuglineError("PORT_IN_USE", message) from None


def _web_url(listener: socket.socket, settings: Settings) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"http://{address}{settings.root_path}"


def _login_url(base_url: str, settings: Settings) -> str:
    """With no terminal the output goes to a journal, where the token does not belong."""
    if not sys.stdout.isatty():
        return base_url
    return f"{base_url}/login?token={quote(settings.token(), safe='')}"


def _serve_web(settings: Settings, wiring: Wiring, listener: socket.socket) -> None:
    from app.web.server import serve

    with open_client(wiring, settings) as client:
        serve(client, listener)


def _supervise(supervisor: Supervisor) -> None:
    gc.enable()
    while not supervisor.stop_requested:
        supervisor.poll(0.5)
    log.info("Stopping; running jobs go back to their queues")


def _print_addresses(settings: Settings, service: discovery.Service, embedded: bool) -> None:
    slots = ", ".join(f"{queue} x{settings.concurrency(queue)}" for queue in REGISTRY.queues)
    token_is_in = "TUGLINE_API_TOKEN" if settings.api_token else settings.home / "api-token"
    lines = {
        "Dashboard": _login_url(service.web_url, settings),
        "API": f"{service.web_url}/api (the token is in {token_is_in})",
        "Flower": f"{service.flower_url} (user tugline; the password is the token)",
        "Broker": redact(service.broker_url) + (" (embedded)" if embedded else ""),
        "Database": redact(settings.database_url).partition("?")[0],
        "Workers": slots,
        "Results": settings.output_dir,
        "Bot": "starting" if settings.discord_token else "off (no DISCORD_TOKEN)",
    }
    print("Tugline is up. Ctrl-C stops it.")
    print("".join(f"  {name:<10} {value}\n" for name, value in lines.items()), end="", flush=True)


def _wait_for_database(settings: Settings) -> None:
    """After a power cut, the database's machine may be the last to start."""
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

"""Puts the service together from its parts."""

import gc
import logging
import socket
import sys
from collections.abc import Callable, Sequence
from functools import partial
from urllib.parse import quote

from app.cli.daemon.runner import CommandRunner
from app.cli.daemon.server import serve_commands
from app.cli.group import open_client
from app.core.errors import InputError, TuglineError
from app.core.log import configure_logging
from app.core.machine import process_id
from app.core.settings import Settings
from app.core.urls import redact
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


def run_service(settings: Settings, wiring: Wiring) -> None:
    configure_logging(settings, "service")
    with (
        discovery.sole_service(settings),
        leaving_one_file(settings),
        Supervisor(settings) as supervisor,
        listen(settings) as listener,
    ):
        (store := share_store(settings)).db.close()
        token = settings.token()
        broker = None if settings.broker_url else startup.start_broker(supervisor)
        broker_url = broker.url if broker else required_broker(settings)
        flower_port = free_port(settings.flower_port)
        flower_url = f"http://127.0.0.1:{flower_port}"
        settings = settings.model_copy(update={"flower_url": settings.flower_url or flower_url})
        startup.export(settings, broker_url)
        wiring.preload_worker()
        preload_kinds(REGISTRY.queues)
        warm_up(store)
        runner = CommandRunner(settings, wiring)
        if broker:
            broker.wait_until_listening()
        service = discovery.Service(
            process_id(), web_url(listener, settings), flower_url, broker_url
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
        start("reconciler", partial(reconcile_forever, settings, wiring, broker_url))
        supervisor.start("web", partial(serve_web, settings, wiring, listener))
        start("flower", partial(wiring.run_flower, flower_port, token))
        if settings.discord_token:
            start("bot", partial(wiring.run_bot, settings))

        _print_addresses(settings, service, embedded=broker is not None)
        _supervise(supervisor)
        discovery.withdraw(settings)


def run_workers(settings: Settings, wiring: Wiring, queues: Sequence[str]) -> None:
    configure_logging(settings, "service")
    broker_url = required_broker(settings)
    (store := share_store(settings)).db.close()
    with leaving_one_file(settings), Supervisor(settings) as supervisor:
        startup.export(settings, broker_url)
        wiring.preload_worker()
        preload_kinds(queues)
        warm_up(store)
        for queue in queues:
            startup.start_worker(supervisor, wiring, queue, settings.concurrency(queue))
        log.info("Serving %s from %s", ", ".join(queues), broker_url)
        _supervise(supervisor)


def reconcile_forever(settings: Settings, wiring: Wiring, broker_url: str) -> None:
    run_reconciler(open_store(settings), wiring.dispatcher(broker_url))


def required_broker(settings: Settings) -> str:
    if url := discovery.broker_url(settings):
        return url
    raise InputError("This needs a broker: set TUGLINE_BROKER_URL, or run `tugline up` instead")


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=512)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        message = f"Cannot listen on {settings.host}:{settings.port}: {reason}. Try another --port."
        raise TuglineError("PORT_IN_USE", message) from None


def web_url(listener: socket.socket, settings: Settings) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"http://{address}{settings.root_path}"


def login_url(base_url: str, settings: Settings) -> str:
    """With no terminal the output goes to a journal, where the token does not belong."""
    if not sys.stdout.isatty():
        return base_url
    return f"{base_url}/login?token={quote(settings.token(), safe='')}"


def serve_web(settings: Settings, wiring: Wiring, listener: socket.socket) -> None:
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
        "Dashboard": login_url(service.web_url, settings),
        "API": f"{service.web_url}/api (the token is in {token_is_in})",
        "Flower": f"{service.flower_url} (user tugline; the password is the token)",
        "Broker": redact(service.broker_url) + " (embedded)" * embedded,
        "Database": redact(settings.database_url).partition("?")[0],
        "Workers": slots,
        "Results": settings.output_dir,
        "Bot": "starting" if settings.discord_token else "off (no DISCORD_TOKEN)",
    }
    print("Tugline is up. Ctrl-C stops it.")
    print("".join(f"  {name:<10} {value}\n" for name, value in lines.items()), end="", flush=True)

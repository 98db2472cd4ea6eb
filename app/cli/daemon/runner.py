"""Runs forwarded commands, each in the folder and environment that it came with."""

import logging
import os
import select
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from app.cli.daemon.client import ALIVE_EVERY_S, FORWARDED, Channel, identity
from app.cli.group import built
from app.cli.main import run
from app.client import Client
from app.core.errors import InputError
from app.core.settings import Settings, load_settings
from app.lanes import REGISTRY, request_model
from app.runtime.storage import open_store
from app.runtime.wiring import Wiring

# After this much work a runner exits, which frees the memory that it has accumulated.
_EXIT_AFTER_CPU_S = 3.0


class _KeptClient(Client):
    def __exit__(self, *exception: object) -> None:
        """Its connections and compiled statements serve the next command."""


def _preload() -> None:
    for name in FORWARDED:
        built(name)
    for name in REGISTRY.requests:
        request_model(name)
    import_module("app.cli.waiting")


class CommandRunner:
    """Made as the service starts, so that it knows which version of the code was loaded."""

    def __init__(self, settings: Settings, wiring: Wiring) -> None:
        _preload()
        self._home = settings.home
        self._wiring = wiring
        self._identity = identity()
        self._client: Client | None = None
        self._sending = threading.Lock()

    def work(self, server: socket.socket) -> None:
        logging.basicConfig(
            handlers=[logging.lastResort or logging.NullHandler()], level="WARNING", force=True
        )
        while time.process_time() < _EXIT_AFTER_CPU_S:
            _, descriptors, _, _ = socket.recv_fds(server, 1, 1)
            if not descriptors:
                return
            with socket.socket(fileno=descriptors[0]) as connection:
                channel = Channel(connection)
                status, is_clean = self._serve(channel)
                if is_clean and time.process_time() < _EXIT_AFTER_CPU_S:
                    with suppress(OSError):  # The server may be gone, and the command still waits.
                        server.send(b".")  # First, so that a script's next command finds us free.
                channel.send(status=status)
                if not is_clean:
                    return

    def _serve(self, channel: Channel) -> tuple[int | None, bool]:
        """Return the exit status, or None to decline, and whether the command ran undisturbed."""
        channel.send(pid=os.getpid(), identity=self._identity)
        _, streams, _, _ = socket.recv_fds(channel.connection, 1, 3)
        command = channel.receive()

        def tell_queued(queued: dict[str, Any]) -> None:
            with self._sending, suppress(OSError):
                channel.send(queued=queued)

        wiring = replace(self._wiring, open_client=self._open_client, on_queued=tell_queued)
        with _as_the_command(command, streams):
            with suppress(InputError):  # The command reports bad settings like any other error.
                if load_settings().home != self._home:
                    return None, True
            with self._watching(channel) as interrupted:
                status = _exit_status(wiring)
        return status, not interrupted

    def _open_client(self, settings: Settings) -> Client:
        if self._client is None or self._client.settings != settings:
            if self._client:
                self._client.close()
            self._client = _KeptClient(open_store(settings), self._wiring)
        return self._client

    @contextmanager
    def _watching(self, channel: Channel) -> Iterator[list[bool]]:
        """Passes Ctrl-C on to the main thread, and shows the command that we are alive."""
        interrupted: list[bool] = []
        main, (ended, end) = threading.get_ident(), os.pipe()

        def watch() -> None:
            is_there = True
            while is_there:
                readable = select.select(
                    [channel.connection.fileno(), ended], [], [], ALIVE_EVERY_S
                )[0]
                if ended in readable:
                    return
                try:
                    if not readable:
                        with self._sending:
                            channel.send()
                        continue
                    channel.receive()
                except OSError:
                    is_there = False
                    _use_streams([os.open(os.devnull, os.O_RDWR) for _ in range(3)])
                interrupted.append(True)
                signal.pthread_kill(main, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield interrupted
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.close(end)
            watcher.join()
            os.close(ended)


def _exit_status(wiring: Wiring) -> int:
    try:
        run(wiring)
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else int(end.code is not None)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


@contextmanager
def _as_the_command(command: dict[str, Any], streams: list[int]) -> Iterator[None]:
    os.chdir(command["folder"])
    os.umask(command["umask"])
    os.environ.clear()
    os.environ.update(command["environment"])
    time.tzset()
    sys.argv[1:] = command["arguments"]
    _use_streams(streams)
    sys.stdin, sys.stdout, sys.stderr = opened = [
        open(number, mode, encoding=encoding, errors=errors, closefd=False)  # noqa: SIM115
        for number, (mode, (encoding, errors)) in enumerate(
            zip("rww", command["streams"], strict=True)
        )
    ]
    try:
        yield
    finally:
        for stream in opened:
            with suppress(OSError):
                stream.close()
        _use_streams([os.open(os.devnull, os.O_RDWR) for _ in range(3)])
        os.chdir("/")
        os.environ.clear()


def _use_streams(descriptors: list[int]) -> None:
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)

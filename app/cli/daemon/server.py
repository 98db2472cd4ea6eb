"""The part of the service that takes commands from the socket, and gives each to a runner.

A runner is a forked process that carries out one command at a time. One is kept for a while after
its command, since it runs a second command much faster than its first.
"""

import logging
import os
import select
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from app.cli.daemon.client import SOCKET, in_socket_folder
from app.cli.daemon.runner import CommandRunner
from app.core.settings import Settings

log = logging.getLogger(__name__)

_KEEP_RUNNER_S = 10  # It holds 25 MB, or 60 once it has read a text file.


def serve_commands(settings: Settings, runner: CommandRunner) -> None:
    """Blocks. It must be called with no threads and no open database, since it forks."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    busy: list[socket.socket] = []
    idle: list[socket.socket] = []
    with _listen(settings) as listener:
        while True:
            timeout_s = _KEEP_RUNNER_S if idle else None
            readable, _, _ = select.select([listener, *busy, *idle], [], [], timeout_s)
            for link in set(readable or idle) - {listener}:
                is_free = link in busy and _has_finished(link)
                (busy if link in busy else idle).remove(link)
                if is_free and not idle:
                    idle.append(link)
                else:
                    link.close()
            if listener in readable:
                # Whatever fails here, the command sees its connection close and runs by itself.
                with suppress(OSError), listener.accept()[0] as command:
                    busy.append(
                        idle.pop() if idle else _fork_runner(runner, [listener, command, *busy])
                    )
                    socket.send_fds(busy[-1], [b"."], [command.fileno()])


@contextmanager
def _listen(settings: Settings) -> Iterator[socket.socket]:
    listener, path = socket.socket(socket.AF_UNIX), settings.ensure_home() / "run" / SOCKET
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    with in_socket_folder(settings.home):
        try:
            listener.bind(SOCKET)
            os.chmod(SOCKET, 0o600)  # Before anyone can connect: a command runs as this user.
        except OSError as error:
            log.warning("Commands will start slowly: no socket in %s (%s)", settings.home, error)
            signal.pause()
    listener.listen(64)
    try:
        yield listener
    finally:
        path.unlink(missing_ok=True)  # Tools that copy a folder trip over a socket.


def _has_finished(link: socket.socket) -> bool:
    with suppress(OSError):
        return bool(link.recv(1))
    return False


def _fork_runner(runner: CommandRunner, to_close: list[socket.socket]) -> socket.socket:
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        try:
            for other in (ours, *to_close):
                other.close()
            for number in (signal.SIGCHLD, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            runner.work(theirs)
        finally:
            os._exit(0)
    theirs.close()
    return ours

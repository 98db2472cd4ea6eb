"""Has the running service carry out a command, which spares loading the libraries.

The command passes on its arguments, its environment, its folder and its three streams, so the
result is the same as if it had run here. If the service is absent or declines, the command runs
here. This module is part of every command's start-up time: it imports next to nothing.
"""

from __future__ import annotations

import json
import os
import re
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from importlib import import_module
from typing import Any

import app

SOCKET = "commands.sock"
ALIVE_EVERY_S = 1.0

# Each is safe to run again, in case the service stops half way.
FORWARDED = {"get", "release", "media", "fic", "retry", "jobs", "show"}
FORWARDED |= {"cancel", "pause", "resume", "priority"}

_ANSWER_WITHIN_S = 1.0
_SILENT_FOR_S = 10.0


class Channel:
    """JSON documents, one a line."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._unread = bytearray()

    def send(self, **message: Any) -> None:
        self.connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> dict[str, Any]:
        while (end := self._unread.find(b"\n")) < 0:
            if not (block := self.connection.recv(1 << 20)):
                raise ConnectionResetError
            self._unread += block
        message: dict[str, Any] = json.loads(self._unread[:end])
        del self._unread[: end + 1]
        return message


def identity() -> list[object]:
    """Two processes with the same identity run the same code and see the same files."""
    found: list[object] = [os.getuid(), os.getgid(), sorted(os.getgroups()), sys.prefix]
    found += [
        __file__,
        _source_version(os.path.dirname(app.__file__)),
        os.environ.get("PYTHONPATH"),
    ]
    found += [sys.getfilesystemencoding(), os.stat("/").st_dev, os.stat("/").st_ino]
    for namespace in ("mnt", "pid", "net"):
        with suppress(OSError):
            found.append(os.stat(f"/proc/self/ns/{namespace}").st_ino)
    return found


def _source_version(folder: str) -> int:
    """Changes with any upgrade, also one that rewrites only a few of a checkout's files."""
    with os.scandir(folder) as entries:
        return sum(
            entry.stat().st_mtime_ns if entry.name.endswith(".py") else _source_version(entry.path)
            for entry in entries
            if entry.name.endswith(".py") or (entry.name[0].isalpha() and entry.is_dir())
        )


@contextmanager
def in_socket_folder(home: str | os.PathLike[str]) -> Iterator[None]:
    """A socket's address holds about 100 bytes, and a home folder's path may be longer."""
    with chdir(os.path.join(home, "run")):
        yield


def run_in_service() -> dict[str, Any] | None:
    """Exits if the service finishes the command. Returns what is left to do here.

    That is None for the whole command, or else the jobs that it queued and how to wait for them.
    """
    arguments = sys.argv[1:]
    names_own_descriptor = re.search("/dev/fd/|/dev/tty|/proc/self", " ".join(arguments))
    if not arguments or arguments[0] not in FORWARDED or names_own_descriptor:
        return None
    if _reads_stdin(arguments) and os.isatty(0):
        return (
            None  # Job control does not apply to the service, which could take the shell's input.
        )
    with socket.socket(socket.AF_UNIX) as connection:
        channel = Channel(connection)
        try:
            pid = _send_command(channel, arguments)
        except (OSError, ValueError, KeyError):
            return None
        except KeyboardInterrupt:
            sys.exit(130)
        return None if pid is None else _await_exit(channel, pid, arguments)


def _send_command(channel: Channel, arguments: list[str]) -> int | None:
    """Return the process that has the command now."""
    channel.connection.settimeout(_ANSWER_WITHIN_S)
    with in_socket_folder(_likely_home()):
        if os.stat(SOCKET).st_uid != os.getuid():
            return None  # The environment is full of secrets.
        channel.connection.connect(SOCKET)
    # The streams go only to a process that has answered: a frozen one would keep pipes open.
    greeting = channel.receive()
    if greeting["identity"] != identity():
        return None
    os.umask(umask := os.umask(0o077))
    streams = [
        (stream.encoding, stream.errors) for stream in (sys.stdin, sys.stdout, sys.stderr) if stream
    ]
    if len(streams) < 3:
        return None
    channel.connection.settimeout(_SILENT_FOR_S)
    socket.send_fds(channel.connection, [b"\n"], [0, 1, 2])
    here = {"folder": os.getcwd(), "environment": dict(os.environ), "umask": umask}
    channel.send(arguments=arguments, streams=streams, **here)
    return int(greeting["pid"])


def _await_exit(channel: Channel, pid: int, arguments: list[str]) -> dict[str, Any] | None:
    stopped = []

    def pass_on(number: int, _frame: object) -> None:
        stopped.append(number)
        with suppress(OSError):
            channel.send(interrupt=True)

    def suspend(_number: int, _frame: object) -> None:
        channel.connection.shutdown(socket.SHUT_RDWR)  # After `fg`, it carries on here.
        os.kill(os.getpid(), signal.SIGSTOP)

    handlers = {signal.SIGINT: pass_on, signal.SIGTERM: pass_on, signal.SIGTSTP: suspend}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    news: dict[str, Any] = {}
    try:
        while "status" not in news:
            news |= channel.receive()
    except TimeoutError:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    except (OSError, ValueError):
        pass
    for number, handler in before.items():
        signal.signal(number, handler)
    if news.get("status") is not None or stopped:
        sys.exit(130 if news.get("status") is None else news["status"])
    if _reads_stdin(arguments) and not news.keys() & {"queued", "status"}:
        # Running the command here would read only the rest of the input.
        sys.exit("Error: The service stopped while it read the input. Run the command again.")
    return news.get("queued")


def _reads_stdin(arguments: list[str]) -> bool:
    return any(re.search(r"(^|=|^-i)(-|/dev/stdin)$", word) for word in arguments)


def _likely_home() -> str:
    """Only a guess at the setting: the service reads the settings properly, and may decline."""
    home = os.environ.get("TUGLINE_HOME", "").strip()
    return os.path.expanduser(home or import_module("platformdirs").user_data_dir("tugline"))

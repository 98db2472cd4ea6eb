"""Runs one extraction in a child process, and sees to it that its work ends."""

import json
import os
import pickle
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from app.archives.request import Extracted, ExtractRequest
from app.core import errors
from app.core.errors import PermanentError, RetryableError, from_os_error
from app.core.idle import IDLE

_REPORT_INTERVAL_S = 0.1
_STOP_GRACE_S = 1.0

Report = Callable[[int, int | None], None]
Reserve = Callable[[Path, int], None]


def extract(
    request: ExtractRequest, report: Report, reserve: Reserve = lambda *_: None
) -> Extracted:
    """Fill `request.destination` with a verified tree, or raise a `JobError`.

    `report(done_bytes, total_bytes)` is called several times a second and may raise to cancel.
    `reserve(folder, size)` is called before `size` more bytes are written, and may raise too.
    After any exception the destination holds leftovers, but nothing is writing to it any more.
    """
    inherited = ("extractor", os.getcwd(), frozenset(os.environ.items()))
    child = _kept(inherited) or _start(request.log_file)
    extracted, status = None, None
    try:
        extracted, status = _follow(child, request, report, reserve)
    finally:
        if extracted and status == 0:
            IDLE.keep(inherited, child, partial(_stop, child))
        else:
            _stop(child)
    if extracted:
        return extracted
    status = status or child.returncode
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    log = request.log_file.read_text(errors="replace") if request.log_file.exists() else ""
    last_line = log.strip().splitlines()[-1:]
    raise RetryableError("EXTRACTOR_FAILED", ": ".join([f"The extractor {how}", *last_line]))


def _kept(inherited: Hashable) -> subprocess.Popen[bytes] | None:
    child: subprocess.Popen[bytes] | None = IDLE.take(inherited)
    if child and child.poll() is not None:
        _stop(child)
        return None
    return child


def _start(log_file: Path) -> subprocess.Popen[bytes]:
    try:
        with log_file.open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-m", "app.archives.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # One group to kill, and no terminal on which 7-Zip could ask for a password.
                start_new_session=True,
            )
    except OSError as error:
        raise from_os_error(error) from error


def _follow(
    child: subprocess.Popen[bytes], request: ExtractRequest, report: Report, reserve: Reserve
) -> tuple[Extracted | None, int | None]:
    """Send the request. Return its result and its process's exit status, as far as they came."""
    assert child.stdin
    assert child.stdout
    with suppress(BrokenPipeError):
        pickle.dump(request, child.stdin)
        child.stdin.flush()
    done, total, extracted = 0, None, None
    for message in _messages(child.stdout):
        if "status" in message:
            return extracted, message["status"]
        done, total = message.get("progress", (done, total))
        if "error" in message:
            class_name, *arguments = message["error"]
            raise getattr(errors, class_name)(*arguments)
        report(done, total)
        if "reserve" in message:
            _reserve(reserve, request.destination, message["reserve"])
            with suppress(BrokenPipeError):
                os.write(child.stdin.fileno(), b"+")
        if result := message.get("result"):
            extracted = Extracted(**result | {"warnings": list(map(tuple, result["warnings"]))})
    return extracted, None


def _reserve(reserve: Reserve, folder: Path, size: int) -> None:
    try:
        reserve(folder, size)
    except PermanentError as error:
        raise PermanentError("NO_SPACE", f"The archive cannot fit. {error.message}") from None


def _messages(pipe: IO[bytes]) -> Iterator[dict[str, Any]]:
    """The child's messages, with an empty one whenever it has been silent for an interval."""
    unfinished = b""
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while True:
            if not selector.select(_REPORT_INTERVAL_S):
                yield {}
            elif data := os.read(pipe.fileno(), 65536):
                *lines, unfinished = (unfinished + data).split(b"\n")
                yield from map(json.loads, lines)
            else:
                return


def _stop(child: subprocess.Popen[bytes]) -> None:
    """Closing its pipes tells the child to end and reap 7-Zip. If it does not, it is killed."""
    try:
        for pipe in filter(None, (child.stdin, child.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_STOP_GRACE_S)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()

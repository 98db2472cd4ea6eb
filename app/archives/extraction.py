"""Runs one extraction in a child process, and sees to it that the child ends."""

import json
import os
import pickle
import selectors
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from app.archives.request import Extracted, ExtractRequest
from app.core import errors
from app.core.errors import PermanentError, RetryableError, from_os_error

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
    log_path = request.scratch / "extractor.log"
    try:
        with log_path.open("wb") as log:
            child = subprocess.Popen(
                [sys.executable, "-P", "-X", "utf8", "-m", "app.archives.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # One group to kill, and no terminal on which 7-Zip could ask for a password.
                start_new_session=True,
            )
    except OSError as error:
        raise from_os_error(error) from error
    assert child.stdin
    assert child.stdout
    try:
        with suppress(BrokenPipeError):
            pickle.dump(request, child.stdin)
            child.stdin.flush()
        done, total = 0, None
        for message in _messages(child.stdout):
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
                return Extracted(**result | {"warnings": list(map(tuple, result["warnings"]))})
    finally:
        _stop(child)
    status = child.returncode
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    last_line = log_path.read_text(errors="replace").strip().splitlines()[-1:]
    raise RetryableError("EXTRACTOR_FAILED", ": ".join([f"The extractor {how}", *last_line]))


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
        if child.returncode != 0:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()

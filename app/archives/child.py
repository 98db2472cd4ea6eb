"""The extractor process: a pickled request on standard input, lines of JSON on standard output.

The caller keeps standard input open for as long as it wants the work. However it ends, kill -9
included, the pipe closes, and this process ends 7-Zip and itself.

Starting Python takes far longer than a small archive does. So each request goes to a fork of this
process, which leaves nothing behind for the next one.
"""

import gc
import json
import os
import pickle
import select
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from app.archives.request import ExtractRequest
from app.archives.unpack import Unpacker
from app.core.errors import JobError, RetryableError, Snooze, from_os_error

_PROGRESS_INTERVAL_S = 0.1

_sending = threading.Lock()
_has_room = threading.Semaphore(0)


def _send(**message: object) -> None:
    with _sending, suppress(BrokenPipeError):
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
        sys.stdout.buffer.flush()


def _reserve(size: int) -> None:
    """The caller answers with a byte, or else ends this process."""
    _send(reserve=size)
    _has_room.acquire()


def _watch(unpacker: Unpacker) -> NoReturn:
    while True:
        if select.select([sys.stdin], [], [], _PROGRESS_INTERVAL_S)[0]:
            if not os.read(sys.stdin.fileno(), 1):
                break
            _has_room.release()
        _send(progress=unpacker.progress())
    # The group is this process and its parent, which handle the signal, and 7-Zip, which dies.
    with suppress(ChildProcessError):
        while True:
            os.killpg(os.getpgrp(), signal.SIGUSR1)
            os.wait()
    os._exit(1)


def _outcome(unpacker: Unpacker) -> dict[str, object]:
    error: JobError
    try:
        result = unpacker.run()
    except JobError as raised:
        error = raised
    except OSError as raised:
        error = from_os_error(raised)
    except MemoryError:
        error = RetryableError("EXTRACTOR_FAILED", "The extractor ran out of memory")
    else:
        done, total = unpacker.progress()
        return {"result": vars(result), "progress": (total or done, total)}
    # A name that is not valid Unicode could be neither stored nor printed.
    message = error.message.encode(errors="backslashreplace").decode()
    delay = [error.delay_s] if isinstance(error, Snooze) else []
    return {"error": (type(error).__name__, error.code, message, *delay)}


def _serve_one() -> NoReturn:
    try:
        request: ExtractRequest = pickle.load(sys.stdin.buffer)
    except EOFError:
        sys.exit(1)
    _send_errors_to(request.log_file)
    unpacker = Unpacker(request, _reserve)
    threading.Thread(target=_watch, args=(unpacker,), daemon=True).start()
    _send(**_outcome(unpacker))
    os._exit(0)  # Nothing is left to flush, and the caller is waiting.


def _send_errors_to(path: Path | str) -> None:
    with open(path, "ab") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())


def main() -> NoReturn:
    signal.signal(signal.SIGUSR1, lambda *_: None)
    _send_errors_to(os.devnull)  # The caller deletes the first request's log.
    while True:
        if (pid := os.fork()) == 0:
            _serve_one()
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        _send(status=status)
        if status:
            os._exit(1)
        for engine in ("seven_zip", "tar", "zip"):
            import_module(f"app.archives.engines.{engine}")
        gc.freeze()  # A collection in a fork would otherwise copy every page.


if __name__ == "__main__":
    main()

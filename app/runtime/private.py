"""The broker and workers that a command starts for itself when no service is running."""

import json
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from app.core.errors import TuglineError
from app.core.settings import Settings
from app.runtime.processes import set_title

SUBCOMMAND = "private-runtime"
FINISHED = "finished"
PRIVATE_VARIABLE = "TUGLINE_PRIVATE_RUNTIME"

_LOG_BYTES = 10 * 1024 * 1024
_MAX_STARTS = 3


class _Fork:
    """As much of `subprocess.Popen` as is needed here."""

    def __init__(self, run: Callable[[], NoReturn], stdin: int, output: int) -> None:
        self.pid = os.fork()
        self._status: int | None = None
        if self.pid == 0:
            try:
                os.setsid()
                for source, target in ((stdin, 0), (output, 1), (output, 2)):
                    os.dup2(source, target)
                os.closerange(3, 1024)
                run()
            finally:
                os._exit(1)

    def poll(self) -> int | None:
        return self.wait(os.WNOHANG)

    def wait(self, flags: int = 0) -> int | None:
        if self._status is None and (ended := os.waitpid(self.pid, flags))[0]:
            self._status = ended[1]
        return self._status


class PrivateRuntime:
    """Orders go down its standard input. When that closes, for whatever reason, it stops."""

    def __init__(self, settings: Settings, command: Sequence[str]) -> None:
        self._settings = settings
        self._command = [*command, SUBCOMMAND]
        self._process: subprocess.Popen[bytes] | _Fork | None = None
        self._orders = -1
        self._given: set[str] = set()
        self._starts = 0

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def start(self, fork_into: Callable[[], NoReturn] | None = None) -> None:
        """May be called before there are jobs, to load in parallel with the caller.

        A caller with no threads and no open database may fork, which saves starting Python again.
        """
        if self._process and self._process.poll() is None:
            return
        log = _log_path(self._settings)
        self._reap()
        self._starts += 1
        if self._starts > _MAX_STARTS:
            reason = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise TuglineError("NO_WORKERS", f"The workers do not stay up: {reason} (see {log})")
        reading_end, self._orders = os.pipe()
        with log.open("ab") as output, open(reading_end, "rb") as stdin:
            if fork_into:
                set_title("tugline")  # The copy must not show our arguments, passwords among them.
                self._process = _Fork(fork_into, stdin.fileno(), output.fileno())
            else:
                self._process = subprocess.Popen(
                    self._command,
                    stdin=stdin,
                    stdout=output,
                    stderr=output,
                    env=os.environ | self._settings.to_environment(),
                    start_new_session=True,
                )

    def run(self, queue_by_job: Mapping[str, str]) -> None:
        self.start()
        if new := {job: queue for job, queue in queue_by_job.items() if job not in self._given}:
            self._send(json.dumps(new))
            self._given |= new.keys()

    def stop(self, *, finished: bool) -> None:
        """`finished` promises that no job is running, which makes stopping instant."""
        if self._process and not self._given and self._process.poll() is None:
            os.kill(self._process.pid, signal.SIGTERM)
        elif self._process and finished:
            self._send(FINISHED)
        self._reap()
        self._starts = 0

    def _send(self, line: str) -> None:
        with suppress(BrokenPipeError), open(self._orders, "wb", closefd=False) as pipe:
            pipe.write(f"{line}\n".encode())

    def _reap(self) -> None:
        process, self._process, self._given = self._process, None, set()
        if process:
            os.close(self._orders)
            process.wait()


def _log_path(settings: Settings) -> Path:
    path = settings.ensure_home() / "logs" / "tugline.log"
    path.parent.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        if path.stat().st_size > _LOG_BYTES:
            path.replace(path.with_suffix(".old.log"))
    return path

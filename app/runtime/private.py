"""The broker and workers that a command starts for itself when no service is running."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from app.errors import TuglineError
from app.settings import Settings

SUBCOMMAND = "private-runtime"
FINISHED = "finished"
PRIVATE_VARIABLE = "TUGLINE_PRIVATE_RUNTIME"

_LOG_BYTES = 10 * 1024 * 1024
_MAX_STARTS = 3


class PrivateRuntime:
    """Orders go down its standard input. When that closes, for whatever reason, it stops."""

    def __init__(self, settings: Settings, command: Sequence[str]) -> None:
        self._settings = settings
        self._command = [*command, SUBCOMMAND]
        self._process: subprocess.Popen[bytes] | None = None
        self._given: set[str] = set()
        self._starts = 0

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        """May be called before there are jobs, to load in parallel with the caller."""
        if self._process and self._process.poll() is None:
            return
        log = _log_path(self._settings)
        self._reap()
        self._starts += 1
        if self._starts > _MAX_STARTS:
            reason = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise TuglineError("NO_WORKERS", f"The workers do not stay up: {reason} (see {log})")
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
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
        if self._process and not self._given:
            self._process.terminate()
        elif finished:
            self._send(FINISHED)
        self._reap()
        self._starts = 0

    def _send(self, line: str) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                self._process.stdin.write(f"{line}\n".encode())
                self._process.stdin.flush()

    def _reap(self) -> None:
        process, self._process, self._given = self._process, None, set()
        if process and process.stdin:
            with suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()


def _log_path(settings: Settings) -> Path:
    path = settings.ensure_home() / "logs" / "tugline.log"
    path.parent.mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        if path.stat().st_size > _LOG_BYTES:
            path.replace(path.with_suffix(".old.log"))
    return path

"""Starts parts as child processes, restarts those that die, and stops them all.

Children are forked, not spawned, so they share the libraries that are already loaded: that is
most of Tugline's start-up time and memory. The supervisor therefore has no threads.
"""

import gc
import logging
import os
import select
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from app.core.errors import InputError, TuglineError
from app.core.log import configure_logging
from app.core.settings import Settings
from app.runtime import processes

log = logging.getLogger(__name__)

STOP_WITHIN_S = 8.0
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_HEALTHY_AFTER_S = 5.0


@dataclass
class _Part:
    name: str
    run: Callable[[], object]
    stops_last: bool
    pid: int | None = None
    started: float = 0.0
    quick_deaths: int = 0
    restart_at: float | None = 0.0


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._parts: list[_Part] = []
        self.stop_requested = False
        self.before_fork: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        # Children keep their temporary files here, so that even a killed one leaves none.
        self._scratch = Path(tempfile.mkdtemp(prefix="tugline-"))
        self._pid_file = processes.PidFile(self._settings.ensure_home(), self._scratch)
        self._pid_file.clear_leftovers()
        self._pid_file.save([])
        processes.adopt_orphans()
        self._wakeup, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._request_stop)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def pids(self) -> list[int]:
        return [part.pid for part in self._parts if part.pid]

    def start(self, name: str, run: Callable[[], object], *, stops_last: bool = False) -> None:
        self._parts.append(_Part(name, run, stops_last))
        self._fork(self._parts[-1])

    def poll(self, timeout_s: float, watch: Sequence[int] = ()) -> list[int]:
        """Wait for a signal, the timeout or input on `watch`; then restart what has died."""
        readable = self._wait(timeout_s, watch)
        for part, status in self._reap():
            self._plan_restart(part, status)
        for part in self._parts:
            is_due = part.restart_at is not None and part.restart_at <= time.monotonic()
            if is_due and not self.stop_requested:
                self._fork(part)
        return readable

    def stop(self, grace_s: float = STOP_WITHIN_S) -> None:
        """Ask first, so that workers hand their jobs back; then kill whatever is left."""
        self.stop_requested = True
        deadline = time.monotonic() + grace_s
        polite = [part for part in self._parts if not part.stops_last] if grace_s else []
        for part in polite:
            if part.pid:
                os.kill(part.pid, signal.SIGTERM)
        while any(part.pid for part in polite) and time.monotonic() < deadline:
            self._wait(0.1)
            self._reap()
        for part in self._parts:
            if part.pid and not part.stops_last:
                processes.kill_tree(part.pid)
        deadline = time.monotonic() + 5
        while processes.kill_tree(os.getpid(), including_root=False):
            self._wait(0.01)
            self._reap()
            if time.monotonic() > deadline:
                break
        self._pid_file.remove()

    @contextmanager
    def stopping_at_once(self) -> Iterator[None]:
        """For a slow step that is safe to abandon: SIGTERM raises `KeyboardInterrupt` in it."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            if self.stop_requested:
                raise KeyboardInterrupt
            yield
        finally:
            signal.signal(signal.SIGTERM, self._request_stop)

    def _request_stop(self, *_: object) -> None:
        self.stop_requested = True

    def _wait(self, timeout_s: float, watch: Sequence[int] = ()) -> list[int]:
        readable, _, _ = select.select([self._wakeup, *watch], [], [], timeout_s)
        if self._wakeup in readable:
            os.read(self._wakeup, 4096)
        return [descriptor for descriptor in readable if descriptor != self._wakeup]

    def _reap(self) -> list[tuple[_Part, int]]:
        ended = []
        with suppress(ChildProcessError):
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                for part in self._parts:
                    if part.pid == found[0]:
                        processes.kill_group(part.pid)
                        part.pid = None
                        ended.append((part, os.waitstatus_to_exitcode(found[1])))
        return ended

    def _plan_restart(self, part: _Part, status: int) -> None:
        if status == InputError.exit_status:
            log.error("The %s stopped and stays off until its settings are corrected", part.name)
            return
        was_healthy = status < 0 or time.monotonic() - part.started > _HEALTHY_AFTER_S
        part.quick_deaths = 0 if was_healthy else part.quick_deaths + 1
        delay = min(0.25 * (2 ** min(part.quick_deaths, 8) - 1), 30)
        part.restart_at = max(time.monotonic() + delay, part.started + 0.5)
        log.warning("The %s ended with status %d; restarting it", part.name, status)

    def _fork(self, part: _Part) -> None:
        self.before_fork()
        sys.stdout.flush()
        sys.stderr.flush()
        gc.freeze()  # A collection in the child would otherwise copy every shared page.
        supervisor = os.getpid()
        # Blocked until the child has its own handlers, or ours would swallow a stop meant for it.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        part.pid = os.fork()
        if part.pid == 0:
            self._run_child(part, supervisor)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        part.started, part.restart_at = time.monotonic(), None
        self._pid_file.save(self.pids)

    def _run_child(self, part: _Part, supervisor: int) -> NoReturn:
        status = 1
        try:
            self._detach(part.name)
            if os.getppid() == supervisor:
                part.run()
            status = 0
        except SystemExit as stop:
            status = 1 if stop.code else 0
        except TuglineError as error:
            log.error("%s", error.message)
            status = error.exit_status
        except BaseException:
            log.exception("The %s crashed", part.name)
        finally:
            os._exit(status)

    def _detach(self, name: str) -> None:
        os.setsid()  # Ctrl-C reaches the supervisor alone, and a part can be killed as a group.
        signal.set_wakeup_fd(-1)
        for number in (*_STOP_SIGNALS, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        processes.stop_with_parent()
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.environ["TMPDIR"] = tempfile.tempdir = str(self._scratch)
        gc.enable()
        configure_logging(self._settings, name.removesuffix(" worker"))
        if name != "broker":
            processes.set_title(f"tugline {name}")

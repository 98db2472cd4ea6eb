"""Makes sure that no process outlives the supervisor that started it."""

import ctypes
import json
import os
import shutil
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from setproctitle import setproctitle

from app.core.machine import machine_id

_NICENESS = 15
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def stop_with_parent(by: signal.Signals = signal.SIGTERM) -> None:
    _prctl(_PR_SET_PDEATHSIG, by)


def adopt_orphans() -> None:
    """A killed worker's browser or 7-Zip becomes our child, where we can find it."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def set_title(title: str) -> None:
    """Replace the command line that `ps` shows."""
    os.environ["SPT_NOENV"] = "1"  # Leave what it shows of the environment alone.
    setproctitle(title)
    sys.argv[1:] = []  # Celery copies these into its workers' titles.


def lower_priority() -> None:
    os.nice(_NICENESS)
    with suppress(OSError):  # Linux may schedule by session, where a process's own value is moot.
        Path("/proc/self/autogroup").write_text(str(_NICENESS))


def kill_tree(pid: int, *, including_root: bool = True) -> list[psutil.Process]:
    """Kill a process and its descendants, and return those that were signalled."""
    try:
        root = psutil.Process(pid)
        descendants = root.children(recursive=True)
    except psutil.Error:
        return []
    victims = [root, *descendants] if including_root else descendants
    for victim in victims:
        with suppress(psutil.Error):
            victim.kill()
    return victims


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


class PidFile:
    """A supervisor's processes on disk, so that after a kill -9 the next one can clear them."""

    def __init__(self, home: Path, scratch: Path) -> None:
        self._folder = home / "run"
        self._folder.mkdir(exist_ok=True)
        self._path = self._folder / f"{scratch.name}.json"
        self._scratch = scratch

    def save(self, pids: Iterable[int]) -> None:
        record = {
            "machine": machine_id(),
            "supervisor": _identify(os.getpid()),
            "children": [_identify(pid) for pid in pids],
            "scratch": str(self._scratch),
        }
        with suppress(OSError):
            draft = self._path.with_suffix(".new")
            draft.write_text(json.dumps(record))
            draft.replace(self._path)

    def remove(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._path.unlink(missing_ok=True)

    def clear_leftovers(self) -> None:
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValueError, KeyError):
                record = json.loads(path.read_text())
                if record["machine"] != machine_id() or _is_running(record["supervisor"]):
                    continue
                for child in filter(_is_running, record["children"]):
                    kill_tree(int(child[0]))
                    kill_group(int(child[0]))
                shutil.rmtree(record["scratch"], ignore_errors=True)
                path.unlink()


def _identify(pid: int) -> list[float]:
    """A pid may be given to another process later; with its start time it is unique."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return [pid, process.create_time() - psutil.boot_time()]
    return []


def _is_running(identity: list[float]) -> bool:
    found = _identify(int(identity[0])) if identity else []
    return bool(found) and abs(found[1] - identity[1]) < 0.005


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)

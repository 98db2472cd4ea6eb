"""Tugline's entry points, and the one place that wires its parts together.

    import tugline

    with tugline.connect() as client:
        jobs = client.wait(client.submit_downloads(["https://example.org/t.7z"], "out"))

Imports are inside the functions, because start-up time is part of every command.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    from app.client import Client
    from app.core.errors import ConflictError, InputError, NotFoundError, TuglineError
    from app.core.settings import Settings
    from app.fics.request import FicRequest
    from app.files.request import DownloadRequest
    from app.jobs.sending.deliveries import Dispatcher
    from app.jobs.views.documents import JobView
    from app.media.request import MediaRequest
    from app.runtime.wiring import Wiring

__all__ = [
    "Client",
    "ConflictError",
    "DownloadRequest",
    "FicRequest",
    "InputError",
    "JobView",
    "MediaRequest",
    "NotFoundError",
    "TuglineError",
    "connect",
    "main",
    "restore",
]

_HERE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_EXPORTED_FROM = {
    **dict.fromkeys(
        ("TuglineError", "InputError", "NotFoundError", "ConflictError"), "app.core.errors"
    ),
    "Client": "app.client",
    "JobView": "app.jobs.views.documents",
    "DownloadRequest": "app.files.request",
    "MediaRequest": "app.media.request",
    "FicRequest": "app.fics.request",
}


def connect(**settings: Any) -> Client:
    """Open the job store. Keywords override settings, as in `connect(home="...", lease_s=30)`."""
    _own("app")
    return _client(_settings(settings))


def restore(file: str | os.PathLike[str], **settings: Any) -> Path | None:
    """Replace the database with a backup, and return where the replaced one is kept."""
    _own("app")
    from app.runtime.backups import restore

    return restore(_settings(settings), file)


def main() -> None:
    gc.disable()  # Importing makes much to traverse and nothing to collect.
    _own("app")
    from app.cli.daemon.client import run_in_service

    queued = run_in_service()
    from app.cli.main import run

    run(_wiring(), queued)


if not TYPE_CHECKING:  # A type checker would accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _EXPORTED_FROM:
            raise AttributeError(f"module 'tugline' has no attribute {name!r}")
        _own("app")
        return getattr(import_module(_EXPORTED_FROM[name]), name)


def _own(name: str) -> ModuleType:
    """Import our module even when the calling script has an `app.py` or `tasks.py` beside it."""
    for module in {name, "celeryconfig"} if name == "tasks" else {name}:
        origin = getattr(sys.modules.get(module), "__file__", None)
        if origin and _HERE not in (folder := os.path.dirname(origin), os.path.dirname(folder)):
            raise ImportError(
                f"This program has imported its own {module!r} ({origin}), and Tugline needs that "
                "name. Rename the module, or use Tugline's HTTP API or command line."
            )
    sys.path.insert(0, _HERE)
    try:
        return import_module(name)
    finally:
        sys.path.remove(_HERE)


def _settings(overrides: dict[str, Any]) -> Settings:
    from app.core.settings import has_unused_env_file, load_settings, log

    if not overrides.get("env_file") and has_unused_env_file():
        log.warning('The .env in this folder is read only when it is named: pass env_file=".env"')
    return load_settings(overrides)


def _client(settings: Settings) -> Client:
    from app.client import Client
    from app.runtime.storage import open_store

    return Client(open_store(settings), _wiring())


def _wiring() -> Wiring:
    from app.runtime.wiring import Wiring

    def dispatcher(url: str) -> Dispatcher:
        _own("tasks")
        from tasks.dispatch import CeleryDispatcher

        return CeleryDispatcher(url)

    def preload_worker() -> None:
        _own("tasks")
        from tasks.launch import preload

        preload()

    def run_worker(queues: Sequence[str], slots: int) -> None:
        _own("tasks")
        from tasks.launch import run_worker

        run_worker(queues, slots)

    def run_flower(port: int, password: str) -> None:
        from tasks.launch import run_flower

        run_flower(port, password)

    def run_bot(settings: Settings) -> None:
        _own("bots")
        from bots.bot import run_bot

        with _client(settings) as client:
            run_bot(client)

    # -P keeps the working directory, with the user's own modules, off the import path.
    command = [sys.executable, "-P", os.path.abspath(__file__)]
    return Wiring(command, dispatcher, preload_worker, run_worker, run_flower, run_bot)


if __name__ == "__main__":
    main()

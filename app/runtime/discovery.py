"""How a command finds the service that is running for its home folder."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from app.core.errors import TuglineError
from app.core.machine import is_known_dead, machine_id
from app.core.settings import Settings


@dataclass(frozen=True)
class Service:
    process: str
    web_url: str
    flower_url: str
    broker_url: str = field(repr=False)


def running_service(settings: Settings) -> Service | None:
    try:
        service = Service(**json.loads(_record(settings).read_text()))
    except (OSError, ValueError, TypeError):
        return None
    is_here = service.process.startswith(f"{machine_id()}/")
    return service if is_here and not is_known_dead(service.process) else None


def broker_url(settings: Settings) -> str | None:
    service = running_service(settings)
    return service.broker_url if service else settings.broker_url


@contextmanager
def sole_service(settings: Settings) -> Iterator[None]:
    """A POSIX lock, unlike flock, is not inherited by forked children that might outlive us."""
    with (settings.ensure_home() / "service.lock").open("w") as lock:
        deadline = time.monotonic() + 1  # One that was just killed may not have let go yet.
        while True:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except OSError:
                if time.monotonic() > deadline:
                    other = running_service(settings)
                    where = f" at {other.web_url}" if other else ""
                    message = f"Tugline is already running for {settings.home}{where}"
                    raise TuglineError("ALREADY_RUNNING", message) from None
                time.sleep(0.05)
        try:
            yield
        finally:
            withdraw(settings)


def announce(settings: Settings, service: Service) -> None:
    draft = _record(settings).with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(asdict(service)))
    os.replace(draft, _record(settings))


def withdraw(settings: Settings) -> None:
    _record(settings).unlink(missing_ok=True)


def _record(settings: Settings) -> Path:
    return settings.home / "service.json"

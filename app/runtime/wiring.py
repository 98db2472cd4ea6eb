"""The parts that live above `app`. `tugline` supplies them, so that imports point one way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.core.settings import Settings
    from app.jobs.sending.deliveries import Dispatcher


@dataclass(frozen=True)
class Wiring:
    """The `run_` functions take their settings from the environment, and block."""

    command: Sequence[str]  # Starts Tugline in a new process.
    dispatcher: Callable[[str], Dispatcher]  # For a broker URL.
    preload_worker: Callable[[], None]
    run_worker: Callable[[Sequence[str], int], None]  # Queues, and the number of slots.
    run_flower: Callable[[int, str], None]  # Port and password.
    run_bot: Callable[[Settings], None]
    # Set where the service carries out a command on its behalf.
    open_client: Callable[[Settings], Any] | None = None
    on_queued: Callable[[dict[str, Any]], None] = lambda queued: None

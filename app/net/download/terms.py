"""What bounds one transfer, and whom it reports to."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from app.net.download.partial import Remote
from app.net.limits import HostSlots, RateLimit, Throttled


class Watcher(Throttled, Protocol):
    def check(self) -> None: ...

    def alive(self) -> None: ...

    def progress(self, done: int, total: int | None, *, note: str | None = None) -> None: ...

    def reserve(self, path: Path, size: int) -> None: ...


@dataclass(frozen=True)
class Limits:
    slots: HostSlots
    rate: RateLimit | None = None
    size: int | None = None  # The size that the caller expects.
    single: bool = False
    will_verify: bool = False  # A checksum follows, so ranges are safe without a validator.
    # Either may raise to end the transfer.
    on_answer: Callable[[Remote], None] | None = None
    while_waiting: Callable[[], None] | None = None  # Each second without a connection.

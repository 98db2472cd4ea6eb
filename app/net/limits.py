"""Limits that all the workers on a machine share, kept in lock files that die with their holder."""

import fcntl
import hashlib
import os
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from app.core.settings import Settings
from app.core.urls import origin

LOCKS = "locks"  # In the home folder.

_LOWERED_FOR_S = 60
_WANTED_FOR_S = 0.1
_LOOK_AGAIN_S = 0.25


class Slot:
    """A lock file that `Slots.acquire` has locked. It is held until `release`."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def keep_alive(self) -> None:
        os.utime(self._descriptor)

    def release(self) -> None:
        os.close(self._descriptor)


class Slots:
    """At most `limit` holders at a time."""

    def __init__(self, settings: Settings, name: str, limit: int) -> None:
        self._folder = f"{settings.home}/{LOCKS}/{name}"
        self._stale_after_s = settings.lease_s
        self.limit = limit

    def acquire(self) -> Slot | None:
        # Each process tries a different slot first, so that its first try seldom fails.
        for index in range(os.getpid(), os.getpid() + self.limit):
            if (descriptor := self._lock(index % self.limit)) is not None:
                return Slot(descriptor)
        return None

    def in_use(self) -> int:
        busy = 0
        for index in range(self.limit):
            if (descriptor := self._lock(index)) is None:
                busy += 1
            else:
                os.close(descriptor)
        return busy

    def _lock(self, index: int) -> int | None:
        path = f"{self._folder}/{index}"
        descriptor = _open(path)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            if _age(path) > self._stale_after_s:
                Path(path).unlink(missing_ok=True)  # A frozen worker must not starve its successor.
            return None
        os.utime(descriptor)
        return descriptor


class HostSlots(Slots):
    """The connections to one host."""

    def __init__(self, settings: Settings, url: str) -> None:
        name = hashlib.sha256(origin(url).encode()).hexdigest()[:16]
        super().__init__(settings, name, settings.host_connections)
        self._began = time.time()

    def acquire(self) -> Slot | None:
        lowered = self._lowered_limit()
        return super().acquire() if lowered is None or self.in_use() < lowered else None

    def lower(self, limit: int) -> None:
        """The host refused one more connection than this, so stay there for a while."""
        with suppress(OSError):
            Path(self._folder, "limit").write_text(str(limit))

    def ask(self, *, for_first: bool) -> None:
        """Ask other downloads to close their extra connections.

        For our first connection all of them must. For an extra one, only those that began after
        us must, so that files finish in order.
        """
        rank = 0.0 if for_first else self._began
        if rank <= self._best_claim():
            with suppress(OSError):
                descriptor = _open(f"{self._folder}/wanted")
                os.pwrite(descriptor, struct.pack("d", rank), 0)
                os.close(descriptor)

    def is_wanted(self) -> bool:
        return self._best_claim() < self._began

    def _best_claim(self) -> float:
        path = f"{self._folder}/wanted"
        if _age(path) < _WANTED_FOR_S:
            with suppress(OSError, struct.error):
                return float(struct.unpack("d", Path(path).read_bytes())[0])
        return float("inf")

    def _lowered_limit(self) -> int | None:
        path = f"{self._folder}/limit"
        if _age(path) < _LOWERED_FOR_S:
            with suppress(OSError, ValueError):
                return int(Path(path).read_text())
        return None


class RateLimit:
    """Bytes per second, shared by every download that gives the same name."""

    def __init__(self, settings: Settings, name: str, bytes_per_second: int) -> None:
        self._path = f"{settings.home}/{LOCKS}/rate-{name}"
        self.bytes_per_second = bytes_per_second

    def spend(self, size: int) -> float:
        """Book `size` bytes, and return how long to wait before reading more."""
        descriptor = _open(self._path)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            now = time.time()
            (booked,) = struct.unpack("d", os.pread(descriptor, 8, 0).ljust(8, b"\0"))
            booked = max(booked, now - 0.1) + size / self.bytes_per_second
            os.pwrite(descriptor, struct.pack("d", booked), 0)
            return max(float(booked) - now, 0.0)
        finally:
            os.close(descriptor)


class Throttled(Protocol):
    """A job's context."""

    @property
    def settings(self) -> Settings: ...

    @property
    def speed_limit(self) -> int | None: ...

    def sleep(self, seconds: float) -> None: ...


def machine_rate(context: Throttled) -> RateLimit | None:
    """The limit that all of this machine's transfers share, as it stands now."""
    limit = context.speed_limit
    # A booking made under a lower limit must not outlast it, so each limit has its own file.
    return RateLimit(context.settings, f"machine-{limit}", limit) if limit else None


def throttle(context: Throttled, size: int) -> None:
    """Book `size` bytes that were just read, and sleep as long as the machine's limit asks."""
    if rate := machine_rate(context):
        until = time.monotonic() + rate.spend(size)
        while context.speed_limit == rate.bytes_per_second and time.monotonic() < until:
            context.sleep(min(max(until - time.monotonic(), 0), _LOOK_AGAIN_S))


def _open(path: str) -> int:
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)


def _age(path: str) -> float:
    try:
        return time.time() - os.stat(path).st_mtime
    except OSError:
        return float("inf")

"""Tells this machine and its processes from others that share the database."""

import functools
import os
import socket
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import psutil

BEAT_EVERY_S = 10
GONE_AFTER = timedelta(seconds=3.5 * BEAT_EVERY_S)  # With no heartbeat, a process counts as dead.


@functools.cache
def machine_id() -> str:
    """Names one boot of one pid namespace: where it is equal, pids and page cache are shared."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
        return f"{socket.gethostname()}/{boot}.{os.stat('/proc/self/ns/pid').st_ino}"
    return f"{socket.gethostname()}/{psutil.boot_time():.0f}"


def host_and_boot(machine: str | None = None) -> tuple[str, str]:
    """Split a `machine_id`, by default ours. Containers on one kernel share a boot id."""
    host, _, rest = (machine or machine_id()).partition("/")
    return host, rest.partition(".")[0]


def process_id(pid: int | None = None) -> str:
    return f"{machine_id()}/{pid or os.getpid()}"


def is_known_dead(process: str) -> bool:
    """True only for a `process_id` of this machine whose process has ended."""
    machine, _, pid = process.rpartition("/")
    if machine != machine_id():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False

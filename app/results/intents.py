"""A file that lists what is about to be published, so that a crash cannot hide whose it is."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress


def add(path: str, digests: Mapping[str, str | None]) -> None:
    """`digests` are by stamp. Each call starts a line, in case the last one was cut short."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return add(path, digests)
    try:
        line = f"\n{json.dumps(digests)}".encode()
        while line:
            line = line[os.write(descriptor, line) :]
    finally:
        os.close(descriptor)


def read(path: str) -> dict[str, str | None]:
    """The digests, by stamp, of what earlier attempts may have put in place."""
    digests: dict[str, str | None] = {}
    with suppress(OSError), open(path, "rb") as lines:
        for line in lines:
            with suppress(ValueError):
                digests |= json.loads(line)
    return digests

"""Hashes a file in one pass, which can begin while the file is still being written."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

import xxhash

XXH3, SHA256 = "xxh3", "sha256"

_BLOCK = 256 * 1024  # It stays in the processor's cache between the read and the hashes.


class FileHashes:
    def __init__(self, algorithms: Iterable[str]) -> None:
        """Each is `XXH3`, or a name that `hashlib` knows."""
        self._hashes = {
            name: xxhash.xxh3_128() if name == XXH3 else hashlib.new(name, usedforsecurity=False)
            for name in algorithms
        }
        self._lock = threading.Lock()
        self.position = 0

    def extend(self, descriptor: int, end: int, check: Callable[[], None] = lambda: None) -> None:
        """Hash up to `end`. Those bytes must not change afterwards."""
        with self._lock:
            while self._hashes and self.position < end:
                block = os.pread(descriptor, min(_BLOCK, end - self.position), self.position)
                if not block:
                    return
                for each in self._hashes.values():
                    each.update(block)
                self.position += len(block)
                check()

    def finish(self, path: Path | str, check: Callable[[], None]) -> dict[str, str]:
        """The whole file's hex digests, by algorithm."""
        if self._hashes:
            with open(path, "rb", buffering=0) as file:
                self.extend(file.fileno(), os.fstat(file.fileno()).st_size, check)
        return {algorithm: each.hexdigest() for algorithm, each in self._hashes.items()}

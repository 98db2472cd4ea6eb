"""How much one extraction may write, with any archives inside it: the limits, and the disk."""

import os
from collections.abc import Callable

from app.archives.request import ExtractRequest
from app.core.errors import PermanentError
from app.core.units import format_size

_ENTRY_OVERHEAD = 2048  # The unused half of a file's last block.
_SMALLEST_STEP, _LARGEST_STEP = 256 * 1024, 64 * 1024 * 1024


class Budget:
    def __init__(self, request: ExtractRequest, reserve: Callable[[int], None]) -> None:
        """`reserve(size)` returns once the disk has room for so many more bytes."""
        self._request = request
        self._reserve = reserve
        self._reserved = 0  # Reserved but not yet written.
        self.entries = 0
        self.bytes_written = 0  # It counts files that were replaced later.

    def expect(self, size: int, entries: int) -> None:
        """Refuse, before any work, what is declared to be too much."""
        self._check_entries(self.entries + entries)
        self.check_size(self.bytes_written + size)
        if size > self._reserved:
            self._reserve(size)
            self._reserved = size

    def spend(self, size: int) -> None:
        self.check_size(self.bytes_written + size)
        self.take_room(size)
        self.bytes_written += size

    def count_entry(self) -> None:
        self.entries += 1
        self._check_entries(self.entries)
        self.take_room(_ENTRY_OVERHEAD)

    def take_room(self, size: int) -> None:
        if size > self._reserved:
            # Steps shrink as the disk fills, so that what barely fits is not refused.
            disk = os.statvfs(self._request.destination)
            step = min(disk.f_bavail * disk.f_frsize // 64, _LARGEST_STEP)
            self._reserve(step := max(step, _SMALLEST_STEP, size))
            self._reserved = step
        self._reserved -= size

    def check_size(self, size: int) -> None:
        if size > self._request.max_bytes:
            raise PermanentError(
                "LIMIT_EXCEEDED",
                f"The archive unpacks to more than {format_size(self._request.max_bytes)}; "
                "raise TUGLINE_MAX_EXTRACT_BYTES to allow it",
            )

    def _check_entries(self, entries: int) -> None:
        if entries > self._request.max_entries:
            raise PermanentError(
                "LIMIT_EXCEEDED",
                f"The archive has more than {self._request.max_entries:,} entries; "
                "raise TUGLINE_MAX_EXTRACT_ENTRIES to allow it",
            )

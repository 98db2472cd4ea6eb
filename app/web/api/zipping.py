"""Writes a zip as it is read, so that a result of any size needs no memory or spare disk."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_BLOCK = 1024 * 1024


class _Buffer(io.RawIOBase):
    """It cannot seek, which makes `zipfile` put each size and checksum after its data."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


def zip_stream(files: Iterable[tuple[str, Path]]) -> Iterator[bytes]:
    """An error part-way cuts the response off, so that nobody takes half a zip for the whole."""
    buffer = _Buffer()
    # Level 0 costs nothing. Deflate all the same: readers that stream cannot find a stored end.
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, path in files:
            entry = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
            if entry.is_dir():
                archive.writestr(entry, b"")
                continue
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry._compresslevel = 0  # type: ignore[attr-defined]  # Public only from 3.13.
            with path.open("rb") as source, archive.open(entry, "w") as target:
                while block := source.read(_BLOCK):
                    target.write(block)
                    if len(buffer.held) >= _BLOCK:
                        yield buffer.take()
            if len(buffer.held) >= _BLOCK:
                yield buffer.take()
    yield buffer.take()

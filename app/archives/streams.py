"""Data moves between the parts of an engine as iterators of chunks of bounded size."""

import bisect
import io
import itertools
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from app.archives.failures import Damaged, Truncated

BLOCK = 256 * 1024

Chunks = Iterator[bytes]


class JoinedFile(io.RawIOBase):
    """Several files read as one. Only one is open at a time, so a set may have thousands."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.skipped = 0
        self._open_index, self._descriptor = -1, -1
        self._paths = paths
        self._position = 0
        self.sizes = [path.stat().st_size for path in paths]
        *self.starts, self.size = itertools.accumulate(self.sizes, initial=0)

    def skip(self, size: int) -> None:
        """Leave the first file's first bytes, a self-extractor's program, out of the whole."""
        self.skipped = size
        self.starts = [max(start - size, 0) for start in self.starts]
        self.size -= size

    def read_at(self, offset: int, size: int) -> bytes:
        """Short only at the end of the last file."""
        if offset < 0:
            raise Damaged("an offset points before its start")
        end = min(offset + size, self.size)
        pieces = []
        while offset < end:
            index = bisect.bisect_right(self.starts, offset) - 1
            at = offset - self.starts[index] + (0 if index else self.skipped)
            piece = os.pread(self._opened(index), end - offset, at)
            if not piece:
                raise Truncated
            pieces.append(piece)
            offset += len(piece)
        self._position = offset
        return b"".join(pieces)

    def chunks(self, offset: int, size: int) -> Chunks:
        if offset + size > self.size:
            raise Truncated
        for start in range(offset, offset + size, BLOCK):
            yield self.read_at(start, min(BLOCK, offset + size - start))

    def _opened(self, index: int) -> int:
        if index != self._open_index:
            self._release()
            self._descriptor = os.open(self._paths[index], os.O_RDONLY)
            self._open_index = index
        return self._descriptor

    def _release(self) -> None:
        if self._open_index >= 0:
            self._open_index = -1
            os.close(self._descriptor)

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read_at(self._position, len(view))
        view[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self.size)[whence] + offset
        return self._position

    def tell(self) -> int:
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._release()
        super().close()


class ChunkReader:
    """Cuts a stream of chunks into pieces of the sizes that a format asks for."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._chunk = b""
        self._used = 0
        self.position = 0

    def some(self, most: int = BLOCK) -> bytes:
        """Empty only at the end."""
        if self._used == len(self._chunk):
            self._chunk, self._used = next(self._chunks, b""), 0
        piece = self._chunk[self._used : self._used + most]
        self._used += len(piece)
        self.position += len(piece)
        return piece

    def read(self, size: int) -> bytes:
        """Short only at the end."""
        pieces = []
        while size > 0 and (piece := self.some(size)):
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def exactly(self, size: int) -> bytes:
        data = self.read(size)
        if len(data) < size:
            raise Truncated
        return data

    def take(self, size: int) -> Chunks:
        while size > 0:
            if not (piece := self.some(min(size, BLOCK))):
                raise Truncated
            size -= len(piece)
            yield piece

    def rest(self) -> Chunks:
        return iter(self.some, b"")

    def unread(self, data: bytes) -> None:
        if data:
            self._chunk, self._used = data + self._chunk[self._used :], 0
            self.position -= len(data)

    def peek(self, size: int) -> bytes:
        data = self.read(size)
        self.unread(data)
        return data


def verified(chunks: Iterable[bytes], name: str, size: int, crc: int | None) -> Chunks:
    found_size = found_crc = 0
    for chunk in chunks:
        found_size += len(chunk)
        if found_size > size:
            raise Damaged(f"{name!r} is larger than declared")
        found_crc = zlib.crc32(chunk, found_crc)
        yield chunk
    if found_size < size:
        raise Damaged(f"{name!r} is smaller than declared")
    if crc is not None and found_crc != crc:
        raise Damaged(f"the checksum of {name!r} is wrong")


def drain(chunks: Iterable[bytes]) -> None:
    for _ in chunks:
        pass

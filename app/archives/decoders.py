"""Decompression in bounded steps: however well the data packs, a chunk stays small."""

import bz2
import lzma
import struct
import sys
import zlib
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from app.archives.failures import Damaged, Declined, Malformed, TrailingData, Truncated
from app.archives.streams import BLOCK, ChunkReader, Chunks

if sys.version_info >= (3, 14):
    from compression import zstd as zstandard
else:
    from backports import zstd as zstandard

# inflate64 takes no output limit, and one byte can become 30 KB.
_DEFLATE64_STEP = 512
_LZMA2_STORED_CHUNK = 65536
_UNKNOWN_SIZE = 2**64 - 1


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Inflater:
    """Gives zlib the interface of the other decompressors."""

    def __init__(self, wbits: int) -> None:
        self._zlib = zlib.decompressobj(wbits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        output = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.needs_input = not self._zlib.unconsumed_tail and len(output) < max_length
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        return output


def _stream(source: ChunkReader, decompressor: _Decompressor, size: int = _UNKNOWN_SIZE) -> Chunks:
    """One compressed stream, up to its end mark or, as LZMA may have none, to `size` bytes."""
    while size and not decompressor.eof:
        starved = decompressor.needs_input
        data = source.some() if starved else b""
        try:
            output = decompressor.decompress(data, min(BLOCK, size))
        except MemoryError:
            raise
        except Exception as error:  # Each library raises its own type; bz2 raises OSError.
            kind = Malformed if "nsupported" in str(error) else Damaged
            raise kind(f"the compressed data is invalid ({error})") from error
        if starved and not (data or output or decompressor.eof):
            raise Truncated
        size -= len(output)
        yield output
    source.unread(decompressor.unused_data)


def _streams(source: ChunkReader, new: Callable[[], _Decompressor], *magics: bytes) -> Chunks:
    """Streams one after another, as parallel compressors write them, perhaps with padding."""
    while True:
        yield from _stream(source, new())
        if not source.peek(4).startswith(magics):
            while (piece := source.some()) and not (piece := piece.lstrip(b"\0\r\n ")):
                pass
            source.unread(piece)
        if not (following := source.peek(4)):
            return
        if not following.startswith(magics):
            raise TrailingData


def gzip(source: ChunkReader) -> Chunks:
    return _streams(source, lambda: _Inflater(16 + zlib.MAX_WBITS), b"\x1f\x8b")


def bzip2(source: ChunkReader) -> Chunks:
    return _streams(source, bz2.BZ2Decompressor, b"BZh")


def xz(source: ChunkReader) -> Chunks:
    return _streams(source, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), b"\xfd7zX")


def zstd(source: ChunkReader) -> Chunks:
    # The default refuses what `zstd --long=31` writes.
    window = zstandard.DecompressionParameter.window_log_max
    options: dict[int, int] = {window: window.bounds()[1]}
    skippable = [bytes([first]) + b"\x2a\x4d\x18" for first in range(0x50, 0x60)]
    return _streams(
        source, lambda: zstandard.ZstdDecompressor(options=options), b"\x28\xb5\x2f\xfd", *skippable
    )


def deflate(source: ChunkReader) -> Chunks:
    return _stream(source, _Inflater(-zlib.MAX_WBITS))


def deflate64(source: ChunkReader) -> Chunks:
    import inflate64

    inflater = inflate64.Inflater()
    # inflate64 never releases its argument, so it is given the same object every time.
    step = bytearray(_DEFLATE64_STEP)
    while not inflater.eof:
        data = source.read(len(step))
        step[: len(data)] = data
        try:
            output = inflater.inflate(step if len(data) == len(step) else data)
        except ValueError as error:
            raise Malformed(f"the compressed data is invalid ({error})") from error
        if not data and not output:
            return
        yield output


def lzma_file(source: ChunkReader) -> Chunks:
    while True:
        properties, size = struct.unpack("<5sQ", source.exactly(13))
        produced = 0
        for chunk in lzma1(source, properties, size):
            produced += len(chunk)
            yield chunk
        if size not in (produced, _UNKNOWN_SIZE):
            raise Truncated
        if source.peek(3) != properties[:3]:  # Another stream from the same writer
            return


def lzma86_file(source: ChunkReader) -> Chunks:
    is_filtered = source.exactly(1) == b"\1"
    chunks = lzma_file(source)
    return unfilter(chunks, {"id": lzma.FILTER_X86}) if is_filtered else chunks


def lzma1(source: ChunkReader, properties: bytes, size: int) -> Chunks:
    if len(properties) < 5:
        raise Damaged("its LZMA settings are invalid")
    packed, dictionary = struct.unpack_from("<BI", properties)
    settings = {"lc": packed % 9, "lp": packed // 9 % 5, "pb": packed // 45}
    return _raw_lzma(source, {"id": lzma.FILTER_LZMA1, **settings}, dictionary, size)


def lzma2(source: ChunkReader, properties: bytes, size: int) -> Chunks:
    if not properties or properties[0] > 40:
        raise Damaged("its LZMA2 settings are invalid")
    dictionary = (2 | properties[0] & 1) << (properties[0] // 2 + 11)
    return _raw_lzma(source, {"id": lzma.FILTER_LZMA2}, dictionary, size)


def _raw_lzma(source: ChunkReader, settings: dict[str, int], dictionary: int, size: int) -> Chunks:
    settings["dict_size"] = max(4096, min(dictionary, size, 2**32 - 1))
    try:
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[settings])
    except lzma.LZMAError:
        raise Declined("unusual LZMA settings") from None
    return _stream(source, decompressor, size)


def unfilter(chunks: Iterable[bytes], settings: dict[str, Any]) -> Chunks:
    """Undo a branch or delta filter. liblzma runs one only behind LZMA2, so frame it as that."""

    def framed() -> Chunks:
        source = ChunkReader(chunks)
        while piece := source.some(_LZMA2_STORED_CHUNK):
            yield struct.pack(">BH", 1, len(piece) - 1) + piece
        yield b"\0"

    filters = [settings, {"id": lzma.FILTER_LZMA2, "dict_size": _LZMA2_STORED_CHUNK}]
    return _stream(ChunkReader(framed()), lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=filters))

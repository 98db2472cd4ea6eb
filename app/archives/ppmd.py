"""7z's PPMd, in bounded steps. Apart from `decoders` because its library is slow to load."""

import struct

import pyppmd

from app.archives.failures import Damaged, Truncated
from app.archives.streams import BLOCK, ChunkReader, Chunks


def ppmd7(source: ChunkReader, properties: bytes, size: int) -> Chunks:
    decoder = pyppmd.Ppmd7Decoder(*struct.unpack_from("<BI", properties))
    spare = 8  # The decoder reads a little past the end of its data.
    while size:
        data = b""
        if decoder.needs_input and not (data := source.some()):
            data, spare = b"\0", spare - 1
        try:
            output = decoder.decode(data, min(BLOCK, size))
        except (ValueError, EOFError, pyppmd.PpmdError) as error:
            raise Damaged(f"the compressed data is invalid ({error})") from error
        if spare < 0 or not (data or output or decoder.needs_input):
            raise Truncated
        size -= len(output)
        yield output

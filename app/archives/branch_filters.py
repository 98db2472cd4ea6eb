"""The two filters that 7-Zip picks for programs and that neither py7zr nor `lzma` can undo.

Both turn the relative targets of calls into absolute ones, which repeat and so pack better.
"""

import re
import struct
from collections.abc import Iterable

from app.archives.streams import ChunkReader, Chunks

# The top byte of BL or of ADRP.
_ARM64_BRANCH = re.compile(rb"[\x94-\x97\x90\xb0\xd0\xf0]")
# CALL, JMP, or the second byte of a conditional jump.
_X86_BRANCH = re.compile(rb"[\xe8\xe9]|(?<=\x0f)[\x80-\x8f]")
_CALL, _JUMP = 0xE8, 0xE9
_WORD = struct.Struct("<I")


def arm64(chunks: Iterable[bytes], address: int) -> Chunks:
    source = ChunkReader(chunks)
    while block := bytearray(source.read(65536)):
        for match in _ARM64_BRANCH.finditer(block[3::4]):
            at = match.start() * 4
            _WORD.pack_into(block, at, _relative(_WORD.unpack_from(block, at)[0], address + at))
        address += len(block)
        yield bytes(block)


def _relative(word: int, address: int) -> int:
    if word >> 26 == 0x25:  # BL
        return 0x94000000 | (word - (address >> 2)) & 0x03FFFFFF
    page = (word >> 29) & 3 | (word >> 3) & 0x1FFFFC
    if (page + 0x20000) & 0x1C0000:  # Only targets within 512 MiB were converted.
        return word
    page -= address >> 12
    sign = -(page & 0x20000) & 0xE00000
    return word & 0x9000001F | (page & 3) << 29 | (page & 0x3FFFC) << 3 | sign


class _RangeDecoder:
    """LZMA's adaptive binary decoder."""

    def __init__(self, source: ChunkReader, contexts: int) -> None:
        self._source = source
        self._code = int.from_bytes(source.exactly(5))
        self._range = 0xFFFFFFFF
        self._odds = [1024] * contexts

    def bit(self, context: int) -> bool:
        if self._range < 1 << 24:
            self._range <<= 8
            self._code = (self._code << 8 | self._source.exactly(1)[0]) & 0xFFFFFFFF
        odds = self._odds[context]
        bound = (self._range >> 11) * odds
        if self._code < bound:
            self._range = bound
            self._odds[context] += (2048 - odds) >> 5
            return False
        self._range -= bound
        self._code -= bound
        self._odds[context] -= odds >> 5
        return True


def bcj2(
    main: ChunkReader, calls: ChunkReader, jumps: ChunkReader, choices: ChunkReader, size: int
) -> Chunks:
    """`choices` says, for each branch opcode in `main`, whether its target was moved out."""
    decoder = _RangeDecoder(choices, 258)
    written, previous = 0, b"\0"
    while piece := main.some(65536):
        data = bytearray(previous + piece)  # data[0] is context only.
        output, at = bytearray(), 1
        while match := _X86_BRANCH.search(data, at):
            end = match.end()
            output += data[at:end]
            at, opcode = end, data[end - 1]
            if written + len(output) == size:
                break
            if decoder.bit(data[end - 2] if opcode == _CALL else 256 + (opcode != _JUMP)):
                target = int.from_bytes((calls if opcode == _CALL else jumps).exactly(4))
                output += _WORD.pack((target - written - len(output) - 4) & 0xFFFFFFFF)
                data[end - 1] = output[-1]  # The next opcode's context is the restored byte.
        output += data[at:]
        written, previous = written + len(output), bytes(output[-1:])
        yield bytes(output)

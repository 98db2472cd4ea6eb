"""Walks the block headers of a RAR set, for problems that the decoders do not report.

libarchive takes a set that stops between two blocks for a whole one, and writes wrong files for
features it lacks.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.archives.failures import Damaged, Malformed, Truncated, VolumeMissing
from app.archives.names import NameDecoder
from app.archives.streams import ChunkReader, JoinedFile

_RAR5 = b"Rar!\x1a\x07\x01\x00"
_LONGEST_HEADER = 2 * 1024 * 1024
_FILE_COPY = 5


@dataclass
class RarVolume:
    version: int
    is_volume: bool = False
    is_first: bool = True
    number: int | None = None  # From 0.
    continues: bool = False
    has_part_names: bool = True  # x.part2.rar rather than x.r00
    is_solid: bool = False
    is_encrypted: bool = False
    hides_headers: bool = False
    has_copies: bool = False
    predates_rar3: bool = False
    entries: int = 0
    size: int = 0
    crcs: list[int | None] = field(default_factory=list)  # Of the entries that end here.
    legacy_names: dict[int, bytes] = field(default_factory=dict)  # By index in this volume.


def read_set(file: JoinedFile) -> list[RarVolume]:
    """Raises if a volume is cut short or, as far as the headers can be read, missing."""
    starts = [start for start in file.starts if file.read_at(start, 6) == _RAR5[:6]]
    starts = sorted(set(starts))  # A piece with no signature is the rest of the one before it.
    ends = [*starts[1:], file.size]
    volumes = [read_volume(file, start, end) for start, end in zip(starts, ends, strict=True)]
    if not volumes[0].is_first:
        raise VolumeMissing(1)
    for index, volume in enumerate(volumes):
        if volume.number is not None and volume.number > index:
            raise VolumeMissing(index + 1)
        if volume.number is not None and volume.number < index:
            raise Damaged("a volume is repeated or out of order")
    if volumes[-1].continues:
        raise VolumeMissing
    return volumes


def legacy_names(volumes: list[RarVolume], names: NameDecoder) -> dict[int, str]:
    """By entry index. The decoders take half of a double-byte letter for a backslash."""
    raw_names: dict[int, bytes] = {}
    before = 0
    for volume in volumes:
        raw_names |= {before + index: raw for index, raw in volume.legacy_names.items()}
        before += volume.entries
    names.guess_from(raw_names.values())
    return {index: names.decode(raw).replace("\\", "/") for index, raw in raw_names.items()}


def read_volume(file: JoinedFile, start: int, end: int) -> RarVolume:
    try:
        if file.read_at(start, len(_RAR5)) == _RAR5:
            return _read_rar5(file, start + len(_RAR5), end)
        return _read_rar4(file, start + 7, end)
    except struct.error:
        raise Malformed("a block header is invalid") from None


def _read_rar4(file: JoinedFile, at: int, end: int) -> RarVolume:
    volume = RarVolume(4)
    has_end_block = False
    blocks = 0
    while at + 7 <= end:
        crc, kind, flags, size = struct.unpack("<HBHH", file.read_at(at, 7))
        if size < 7:
            raise Malformed("a block header is invalid")
        if at + size > end:
            raise Truncated
        header = file.read_at(at, size)
        data_size = struct.unpack_from("<I", header, 7)[0] if flags & 0x8000 else 0
        if kind == 0x73:
            volume.is_volume, volume.is_solid = bool(flags & 0x01), bool(flags & 0x08)
            volume.predates_rar3 = bool(flags & 0x02) and size > 13  # An old-style comment
            volume.has_part_names = bool(flags & 0x10)
            if volume.is_volume and volume.has_part_names:
                volume.is_first = bool(flags & 0x100)
            if flags & 0x80:
                volume.is_encrypted = volume.hides_headers = True
                return volume
        elif kind == 0x74:
            # An old-style comment lies inside the header but outside its checksum.
            if not flags & 0x08 and zlib.crc32(header[2:]) & 0xFFFF != crc:
                raise Damaged("the checksum of a block header is wrong")
            data_size, unpacked, crc, needs, name_size = struct.unpack_from("<IIxI4xBxH", header, 7)
            if flags & 0x100:
                high_packed, high_unpacked = struct.unpack_from("<II", header, 32)
                data_size, unpacked = data_size | high_packed << 32, unpacked | high_unpacked << 32
            _count_file(volume, unpacked, is_rest=bool(flags & 0x01), is_leading=not blocks)
            blocks += 1
            volume.continues = bool(flags & 0x02)
            if not volume.continues:
                volume.crcs.append(crc)
            name = header[40 if flags & 0x100 else 32 :][:name_size]
            if not flags & 0x201 and not name.isascii():  # Neither Unicode nor continued
                volume.legacy_names[volume.entries - 1] = name
            volume.is_encrypted |= bool(flags & 0x04)
            is_stored = header[25] == 0x30
            volume.predates_rar3 |= bool(flags & 0x08) or (needs < 29 and not is_stored)
            has_end_block |= needs >= 29 and volume.is_volume
        elif kind == 0x7B:
            volume.continues |= bool(flags & 0x01)
            if flags & 0x08:
                (volume.number,) = struct.unpack_from("<H", header, 11 if flags & 0x02 else 7)
                volume.is_first = volume.number == 0
            return volume
        elif not 0x72 <= kind <= 0x7A:
            raise Malformed("a block header is invalid")
        at += size + data_size
    # The end block is optional, except in the volumes of RAR 3 and later.
    if at != end or has_end_block or not blocks:
        raise Truncated
    return volume


def _read_rar5(file: JoinedFile, at: int, end: int) -> RarVolume:
    volume = RarVolume(5)
    blocks = 0
    while True:
        start = ChunkReader([file.read_at(at, 7)])
        crc, size = int.from_bytes(start.exactly(4), "little"), _number(start)
        if size > _LONGEST_HEADER:
            raise Malformed("a block header is invalid")
        if at + start.position + size > end:
            raise Truncated
        raw = file.read_at(at + 4, start.position - 4 + size)
        if zlib.crc32(raw) != crc:
            raise Damaged("the checksum of a block header is wrong")
        header = ChunkReader([raw[-size:]])
        kind, flags = _number(header), _number(header)
        extra_size = _number(header) if flags & 0x01 else 0
        data_size = _number(header) if flags & 0x02 else 0
        if kind == 1:
            own = _number(header)
            volume.is_volume, volume.is_solid = bool(own & 0x01), bool(own & 0x04)
            volume.number = _number(header) if own & 0x02 else 0
            volume.is_first = volume.number == 0
        elif kind == 2:
            own, unpacked = _number(header), _number(header)
            unpacked = 0 if own & 0x08 else unpacked  # Not known when it was packed.
            _count_file(volume, unpacked, is_rest=bool(flags & 0x08), is_leading=not blocks)
            blocks += 1
            _number(header)  # Attributes
            header.exactly(4 if own & 0x02 else 0)  # Time
            if not flags & 0x10:
                volume.crcs.append(struct.unpack("<I", header.exactly(4))[0] if own & 4 else None)
            for record in _records(raw[len(raw) - extra_size :]):
                record_kind = _number(record)
                volume.is_encrypted |= record_kind == 1
                volume.has_copies |= record_kind == 5 and _number(record) == _FILE_COPY
        elif kind == 4:
            volume.is_encrypted = volume.hides_headers = True
            return volume
        elif kind == 5:
            volume.continues = bool(_number(header) & 0x01)
            return volume
        at += 4 + len(raw) + data_size


def _count_file(volume: RarVolume, size: int, is_rest: bool, is_leading: bool) -> None:
    if not is_rest:
        volume.entries += 1
        volume.size += size
    elif is_leading:
        volume.is_first = False


def _records(extra: bytes) -> Iterator[ChunkReader]:
    reader = ChunkReader([extra])
    while reader.position < len(extra):
        yield ChunkReader([reader.exactly(_number(reader))])


def _number(reader: ChunkReader) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = reader.exactly(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value

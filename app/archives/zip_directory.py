"""Reads a zip's central directory, which `zipfile` cannot do for a split set."""

import struct
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from app.archives.entries import filetime_to_ns
from app.archives.failures import Damaged, Malformed, Truncated, VolumeMissing
from app.archives.streams import ChunkReader, Chunks, JoinedFile

_END = struct.Struct("<4sHHHHIIH")
_END64 = struct.Struct("<4sQHHIIQQQQ")
_LOCATOR64 = struct.Struct("<4sIQI")
_CENTRAL = struct.Struct("<4sBBHHHHHIIIHHHHHII")
_LOCAL = struct.Struct("<4s22xHH")
_LONGEST_END = _END.size + 0xFFFF  # With its comment.
_END_SEARCH = 1024 * 1024  # Room for the longest comment, and for padding after it.

_ZIP64, _NTFS, _UNIX_TIME, _UNICODE_PATH, _AES = 0x0001, 0x000A, 0x5455, 0x7075, 0x9901
_UNIX_HOSTS = (3, 19)


@dataclass(slots=True)
class ZipMember:
    name: bytes
    flags: int
    method: int
    crc: int | None
    packed_size: int
    size: int
    offset: int
    dos_date: int
    dos_time: int
    unix_mode: int
    is_dos_folder: bool
    extras: dict[int, bytes]

    @property
    def is_encrypted(self) -> bool:
        return bool(self.flags & 0x01)

    @property
    def aes_strength(self) -> int | None:
        return self.extras[_AES][4] if _AES in self.extras else None

    @property
    def unicode_name(self) -> bytes | None:
        """The name in UTF-8, where the archive says that it has one."""
        extra = self.extras.get(_UNICODE_PATH, b"")
        if extra[5:] and extra[1:5] == zlib.crc32(self.name).to_bytes(4, "little"):
            return extra[5:]
        return self.name if self.flags & 0x800 else None

    @property
    def mtime_ns(self) -> int | None:
        ntfs, unix = self.extras.get(_NTFS, b""), self.extras.get(_UNIX_TIME, b"")
        if len(ntfs) >= 16 and ntfs[4:6] == b"\1\0" and any(ntfs[8:16]):
            return filetime_to_ns(int.from_bytes(ntfs[8:16], "little"))
        if len(unix) >= 5 and unix[0] & 1:
            is_early = self.dos_date >> 9 < 2038 - 1980
            return int.from_bytes(unix[1:5], "little", signed=is_early) * 10**9
        if not self.dos_date:
            return None
        day = (1980 + (self.dos_date >> 9), self.dos_date >> 5 & 15, self.dos_date & 31)
        clock = (self.dos_time >> 11, self.dos_time >> 5 & 63, (self.dos_time & 31) * 2)
        return int(time.mktime((*day, *clock, 0, 0, -1))) * 10**9


def has_zip_end(file: JoinedFile) -> bool:
    """True for a zip whatever stands before it, such as a self-extractor's program."""
    try:
        return ZipDirectory(file).count > 0
    except (Damaged, VolumeMissing):
        return False


def has_end_signature(file: JoinedFile) -> bool:
    """The last volume of a split zip starts with no signature, so only its end shows what it is."""
    return b"PK\5\6" in file.read_at(max(0, file.size - _LONGEST_END), _LONGEST_END)


def declared_count(file: JoinedFile) -> int:
    """The number of members that the end record states, even if the directory is damaged."""
    tail = file.read_at(max(0, file.size - _END_SEARCH), _END_SEARCH)
    at, wide_at = tail.rfind(b"PK\5\6"), tail.rfind(b"PK\6\6")
    count = int.from_bytes(tail[at + 10 : at + 12], "little")
    if count == 0xFFFF and wide_at >= 0:
        return int.from_bytes(tail[wide_at + 32 : wide_at + 40], "little")
    return count


class ZipDirectory:
    """Iterates over the members without holding them, so memory does not grow with their count."""

    def __init__(self, file: JoinedFile) -> None:
        self._file = file
        end, record = self._find_end()
        self.count: int
        _, last_disk, first_disk, _, self.count, self._size, offset, _ = _END.unpack(record)
        locator = file.read_at(max(0, end - _LOCATOR64.size), _LOCATOR64.size)
        if locator.startswith(b"PK\6\7"):
            before = max(0, end - _LOCATOR64.size - 4096)
            found = file.read_at(before, end - before).rfind(b"PK\6\6")
            if found < 0 or before + found + _END64.size > end:
                raise Malformed("its zip64 directory record is missing")
            end = before + found
            record = file.read_at(end, _END64.size)
            last_disk, first_disk, _, self.count, self._size, offset = _END64.unpack(record)[4:]
        if last_disk >= len(file.starts):
            raise VolumeMissing(len(file.starts))
        self.is_split = last_disk > 0
        if first_disk > last_disk:
            raise Malformed("its directory is on a volume that does not exist")
        self._start = file.starts[first_disk] + offset
        # Offsets ignore whatever was put in front of a finished zip.
        self._shift = 0
        if not self.is_split and file.read_at(end - self._size, 4) == b"PK\1\2":
            self._shift = end - self._size - self._start
        elif not self.is_split and file.read_at(self._start, 4) == b"PK\1\2":
            self._size = min(self._size, max(end - self._start, 0))  # Some writers misstate it.
        if not 0 <= self._start + self._shift <= end - self._size:
            raise Malformed("its directory is not where it should be")
        self._end = end

    def _find_end(self) -> tuple[int, bytes]:
        start = max(0, self._file.size - _END_SEARCH)
        tail = self._file.read_at(start, _END_SEARCH)
        at = len(tail)
        while (at := tail.rfind(b"PK\5\6", 0, at)) >= 0:
            record = tail[at : at + _END.size]
            if len(record) < _END.size:
                continue
            _, disk, _, _, _, size, offset, comment = _END.unpack(record)
            # A comment that is shorter than announced has lost nothing of the files.
            is_whole = at + _END.size + comment <= len(tail) or (
                size <= start + at and self._file.read_at(start + at - size, 4) == b"PK\1\2"
            )
            if is_whole and self._is_own(start + at, disk, size, offset):
                return start + at, record
        raise Truncated

    def _is_own(self, end: int, disk: int, size: int, offset: int) -> bool:
        """A cut-off zip may end in the directory of a zip stored inside it."""
        if disk or 0xFFFFFFFF in (size, offset):
            return True
        begins = end - size - offset
        has_zip64 = end >= 20 and self._file.read_at(end - 20, 4) == b"PK\6\7"
        if has_zip64:
            begins -= _END64.size + _LOCATOR64.size
        if begins <= 4:
            return True
        is_stored_zip = self._file.read_at(begins, 4) in (b"PK\3\4", b"PK\5\6")
        return not (is_stored_zip and self._file.read_at(0, 2) == b"PK")

    def __iter__(self) -> Iterator[ZipMember]:
        start = self._start + self._shift
        reader = ChunkReader(self._file.chunks(start, self._end - start))
        count = 0
        while reader.position < self._size or reader.peek(4) == b"PK\1\2":
            try:
                yield self._member(reader)
            except (struct.error, IndexError, Truncated):
                raise Malformed("its directory is invalid") from None
            count += 1
        # Old writers let the count overflow.
        if count % 65536 != self.count % 65536 and self.count != 0xFFFF:
            raise Malformed("its directory is incomplete")

    def _member(self, reader: ChunkReader) -> ZipMember:
        fields = _CENTRAL.unpack(reader.exactly(_CENTRAL.size))
        signature, _, host, _, flags, method, dos_time, dos_date, crc, packed, size = fields[:11]
        name_size, extra_size, comment_size, disk, _, attributes, offset = fields[11:]
        if signature != b"PK\1\2":
            raise Malformed("its directory is invalid")
        name = reader.exactly(name_size)
        extras = _extras(reader.exactly(extra_size))
        reader.exactly(comment_size)
        if _ZIP64 in extras:
            wide = ChunkReader([extras[_ZIP64]])
            size, packed, offset = (
                int.from_bytes(wide.exactly(8), "little") if value == 0xFFFFFFFF else value
                for value in (size, packed, offset)
            )
            if disk == 0xFFFF:
                disk = int.from_bytes(wide.exactly(4), "little")
        if _AES in extras:
            version, method = struct.unpack_from("<H3xH", extras[_AES])
            crc = None if version == 2 else crc
        return ZipMember(
            name=name,
            flags=flags,
            method=method,
            crc=crc,
            packed_size=packed,
            size=size,
            offset=offset + (self._file.starts[disk] if self.is_split else self._shift),
            dos_date=dos_date,
            dos_time=dos_time,
            unix_mode=attributes >> 16 if host in _UNIX_HOSTS else 0,
            is_dos_folder=bool(attributes & 0x10),
            extras=extras,
        )

    def packed_data(self, member: ZipMember) -> Chunks:
        header = self._file.read_at(member.offset, _LOCAL.size) if member.offset >= 0 else b""
        if len(header) < _LOCAL.size or not header.startswith(b"PK\3\4"):
            raise Malformed("an entry is not where its directory says")
        _, name_size, extra_size = _LOCAL.unpack(header)
        start = member.offset + _LOCAL.size + name_size + extra_size
        return self._file.chunks(start, member.packed_size)


def _extras(data: bytes) -> dict[int, bytes]:
    extras, at = {}, 0
    while at + 4 <= len(data):
        kind, size = struct.unpack_from("<HH", data, at)
        extras[kind] = data[at + 4 : at + 4 + size]
        at += 4 + size
    return extras

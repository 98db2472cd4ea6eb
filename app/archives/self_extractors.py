"""Finds the archive that follows a self-extractor's program."""

import re
import struct
import zlib
from pathlib import Path

from app.archives.formats import Format
from app.archives.streams import JoinedFile
from app.archives.zip_directory import has_zip_end

_PROGRAM = re.compile(rb"MZ|\x7fELF|#!|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe")
_LONGEST_PROGRAM = 8 * 1024 * 1024
# The program holds the bare signatures too, so the header after each is checked.
_START = re.compile(
    rb"7z\xbc\xaf\x27\x1c\0|Rar!\x1a\x07(\0..\x73|\x01\0.{5})"
    rb"|MSCF\0{4}.{4}\0{4}.{4}\0{4}\x03\x01"
    rb"|-lh[0-7d]-.{12}([\0-\x3f][\0\x01]|\x20\x02)",
    re.DOTALL,
)
_FORMATS = {b"7z": Format.SEVEN_ZIP, b"Ra": Format.RAR, b"MS": Format.CAB, b"-l": Format.LZH}
_LONGEST_SIGNATURE = 64 * 1024  # Authenticode's, which follows the archive.
_7Z_SETUP = b";!@Install"  # 7-Zip's installer module looks for this, and so holds it.
_RAR_SETUP = re.compile(rb"(?i)(pre)?setup=")  # In the archive's comment, which comes first.
# Launchers, games and frozen scripts end in a zip too, so the program must identify itself.
_SAYS_SELF_EXTRACTOR = re.compile(rb"(?i)self[- ]?extract|(unzip|pk|win ?rar )sfx")


def is_plain_self_extractor(path: Path) -> bool:
    """Whether the program only unpacks its archive. An installer is wanted as it is."""
    with JoinedFile([path]) as file:
        if not _PROGRAM.match(file.read_at(0, 4)):
            return False
        found, start = find_archive(file) or (None, 0)
        if found is Format.SEVEN_ZIP:
            offset, size = struct.unpack("<QQ", file.read_at(start + 12, 16))
            following = file.size - (start + 32 + offset + size)
            return following < _LONGEST_SIGNATURE and _7Z_SETUP not in file.read_at(0, start)
        if found is Format.RAR:
            return not _RAR_SETUP.search(file.read_at(start, 1024))
        if found:
            return found is Format.LZH  # A cab in a program is an installer's.
        program = file.read_at(0, _LONGEST_PROGRAM // 8).replace(b"\0", b"")  # UTF-16 or not
        return bool(_SAYS_SELF_EXTRACTOR.search(program)) and has_zip_end(file)


def find_archive(file: JoinedFile, name: str = "") -> tuple[Format, int] | None:
    """Its format and offset. A zip is not looked for, since it is read from its end."""
    if not (name.lower().endswith((".sfx", ".exe")) or _PROGRAM.match(file.read_at(0, 4))):
        return None
    head = file.read_at(0, min(_LONGEST_PROGRAM, file.sizes[0]))
    for match in _START.finditer(head, 4):
        found, start = _FORMATS[match[0][:2]], match.start()
        if found is Format.LZH:
            start -= 2  # The header's size and sum come before its signature.
        if _has_valid_header(found, head[start : start + 512]):
            return None if _is_zip_member(head, start) else (found, start)
    return None


def _is_zip_member(head: bytes, start: int) -> bool:
    if (at := head.rfind(b"PK\3\4", 0, max(start - 26, 0))) < 0:
        return False
    name_size, extra_size = struct.unpack_from("<HH", head, at + 26)
    return bool(0 <= start - (at + 30 + name_size + extra_size) <= 5)  # Deflate may add 5 bytes.


def _has_valid_header(found: Format, data: bytes) -> bool:
    if found is Format.SEVEN_ZIP:
        return zlib.crc32(data[12:32]) == int.from_bytes(data[8:12], "little")
    if found is Format.RAR and data[6]:
        return zlib.crc32(data[12 : 13 + data[12]]) == int.from_bytes(data[8:12], "little")
    if found is Format.RAR:
        return zlib.crc32(data[9:20]) & 0xFFFF == int.from_bytes(data[7:9], "little")
    if found is Format.LZH and data[20] < 2:  # Later levels have no sum there.
        return data[0] > 21 and sum(data[2 : 2 + data[0]]) & 0xFF == data[1]
    return True

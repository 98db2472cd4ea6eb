"""Checks a file against the sizes that its container declares, without FFmpeg."""

import re
import struct
from pathlib import Path
from typing import BinaryIO

from app.media.errors import BrokenMedia
from app.media.mp4 import boxes, sniff

_CLUSTER = b"\x1f\x43\xb6\x75"
_MATROSKA_BODY = (0x18538067, 0x1F43B675, 0xA0, 0xA3)  # Segment, cluster and the two blocks.
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
# What a program that writes to a pipe puts in place of a size.
_UNKNOWN_SIZES = (0, 0x7FFF_FFFF, 0x7FFF_F024, 0x8000_0024, 0xFFFF_FFFF)


def ensure_whole(path: Path, *, by_index: bool = False) -> None:
    """Raise unless it holds every byte that it says it has.

    `by_index` skips a plain MP4's `mdat` size, for a caller that checks the more exact index.
    """
    start, head, _ = sniff.after_id3(path)
    if not (head or start):
        raise BrokenMedia("the file is empty")
    if sniff.is_text(head):
        raise BrokenMedia(sniff.TEXT_FOR_MEDIA)
    size = path.stat().st_size
    with path.open("rb") as file:
        is_mp4 = sniff.is_mp4(head) and not start
        declared = (
            _mp4_end(file, size, by_index) if is_mp4 else _stated_end(file, head, start, size)
        )
    if declared > size:
        raise BrokenMedia(f"it is cut short at {size} of {declared} bytes")


def ends_abruptly(path: Path) -> bool:
    """Whether a format that declares no size stops in the middle of a unit.

    A recording that was switched off ends like that too, so this alone proves no loss.
    """
    start, head, _ = sniff.after_id3(path)
    size = path.stat().st_size
    with path.open("rb") as file:
        if sniff.is_transport_stream(head):
            spare = (size - start) % sniff.TS_PACKET
            return bool(spare) and _read(file, size - spare, 1) == b"G"
        if head.startswith(sniff.MATROSKA):
            return _matroska_end(file, size, into_unsized=True) > size
        if head.startswith(b"OggS"):
            return not _last_ogg_page(file, size)[1]
        if re.match(rb"\xff[\xf0\xf1\xf8\xf9]", head):
            return _adts_end(file, start, size) > size
        return head.startswith(b"\0\0\1\xba") and _program_stream_end(file, size) > size


def _stated_end(file: BinaryIO, head: bytes, start: int, size: int) -> int:
    if head.startswith((sniff.MATROSKA, _CLUSTER)):
        return _matroska_end(file, size, into_unsized=False)
    if head.startswith((b"RIFF", b"FORM")):
        # Some writers count the header in.
        return _chunks_end(file, start) - (44 if head[8:12] == b"WAVE" else 8)
    if head.startswith(b"OggS"):
        return _last_ogg_page(file, size)[0]
    if head.startswith(b"FLV\1"):
        return _flv_end(file, size)
    if (at := head.find(_ASF_PROPERTIES)) > 0 and len(head) > at + 88:
        is_broadcast = head[at + 88] & 1
        return 0 if is_broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
    if xing := re.match(rb"\xff.{12,35}(?:Xing|Info)\0\0\0[\3\7\x0b\x0f]....(....)", head, re.S):
        return int.from_bytes(xing[1])  # Encoders differ on whether tags count.
    return 0


def _mp4_end(file: BinaryIO, size: int, by_index: bool) -> int:
    end = indexed = 0
    has_fragments = has_index = awaits_media = False
    for box in boxes.boxes(file):
        has_index |= box.kind == b"moov"
        if box.kind == b"mdat" and by_index and has_index and not has_fragments:
            continue
        if box.kind in (b"mdat", b"moof", b"moov"):
            end, awaits_media = box.end, box.kind == b"moof"
            has_fragments |= awaits_media
        elif box.kind == b"sidx":
            indexed = max(indexed, boxes.indexed_end(file, box))
    if awaits_media and end <= size:
        raise BrokenMedia("it is cut short after a fragment's header")
    return max(end, indexed if has_fragments else 0)


def _matroska_end(file: BinaryIO, size: int, *, into_unsized: bool) -> int:
    offset = 0
    while offset < size:
        header = _read(file, offset, 12).ljust(20, b"\1")
        id_width = 9 - header[0].bit_length()
        width = 9 - header[id_width].bit_length()
        if id_width > 4 or width > 8:
            break
        unsized = (1 << 7 * width) - 1
        length = int.from_bytes(header[id_width : id_width + width]) & unsized
        if length == unsized and not into_unsized:
            break
        offset += id_width + width + (0 if length == unsized else length)
        if offset > size and int.from_bytes(header[:id_width]) in _MATROSKA_BODY:
            return offset
    return 0


def _chunks_end(file: BinaryIO, offset: int) -> int:
    """A large AVI is several RIFF chunks. Writers differ on a last byte of padding."""
    while (header := _read(file, offset, 8))[:4] in (b"RIFF", b"FORM") and len(header) == 8:
        (length,) = struct.unpack("<I" if header[0] == ord("R") else ">I", header[4:])
        if length in _UNKNOWN_SIZES:
            return 0
        offset += 8 + length + length % 2
    return offset


def _last_ogg_page(file: BinaryIO, size: int) -> tuple[int, bool]:
    """Where it ends, and whether it closes its stream."""
    start = max(size - 66_000, 0)
    tail = _read(file, start, 66_000)
    at = tail.rfind(b"OggS\0")
    if at < 0:
        return 0, True
    page = tail[at:].ljust(27, b"\0")
    return start + at + 27 + page[26] + sum(page[27 : 27 + page[26]]), bool(page[5] & 4)


def _flv_end(file: BinaryIO, size: int) -> int:
    offset = 13
    while offset < size and (tag := _read(file, offset, 4))[0] in (8, 9, 18):
        offset += 15 + int.from_bytes(tag[1:])
    return offset - 4  # The size that follows the last tag is often left out.


def _adts_end(file: BinaryIO, offset: int, size: int) -> int:
    while offset < size and (header := _read(file, offset, 6))[0] == 0xFF:
        offset += max(int.from_bytes(header[3:]) >> 5 & 0x1FFF, 7)
    return offset


def _program_stream_end(file: BinaryIO, size: int) -> int:
    start = max(size - 66_000, 0)
    tail = _read(file, start, 66_000)
    packet = re.compile(rb"\0\0\x01[\xbb-\xef](..)", re.DOTALL)
    end = max(tail.rfind(b"\0\0\1\xba"), 0)
    while found := packet.search(tail, end):
        end = found.end() + int.from_bytes(found[1])
    return start + end


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)

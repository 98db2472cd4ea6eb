"""Tells what some bytes are by how they start, without FFmpeg."""

import re
from pathlib import Path

HEAD_BYTES = 4096
TS_PACKET = 188
TEXT_FOR_MEDIA = "the server sent a web page or other text in its place"
MATROSKA = b"\x1a\x45\xdf\xa3"

_FIRST_BOXES = (b"ftyp", b"styp", b"moov", b"moof", b"mdat", b"sidx", b"emsg", b"prft", b"free")
_OTHER_VIDEO = (MATROSKA, b"OggS", b"FLV\x01")
_OTHER_MEDIA = re.compile(
    rb"RIFF....(AVI |WAVE)|FORM....AIF|\x30\x26\xb2\x75|\0\0\x01[\xb3\xba]|\x06\x0e\x2b\x34"
    rb"|\.RMF|nut/|DKIF|YUV4MPEG|ID3|fLaC|caff|#!AMR|wvpk|\x0b\x77|\xff[\xe2\xe3\xf0-\xfd]",
    re.DOTALL,
)
_IMAGES = (b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"BM", b"RIFF")
_HIDDEN_MEDIA = re.compile(rb"(?:\x47.{187}){4}\x47|\0\0..(?:[fs]typ|moof|sidx)", re.DOTALL)
_ID3_CLOCK = re.compile(rb"com\.apple\.streaming\.transportStreamTimestamp\0(.{8})", re.DOTALL)


def head_of(path: Path, start: int = 0, size: int = HEAD_BYTES) -> bytes:
    with path.open("rb", buffering=0) as file:
        file.seek(start)
        return file.read(size)


def is_mp4(head: bytes) -> bool:
    return head[4:8] in _FIRST_BOXES


def is_transport_stream(head: bytes) -> bool:
    return len(head) >= TS_PACKET and set(head[:HEAD_BYTES:TS_PACKET]) == {0x47}


def is_video(head: bytes) -> bool:
    return is_mp4(head) or is_transport_stream(head) or head.startswith(_OTHER_VIDEO)


def is_media(head: bytes) -> bool:
    """Whether it starts like a common container of video or audio. FFmpeg knows more."""
    return is_video(head) or bool(_OTHER_MEDIA.match(head))


def is_text(head: bytes) -> bool:
    """Whether the server sent a page or an API's answer instead of media."""
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
    return start in (b"<", b"{", b"[") and b"\0" not in head


def image_prefix_length(path: Path, head: bytes) -> int:
    """Some hosts put a small image in front of each segment, to store it on an image service."""
    if not head.startswith(_IMAGES) or is_media(head):
        return 0
    found = _HIDDEN_MEDIA.search(head_of(path, size=1024 * 1024))
    return found.start() if found else 0


def after_id3(path: Path) -> tuple[int, bytes, float | None]:
    """Where the media starts, its head, and the time that HLS's packed audio gives it in a tag."""
    start, clock_s = 0, None
    while (head := head_of(path, start)).startswith(b"ID3") and len(head) >= 10:
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
        if stamp := _ID3_CLOCK.search(head[: 10 + size]):
            clock_s = int.from_bytes(stamp[1]) / 90_000
        start += size + (20 if head[5] & 0x10 else 10)
    return start, head, clock_s

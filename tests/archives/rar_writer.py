"""Writes uncompressed RAR archives, since no free program does."""

import hashlib
import struct
import zlib

from Cryptodome.Cipher import AES

MTIME = 1_500_000_000
SYMLINK, HARD_LINK, COPY = 1, 4, 5


def _number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _block(kind, body, extra=b"", data=None, flags=0):
    sizes = (_number(len(extra)) if extra else b"") + (b"" if data is None else _number(len(data)))
    flags |= bool(extra) | (data is not None) << 1
    header = _number(kind) + _number(flags) + sizes + body + extra
    header = _number(len(header)) + header
    return struct.pack("<I", zlib.crc32(header)) + header, data or b""


def member(name, data=b"", mode=0o100644, link=None, size=None, piece=None):
    """`link` is (kind, target); `piece` is the slice of `data` that this volume holds."""
    extra = b""
    if link:
        record = bytes([5, link[0], 0, len(link[1])]) + link[1].encode()
        extra = _number(len(record)) + record
    start, end = piece or (0, len(data))
    checked = data[start:end] if end < len(data) else data
    is_folder = mode >> 12 == 4
    body = _number(2 | is_folder | (0 if link else 4))
    body += _number(len(data) if size is None else size) + _number(mode) + struct.pack("<I", MTIME)
    body += b"" if link else struct.pack("<I", zlib.crc32(checked))
    body += b"\0\1" + _number(len(name.encode())) + name.encode()
    return _block(2, body, extra, data[start:end], (start > 0) << 3 | (end < len(data)) << 4)


def rar5(*members, number=None, is_last=True, password=None):
    main = b"\0" if number is None else b"\3" + _number(number) if number else b"\1"
    blocks = [_block(1, main), *members, _block(5, bytes([not is_last]))]
    if password:
        blocks = _hide_headers(blocks, password)
    return b"Rar!\x1a\x07\x01\x00" + b"".join(header + data for header, data in blocks)


def _hide_headers(blocks, password):
    salt = vector = bytes(16)
    key = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 2)
    yield _block(4, b"\0\0\1" + salt)
    for header, data in blocks:
        padded = header + bytes(-len(header) % 16)
        yield vector + AES.new(key, AES.MODE_CBC, vector).encrypt(padded), data


def rar5_set(stem, name, data, count, password=None):
    edges = [len(data) * index // count for index in range(count + 1)]
    return {
        f"{stem}.part{index + 1}.rar": rar5(
            member(name, data, piece=edges[index : index + 2]),
            number=index,
            is_last=index == count - 1,
            password=password,
        )
        for index in range(count)
    }


def rar4(files):
    """Names are bytes, in no stated encoding."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    made = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, data in files.items():
        fields = (len(data), len(data), 2, zlib.crc32(data), 0x4A210000, 29, 0x30, len(name), 0x20)
        made += block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + name) + data
    return made + block(0x7B, 0x4000, b"")

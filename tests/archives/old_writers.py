"""Writes uncompressed cab and lzh archives, and tar headers that `tarfile` would not."""

import struct
import tarfile

from tests.archives.support import tar_member

END_MARK = bytes(1024)


def cab(files):
    """Names are bytes, in no stated encoding."""
    table, content = b"", b""
    for name, data in files.items():
        table += struct.pack("<IIHHHH", len(data), len(content), 0, 0x4A21, 0, 0x20) + name + b"\0"
        content += data
    sizes = struct.pack("<HH", len(content), len(content))
    checksum = int.from_bytes(sizes, "little")
    for at in range(0, len(content), 4):
        word = content[at : at + 4]
        checksum ^= int.from_bytes(word, "little" if len(word) == 4 else "big")
    start = 44 + len(table)
    fields = (start + 8 + len(content), 44, 3, 1, 1, len(files), start, 1)
    header = b"MSCF" + struct.pack("<4xI4xI4xBBHH6xIH2x", *fields)
    return header + table + struct.pack("<I", checksum) + sizes + content


def lzh(files):
    made = b""
    for name, data in files.items():
        crc = 0
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
        fields = (len(data), len(data), 0x4A210000, 0x20, 0, len(name))
        header = b"-lh0-" + struct.pack("<IIIBBB", *fields) + name + struct.pack("<H", crc)
        made += bytes([len(header), sum(header) & 0xFF]) + header + data
    return made + b"\0"


def tar_entry(name, data=b"", patches=(), **fields):
    """`patches` are (offset, bytes) in the header."""
    header = bytearray(tar_member(name, data, **fields)[0].tobuf(tarfile.USTAR_FORMAT))
    for at, value in (*patches, (148, b" " * 8)):
        header[at : at + len(value)] = value
    header[148:156] = b"%06o\0 " % sum(header)
    return bytes(header) + data + bytes(-len(data) % 512)


def pax_entry(*records, kind=tarfile.XHDTYPE):
    lines = (b"%02d %s\n" % (len(record) + 4, record) for record in records)
    return tar_entry("pax", b"".join(lines), type=kind)

"""The two kinds of zip encryption: WinZip's AES and PKWARE's traditional cipher."""

import hashlib
import hmac
import zlib

from Cryptodome.Cipher import AES
from Cryptodome.Util import Counter

from app.archives.failures import BadPassword, Damaged
from app.archives.streams import ChunkReader, Chunks
from app.archives.zip_directory import ZipMember

_MAC_SIZE = 10
_CRC_TABLE = [zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)]


def decrypt(member: ZipMember, source: ChunkReader, password: bytes) -> Chunks:
    if member.aes_strength is None:
        return _traditional(member, source, password)
    if member.aes_strength not in (1, 2, 3):
        raise Damaged("its encryption settings are invalid")
    return _aes(member, source, password, 8 + 8 * member.aes_strength)


def _aes(member: ZipMember, source: ChunkReader, password: bytes, key_size: int) -> Chunks:
    salt, check = source.exactly(key_size // 2), source.exactly(2)
    keys = hashlib.pbkdf2_hmac("sha1", password, salt, 1000, 2 * key_size + 2)
    if keys[-2:] != check:
        raise BadPassword
    cipher = AES.new(keys[:key_size], AES.MODE_CTR, counter=Counter.new(128, little_endian=True))
    mac = hmac.new(keys[key_size:-2], digestmod="sha1")
    for chunk in source.take(member.packed_size - source.position - _MAC_SIZE):
        mac.update(chunk)
        yield cipher.decrypt(chunk)
    if mac.digest()[:_MAC_SIZE] != source.exactly(_MAC_SIZE):
        raise Damaged("an entry's authentication code is wrong")


def _traditional(member: ZipMember, source: ChunkReader, password: bytes) -> Chunks:
    has_late_crc = member.flags & 0x08
    check = member.dos_time >> 8 if has_late_crc else (member.crc or 0) >> 24
    cipher = _TraditionalCipher(password)
    if cipher.run(source.exactly(12))[-1] != check:
        raise BadPassword
    return map(cipher.run, source.rest())


class _TraditionalCipher:
    def __init__(self, password: bytes) -> None:
        self._keys = (0x12345678, 0x23456789, 0x34567890)
        self.run(password, is_plain=True)

    def run(self, data: bytes, is_plain: bool = False) -> bytes:
        first, second, third = self._keys
        table, plain = _CRC_TABLE, bytearray()
        for byte in data:
            if not is_plain:
                low = third & 0xFFFF | 2
                byte ^= (low * (low ^ 1)) >> 8 & 0xFF
            plain.append(byte)
            first = first >> 8 ^ table[(first ^ byte) & 0xFF]
            second = ((second + (first & 0xFF)) * 134775813 + 1) & 0xFFFFFFFF
            third = third >> 8 ^ table[(third ^ second >> 24) & 0xFF]
        self._keys = (first, second, third)
        return bytes(plain)

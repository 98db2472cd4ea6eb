"""Zip. We read its directory ourselves, and Python or 7-Zip decodes the data."""

import struct
from collections.abc import Callable
from contextlib import suppress

from app.archives import decoders
from app.archives.engine import Unpacking
from app.archives.entries import ArchiveMember, MemberKind, kind_of
from app.archives.failures import BadPassword, Damaged, Declined, Malformed
from app.archives.seven_zip_program import LINK_STEM, SevenZip, find_programs
from app.archives.streams import ChunkReader, Chunks, drain, verified
from app.archives.zip_directory import ZipDirectory, ZipMember

_STRONG_ENCRYPTION = 0x40
_SLOW_CIPHER_BYTES = 128 * 1024  # Python undoes the traditional cipher one byte at a time.
_PASSWORD_ENCODINGS = ("cp437", "cp1252", "cp932", "gbk", "cp866", "cp1251", "cp949", "cp950")


def _lzma(source: ChunkReader, size: int) -> Chunks:
    (length,) = struct.unpack("<2xH", source.exactly(4))
    return decoders.lzma1(source, source.exactly(length), size)


_METHODS: dict[int, Callable[[ChunkReader, int], Chunks]] = {
    0: lambda source, _: source.rest(),
    8: lambda source, _: decoders.deflate(source),
    9: lambda source, _: decoders.deflate64(source),
    12: lambda source, _: decoders.bzip2(source),
    14: _lzma,
    20: lambda source, _: decoders.zstd(source),
    93: lambda source, _: decoders.zstd(source),
    95: lambda source, _: decoders.xz(source),
}


def _unsupported_feature(member: ZipMember) -> str | None:
    if member.flags & _STRONG_ENCRYPTION:
        return "PKWARE's strong encryption"
    if member.size and member.method not in _METHODS:
        return f"zip compression method {member.method}"
    return None


def _prepare(job: Unpacking, directory: ZipDirectory) -> None:
    job.budget.expect(0, directory.count)
    size = count = 0
    for member in directory:
        if member.is_encrypted and not job.password:
            raise BadPassword
        size, count = size + member.size, count + 1
    job.declare(size, count)
    job.names.guess_from(member.unicode_name or member.name for member in directory)


def _entry(job: Unpacking, member: ZipMember) -> ArchiveMember:
    marked = member.unicode_name
    name = job.names.decode_marked(marked) if marked else job.names.decode(member.name)
    name = name.replace("\\", "/").partition("\0")[0]
    kind = kind_of(member.unix_mode, member.size)
    if name.endswith("/") or (not member.size and member.is_dos_folder):
        kind = MemberKind.FOLDER
    elif kind is MemberKind.SPECIAL or (member.size and kind is MemberKind.FOLDER):
        kind = MemberKind.FILE
    # A folder with a file's mode comes from a writer that gives every entry the same one.
    has_file_mode = kind is MemberKind.FOLDER and not member.unix_mode & 0o100
    return ArchiveMember(
        name, kind, member.size, None if has_file_mode else member.unix_mode, member.mtime_ns
    )


def unpack(job: Unpacking) -> None:
    directory = ZipDirectory(job.file)
    if method := next(filter(None, map(_unsupported_feature, directory)), None):
        raise Declined(method)
    _prepare(job, directory)
    spellings = _spellings(job.password or "", job.names.encoding)
    is_password_proven = False
    for member in directory:
        try:
            _add(job, directory, member, spellings)
        except Damaged:
            # One wrong password in 256 passes the traditional cipher's own check.
            if member.is_encrypted and not member.aes_strength and not is_password_proven:
                raise BadPassword(certain=False) from None
            raise
        is_password_proven |= member.is_encrypted and member.size > 0


def unpack_with_seven_zip(job: Unpacking) -> None:
    """For data that Python cannot decode, or only far more slowly.

    Names, modes and times still come from our reader, since 7-Zip leaves legacy names undecoded.
    """
    directory = ZipDirectory(job.file)
    is_needed, enciphered = False, 0
    for member in directory:
        is_needed |= _unsupported_feature(member) is not None
        enciphered += member.packed_size if member.is_encrypted and not member.aes_strength else 0
    # 7-Zip tries only one spelling of a password.
    is_faster = enciphered > _SLOW_CIPHER_BYTES and (job.password or "").isascii()
    if not (is_needed or is_faster) or not (programs := find_programs(job.request.seven_zip)):
        raise Declined
    _prepare(job, directory)
    names = None
    if directory.is_split:
        names = [*(f"{LINK_STEM}.z{n:02}" for n in range(1, len(job.volumes))), f"{LINK_STEM}.zip"]
    with SevenZip(programs[0], job, names).output("x", "-so") as data:
        for member in directory:
            entry = _entry(job, member)
            job.add(entry, verified(data.take(entry.size), entry.name, entry.size, member.crc))


def _add(
    job: Unpacking, directory: ZipDirectory, member: ZipMember, spellings: list[bytes]
) -> None:
    """The spelling of the password that works moves to the front, for the next member."""
    entry = _entry(job, member)
    failure: Exception = BadPassword()
    for spelling in spellings if member.is_encrypted else spellings[:1]:
        data = _data(directory, member, spelling)
        try:
            job.add(entry, verified(data, entry.name, member.size, member.crc))
        except BadPassword:
            continue
        except Damaged as damage:  # A wrong spelling can pass the cipher's own check.
            failure = damage
        else:
            spellings.sort(key=lambda other: other != spelling)
            return
    raise failure


def _data(directory: ZipDirectory, member: ZipMember, password: bytes) -> Chunks:
    if not member.size and not member.crc:
        return
    source = ChunkReader(directory.packed_data(member))
    if member.is_encrypted:
        # Loading the ciphers takes longer than unpacking most zips.
        from app.archives.zip_crypto import decrypt

        source = ChunkReader(decrypt(member, source, password))
    if member.method not in _METHODS:
        raise Malformed("its directory is invalid")
    yield from _METHODS[member.method](source, member.size)
    drain(source.rest())  # AES is authenticated at the very end.


def _spellings(password: str, name_encoding: str | None) -> list[bytes]:
    """Zip does not say how a password becomes bytes; Windows programs use the local code page."""
    spellings = [password.encode("utf-8", "surrogateescape")]
    if not password.isascii():
        for encoding in filter(None, (name_encoding, *_PASSWORD_ENCODINGS)):
            with suppress(UnicodeError):
                spellings.append(password.encode(encoding))
    return list(dict.fromkeys(spellings))

"""Zip, by our own reading of its directory."""

import struct
from collections.abc import Callable
from contextlib import suppress

from app.archives import decoders
from app.archives.engine import Unpacking
from app.archives.entries import ArchiveMember, MemberKind, kind_of
from app.archives.failures import BadPassword, Damaged, Declined, Malformed
from app.archives.streams import ChunkReader, Chunks, drain, verified
from app.archives.zip_directory import ZipDirectory, ZipMember

_STRONG_ENCRYPTION = 0x40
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


def lacking(member: ZipMember) -> str | None:
    if member.flags & _STRONG_ENCRYPTION:
        return "PKWARE's strong encryption"
    if member.size and member.method not in _METHODS:
        return f"zip compression method {member.method}"
    return None


def prepare(job: Unpacking, directory: ZipDirectory) -> None:
    job.budget.expect(0, directory.count)
    size = count = 0
    for member in directory:
        if member.is_encrypted and not job.password:
            raise BadPassword
        size, count = size + member.size, count + 1
    job.declare(size, count)
    job.names.survey(member.unicode_name or member.name for member in directory)


def entry_of(job: Unpacking, member: ZipMember) -> ArchiveMember:
    marked = member.unicode_name
    name = job.names.decode_marked(marked) if marked else job.names.decode(member.name)
    name = name.replace("\\", "/").partition("\0")[0]
    kind = kind_of(member.unix_mode, member.size)
    if name.endswith("/") or (not member.size and member.is_dos_folder):
        kind = MemberKind.FOLDER
    elif kind is MemberKind.SPECIAL or (member.size and kind is MemberKind.FOLDER):
        kind = MemberKind.FILE
    # A folder with a file's mode comes from a writer that gives every entry the same one.
    is_misfit = kind is MemberKind.FOLDER and not member.unix_mode & 0o100
    return ArchiveMember(
        name, kind, member.size, None if is_misfit else member.unix_mode, member.mtime_ns
    )


def unpack(job: Unpacking) -> None:
    directory = ZipDirectory(job.file)
    if method := next(filter(None, map(lacking, directory)), None):
        raise Declined(method)
    prepare(job, directory)
    spellings = _spellings(job.password or "", job.names.encoding)
    is_password_proven = False
    for member in directory:
        entry = entry_of(job, member)
        fitting = _fitting(directory, member, spellings)
        data = verified(_data(directory, member, fitting), entry.name, member.size, member.crc)
        try:
            job.add(entry, data)
        except Damaged:
            # One wrong password in 256 passes the traditional cipher's own check.
            if member.is_encrypted and not member.aes_strength and not is_password_proven:
                raise BadPassword(certain=False) from None
            raise
        is_password_proven |= member.is_encrypted and member.size > 0


def _fitting(directory: ZipDirectory, member: ZipMember, spellings: list[bytes]) -> list[bytes]:
    """Where several spellings pass the traditional cipher's check, the member's CRC decides."""
    if len(spellings) == 1 or not member.is_encrypted or member.aes_strength or not member.size:
        return spellings
    from app.archives.zip_crypto import decrypt

    passing = []
    for spelling in spellings:
        with suppress(BadPassword):
            decrypt(member, ChunkReader(directory.packed_data(member)), [spelling])
            passing.append(spelling)
    for spelling in passing[:-1]:
        with suppress(Damaged):
            drain(verified(_data(directory, member, [spelling]), "", member.size, member.crc))
            return [spelling]
    return passing[-1:]


def _data(directory: ZipDirectory, member: ZipMember, spellings: list[bytes]) -> Chunks:
    if not member.size and not member.crc:
        return
    source = ChunkReader(directory.packed_data(member))
    if member.is_encrypted:
        # Loading the ciphers takes longer than unpacking most zips.
        from app.archives.zip_crypto import decrypt

        source = ChunkReader(decrypt(member, source, spellings))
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

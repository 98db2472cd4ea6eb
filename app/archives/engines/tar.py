"""Tar, and the compressors that hold either a tar or one file. All are read in a single pass."""

import tarfile
from collections.abc import Callable, Iterator
from typing import IO, cast

from app.archives.content import (
    check_single_zero_block,
    content_of,
    finish_tar,
    holds_tar,
    missing_end_mark,
)
from app.archives.engine import EngineReport, Unpacking
from app.archives.entries import ArchiveMember, MemberKind
from app.archives.failures import Declined, Malformed, Truncated
from app.archives.formats import Format
from app.archives.names import is_utf8
from app.archives.streams import BLOCK, ChunkReader, Chunks, drain

_LONGEST_HEADER = 16 * 1024 * 1024
_GNU_FOLDER, _GNU_LABEL = b"D", b"V"


def unpack(job: Unpacking) -> None:
    unpack_content(job, lambda: content_of(job))


def unpack_content(job: Unpacking, read: Callable[[], ChunkReader]) -> None:
    """`read` starts decompressing. It is called again if the names' encoding must be guessed."""
    content = read()
    if not holds_tar(job, content):
        seconds = job.format is Format.GZIP and int.from_bytes(job.file.read_at(4, 4), "little")
        job.add(ArchiveMember("", mtime_ns=seconds * 10**9 or None), content.rest())
        return
    for tar, member in _members(job, content):
        if not (job.names.encoding or all(map(is_utf8, _legacy_names(member)))):
            again = _members(job, read())
            job.names.guess_from(raw for _, other in again for raw in _legacy_names(other))
        entry = _entry(job, member)
        job.add(entry, _data(tar, member, content) if entry.kind is MemberKind.FILE else ())
    finish_tar(job, content)


class _ForwardFile:
    """All that `tarfile` needs of a file, as long as the members are read in order."""

    def __init__(self, content: ChunkReader) -> None:
        self._content = content
        self.last_read = b""

    def read(self, size: int) -> bytes:
        if size > _LONGEST_HEADER:
            raise Malformed("an entry's header is too long")
        self.last_read = self._content.read(size)
        return self.last_read

    def tell(self) -> int:
        return self._content.position

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise Malformed("an entry's header is invalid")
        drain(self._content.take(position - self.tell()))

    def seekable(self) -> bool:
        return True


def _members(
    job: Unpacking, content: ChunkReader
) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    if not content.peek(1):
        return
    file = _ForwardFile(content)
    try:
        # As ASCII, only the names that a pax header gives as Unicode get decoded.
        tar = tarfile.TarFile(fileobj=cast(IO[bytes], file), encoding="ascii")
        while tar.offset and (member := tar.next()):  # Python 3.11.0 trips over an empty tar.
            vars(tar)["members"].clear()  # It would keep every header in memory.
            _drop_false_prefix(member, file.last_read)
            job.budget.check_size(member.size)
            _check_supported(tar, member)
            yield tar, member
    except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError) as error:
        if not content.peek(1):
            raise Truncated from error
        raise Malformed(f"an entry's header is invalid ({error})") from error
    # tarfile reports no error at a bad header, or where the file is cut.
    if 0 < len(file.last_read) < 512 and any(file.last_read):
        raise Truncated
    if not file.last_read:
        missing_end_mark(job)
    elif any(file.last_read):
        raise Malformed("an entry's header is invalid")
    elif job.format is Format.TAR:
        check_single_zero_block(content.peek(513))


def _drop_false_prefix(member: tarfile.TarInfo, header: bytes) -> None:
    """Only POSIX has a name's first part in this field. GNU keeps times there, and others junk."""
    prefix = header[345:500].partition(b"\0")[0].decode("ascii", "surrogateescape")
    if prefix and header[257:263] != b"ustar\0" and member.type not in tarfile.GNU_TYPES:
        member.name = member.name.removeprefix(f"{prefix}/")


def _check_supported(tar: tarfile.TarFile, member: tarfile.TarInfo) -> None:
    """tarfile takes whatever it does not know for a plain file."""
    if member.type not in (*tarfile.SUPPORTED_TYPES, _GNU_FOLDER, _GNU_LABEL):
        raise Declined(f"tar entries of type {member.type.decode('latin-1')!r}")
    if "SUN.holesdata" in member.pax_headers:
        raise Declined("Solaris's sparse files")
    if member.issparse() and "size" in member.pax_headers:
        # As GNU tar writes one with 8 GiB of data. tarfile takes that for the size with its holes.
        raise Declined("sparse files with two sizes")
    if "path" in tar.pax_headers or not member.pax_headers.get("path", "-"):
        raise Declined("an empty or global name in a pax header")
    if member.islnk() and member.size and member.pax_headers:
        raise Declined("hard links that hold data")
    if member.size < 0:
        raise Malformed("an entry's size is invalid")


def _data(tar: tarfile.TarFile, member: tarfile.TarInfo, content: ChunkReader) -> Chunks:
    if not member.issparse():
        yield from content.take(member.size)
        return

    file = tar.extractfile(member)
    assert file
    try:
        yield from iter(lambda: file.read(BLOCK), b"")
    except tarfile.ReadError:
        raise Truncated from None


def _raw(text: str) -> bytes | None:
    """The bytes of a name that `tarfile` could not decode."""
    try:
        return None if text.isascii() else text.encode("ascii", "surrogateescape")
    except UnicodeEncodeError:
        return None


def _legacy_names(member: tarfile.TarInfo) -> list[bytes]:
    return [raw for text in (member.name, member.linkname) if (raw := _raw(text))]


def _entry(job: Unpacking, member: tarfile.TarInfo) -> ArchiveMember:
    name, target = (
        job.names.decode(raw) if (raw := _raw(text)) else text
        for text in (member.name, member.linkname)
    )
    has_slash = member.pax_headers.get("path", name).endswith("/")
    if member.isdir() or member.type == _GNU_FOLDER or (member.isreg() and has_slash):
        kind = MemberKind.FOLDER
    elif member.issym():
        kind = MemberKind.SYMLINK
    elif member.islnk():
        kind = MemberKind.HARD_LINK
    elif member.isdev() or member.type == _GNU_LABEL:
        kind = MemberKind.SPECIAL
    else:
        kind = MemberKind.FILE
    mtime_ns = round(member.mtime * 10**6) * 1000 if abs(member.mtime) < 2**40 else None
    return ArchiveMember(name.partition("\0")[0], kind, member.size, member.mode, mtime_ns, target)


def describe(_: str | None) -> EngineReport:
    return EngineReport("standard library", True, "zip, tar, gzip, bzip2, xz, lzma, lzma86, zstd")

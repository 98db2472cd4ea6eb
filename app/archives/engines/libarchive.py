"""libarchive, for the formats that we have no reader for, and for what ours find malformed."""

import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress

from app.archives import libarchive_library, rar_headers
from app.archives.content import (
    check_single_zero_block,
    content_of,
    finish_tar,
    holds_tar,
    missing_end_mark,
)
from app.archives.engine import LIBARCHIVE, EngineReport, Unpacking
from app.archives.entries import ArchiveMember, MemberKind, kind_of
from app.archives.failures import Damaged, Declined, Malformed, Truncated
from app.archives.formats import Format
from app.archives.libarchive_library import Archive, Header, opened
from app.archives.streams import BLOCK, Chunks, verified
from app.archives.zip_directory import declared_count

_READERS = {
    Format.SEVEN_ZIP: "7zip",
    # Its other zip reader does without the directory, and so takes a cut zip for a whole one.
    Format.ZIP: "zip_seekable",
    Format.CAB: "cab",
    Format.LZH: "lha",
    Format.CPIO: "cpio",
    Format.AR: "ar",
    Format.ISO: "iso9660",
}
_TAR_BLOCK = 512


def unpack(job: Unpacking) -> None:
    if job.format not in _READERS:
        _unpack_tar(job)
        return
    charset = _charset(job) if job.format in (Format.CAB, Format.LZH) else None
    with opened(job.file, _READERS[job.format], charset=charset) as archive:
        found = 0
        for found, header in enumerate(archive.headers(), 1):  # noqa: B007 - it is the count
            if not (job.format is Format.AR and header.name in (b"/", b"//", b"/SYM64/")):
                job.add(_entry(job, header), _sized(archive, header))
        # It reports no error where an lzh or an ar is cut, and skips a zip's bad entries.
        if job.format is Format.LZH and job.file.read_at(archive.consumed, 1) != b"\0":
            job.tree.warn("END_UNCONFIRMED", job.name)
        if job.format is Format.AR and archive.consumed < job.file.size:
            raise Truncated
        if job.format is Format.ZIP and found % 65536 != declared_count(job.file) % 65536:
            raise Malformed("its directory is incomplete")


def unpack_rar(job: Unpacking) -> None:
    """For machines whose 7-Zip has no RAR decoder."""
    volumes = rar_headers.read_set(job.file)
    if any(volume.is_encrypted for volume in volumes):
        raise Declined("RAR encryption")
    if volumes[0].version == 4 and volumes[0].is_solid:
        raise Declined("solid RAR 4 compression")
    if any(volume.has_copies for volume in volumes):
        raise Declined("RAR's references to identical files")
    if any(volume.predates_rar3 for volume in volumes):
        raise Declined("features of RAR 2 or older")
    declared = sum(volume.entries for volume in volumes)
    legacy_names = rar_headers.legacy_names(volumes, job.names)
    crcs = [crc for volume in volumes for crc in volume.crcs]
    found = 0
    try:
        reader = "rar5" if volumes[0].version == 5 else "rar"
        with opened(job.file, reader) as archive:
            job.declare(sum(volume.size for volume in volumes), declared)
            for header in archive.headers():
                if name := legacy_names.get(found):
                    header = header._replace(name=name.encode())
                entry = _entry(job, header)
                if found < len(crcs):  # An entry too many is reported below.
                    job.add(entry, _rar_data(archive, entry, crcs[found], volumes[0].version))
                found += 1
    except Malformed as error:
        doubt = "it misreads some sound RAR files, which the full 7-Zip can read"
        raise Malformed(f"{error} (though {doubt})") from None
    if found != declared:
        raise Damaged(f"libarchive found {found} of its {declared} entries")


def _rar_data(archive: Archive, entry: ArchiveMember, crc: int | None, version: int) -> Chunks:
    if entry.kind is MemberKind.FILE:
        yield from verified(archive.data(), entry.name, entry.size, crc)
    elif entry.kind is MemberKind.SYMLINK and version == 4:
        # RAR 4 keeps a link's target as data, which libarchive reads without checking it.
        target = entry.target or ""
        if target.isascii() and zlib.crc32(target.encode()) != crc:
            raise Damaged(f"the checksum of {entry.name!r} is wrong")


def _unpack_tar(job: Unpacking) -> None:
    content = content_of(job)
    if not holds_tar(job, content):
        raise Declined
    with opened(content.rest(), "tar") as archive:
        end = 0
        for header in archive.headers():
            job.budget.check_size(header.size or 0)
            job.add(_entry(job, header), _sized(archive, header, may_end_in_hole=True))
            end = archive.consumed
        end += -end % _TAR_BLOCK
        mark_size = archive.consumed - end
    if mark_size < _TAR_BLOCK:
        missing_end_mark(job)
    elif mark_size == _TAR_BLOCK and job.format is Format.TAR:
        check_single_zero_block(job.file.read_at(end + _TAR_BLOCK, _TAR_BLOCK + 1))
    finish_tar(job, content)


def _sized(archive: Archive, header: Header, may_end_in_hole: bool = False) -> Chunks:
    left = header.size or 0
    if not header.symlink and not stat.S_ISDIR(header.mode):
        for chunk in archive.data():
            left -= len(chunk)
            yield chunk
        if header.size is not None and (left < 0 or (left and not may_end_in_hole)):
            raise Damaged(f"{header.name!r} is not of its declared size")
        for at in range(0, left, BLOCK):
            yield bytes(min(BLOCK, left - at))


def _charset(job: Unpacking) -> str:
    """These formats' names are converted by libarchive, so it must be told from what."""
    with opened(job.file, _READERS[job.format], charset="ISO-8859-1") as archive:
        job.names.guess_from(_raw_names(archive))
    job.names.encoding_used = job.names.encoding
    return job.names.encoding or "UTF-8"


def _raw_names(archive: Archive) -> Iterator[bytes]:
    for header in archive.headers():
        with suppress(UnicodeError):  # A name that is marked as Unicode.
            # It has made a slash of every backslash, even one that is half of a letter.
            yield header.name.decode().encode("latin-1").replace(b"/", b"\\")


def _entry(job: Unpacking, header: Header) -> ArchiveMember:
    size, link = header.size or 0, header.hard_link or header.symlink
    kind = MemberKind.HARD_LINK if header.hard_link else kind_of(header.mode, size)
    target = job.names.decode_marked(link) if link else None
    name = job.names.decode_marked(header.name)
    return ArchiveMember(name, kind, size, header.mode, header.mtime_ns, target)


def describe(_: str | None) -> EngineReport:
    uses = "lz4, lzip, .Z, cab, lzh, odd tars and most RAR"
    if version := libarchive_library.version():
        return EngineReport("libarchive", True, f"{version}, for {uses}")
    return EngineReport("libarchive", False, "not found", f"for {uses}, {LIBARCHIVE}")

"""Decompresses a stream, which holds a tar or one file, and checks how a tar ends."""

import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from app.archives import decoders
from app.archives.engine import Unpacking
from app.archives.failures import Damaged, Malformed, TrailingData, Truncated
from app.archives.formats import Format, has_tar_magic, is_tar_header, sniff_bytes
from app.archives.streams import ChunkReader, Chunks

_DECODERS: dict[Format, Callable[[ChunkReader], Chunks]] = {
    Format.TAR: ChunkReader.rest,
    Format.GZIP: decoders.gzip,
    Format.BZIP2: decoders.bzip2,
    Format.XZ: decoders.xz,
    Format.LZMA: decoders.lzma_file,
    Format.LZMA86: decoders.lzma86_file,
    Format.ZSTD: decoders.zstd,
}
_TAR_NAME = re.compile(r".*\.(tar(\.\w+)?|t[agxl]z|tbz2?|tzst|tlz4)", re.IGNORECASE | re.DOTALL)
# A mode, an owner and a group that are filled in, and the signature.
_POSIX_HEADER = re.compile(rb".{100}(?:[^\0 ].{7}){3}.{133}ustar", re.DOTALL)
_EMPTY_TAR_SIZE = 10240
_MOST_RECOMPRESSIONS = 3


def content_of(job: Unpacking) -> ChunkReader:
    packed = job.file.chunks(0, job.file.size)
    if job.format not in _DECODERS:
        return ChunkReader(_decoded_by_libarchive(job, packed))
    content = ChunkReader(_DECODERS[job.format](ChunkReader(packed)))
    # Some servers and build scripts compress a tarball again. Only its name says that it is one.
    if any(map(_TAR_NAME.fullmatch, (job.name, job.stem))):
        for _ in range(_MOST_RECOMPRESSIONS):
            inner = sniff_bytes(content.peek(512))
            if inner is None or inner is Format.TAR or inner not in _DECODERS:
                break
            content = ChunkReader(_DECODERS[inner](content))
    return content


def _decoded_by_libarchive(job: Unpacking, packed: Chunks) -> Chunks:
    library = import_module("app.archives.libarchive_library")  # Slow to load
    with library.opened(packed, "raw", job.format.value) as archive:
        if not archive.is_decoding:
            raise Malformed("its header is invalid")
        for _ in archive.headers():
            yield from archive.data()
        # It takes a later stream whose signature is damaged for the end.
        if any(
            chunk.strip(b"\0")
            for chunk in job.file.chunks(archive.consumed, job.file.size - archive.consumed)
        ):
            raise TrailingData


def holds_tar(job: Unpacking, content: ChunkReader) -> bool:
    head = content.peek(512)
    if job.format is Format.TAR or is_tar_header(head):
        job.holds_tar = True
    elif _TAR_NAME.fullmatch(job.name):
        job.holds_tar = has_tar_magic(head) or (not any(head) and _is_empty_tar(content))
    return job.holds_tar


def _is_empty_tar(content: ChunkReader) -> bool:
    whole = content.peek(_EMPTY_TAR_SIZE + 1)
    return len(whole) <= _EMPTY_TAR_SIZE and not any(whole)


def missing_end_mark(job: Unpacking) -> None:
    """A tar with no end mark was truncated, unless its compressor's checksum proves otherwise.

    POSIX demands the mark. From a writer that does not follow POSIX, its absence proves nothing.
    """
    if job.format in (Format.TAR, Format.COMPRESS):
        if len(job.volumes) > 1 or _POSIX_HEADER.match(content_of(job).peek(512)):
            raise Truncated
        job.tree.warn("END_UNCONFIRMED", job.name)


def check_single_zero_block(following: bytes) -> None:
    """A tar ends with two blocks of zeros. One that more entries follow is a wiped header."""
    if any(following[:512]) and (len(following) > 512 or is_tar_header(following)):
        raise Damaged("an entry's header is blank")


def finish_tar(job: Unpacking, content: ChunkReader) -> None:
    """The compressor's checksum comes after the tar's end. Once it has passed, the tar is whole."""
    end = content.position
    with suppress(TrailingData):
        for _ in content.rest():
            job.budget.check_size(content.position - end - _EMPTY_TAR_SIZE)

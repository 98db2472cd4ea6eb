"""7z with nothing installed. py7zr reads the header; the data goes through `decoders`, because
py7zr's own loop buffers without bound and lacks the filters that 7-Zip picks for programs."""

import functools
import io
import itertools
import lzma
import struct
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any, NamedTuple

import pyppmd
from Cryptodome.Cipher import AES
from py7zr.archiveinfo import Header, SignatureHeader
from py7zr.exceptions import PasswordRequired, UnsupportedCompressionMethodError
from py7zr.helpers import calculate_crc32, calculate_key

from app.archives import branch_filters, decoders
from app.archives.engine import EngineReport, Unpacking
from app.archives.entries import ArchiveMember, MemberKind, filetime_to_ns, kind_of
from app.archives.failures import (
    PROOF_OF_PASSWORD,
    BadPassword,
    Damaged,
    Declined,
    Malformed,
    Truncated,
)
from app.archives.streams import BLOCK, ChunkReader, Chunks, verified

_AES, _BCJ2 = "06f10701", "0303011b"
_LZMA = {"21", "030101"}
_SIGNATURE_SIZE = 32
_FOLDER_ATTRIBUTE, _HAS_UNIX_MODE = 0x10, 0x8000

_Method = Callable[[ChunkReader, bytes, int], Chunks]  # Input, properties, size of the output


class _Content(NamedTuple):
    block: ChunkReader  # Shared by the files of a solid block.
    methods: set[str]
    size: int
    crc: int | None


def _branch_filter(filter_id: int) -> _Method:
    return lambda source, *_: decoders.unfilter(source.rest(), {"id": filter_id})


def _ppmd(source: ChunkReader, properties: bytes, size: int) -> Chunks:
    decoder = pyppmd.Ppmd7Decoder(*struct.unpack_from("<BI", properties))
    spare = 8  # The decoder reads a little past the end of its data.
    while size:
        data = b""
        if decoder.needs_input and not (data := source.some()):
            data, spare = b"\0", spare - 1
        try:
            output = decoder.decode(data, min(BLOCK, size))
        except (ValueError, EOFError, pyppmd.PpmdError) as error:
            raise Damaged(f"the compressed data is invalid ({error})") from error
        if spare < 0 or not (data or output or decoder.needs_input):
            raise Truncated
        size -= len(output)
        yield output


_METHODS: dict[str, _Method] = {
    "00": lambda source, *_: source.rest(),
    "21": decoders.lzma2,
    "030101": decoders.lzma1,
    "030401": _ppmd,
    "040108": lambda source, *_: decoders.deflate(source),
    "040109": lambda source, *_: decoders.deflate64(source),
    "040202": lambda source, *_: decoders.bzip2(source),
    "04f71101": lambda source, *_: decoders.zstd(source),
    "03": lambda source, properties, _: decoders.unfilter(
        source.rest(), {"id": lzma.FILTER_DELTA, "dist": int.from_bytes(properties[:1]) + 1}
    ),
    "0a": lambda source, properties, _: branch_filters.arm64(
        source.rest(), int.from_bytes(properties, "little")
    ),
    "03030103": _branch_filter(lzma.FILTER_X86),
    "03030205": _branch_filter(lzma.FILTER_POWERPC),
    "03030401": _branch_filter(lzma.FILTER_IA64),
    "03030501": _branch_filter(lzma.FILTER_ARM),
    "03030701": _branch_filter(lzma.FILTER_ARMTHUMB),
    "03030805": _branch_filter(lzma.FILTER_SPARC),
}


def unpack(job: Unpacking) -> None:
    header = _read_header(job)
    files = header.files_info.files if header.files_info else []
    streams = header.main_streams
    blocks = streams.unpackinfo.folders if streams else []
    methods = {coder["method"].hex() for block in blocks for coder in block.coders}
    if unknown := methods - {*_METHODS, _AES, _BCJ2}:
        raise Declined(f"7z compression method {min(unknown).upper()}")
    if _AES in methods and not job.password:
        raise BadPassword
    job.declare(sum(block.get_unpack_size() for block in blocks), len(files))

    contents = _contents(job, streams)
    is_password_proven = False
    for file in files:
        if file["emptystream"]:
            job.add(_entry(job, file, 0))
            continue
        if not (content := next(contents, None)):
            raise Damaged("it lists more files than it holds")
        block, methods, size, crc = content
        entry = _entry(job, file, size)
        try:
            job.add(entry, verified(block.take(size), entry.name, size, crc))
        except Damaged:
            has_decoded = methods & _LZMA and block.position > PROOF_OF_PASSWORD
            if _AES not in methods or is_password_proven or has_decoded:
                raise
            raise BadPassword(certain=False) from None
        is_password_proven |= _AES in methods and size > 0


def _read_header(job: Unpacking) -> Any:
    job.file.seek(0)
    file: Any = job.file
    start = SignatureHeader.retrieve(file)
    stored = job.file.read_at(_SIGNATURE_SIZE + start.nextheaderofs, start.nextheadersize)
    if calculate_crc32(stored) != start.nextheadercrc:
        raise Damaged("the checksum of its header is wrong")
    try:
        return Header.retrieve(file, io.BytesIO(stored), _SIGNATURE_SIZE, job.password)
    except PasswordRequired:
        raise BadPassword from None
    except UnsupportedCompressionMethodError:
        raise Declined("a header that py7zr cannot unpack") from None
    except (MemoryError, PermissionError):
        raise
    except Exception as error:  # Garbage can make the parser raise any exception.
        if stored.startswith(b"\x17") and bytes.fromhex(_AES) in stored:
            raise BadPassword(certain=False) from None
        if stored.startswith(b"\x01"):  # Its checksum was right, so the parser is at fault.
            raise Declined("a header that py7zr cannot read") from None
        raise Malformed("its header is invalid") from error


def _entry(job: Unpacking, file: dict[str, Any], size: int) -> ArchiveMember:
    attributes = file.get("attributes") or 0
    mode = attributes >> 16 if attributes & _HAS_UNIX_MODE else 0
    is_folder = file["emptystream"] and attributes & _FOLDER_ATTRIBUTE
    written = file.get("lastwritetime")
    return ArchiveMember(
        name=file.get("filename") or "",
        kind=MemberKind.FOLDER if is_folder else kind_of(mode, size),
        size=size,
        mode=mode,
        mtime_ns=filetime_to_ns(int(written)) if written else None,
    )


def _contents(job: Unpacking, streams: Any) -> Iterator[_Content]:
    """One for each file that has data."""
    if not streams:
        return
    blocks, inner, packing = streams.unpackinfo.folders, streams.substreamsinfo, streams.packinfo
    offsets = itertools.accumulate(packing.packsizes, initial=_SIGNATURE_SIZE + packing.packpos)
    packed = map(job.file.chunks, offsets, packing.packsizes)
    counts = inner.num_unpackstreams_folders if inner else [1] * len(blocks)
    sizes = iter(inner.unpacksizes or ()) if inner else iter(())
    crcs = zip(inner.digestsdefined, inner.digests, strict=True) if inner else iter(())
    for block, count in zip(blocks, counts, strict=True):
        inputs = {index: next(packed) for index in block.packed_indices}
        reader = ChunkReader(_decode_block(block, inputs, job.password or ""))
        methods = {coder["method"].hex() for coder in block.coders}
        for _ in range(count):
            has_crc, crc = next(crcs, (False, None))
            block_crc = block.crc if count == 1 else None
            size = next(sizes, block.get_unpack_size())
            yield _Content(reader, methods, size, crc if has_crc else block_crc)


def _decode_block(block: Any, inputs: dict[int, Chunks], password: str) -> Chunks:
    """A block's coders form a tree, whose leaves are packed streams."""
    feeders = {bond.incoder: bond.outcoder for bond in block.bindpairs}
    firsts = list(itertools.accumulate((c["numinstreams"] for c in block.coders), initial=0))

    def output(index: int) -> Chunks:
        coder, size = block.coders[index], block.unpacksizes[index]
        method, properties = coder["method"].hex(), coder["properties"] or b""
        sources = [
            ChunkReader(inputs[number] if number in inputs else output(feeders.pop(number)))
            for number in range(firsts[index], firsts[index + 1])
        ]
        if method == _BCJ2:
            main, calls, jumps, choices = sources
            chunks = branch_filters.bcj2(main, calls, jumps, choices, size)
        elif method == _AES:
            chunks = _decrypt(sources[0], properties, password)
        else:
            chunks = _METHODS[method](sources[0], properties, size)
        return ChunkReader(chunks).take(size)

    try:
        (last,) = set(range(len(block.coders))) - set(feeders.values())
        return output(last)
    except (ValueError, LookupError, struct.error):
        raise Malformed("its header is invalid") from None


def _decrypt(source: ChunkReader, properties: bytes, password: str) -> Chunks:
    flags, sizes = properties[0], int.from_bytes(properties[1:2])
    salt_end = 2 + (flags >> 7) + (sizes >> 4)
    key = _key(password, flags & 0x3F, properties[2:salt_end])
    cipher = AES.new(key, AES.MODE_CBC, properties[salt_end:][:16].ljust(16, b"\0"))
    while len(chunk := source.read(BLOCK)) >= 16:
        yield cipher.decrypt(chunk[: len(chunk) & ~15])


@functools.cache  # Deriving is slow on purpose, and each file may be a block of its own.
def _key(password: str, cycles: int, salt: bytes) -> bytes:
    if 24 < cycles < 0x3F:
        raise Declined("a key derivation that would take hours")
    return bytes(calculate_key(password.encode("utf-16-le"), cycles, salt, "sha256"))


def describe(_: str | None) -> EngineReport:
    return EngineReport("py7zr", True, f"{version('py7zr')}, for 7z when 7-Zip is absent")

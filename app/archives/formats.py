"""Tells an archive's format from its content."""

import re
import struct
from enum import StrEnum
from pathlib import Path

from app.archives.failures import Damaged, VolumeMissing
from app.archives.streams import JoinedFile
from app.archives.volumes import archive_stem, is_numbered_volume
from app.archives.zip_directory import ZipDirectory, has_end_signature

HEAD_SIZE = 512
LONG_HEAD_SIZE = 32774


class Format(StrEnum):
    SEVEN_ZIP = "7z"
    ZIP = "zip"
    RAR = "rar"
    TAR = "tar"
    GZIP = "gzip"
    BZIP2 = "bzip2"
    XZ = "xz"
    LZMA = "lzma"
    LZMA86 = "lzma86"
    ZSTD = "zstd"
    COMPRESS = "compress"
    LZ4 = "lz4"
    LZIP = "lzip"
    CAB = "cab"
    LZH = "lzh"
    ARJ = "arj"
    CPIO = "cpio"
    AR = "ar"
    ISO = "iso"
    PIECES = "pieces"  # Named as a split file's, with no archive in them.


# Compressors, which hold a tar or one file.
OWN_STREAMS = (Format.GZIP, Format.BZIP2, Format.XZ, Format.LZMA, Format.LZMA86, Format.ZSTD)
OTHER_STREAMS = (Format.COMPRESS, Format.LZ4, Format.LZIP)
STREAMS = (*OWN_STREAMS, *OTHER_STREAMS)

_SIGNATURES = {
    Format.SEVEN_ZIP: rb"7z\xbc\xaf\x27\x1c",
    Format.ZIP: rb"(PK\x07\x08|PK00)?PK\x03\x04|PK\x05\x06\0{16}",
    Format.RAR: rb"Rar!\x1a\x07(\0|\x01\0)",
    Format.GZIP: rb"\x1f\x8b\x08",
    Format.BZIP2: rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    Format.XZ: rb"\xfd7zXZ\0",
    Format.ZSTD: rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    Format.COMPRESS: rb"\x1f\x9d[\x09-\x10\x89-\x90]",
    Format.LZ4: rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18",
    Format.LZIP: rb"LZIP[\0\x01]",
    Format.CAB: rb"MSCF\0{4}",
    Format.LZH: rb"..-l(h[0-7d]|z[45s])-.{13}[\0-\x03]",
}
# Weak signatures, and packages and images that are wanted whole. They count only in a file that
# is known to be an archive.
_WEAK_SIGNATURES = {
    Format.ARJ: rb"\x60\xea.[\0-\x0a].{6}\x02",
    Format.CPIO: rb"07070[127][0-9A-Fa-f]{64}|\xc7\x71|\x71\xc7",
    Format.AR: rb"!<arch>\n",
    Format.ISO: rb".{32769}CD001",
}

# Suffixes that name the script that served a file, or nothing at all.
_GENERIC_SUFFIX = re.compile(
    r"|\.(bin|dat|data|tmp|file|download|archive|php\d?|aspx?|ashx|jsp|cgi|do|action)"
    r"|\.(?!\d{3}$)\d+[a-z]?|\..{9,}|\..*[^a-z0-9].*",
    re.IGNORECASE,
)
# Members by which Office and OpenDocument files, EPUBs, JARs, APKs, wheels and add-ons are known.
_PACKAGE_MEMBER = re.compile(
    rb"\[Content_Types\]\.xml|mimetype|META-INF/(MANIFEST\.MF|container\.xml|mozilla\.rsa)"
    rb"|AndroidManifest\.xml|[^/]+\.dist-info/WHEEL|EGG-INFO/PKG-INFO|doc\.kml"
    rb"|Payload/[^/]+\.app/Info\.plist"
)


def sniff(path: Path) -> Format | None:
    """The outermost format: a .tar.gz is GZIP."""
    with path.open("rb") as file:
        return sniff_bytes(file.read(HEAD_SIZE))


def sniff_bytes(head: bytes) -> Format | None:
    # A tar begins with a file name, which may look like any signature.
    if is_tar_header(head):
        return Format.TAR
    for found, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return found
    if _is_lzma_header(head):
        return Format.LZMA
    if head[:1] in (b"\0", b"\1") and _is_lzma_header(head[1:]):
        return Format.LZMA86
    return None


def sniff_known_archive(head: bytes, name: str) -> Format | None:
    """Also accepts weak signatures, for a file that is known to be an archive."""
    if found := sniff_bytes(head[:HEAD_SIZE]):
        return found
    if has_tar_magic(head):
        return Format.TAR
    for found, signature in _WEAK_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return found
    is_named_lzma = name.lower().endswith((".lzma", ".tlz"))
    if is_named_lzma and re.match(rb"(?s)[^\0].{10}(\0\0|\xff\xff)\0", head):
        return Format.LZMA
    return None


def has_tar_magic(block: bytes) -> bool:
    return block[257:263] in (b"ustar\0", b"ustar ")


def is_tar_header(block: bytes) -> bool:
    """By checksum, since the oldest tars have no signature."""
    match = re.match(rb" *([0-7]+)([ \0]|$)", block[148:156])
    if len(block) < 512 or not match:
        return False
    summed = block[:148] + b" " * 8 + block[156:512]
    return int(match[1], 8) in (sum(summed), sum(struct.unpack("512b", summed)))


def _is_lzma_header(head: bytes) -> bool:
    """LZMA has no signature either, but encoders write only a few of the possible values."""
    if len(head) < 18:
        return False
    settings, dictionary, size, first = struct.unpack_from("<BIQB", head)
    is_round = f"{dictionary:b}".rstrip("0") in ("1", "11") or dictionary % 2**20 == 0
    is_sized = 0 < size < 2**40 or size == 2**64 - 1 or (size == 0 and len(head) < 32)
    return bool(settings < 225 and dictionary >= 4096 and is_round and is_sized and first == 0)


def is_wanted_archive(path: Path, name: str) -> bool:
    """Whether a file called `name` is unpacked by default."""
    if archive_stem(name):
        with path.open("rb") as file:
            return sniff_known_archive(file.read(LONG_HEAD_SIZE), name) is not None
    if not _GENERIC_SUFFIX.fullmatch(Path(name).suffix):
        return False
    found = sniff(path)
    if found is Format.ZIP:
        return not _is_package(path)
    return found not in (None, Format.LZMA, Format.LZMA86)  # Too weak a sign without the name.


def is_volume(path: Path, name: str) -> bool:
    """Whether the file is a volume of an archive. Only a set's first volume has a signature."""
    if not name.lower().endswith(".zip"):
        return is_numbered_volume(name)
    with JoinedFile([path]) as file:
        return has_end_signature(file)


def _is_package(path: Path) -> bool:
    with JoinedFile([path]) as file:
        try:
            return any(_PACKAGE_MEMBER.fullmatch(member.name) for member in ZipDirectory(file))
        except (Damaged, VolumeMissing):
            return False  # Extraction will say what is wrong with it.

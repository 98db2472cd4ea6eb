"""Decides, from names and content together, which volumes make up which archive."""

import struct
import zlib

from app.archives import rar_headers
from app.archives.failures import Damaged, Truncated
from app.archives.formats import LONG_HEAD_SIZE, Format, sniff, sniff_known_archive
from app.archives.request import Volume
from app.archives.self_extractors import find_archive
from app.archives.streams import JoinedFile
from app.archives.volumes import archive_stem, are_numbered_alike, group_volumes, set_name
from app.archives.zip_directory import has_end_signature, has_zip_end
from app.core.errors import PermanentError


def split_into_archives(volumes: list[Volume]) -> list[list[Volume]]:
    """Usually one. Whole archives listed together are each unpacked, so that none is dropped."""
    names = [volume.name for volume in volumes]
    archives: list[list[Volume]] = []
    for group in group_volumes(names):
        for index in group:
            volume, is_in_named_set = volumes[index], index != group[0]
            if not archives or _starts_archive(volume, is_in_named_set):
                archives.append([volume])
                continue
            previous = archives[-1][-1].name
            is_complete = archive_stem(previous) and set_name([previous]) == previous
            if is_complete and not is_in_named_set and not archive_stem(volume.name):
                raise PermanentError(
                    "NOT_AN_ARCHIVE",
                    f"{volume.name} is neither an archive nor a volume of {previous}",
                )
            archives[-1].append(volume)
    return archives


def as_pieces(volumes: list[Volume]) -> list[Volume]:
    """Numbered files as the pieces of one; none if a later one begins like an archive."""
    names = [volume.name for volume in volumes]
    if not are_numbered_alike(names) or any(sniff(volume.path) for volume in volumes[1:]):
        return []
    return [Volume(f"{names[0]}.{n:03}", volume.path) for n, volume in enumerate(volumes, 1)]


def _starts_archive(volume: Volume, is_in_named_set: bool) -> bool:
    found = sniff(volume.path)
    if found is not Format.RAR or set_name([volume.name]) != volume.name:
        # A damaged b.zip is not the second half of a.zip.
        return not is_in_named_set and bool(found or archive_stem(volume.name))
    with JoinedFile([volume.path]) as file:
        try:
            header = rar_headers.read_volume(file, 0, file.size)
        except Damaged:
            return False
    if header.hides_headers:
        return not is_in_named_set and archive_stem(volume.name) is not None
    return not header.is_volume or (header.is_first and not is_in_named_set)


def identify(file: JoinedFile, names: list[str]) -> Format:
    """Leaves `file` at the archive's own start, if a program stands before it."""
    name, whole = names[0], set_name(names).lower()
    head = file.read_at(0, LONG_HEAD_SIZE)
    found = sniff_known_archive(head, whole)
    if not found and (inner := find_archive(file, name)):
        found, offset = inner
        file.skip(offset)
    if found is Format.SEVEN_ZIP:
        _check_7z_length(file)
    if found:
        return found
    if has_zip_end(file) or (whole.endswith(".zip") and has_end_signature(file)):
        return Format.ZIP
    if whole.endswith(".tar") and 512 <= file.size <= 10240 and not any(head):
        return Format.TAR  # An empty one
    if not head:
        problem = "is empty"
    elif head.removeprefix(b"\xef\xbb\xbf").lstrip().lower().startswith((b"<!doctype h", b"<html")):
        problem = "is a web page, not an archive"
    elif whole != name.lower() and not archive_stem(whole):
        return Format.PIECES
    else:
        known = ", ".join(found for found in Format if found is not Format.PIECES)
        problem = f"is not an archive of a known format ({known})"
    raise PermanentError("NOT_AN_ARCHIVE", f"{name} {problem}")


def _check_7z_length(file: JoinedFile) -> None:
    if len(head := file.read_at(0, 32)) < 32:
        raise Truncated
    crc, offset, size = struct.unpack_from("<IQQ", head, 8)
    if zlib.crc32(head[12:32]) != crc:
        raise Damaged("the checksum of its first header is wrong")
    if 32 + offset + size > file.size:
        raise Truncated

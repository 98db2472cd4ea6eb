"""RAR through the system's libarchive, for machines whose 7-Zip has no RAR decoder."""

import zlib

from app.archives import libarchive_library, rar_headers
from app.archives.engine import Unpacking
from app.archives.engines.libarchive import entry_of
from app.archives.entries import ArchiveMember, MemberKind
from app.archives.failures import Damaged, Declined, Malformed
from app.archives.streams import Chunks, verified


def unpack(job: Unpacking) -> None:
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
        with libarchive_library.opened(job.file, reader) as archive:
            job.declare(sum(volume.size for volume in volumes), declared)
            for header in archive.headers():
                if found in legacy_names:
                    header = header._replace(name=b"")
                entry = entry_of(job, header)
                entry = entry._replace(name=legacy_names.get(found, entry.name))
                data: Chunks = iter(())
                if entry.kind is MemberKind.FILE and found < len(crcs):
                    data = verified(archive.data(), entry.name, entry.size, crcs[found])
                elif (
                    entry.kind is MemberKind.SYMLINK
                    and volumes[0].version == 4
                    and found < len(crcs)
                ):
                    _verify_link(entry, crcs[found])
                job.add(entry, data)
                found += 1
    except Malformed as error:
        doubt = "it misreads some sound RAR files, which the full 7-Zip can read"
        raise Malformed(f"{error} (though {doubt})") from None
    if found != declared:
        raise Damaged(f"libarchive found {found} of its {declared} entries")


def _verify_link(entry: ArchiveMember, crc: int | None) -> None:
    """RAR 4 keeps a link's target as data, which libarchive reads without checking it."""
    target = entry.target or ""
    if target.isascii() and zlib.crc32(target.encode()) != crc:
        raise Damaged(f"the checksum of {entry.name!r} is wrong")

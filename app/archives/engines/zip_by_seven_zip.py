"""Zip data that Python cannot decode, or only far more slowly. Names, modes and times still come
from our reading of the directory, since 7-Zip leaves legacy names undecoded."""

from app.archives.engine import Unpacking
from app.archives.engines.zip import entry_of, lacking, prepare
from app.archives.failures import Declined
from app.archives.seven_zip_program import LINK_STEM, SevenZip, find_programs, piece_names
from app.archives.streams import verified
from app.archives.zip_directory import ZipDirectory

_SLOW_CIPHER_BYTES = 128 * 1024  # Python undoes the traditional cipher one byte at a time.


def unpack(job: Unpacking) -> None:
    directory = ZipDirectory(job.file)
    is_needed, enciphered = False, 0
    for member in directory:
        is_needed |= lacking(member) is not None
        enciphered += member.packed_size if member.is_encrypted and not member.aes_strength else 0
    # 7-Zip tries only one spelling of a password.
    is_faster = enciphered > _SLOW_CIPHER_BYTES and (job.password or "").isascii()
    if not (is_needed or is_faster) or not (programs := find_programs(job.request.seven_zip)):
        raise Declined
    prepare(job, directory)
    count = len(job.volumes)
    if directory.is_split:
        names = [*(f"{LINK_STEM}.z{number:02}" for number in range(1, count)), f"{LINK_STEM}.zip"]
        seven_zip = SevenZip(programs[0], job, names, main=-1)
    else:
        seven_zip = SevenZip(programs[0], job, piece_names("zip", count))
    with seven_zip.output("x", "-so") as data:
        for member in directory:
            entry = entry_of(job, member)
            job.add(entry, verified(data.take(entry.size), entry.name, entry.size, member.crc))

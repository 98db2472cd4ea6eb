"""A split file that holds no archive, such as film.mkv.001. It is joined, as 7-Zip joins it."""

from app.archives.engine import Unpacking
from app.archives.entries import ArchiveMember


def unpack(job: Unpacking) -> None:
    *full, last = job.file.sizes
    job.declare(job.file.size, 1)
    if len(set(full)) == 1 and last <= full[0] and "." in job.stem:
        if last == full[0]:
            job.tree.warn("END_UNCONFIRMED", f"{job.name} (its last piece is a full one)")
        job.add(ArchiveMember(""), job.file.chunks(0, job.file.size))
        return
    # Such as a program's numbered results, run.001 and run.002.
    for volume, start, size in zip(job.volumes, job.file.starts, job.file.sizes, strict=True):
        job.tree.add(
            ArchiveMember(""), job.file.chunks(start, size), volume.name.rpartition("/")[2]
        )
        job.tree.warn("NOT_JOINED", volume.name)

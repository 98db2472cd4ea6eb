"""A compressed file or tar whose settings Python's decoders lack, such as xz's newer filters."""

from app.archives.engine import Unpacking
from app.archives.engines.tar import unpack_content
from app.archives.failures import Declined
from app.archives.formats import Format
from app.archives.seven_zip_program import SevenZip, find_programs, piece_names
from app.archives.streams import ChunkReader, Chunks


def unpack(job: Unpacking) -> None:
    if not (programs := find_programs(job.request.seven_zip)):
        raise Declined
    suffix = "Z" if job.format is Format.COMPRESS else job.format.value
    seven_zip = SevenZip(programs[0], job, piece_names(suffix, len(job.volumes)))

    def decoded() -> Chunks:
        with seven_zip.output("x", "-so") as data:
            yield from data.rest()

    unpack_content(job, lambda: ChunkReader(decoded()))

"""Every engine, in the order in which they are offered an archive."""

from app.archives.engine import Engine, EngineReport
from app.archives.formats import OTHER_STREAMS, OWN_STREAMS, Format
from app.core.errors import PermanentError

ENGINES = (
    Engine("7-Zip", "seven_zip", (Format.SEVEN_ZIP, Format.RAR)),
    Engine("7-Zip", "zip_by_seven_zip", (Format.ZIP,)),
    Engine("standard library", "zip", (Format.ZIP,)),
    Engine("standard library", "tar", (Format.TAR, *OWN_STREAMS)),
    Engine("standard library", "pieces", (Format.PIECES,)),
    Engine("py7zr", "py7zr", (Format.SEVEN_ZIP,)),
    Engine("libarchive", "rar_by_libarchive", (Format.RAR,)),
    Engine("libarchive", "tar", OTHER_STREAMS),
    # These get the archives that the engines above decline or find malformed.
    Engine("libarchive", "libarchive", set(Format) - {Format.RAR, Format.ARJ, Format.PIECES}),
    Engine("7-Zip", "seven_zip", (Format.ZIP, Format.TAR, Format.CAB, Format.LZH, Format.ARJ)),
    Engine("7-Zip", "stream_by_seven_zip", (Format.XZ, Format.LZMA, Format.COMPRESS)),
)


def describe_engines(seven_zip: str | None) -> list[EngineReport]:
    """An available engine may have a remedy too, for what it cannot read."""
    reports = []
    # A module that is listed again, for other formats, describes itself once.
    for engine in {engine.module: engine for engine in ENGINES}.values():
        try:
            reports.append(engine.describe(seven_zip))
        except PermanentError as error:
            problem, _, remedy = error.message.rpartition("; ")
            reports.append(EngineReport(engine.name, False, problem, remedy))
    return list(filter(None, reports))

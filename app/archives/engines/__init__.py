"""Every engine, in the order in which they are offered an archive."""

from app.archives.engine import Engine
from app.archives.formats import OTHER_STREAMS, OWN_STREAMS, Format

ENGINES = (
    Engine("7-Zip", "seven_zip", (Format.SEVEN_ZIP, Format.RAR)),
    Engine("7-Zip", "zip_by_seven_zip", (Format.ZIP,)),
    Engine("standard library", "zip", (Format.ZIP,)),
    Engine("standard library", "tar", (Format.TAR, *OWN_STREAMS)),
    Engine("standard library", "pieces", (Format.PIECES,)),
    Engine("py7zr", "py7zr", (Format.SEVEN_ZIP,)),
    Engine("libarchive", "rar_by_libarchive", (Format.RAR,)),
    Engine("libarchive", "tar", OTHER_STREAMS),
    # What those leave, or find malformed, goes on to these.
    Engine("libarchive", "libarchive", set(Format) - {Format.RAR, Format.ARJ, Format.PIECES}),
    Engine("7-Zip", "seven_zip", (Format.ZIP, Format.TAR, Format.CAB, Format.LZH, Format.ARJ)),
    Engine("7-Zip", "stream_by_seven_zip", (Format.XZ, Format.LZMA, Format.COMPRESS)),
)

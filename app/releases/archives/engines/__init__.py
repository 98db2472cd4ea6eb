"""Every engine, in the order in which they are offered an archive."""

from app.releases.archives.engines import libarchive, py7zr, seven_zip, tar, zip

ENGINES = (
    seven_zip.ENGINE,
    zip.SEVEN_ZIP_ENGINE,
    zip.ENGINE,
    tar.ENGINE,
    py7zr.ENGINE,
    libarchive.ENGINE,
)

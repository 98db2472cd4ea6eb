"""Undoes a Content-Encoding that the server applied although we asked for none.

Ranges count the encoded bytes, so this happens only once the whole file is in.
"""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import urllib3

from app.core.errors import PermanentError, RetryableError
from app.core.file_names import name_from_url
from app.core.units import format_size
from app.net.download.options import Watcher
from app.net.download.partial import Remote
from app.net.download.ranges import MIB

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_NAME = re.compile(r"\.(t?gz|gzip|taz|svgz|bgz)$", re.IGNORECASE)
_ZSTD_OR_BROTLI_NAME = re.compile(r"\.(t?zst|br)$", re.IGNORECASE)
_RESERVE_STEP = 16 * MIB


def needs_decoding(path: Path, remote: Remote, url: str) -> bool:
    """Many servers label a .tar.gz as gzip-encoded, and those bytes are the file itself."""
    if remote.encoding not in urllib3.HTTPResponse.CONTENT_DECODERS:
        return False
    names = [name for name in (remote.name, remote.url_name, name_from_url(url)) if name]
    if "gzip" not in remote.encoding:
        return not any(map(_ZSTD_OR_BROTLI_NAME.search, names))
    with path.open("rb") as file:
        if file.read(2) != _GZIP_MAGIC:
            return False
    if not (any(map(_GZIP_NAME.search, names)) or re.search("gzip|tgz", remote.content_type)):
        return True
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as inner:
        return inner.read(2) == _GZIP_MAGIC
    return False


def decode(path: Path, encoding: str, limit: int, watcher: Watcher) -> Path:
    """Write the decoded file beside the encoded one, and return its path."""
    decoded, size, reserved = path.with_suffix(".decoded.partial"), 0, 0
    with decoded.open("wb") as output:
        for block in _blocks(path, encoding):
            if (size := size + len(block)) > limit:
                message = f"Decoded, the file is larger than {format_size(limit)}"
                raise PermanentError("LIMIT_EXCEEDED", message)
            if size > reserved + _RESERVE_STEP:
                watcher.reserve(path.parent, _RESERVE_STEP)
                reserved = size
            output.write(block)
            watcher.alive()
        output.flush()
        os.fsync(output.fileno())
    return decoded


def _blocks(path: Path, encoding: str) -> Iterator[bytes]:
    with path.open("rb") as file:
        try:
            if "gzip" in encoding:  # urllib3 would take a gzip stream that is cut short for whole.
                with gzip.open(file) as content:
                    yield from iter(lambda: content.read(MIB), b"")
            else:
                body = urllib3.HTTPResponse(
                    file, {"Content-Encoding": encoding}, preload_content=False
                )
                yield from body.stream(MIB, decode_content=True)
        except (gzip.BadGzipFile, EOFError, zlib.error, urllib3.exceptions.DecodeError):
            message = f"The server sent the file as {encoding} data, which is damaged or cut short"
            raise RetryableError("SERVER_ERROR", message) from None

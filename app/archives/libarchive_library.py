"""The system's libarchive, read strictly: a warning is a failure, since a wrong CRC is only that.

Its Python binding logs warnings and loses a callback's exception, so this uses its C functions.
"""

import ctypes
import locale
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from app.archives.failures import Declined, Malformed, Truncated
from app.archives.streams import BLOCK, Chunks, JoinedFile

try:
    from libarchive import ffi
except (OSError, AttributeError, TypeError):  # How ctypes says that there is no library.
    ffi = None


class Header(NamedTuple):
    name: bytes
    size: int | None
    mode: int
    mtime_ns: int | None
    symlink: bytes | None
    hard_link: bytes | None


def version() -> str | None:
    if not ffi:
        return None
    major, rest = divmod(ffi.version_number(), 1_000_000)
    return f"{major}.{rest // 1000}.{rest % 1000}"


class Archive:
    def __init__(self, pointer: int, source: JoinedFile | Chunks) -> None:
        self._pointer, self._source = pointer, source
        self._block = b""  # libarchive points into it until it asks for the next.
        self._buffer = ctypes.create_string_buffer(BLOCK)
        self._failure: BaseException | None = None
        self._callbacks = ffi.READ_CALLBACK(self._read), ffi.SEEK_CALLBACK(self._seek)

    def open(self) -> None:
        read, seek = self._callbacks
        if isinstance(self._source, JoinedFile):
            self._source.seek(0)
            ffi.read_set_seek_callback(self._pointer, seek)
        self._call(ffi.read_open, None, ffi.NO_OPEN_CB, read, ffi.NO_CLOSE_CB)

    @property
    def consumed(self) -> int:
        """How many of the source's bytes it has used."""
        return int(ffi.filter_bytes(self._pointer, -1))

    @property
    def is_decoding(self) -> bool:
        """False where the decoder did not recognise the source, and passes it on as it is."""
        return bool(ffi.filter_count(self._pointer) > 1)

    def headers(self) -> Iterator[Header]:
        entry = ctypes.c_void_p()
        while self._call(ffi.read_next_header, ctypes.byref(entry)) != ffi.ARCHIVE_EOF:
            mtime_ns = ffi.entry_mtime(entry) * 10**9 + ffi.entry_mtime_nsec(entry)
            yield Header(
                name=ffi.entry_pathname(entry) or b"",
                size=ffi.entry_size(entry) if ffi.entry_size_is_set(entry) else None,
                mode=ffi.entry_mode(entry) & 0xFFFF,
                mtime_ns=mtime_ns if ffi.entry_mtime_is_set(entry) else None,
                symlink=ffi.entry_symlink(entry),
                hard_link=ffi.entry_hardlink(entry),
            )

    def data(self) -> Chunks:
        """That of the latest header."""
        while size := self._call(ffi.read_data, self._buffer, BLOCK):
            yield ctypes.string_at(self._buffer, size)

    def _call(self, function: Any, *arguments: object) -> int:
        try:
            status = int(function(self._pointer, *arguments))
        except ffi.ArchiveError as error:
            status = error.retcode
        if self._failure:
            raise self._failure
        if status >= 0:
            return status
        reason = os.fsdecode(ffi.error_string(self._pointer) or b"no reason given")
        if status == ffi.ARCHIVE_WARN and function is ffi.read_next_header and "onvert" in reason:
            return 0  # The name is left as bytes, which is how we want it.
        if any(word in reason.lower() for word in ("support", "passphrase", "encrypt")):
            raise Declined(f"a feature that libarchive lacks ({reason})")
        if "truncated" in reason.lower():
            raise Truncated
        raise Malformed(f"libarchive reports {reason!r}")

    def _read(self, _archive: int, _context: int, address: Any) -> int:
        try:
            if isinstance(self._source, JoinedFile):
                self._block = self._source.read_at(self._source.tell(), BLOCK)
            else:
                self._block = next(filter(None, self._source), b"")
        except BaseException as error:
            self._failure = error
            return -1
        address[0] = ctypes.cast(ctypes.c_char_p(self._block), ctypes.c_void_p)
        return len(self._block)

    def _seek(self, _archive: int, _context: int, offset: int, whence: int) -> int:
        assert isinstance(self._source, JoinedFile)
        return self._source.seek(offset, whence)


@contextmanager
def opened(
    source: JoinedFile | Chunks, reader: str, decoder: str = "none", charset: str | None = None
) -> Iterator[Archive]:
    """Only the one reader and decoder are on: others would open local files or run programs."""
    if not ffi:
        raise Declined
    for name in ("C.UTF-8", "en_US.UTF-8"):  # It converts names to the locale's encoding.
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, name)
            break
    pointer = ffi.read_new()
    archive = Archive(pointer, source)
    try:
        try:
            ffi.get_read_filter_function(decoder)(pointer)
            ffi.get_read_format_function(reader)(pointer)
            if reader == "raw":
                ffi.get_read_format_function("empty")(pointer)
            if charset:
                types = [ctypes.c_void_p, ctypes.c_char_p]
                set_options = ffi.ffi("read_set_options", types, ctypes.c_int, ffi.check_int)
                set_options(pointer, f"hdrcharset={charset.replace('_', '-')}".encode())
        except (ValueError, ffi.ArchiveError):
            raise Declined from None
        archive.open()
        yield archive
    finally:
        ffi.read_free(pointer)

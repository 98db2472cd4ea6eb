"""Reads the small text files that people write by hand, however their editor saved them."""

import logging
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from app.core.errors import InputError
from app.core.links import find_entries
from app.core.units import format_size

log = logging.getLogger(__name__)

MAX_TEXT_BYTES = 16 * 1024 * 1024

CODE_PAGES = (
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1258))),
    "gb18030",
    "big5hkscs",
)

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ANY = (*_UNICODE, *CODE_PAGES)
_INVISIBLE = "\ufeff\u200b\x1a"


def guess_encoding(data: bytes, candidates: Collection[str] = _ANY) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=candidates, compat_names=False
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, encodings: Collection[str] = _ANY, errors: str = "strict") -> str:
    return data.decode(guess_encoding(data, encodings), errors)


def read_bytes(path: Path, what: str, limit: int = MAX_TEXT_BYTES) -> bytes:
    """`-` is standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            with path.expanduser().open("rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"The {what} {path} is larger than {format_size(limit)}")
    return data


def read_text(path: Path, what: str) -> str:
    """Return the file's text with `\\n` line ends."""
    data = read_bytes(path, what)
    # A password or a URL has too few letters to tell one code page from another.
    encoding = guess_encoding(data, (*_UNICODE, "cp1252"))
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode(encoding)):
            if encoding in CODE_PAGES and not text.isascii():
                log.warning(
                    "The %s %s is not UTF-8, so it was read as Western European (cp1252). "
                    "If it is in another language, save it as UTF-8.",
                    what,
                    path,
                )
            return re.sub(r"\r+\n?", "\n", text).strip(_INVISIBLE)
    raise InputError(f"The {what} {path} is not a text file; save it as UTF-8")


def read_list(path: Path) -> list[str]:
    return find_entries(read_text(path, "URL list"))

"""Reads the small text files that people write by hand, however their editor saved them."""

import re
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from app.core.errors import InputError
from app.core.links import find_entries
from app.core.units import format_size

MAX_TEXT_BYTES = 16 * 1024 * 1024

_SAVED_AS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Only a file of prose has enough letters to tell these apart; a password or a URL does not.
_PROSE_SAVED_AS = (
    *_SAVED_AS,
    *(f"cp{n}" for n in (874, 932, 949, 1250, 1251, *range(1253, 1258))),
    "gb18030",
    "big5hkscs",
)
_INVISIBLE = "\ufeff\u200b\x1a"


def decode(
    data: bytes, encodings: Collection[str] = _PROSE_SAVED_AS, errors: str = "strict"
) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=encodings)
    return data.decode(found["encoding"] or "utf-8", errors)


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
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := decode(data, _SAVED_AS)):
            return re.sub(r"\r+\n?", "\n", text).strip(_INVISIBLE)
    raise InputError(f"The {what} {path} is not a text file; save it as UTF-8")


def read_list(path: Path) -> list[str]:
    return find_entries(read_text(path, "URL list"))

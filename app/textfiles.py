"""Reads the small text files that people write by hand, however their editor saved them."""

import codecs
import re
import sys
from pathlib import Path

from app.errors import InputError
from app.units import format_size

MAX_TEXT_BYTES = 16 * 1024 * 1024

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INVISIBLE = "\ufeff\u200b\x1a"


def read_text(path: Path, what: str) -> str:
    """Return the file's text with `\\n` line ends. `-` is standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
        else:
            with path.expanduser().open("rb") as file:
                data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}") from None
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"The {what} {path} is larger than {format_size(MAX_TEXT_BYTES)}")
    try:
        text = decode(data)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"The {what} {path} is not a text file; save it as UTF-8")
    return text


def decode(data: bytes) -> str:
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252")
    return re.sub(r"\r+\n?", "\n", text).strip(_INVISIBLE)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" in data[:64]:
        return "utf-16-be" if data.index(b"\0") % 2 == 0 else "utf-16-le"
    return "utf-8"


def read_list(path: Path, what: str = "URL list") -> list[str]:
    """One entry a line. Blank lines and `#` comments are dropped, and so are quotes around one."""
    entries = []
    for line in read_text(path, what).split("\n"):
        entry = re.split(r"(?:^|\s)#", line.strip().strip(_INVISIBLE))[0].strip()
        if len(entry) > 1 and entry[0] == entry[-1] and entry[0] in "\"'":
            entry = entry[1:-1].strip()
        if entry:
            entries.append(entry)
    return entries

"""Turns names from URLs, headers and titles into safe file names."""

import re
import unicodedata
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from pathvalidate import FileNameSanitizer

from app.core.errors import InputError
from app.core.settings import absolute
from app.core.textfiles import decode
from app.core.urls import path_of

MAX_NAME_BYTES = 240

_BIDI_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_HIGH_BYTES = re.compile("[\x80-\xff]+")
_HIGH_ESCAPES = re.compile("(?:%[89a-f][0-9a-f])+", re.IGNORECASE)
_PATH_PARAMETERS = re.compile(r";\w+=.*")
_SANITIZER = FileNameSanitizer(platform="universal")
# Most names, which need none of the slow cleaning. Windows reserves those of its devices.
_PLAIN = re.compile(r"(?!(?i:con|prn|aux|nul|com|lpt)\d?\b)[\w-][\w.-]*[\w-]", re.ASCII)
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,8}){1,2}$")


def safe_name(text: str, fallback: str = "download", max_bytes: int = MAX_NAME_BYTES) -> str:
    """One path component that is valid on common file systems. A long one keeps its suffixes."""
    if len(text) <= max_bytes and _PLAIN.fullmatch(text):
        return text
    name = _BIDI_CONTROLS.sub("", text.encode(errors="replace").decode())
    name = "".join(c for c in unicodedata.normalize("NFC", name) if unicodedata.category(c) != "Cc")
    if len(name.encode()) > max_bytes:
        suffixes = match[0] if (match := _SUFFIXES.search(name)) else ""
        name = name.encode()[: max_bytes - len(suffixes)].decode(errors="ignore") + suffixes
    name = str(_SANITIZER.sanitize(name.strip(), replacement_text="_"))
    return name if name.strip(". ") else fallback


def storable(path: Path | str) -> Path:
    """The absolute form of a path that is to go into the database, which holds only text."""
    found = absolute(path)
    if re.search("[\0\ud800-\udfff]", str(found)):
        raise InputError(f"The path {str(found)[:300]!r} is not valid UTF-8 text; rename it")
    return found


def name_from_url(url: str) -> str | None:
    return _base_name(unquoted(_PATH_PARAMETERS.sub("", path_of(url).rpartition("/")[2])))


def name_from_disposition(header: str) -> str | None:
    """Lenient, since servers send stray semicolons, paths, raw UTF-8 and e-mail's encodings."""
    header = header_text(header)
    if match := re.search(r"filename\*\s*=\s*\"?(?:[\w-]*'[^']*')?([^;\"]+)", header, re.I):
        return _base_name(unquoted(match[1]))
    match = re.search(r"""filename\s*=\s*(?:"((?:\\"|[^"])*)"|'([^']*)'|([^;]+))""", header, re.I)
    if not match:
        return None
    name = (match[1] or match[2] or match[3] or "").replace('\\"', '"')
    if name.startswith("=?"):
        with suppress(HeaderParseError, LookupError, UnicodeError):
            name = str(make_header(decode_header(name)))
    return _base_name(unquoted(name))


def unquoted(text: str) -> str:
    if "%" not in text:
        return text
    return unquote(_HIGH_ESCAPES.sub(lambda run: _as_text(unquote_to_bytes(run[0])), text))


def header_text(value: str) -> str:
    """Headers arrive decoded as Latin-1, but servers usually mean UTF-8."""
    return _HIGH_BYTES.sub(lambda run: _as_text(run[0].encode("latin-1")), value)


def _as_text(data: bytes) -> str:
    return decode(data, ("utf-8", "cp1252"), errors="replace")


def visible_name(text: str, fallback: str = "download", max_bytes: int = MAX_NAME_BYTES) -> str:
    """For a name that a server chose: a `.env` or `.bashrc` would be obeyed, not just saved."""
    name = safe_name(text, fallback, max_bytes)
    return f"_{name[1:]}" if name.startswith(".") else name


def _base_name(path: str) -> str | None:
    return visible_name(path.replace("\\", "/").rpartition("/")[2], fallback="") or None

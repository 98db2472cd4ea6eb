"""Turns names from URLs, headers and titles into safe file names."""

import re
import unicodedata
from urllib.parse import unquote, urlsplit

from pathvalidate import sanitize_filename

MAX_NAME_BYTES = 240

_BIDI_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,8}){1,2}$")


def safe_name(text: str, fallback: str = "download", max_bytes: int = MAX_NAME_BYTES) -> str:
    """One path component that is valid on common file systems. A long one keeps its suffixes."""
    name = _BIDI_CONTROLS.sub("", text.encode(errors="replace").decode())
    name = "".join(c for c in unicodedata.normalize("NFC", name) if unicodedata.category(c) != "Cc")
    if len(name.encode()) > max_bytes:
        suffixes = match[0] if (match := _SUFFIXES.search(name)) else ""
        name = name.encode()[: max_bytes - len(suffixes)].decode(errors="ignore") + suffixes
    name = str(sanitize_filename(name.strip(), replacement_text="_", platform="universal"))
    return name if name.strip(". ") else fallback


def name_from_url(url: str) -> str | None:
    return _base_name(unquote(urlsplit(url).path.rpartition("/")[2]))


def name_from_disposition(header: str) -> str | None:
    """Lenient, since servers send stray semicolons, paths and raw UTF-8."""
    if match := re.search(r"filename\*\s*=\s*\"?([\w-]*)'[^']*'([^;\"]+)", header, re.IGNORECASE):
        encoding = "latin-1" if match[1].lower() == "iso-8859-1" else "utf-8"
        return _base_name(unquote(match[2], encoding))
    match = re.search(r'filename\s*=\s*(?:"((?:\\"|[^"])*)"|([^;]+))', header, re.IGNORECASE)
    if not match:
        return None
    return _base_name(unquote(header_text((match[1] or match[2] or "").replace('\\"', '"'))))


def header_text(value: str) -> str:
    """Headers arrive decoded as Latin-1, but servers usually mean UTF-8."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value


def _base_name(path: str) -> str | None:
    return safe_name(re.split(r"[/\\]", path)[-1], fallback="") or None

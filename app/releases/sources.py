"""Where a file comes from: a URL or, for the operator, a path on this machine."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from app.errors import InputError
from app.transfer.names import name_from_url, safe_name, storable
from app.urls import parse_http_url

_SCRIPT_SUFFIXES = ("", ".php", ".asp", ".aspx", ".ashx", ".cgi", ".jsp", ".do", ".action")


@dataclass(frozen=True)
class Source:
    url: str
    name: str
    sha256: str | None = None
    size: int | None = None
    credentials: str | None = field(default=None, repr=False)

    @cached_property
    def path(self) -> Path | None:
        return local_path(self.url)

    @cached_property
    def identity(self) -> list[object]:
        """A local file that has changed is different work."""
        found = self.path and self.path.stat()
        return [self.url, self.sha256, self.size, found and (found.st_size, found.st_mtime_ns)]


def parse_source(
    text: str, trusted: bool, sha256: str | None = None, size: int | None = None
) -> Source:
    sha256 = None if sha256 is None else parse_sha256(sha256)
    text = text.strip()
    if trusted and text and (path := local_path(text)):
        if not os.path.isfile(path):
            if "@" in text and ":" in text:
                parse_http_url(text)  # Its refusal hides what may be a password.
            raise InputError(f"{text[:200]!r} is not an http(s) URL, and there is no such file")
        url = text if text.lower().startswith("file:") else str(path)
        return Source(url, safe_name(path.name), sha256, size)
    url, credentials = parse_http_url(text)
    return Source(url, name_from_url(url) or "download", sha256, size, credentials)


def parse_sha256(text: str) -> str:
    digest = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise InputError(f"{text[:80]!r} is not a sha256 checksum, which has 64 hex digits")
    return digest


def local_path(url: str) -> Path | None:
    if url.lower().startswith("file:"):
        match = re.fullmatch(r"file:(?://(?:localhost)?(?=/)|(?!//))([^?#]*).*", url, re.I | re.S)
        if not match:
            raise InputError("A file: URL must name this machine, as in file:///folder/name")
        return storable(unquote(match[1]))
    return None if re.match(r"<?[A-Za-z][A-Za-z0-9+.-]*://", url) else storable(url)


def is_file_name(name: str) -> bool:
    """False for `download`, `get.php` or `v1.2`, which do not say what the response will be."""
    suffix = Path(name).suffix.lower()
    return suffix not in _SCRIPT_SUFFIXES and not re.fullmatch(r"\.\d\d?", suffix)

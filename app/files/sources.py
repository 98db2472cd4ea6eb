"""Where a file comes from: a URL or, for the operator, a path on this machine."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from app.core.errors import InputError
from app.core.file_names import name_from_url, safe_name, storable, visible_name
from app.core.urls import parse_http_url
from app.net.download.checksums import Checksums, combined, in_fragment, parse_checksum

MAX_MIRRORS = 20

_HAS_FILE_SUFFIX = re.compile(r"(?is).\.(?!(php|aspx?|ashx|cgi|jsp|do|action|\d\d?)\Z)[^.]+\Z")
_LACKS_A_SCHEME = re.compile(r"(//)?((\w[\w-]*\.)+\w+|localhost)(:\d+)?/\S*|www\.\S+")


@dataclass(eq=False, slots=True)
class Source:
    url: str
    name: str
    checksums: Checksums = field(default_factory=dict)
    size: int | None = None
    credentials: str | None = field(default=None, repr=False)
    mirrors: Sequence[str] = field(default=(), repr=False)
    is_named: bool = False  # By the user, so that the server's name for it does not count.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    sums: Mapping[str, Checksums] | None = None  # By name, if only its server can name it.
    warnings: Sequence[tuple[str, str]] = ()  # Codes and messages.
    path: Path | None = field(init=False)  # If it is on this machine.

    def __post_init__(self) -> None:
        self.path = local_path(self.url)

    @property
    def identity(self) -> list[object]:
        """Stored dedupe keys depend on this order. A local file that has changed is new work."""
        found = self.path and self.path.stat()
        stated = dict(self.checksums.items() - in_fragment(self.url).items())
        sha256 = stated.pop("sha256", None)
        others = [*sorted(stated.items()), *([self.name] if self.is_named else [])]
        return [self.url, sha256, self.size, found and (found.st_size, found.st_mtime_ns), *others]


def parse_source(
    text: str,
    trusted: bool,
    checksums: Mapping[str, str] | None = None,
    size: int | None = None,
    mirrors: Sequence[str] = (),
    name: str | None = None,
    *,
    ftp: bool = True,
) -> Source:
    stated = [parse_checksum(digest, kind) for kind, digest in (checksums or {}).items()]
    text, credentials = text.strip(), None
    if trusted and text and (path := local_path(text)) and os.path.isfile(path):
        url = text if text.lower().startswith("file:") else str(path)
        own_name = safe_name(path.name)
        if mirrors:
            raise InputError(f"{text[:200]!r} is a file on this machine, which has no mirrors")
    else:
        url, credentials = _parse_url(text, trusted, ftp)
        own_name = name_from_url(url) or "download"
    if len(mirrors) > MAX_MIRRORS:
        raise InputError(f"A file may have at most {MAX_MIRRORS} mirrors, not {len(mirrors)}")
    links = [url, *(_parse_url(mirror.strip(), trusted=False)[0] for mirror in mirrors)]
    return Source(
        url,
        own_name if name is None else _given_name(name, trusted),
        combined(url, *stated, *map(in_fragment, links)),
        size,
        credentials,
        [mirror.strip() for mirror in mirrors],
        is_named=name is not None,
    )


def _parse_url(text: str, trusted: bool, ftp: bool = False) -> tuple[str, str | None]:
    if _LACKS_A_SCHEME.fullmatch(text[:2000]) and "@" not in text:
        meant = f"https://{text.removeprefix('//')[:200]}"
        raise InputError(f"{text[:200]!r} is not an http(s) URL. Did you mean {meant}?")
    # Text that may hold a password is left to `parse_http_url`, whose error hides it.
    if trusted and text and local_path(text) and not ("@" in text and ":" in text):
        raise InputError(f"{text[:200]!r} is not an http(s) URL, and there is no such file")
    return parse_http_url(text, ftp=trusted and ftp)


def _given_name(text: str, trusted: bool) -> str:
    name = (safe_name if trusted else visible_name)(text, fallback="")
    if not name or re.search(r"[/\\]", text):
        raise InputError(f"{text[:200]!r} is not a file's name: it is empty, or names a folder")
    return name


def local_path(url: str) -> Path | None:
    if url.startswith(("http://", "https://")):
        return None
    if url.lower().startswith("file:"):
        match = re.fullmatch(r"file:(?://(?:localhost)?(?=/)|(?!//))([^?#]*).*", url, re.I | re.S)
        if not match:
            raise InputError("A file: URL must name this machine, as in file:///folder/name")
        return storable(unquote(match[1]))
    return None if re.match(r"<?[A-Za-z][A-Za-z0-9+.-]*://", url) else storable(url)


def is_file_name(name: str) -> bool:
    """False for `download`, `get.php` or `v1.2`, which do not say what the response will be."""
    return bool(_HAS_FILE_SUFFIX.search(name))

"""Checks URLs, and keeps what is secret in them out of sight."""

import re
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from app.core.errors import InputError

MAX_URL_LENGTH = 8192

_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")


def redact(text: str) -> str:
    """Remove `user:password@` from every URL in the text."""
    return _USERINFO.sub("", text)


def without_query(url: str) -> str:
    """A form that is safe to show of a URL we discovered, whose query may be a signature."""
    return re.split(r"[?#]", redact(url), maxsplit=1)[0]


@lru_cache(maxsize=64)  # Asked several times for each request.
def origin(url: str) -> str:
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{parts.hostname}:{port}"


def parse_http_url(text: str, *, ftp: bool = False) -> tuple[str, str | None]:
    """Return a typed http(s) URL without its credentials, and those as `user:password`.

    With `ftp`, which is for the operator's own URLs, ftp(s) is accepted too.
    """
    url = text.strip()
    if url.startswith("<") and url.endswith(">"):
        url = url[1:-1]
    if len(url) > MAX_URL_LENGTH:
        raise InputError(f"A URL may have at most {MAX_URL_LENGTH} characters: {_shown(url)}")
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", url):
        raise InputError(f"{_shown(url)} is not a URL: it holds a control character")
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
        (host or "").encode("idna")
    except ValueError:
        raise InputError(f"{_shown(url)} is not a URL: its host or port is malformed") from None
    if parts.scheme not in (("http", "https", "ftp", "ftps") if ftp else ("http", "https")):
        raise InputError(f"{_shown(url)} is not an http:// or https:// URL")
    if not host or re.search(r"[\s\\<>\"^|%]", host):
        raise InputError(f"{_shown(url)} is not a URL: it has no valid host")
    if parts.username is None:
        return url, None
    credentials = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return url.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1), credentials


def _shown(url: str) -> str:
    """Cut at the last "@", since a mistyped URL can hide a password from the parser."""
    return repr(re.sub(r"(^|(?<=://))[^/]*:.*@", "", redact(url))[:200])

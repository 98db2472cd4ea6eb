"""Checks URLs, and keeps what is secret in them out of sight."""

import re
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from app.core.errors import InputError

MAX_URL_LENGTH = 8192

_BEFORE_PATH = re.compile(r"^[A-Za-z]+://[^/?#]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")


def redact(text: str) -> str:
    """Remove `user:password@` from every URL in the text."""
    return _USERINFO.sub("", text) if "@" in text else text


def without_query(url: str) -> str:
    """A form that is safe to show of a URL we discovered, whose query may be a signature."""
    return redact(url).partition("#")[0].partition("?")[0]


def origin(url: str) -> str:
    return _origin(site_part(url))


def hostname(url: str) -> str:
    """In lower case, and empty if there is none."""
    return _hostname(site_part(url))


def path_of(url: str) -> str:
    return _BEFORE_PATH.sub("", url).partition("#")[0].partition("?")[0]


def site_part(url: str) -> str:
    """All that comes before the path. A list's URLs mostly share it, so its parsing is cached."""
    match = _BEFORE_PATH.match(url)
    return match[0] if match else url


@lru_cache(maxsize=64)
def _hostname(site: str) -> str:
    return urlsplit(site).hostname or ""


@lru_cache(maxsize=64)
def _origin(site: str) -> str:
    parts = urlsplit(site)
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
    if _CONTROL.search(url):
        raise InputError(f"{_shown(url)} is not a URL: it holds a control character")
    if problem := _problem_with(site := site_part(url), ftp):
        raise InputError(f"{_shown(url)} is not {problem}")
    if "@" not in site:
        return url, None
    parts = urlsplit(url)
    credentials = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return url.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1), credentials


@lru_cache(maxsize=64)
def _problem_with(site: str, ftp: bool) -> str | None:
    try:
        parts = urlsplit(site)
        host, _ = parts.hostname, parts.port
        (host or "").encode("idna")
    except ValueError:
        return "a URL: its host or port is malformed"
    if parts.scheme not in (("http", "https", "ftp", "ftps") if ftp else ("http", "https")):
        return "an http:// or https:// URL"
    if not host or re.search(r"[\s\\<>\"^|%]", host):
        return "a URL: it has no valid host"
    return None


def _shown(url: str) -> str:
    """Cut at the last "@", since a mistyped URL can hide a password from the parser."""
    return repr(re.sub(r"(^|(?<=://))[^/]*:.*@", "", redact(url))[:200])

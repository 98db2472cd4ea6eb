"""A job's credentials, and the one rule for where they may be sent."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urldefrag, urlsplit

from pydantic import BaseModel, Field

from app.core.errors import InputError
from app.core.urls import hostname, origin, redact
from app.net.http.cookies import (
    ALIASES,
    Cookie,
    EncryptedCookies,
    as_header_bytes,
    read_cookies,
    read_cookies_cached,
)

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_MANAGED_HEADERS = ("range", "if-range", "content-length", "transfer-encoding")
# Any other header may be a credential, and so never goes to a second origin.
_PUBLIC_HEADER = re.compile(
    r"accept(-encoding|-language)?|(if-)?range|if-(none-match|modified-since)"
    r"|origin|referer|user-agent",
    re.IGNORECASE,
)


class Access(BaseModel):
    """A login and headers for one origin, with a cookie jar and the submitter's proxies.

    Child jobs, mirrors and a manifest's assets all get this same value. It is safe to hand on,
    because clients attach only what `headers_for` allows for each request's URL.
    """

    # None until `for_url` binds it: the headers of a command are for each URL that was typed.
    origin: str | None = None
    credentials: str | None = Field(None, repr=False)  # user:password
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    cookies: list[Cookie] = Field(default_factory=list)
    # A job stores only its own site's `cookies`. If it reaches another site, as by a redirect, it
    # finds that site's in the submitter's file, or else in an encrypted copy of what was given.
    cookies_file: str | None = None
    encrypted_cookies: EncryptedCookies | None = None
    proxies: dict[str, str] = Field(default_factory=dict, repr=False)  # http, https, all, no
    # The host of the feed or manifest that named the job's URL. The address rule applies to it.
    named_by: str | None = None

    @classmethod
    def from_secrets(cls, secrets: Mapping[str, Any], url: str | None) -> Self:
        """Load the value that is stored with the job or follow for `url`."""
        access = cls.model_validate(secrets.get("access", {}))
        return access.for_url(url) if url and url.lower().startswith(("http", "ftp")) else access

    def stored(self, *urls: str) -> dict[str, Any]:
        """The JSON to store for a job that fetches from its own origin and from `urls`."""
        access = self
        if self.cookies_file or self.encrypted_cookies:
            access = self._with(cookies=_of_sites(self.cookies, (self.origin or "", *urls)))
        return access.model_dump(exclude_defaults=True)

    def for_url(self, url: str, credentials: str | None = None) -> Self:
        """The value to use for a URL, which may have had a login of its own.

        Headers that belong to one origin are never moved to another.
        """
        if self.origin and not credentials:
            return self
        headers = forwardable(self.headers, self.origin or origin(url), url)
        login = credentials or self.credentials
        return self._with(origin=origin(url), credentials=login, headers=headers)

    def for_links_in(self, document_url: str) -> Self:
        """The value for the URLs that a fetched feed or manifest names."""
        return self.for_url(document_url)._with(named_by=urlsplit(document_url).hostname)

    def with_headers(self, headers: Mapping[str, str]) -> Self:
        replaced = {name.lower() for name in headers}
        kept = {name: value for name, value in self.headers.items() if name.lower() not in replaced}
        return self._with(headers={**kept, **headers})

    def with_cookies_for(self, *urls: str) -> Self:
        """Drop other sites' cookies, so that storing the value does not store a whole browser's."""
        return self._with(cookies=_of_sites(self.all_cookies(), urls))

    def with_cookies(self, cookies: list[Cookie]) -> Self:
        """With the jar as a session has left it."""
        return self._with(cookies=cookies, cookies_file=None, encrypted_cookies=None)

    def updated_by(self, newer: Self) -> Self:
        """The value after a repeat or a retry: what `newer` leaves out is kept."""
        if newer.origin in (None, self.origin):
            login = newer.credentials or self.credentials
            merged = self.with_headers(newer.headers)._with(credentials=login)
        else:
            merged = newer if newer._has_secret() or not self._has_secret() else self
        jar = newer if newer.cookies or newer.cookies_file or newer.encrypted_cookies else self
        return merged._with(
            cookies=jar.cookies,
            cookies_file=jar.cookies_file,
            encrypted_cookies=jar.encrypted_cookies,
            proxies=newer.proxies,
            named_by=newer.named_by,
        )

    def amended_by(self, changes: Self) -> Self:
        """A retry can bring headers and cookies. The proxies and the address rule stay."""
        return self.updated_by(changes)._with(proxies=self.proxies, named_by=self.named_by)

    def headers_for(self, url: str) -> dict[str, str]:
        """What a request for this URL may carry, apart from the jar's cookies."""
        own = {name: as_header_bytes(value) for name, value in self.headers.items()}
        return forwardable(own | basic_authorization(self.credentials), self.origin, url)

    def all_cookies(self) -> list[Cookie]:
        """The file's cookies, and the stored ones of any domain that it no longer has."""
        given: Sequence[Cookie] = []
        with suppress(InputError, OSError, ValueError):  # It is gone, or on another machine.
            if self.cookies_file and os.path.isfile(self.cookies_file):
                found = os.stat(self.cookies_file)
                version = found.st_ino, found.st_ctime_ns, found.st_size
                given = read_cookies_cached(self.cookies_file, version)
            elif self.encrypted_cookies:
                given = self.encrypted_cookies.decrypted()
        domains = {cookie.domain for cookie in given}
        return [*(cookie for cookie in self.cookies if cookie.domain not in domains), *given]

    def fingerprint(self) -> str:
        """Equal for jobs that have the same secrets."""
        cookies = [(cookie.domain, cookie.name, cookie.value) for cookie in self.cookies]
        others = self.cookies_file, self.encrypted_cookies and self.encrypted_cookies.data
        secrets = self.credentials, secret_headers(self.headers), cookies, others
        return hashlib.sha256(ascii(secrets).encode()).hexdigest()

    def _has_secret(self) -> bool:
        return bool(self.credentials or secret_headers(self.headers))

    def _with(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


def _of_sites(cookies: list[Cookie], urls: Iterable[str]) -> list[Cookie]:
    hosts = {hostname(url).removeprefix("www.") for url in urls}
    hosts |= {ALIASES[host] for host in hosts & ALIASES.keys()}
    return [cookie for cookie in cookies if any(map(cookie.belongs_to, hosts))]


def forwardable(headers: Mapping[str, str], meant_for: str | None, url: str) -> dict[str, str]:
    """Of the headers that were given for one origin, those that a request for `url` may carry."""
    before_upgrade = f"http://{hostname(url)}:80"
    if meant_for == origin(url) or (meant_for == before_upgrade and origin(url).endswith(":443")):
        return dict(headers)
    return {
        name: referer_for(value, url) if name.lower() == "referer" else value
        for name, value in headers.items()
        if _PUBLIC_HEADER.fullmatch(name)
    }


def secret_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not _PUBLIC_HEADER.fullmatch(name)}


def referer_for(page: str, url: str) -> str:
    """As in a browser, another origin learns only the page's origin, and never its query."""
    page = redact(page)
    try:
        if origin(page) == origin(url):
            return urldefrag(page).url
    except ValueError:
        return ""
    return re.sub(r"^((?:[^/?#]*//)?[^/?#]*).*", r"\1/", page)


def basic_authorization(login: str | None) -> dict[str, str]:
    return {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"} if login else {}


def build_access(
    headers: Mapping[str, str] | Iterable[str] | None = None, cookies: Path | str | None = None
) -> Access:
    """Gather the submitter's headers, cookies file and proxy variables."""
    return Access(
        headers=parse_headers(headers or {}),
        cookies=read_cookies(Path(cookies)) if cookies else [],
        proxies=proxies_from_environment(),
    )


def proxies_from_environment() -> dict[str, str]:
    found = {
        scheme: os.environ.get(f"{scheme}_proxy") or os.environ.get(f"{scheme.upper()}_PROXY")
        for scheme in ("http", "https", "all", "no")
    }
    return {scheme: value.strip() for scheme, value in found.items() if value}


def parse_headers(headers: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    if isinstance(headers, str):
        headers = [headers]
    lines = [f"{k}: {v}" for k, v in headers.items()] if isinstance(headers, Mapping) else headers
    parsed = {}
    for line in lines:
        name, colon, value = (piece.strip() for piece in line.partition(":"))
        # Only a valid name is ever quoted: the rest of the line may be a secret.
        if not colon or not _HEADER_NAME.fullmatch(name):
            raise InputError("A header must have the form 'Name: value'")
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", value):
            raise InputError(f"The header {name} holds a line break or a control character")
        if name.lower() in _MANAGED_HEADERS:
            raise InputError(f"The header {name} cannot be set: Tugline manages it")
        parsed[name] = value
    return parsed

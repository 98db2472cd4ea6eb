"""Cookies: the Netscape file format, and the jar that one job uses."""

import json
import re
import threading
import zlib
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from email.message import Message
from functools import lru_cache
from http import cookiejar
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from pydantic import BaseModel, Field

from app.core.errors import InputError
from app.core.textfiles import read_text
from app.core.urls import hostname

# Hosts whose links lead to another host's pages.
ALIASES = {"twitter.com": "x.com", "youtu.be": "youtube.com", "redd.it": "reddit.com"}


class Cookie(BaseModel):
    domain: str  # With a leading dot, subdomains get it too.
    name: str
    value: str = Field(repr=False)
    path: str = "/"
    secure: bool = False
    expires: int | None = None

    def belongs_to(self, host: str) -> bool:
        """Whether it is a cookie of this host, of a parent domain or of a subdomain."""
        own, site = f".{self.domain.lstrip('.')}", f".{host.removeprefix('www.')}"
        return site.endswith(own) or own.endswith(site)


class EncryptedCookies(BaseModel):
    """The key is in a file of its own, so a copy of the database does not reveal them."""

    key_file: str
    data: str = Field(repr=False)

    @classmethod
    def of(cls, cookies: list[Cookie], key_file: Path) -> "EncryptedCookies":
        plain = zlib.compress(json.dumps([cookie.model_dump() for cookie in cookies]).encode())
        secret, tag = _cipher(key_file.read_text()).encrypt_and_digest(plain)
        return cls(key_file=str(key_file), data=b64encode(tag + secret).decode())

    def decrypted(self) -> Sequence[Cookie]:
        return _decrypted(self.data, Path(self.key_file).read_text())


@lru_cache(maxsize=1)  # Each job of a list has the same ones.
def _decrypted(text: str, key: str) -> Sequence[Cookie]:
    data = b64decode(text)
    plain = _cipher(key).decrypt_and_verify(data[16:], data[:16])
    return [Cookie(**cookie) for cookie in json.loads(zlib.decompress(plain))]


def _cipher(key: str) -> Any:
    aes = import_module("Cryptodome.Cipher.AES")  # Slow to import, and few jobs need it.
    return aes.new(bytes.fromhex(key), aes.MODE_SIV)


class CookieJar:
    def __init__(self, given: Iterable[Cookie]) -> None:
        strict = cookiejar.DefaultCookiePolicy.DomainStrictNonDomain
        self._jar = cookiejar.CookieJar(cookiejar.DefaultCookiePolicy(strict_ns_domain=strict))
        self.has_changed = False
        # Adding a browser's thousands of cookies is slow, so each domain's are added on first use.
        self._lock = threading.Lock()
        self._not_loaded: dict[str, list[Cookie]] = defaultdict(list)
        for cookie in given:
            self._not_loaded[cookie.domain].append(cookie)

    def all(self) -> list[Cookie]:
        with self._lock:
            return [*map(from_jar, self._jar), *chain.from_iterable(self._not_loaded.values())]

    def header_for(self, url: str) -> str | None:
        self._load(hostname(url))
        if not len(self._jar):
            return None
        self._jar.add_cookie_header(request := Request(url))
        return request.get_header("Cookie")

    def keep(self, url: str, set_cookie_lines: list[str]) -> None:
        if set_cookie_lines:
            self.has_changed, message = True, Message()
            for line in set_cookie_lines:
                message["Set-Cookie"] = line
            response: Any = SimpleNamespace(info=lambda: message)
            self._jar.extract_cookies(response, Request(url))

    def _load(self, host: str) -> None:
        """Add every domain that might match the host. The jar decides which cookies are sent."""
        with self._lock:
            for domain in [d for d in self._not_loaded if d.lower().lstrip(".") in f"{host}.local"]:
                for cookie in self._not_loaded.pop(domain):
                    self._jar.set_cookie(jar_cookie(cookie))


def as_header_bytes(text: str) -> str:
    """Python writes headers as Latin-1. This makes it send a user's text as UTF-8, as curl does."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def from_jar(cookie: cookiejar.Cookie) -> Cookie:
    """The reverse of `jar_cookie`. Bytes that are not UTF-8 survive the round trip."""
    name, value = (
        text.encode("latin-1", "replace").decode(errors="surrogateescape")
        for text in (cookie.name, cookie.value or "")
    )
    return Cookie.model_construct(
        domain=cookie.domain,
        name=name,
        value=value,
        path=cookie.path,
        secure=cookie.secure,
        expires=cookie.expires or None,
    )


def joined_cookies(given: str | None, from_the_jar: str | None) -> str:
    """One Cookie header from the user's and the jar's. The jar has the site's latest values."""
    pairs = [pair.strip() for pair in (from_the_jar or "").split(";") if pair.strip()]
    renewed = {pair.partition("=")[0] for pair in pairs}
    own = [pair.strip() for pair in (given or "").split(";")]
    return "; ".join([*(p for p in own if p and p.partition("=")[0] not in renewed), *pairs])


def jar_cookie(cookie: Cookie) -> cookiejar.Cookie:
    shared = cookie.domain.startswith(".")
    # cookiejar knows a host with no dot, such as localhost, by that name plus ".local".
    domain = cookie.domain if "." in cookie.domain.lstrip(".") else f"{cookie.domain}.local"
    return cookiejar.Cookie(
        version=0,
        name=as_header_bytes(cookie.name),
        value=as_header_bytes(cookie.value),
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=shared,
        domain_initial_dot=shared,
        path=cookie.path,
        path_specified=True,
        secure=cookie.secure,
        expires=cookie.expires,
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )


def read_cookies(path: Path) -> list[Cookie]:
    return parse_cookies(read_text(path, "cookies file"), str(path))


@lru_cache(maxsize=1)
def read_cookies_cached(path: str, _version: object) -> Sequence[Cookie]:
    """Each job of a list reads the same file. `_version` changes when the file does."""
    return read_cookies(Path(path))


def parse_cookies(text: str, where: str) -> list[Cookie]:
    """Read a Netscape cookies file, also one whose tabs an editor turned into spaces."""
    cookies = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip().removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        fields = line.split("\t") if line.count("\t") >= 5 else line.split(None, 6)
        fields = [field.strip() for field in fields]
        if len(fields) not in (6, 7) or not re.fullmatch(r"(-?\d+(\.\d*)?)?", fields[4]):
            raise InputError(
                f"Line {number} of {where} is not in the Netscape cookies format (seven fields, "
                "separated by tabs); export the cookies as cookies.txt, not as JSON"
            )
        domain, subdomains, cookie_path, secure, expires, name, value = [*fields, ""][:7]
        shared = subdomains.upper() == "TRUE" or domain.startswith(".")
        cookies.append(
            Cookie(
                domain=("." if shared else "") + domain.lstrip(".").lower(),
                name=name,
                value=value,
                path=cookie_path or "/",
                secure=secure.upper() == "TRUE",
                expires=max(int(expires.partition(".")[0] or 0), 0) or None,
            )
        )
    return cookies

"""What a job needs to be let in by a server. It travels with the job, among its secrets."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from app.core.errors import InputError
from app.core.textfiles import read_text
from app.core.urls import origin

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_MANAGED_HEADERS = ("range", "if-range", "content-length", "transfer-encoding")


class Cookie(BaseModel):
    domain: str  # With a leading dot, subdomains get it too.
    name: str
    value: str = Field(repr=False)
    path: str = "/"
    secure: bool = False
    expires: int | None = None


class Access(BaseModel):
    # `credentials`, and the headers that may be secret, are sent to this origin only.
    origin: str | None = None
    credentials: str | None = Field(None, repr=False)  # user:password
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    cookies: list[Cookie] = Field(default_factory=list)
    proxies: dict[str, str] = Field(default_factory=dict, repr=False)  # http, https, all, no

    def for_url(self, url: str, credentials: str | None) -> "Access":
        return self.model_copy(update={"origin": origin(url), "credentials": credentials})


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


def read_cookies(path: Path) -> list[Cookie]:
    return parse_cookies(read_text(path, "cookies file"), str(path))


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

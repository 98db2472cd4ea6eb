"""An FTP server's answer to MLSD or, failing that, to LIST."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from app.files.folders.entries import Doubt, ListingEntry
from app.net.ftp import LISTING as CONTENT_TYPE
from app.net.http.client import Http
from app.net.http.responses import Response, too_large

__all__ = ["CONTENT_TYPE", "read"]

_BLOCK = 64 * 1024
_MLSD = re.compile(r"((?:[\w.-]+=[^;]*;)+) (.+)")
_UNIX = re.compile(
    r"(?P<type>\S)[-\w]{9}\S? .*? (?P<size>\d{1,18}) +"
    r"(?P<date>\w{3} +\d+ +[\d:]+|\d{4}-\d\d-\d\d [\d:]+) (?P<name>.+)"
)
_DOS = re.compile(
    r"(?P<date>[\d-]+ +[\d:]+\w*) +(?:(?P<type><DIR>)|(?P<size>\d{1,18})) +(?P<name>.+)"
)
_FILE, _FOLDER = ("file", "-", None), ("dir", "d", "<DIR>")


def read(response: Response, http: Http) -> Iterator[ListingEntry | Doubt]:
    links = []
    for line in _lines(response):
        if found := _MLSD.fullmatch(line):
            facts = dict(fact.split("=", 1) for fact in found[1].lower().split(";")[:-1])
            kind, size, date = facts.get("type"), facts.get("size"), facts.get("modify")
            name = found[2]
        elif found := _UNIX.fullmatch(line) or _DOS.fullmatch(line):
            kind, size, date, name = found.group("type", "size", "date", "name")
            name = name.partition(" -> ")[0] if kind == "l" else name
        else:
            if line and not line.startswith("total"):
                yield Doubt("NOT_A_LISTING", f"has the unknown line {line[:80]!r}", is_failure=True)
            continue
        link = quote(name, safe="", encoding="latin-1")
        if name in (".", ".."):
            continue
        if kind in _FOLDER:
            yield ListingEntry(f"{link}/")
        elif kind in _FILE:
            exact_size = int(size) if size and size.isdecimal() else None
            yield ListingEntry(link, exact_size, date and f"{date} {size}")
        elif kind == "l" or "link" in (kind or ""):
            links.append(link)
    for link in links:  # A listing does not say whether a link leads to a file or to a folder.
        for candidate in (f"{link}/", link):
            with http.open(response.url + candidate, method="HEAD") as answer:
                is_there = answer.status != 404
            if is_there:
                yield ListingEntry(candidate)
                break


def _lines(response: Response) -> Iterator[str]:
    rest = ""
    while block := response.read(_BLOCK):
        *lines, rest = re.split("\r?\n", rest + block.decode("latin-1"))
        yield from lines
        if len(rest) > _BLOCK:
            raise too_large(response.url, _BLOCK)
    yield rest

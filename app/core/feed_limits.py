"""Recognises an RSS or Atom feed and bounds its size, before any parser sees it."""

import re

from app.core.errors import PermanentError

MOST_BYTES = 32 * 1024 * 1024
MOST_ENTRIES = 20_000
MOST_ELEMENTS = 1_000_000

_PREAMBLE = re.compile(r"<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(\[.*?\])?\s*>", re.DOTALL)
_ROOT = re.compile(r"<((\w+:)?(rss|feed)[\s>]|rdf:RDF[^>]*purl\.org/rss)", re.IGNORECASE)
_QUOTED = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_ENTRY = re.compile(rb"<(?:\w+:)?(?:item|entry)[\s>/]")
_ENCLOSURE = re.compile(rb"""<enclosure[\s>/]|\srel=["']enclosure""")


def starts_as_feed(text: str) -> bool:
    return bool(_ROOT.match(_PREAMBLE.sub("", text[:8192]).lstrip("\ufeff \t\r\n")))


def markup_of(body: bytes) -> bytes:
    """The feed without comments and CDATA. Dropping zero bytes makes UTF-16 searchable too."""
    return _QUOTED.sub(b"", body.replace(b"\0", b""))


def count_entries(markup: bytes, where: str) -> int:
    """Raises `LIMIT_EXCEEDED` for a feed that has too much to parse, however that is nested."""

    def check(count: int, most: int, what: str) -> int:
        if count > most:
            raise PermanentError("LIMIT_EXCEEDED", f"The feed {where} has more than {most} {what}")
        return count

    check(markup.count(b"<") - markup.count(b"</"), MOST_ELEMENTS, "elements")
    entries = check(len(_ENTRY.findall(markup)), MOST_ENTRIES, "entries")
    check(len(_ENCLOSURE.findall(markup)), MOST_ENTRIES, "enclosures")
    return entries

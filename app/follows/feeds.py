"""Reads an RSS or Atom feed."""

import calendar
import html
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin
from xml.sax import SAXParseException

import feedparser

from app.core.errors import PermanentError
from app.core.feed_limits import count_entries, markup_of
from app.core.urls import without_query
from app.follows.versions import Document

_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    url: str
    content_type: str | None = None  # None for an entry's page; an enclosure's may be empty.


@dataclass(frozen=True)
class FeedEntry:
    id: str | None
    title: str | None
    published: datetime | None
    links: list[Link]  # Its enclosures, or else its page.


@dataclass(frozen=True)
class Feed:
    title: str | None
    entries: list[FeedEntry]


def parse_feed(document: Document) -> Feed:
    """A stray ampersand is forgiven, as feed readers do. A feed that breaks off is not."""
    where = without_query(document.url)
    plain = markup_of(document.body)
    count = count_entries(plain, where)
    try:
        # Given text or bytes, feedparser would try them as an address or a file's name.
        parsed = feedparser.parse(
            io.BytesIO(document.body),
            response_headers={"content-type": document.content_type},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except (ValueError, OverflowError, RecursionError) as error:
        raise _malformed(where, f"it cannot be read ({type(error).__name__})") from None
    if not parsed.get("version"):
        raise _malformed(where, "it is neither RSS nor Atom" if plain.strip() else "it is empty")
    fault = parsed.get("bozo_exception")
    if isinstance(fault, SAXParseException):
        reason = f"{fault.getMessage()} at line {fault.getLineNumber()}"
        if not _END.search(plain):
            raise _malformed(where, f"it breaks off before its end ({reason})")
        if len(parsed.entries) < count:
            raise _malformed(where, reason)
    return Feed(_title(parsed.feed), [_entry(entry, document.url) for entry in parsed.entries])


def _entry(entry: Any, base: str) -> FeedEntry:
    enclosures = (each for each in entry.get("enclosures", ()) if each.get("href"))
    enclosed = {each["href"].strip(): each.get("type", "") for each in enclosures}
    links = [Link(_absolute(url, base), type_.lower()) for url, type_ in enclosed.items()]
    page, id_ = entry.get("link", "").strip(), entry.get("id", "").strip()
    # Where there is no link, feedparser offers the id, which need not be an address.
    if not links and page and (page != id_ or page.startswith(("http:", "https:", "/"))):
        links = [Link(_absolute(page, base))]
    return FeedEntry(id_ or None, _title(entry), _date(entry), links)


def _absolute(url: str, base: str) -> str:
    with suppress(ValueError):
        return url if "://" in url else urljoin(base, url)
    return url


def _title(part: Any) -> str | None:
    title = part.get("title", "")
    if "html" in part.get("title_detail", {}).get("type", ""):
        title = html.unescape(title)
    return " ".join(title.split()) or None


def _date(entry: Any) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        known = dict(entry)  # The entry itself warns when it stands one date in for the other.
        moment = known.get("published_parsed") or known["updated_parsed"]
        return datetime.fromtimestamp(calendar.timegm(moment), UTC)
    return None


def _malformed(where: str, reason: str) -> PermanentError:
    return PermanentError("BAD_FEED", f"The feed {where} is malformed: {reason}")

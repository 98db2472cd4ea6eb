"""Reads an RSS or Atom feed."""

import calendar
import html
import io
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import urljoin, urlsplit
from xml.sax import SAXParseException

import feedparser

from app.archives.volumes import archive_stem
from app.core.errors import PermanentError
from app.core.feed_limits import count_entries, markup_of
from app.core.file_names import name_from_url
from app.core.urls import without_query
from app.follows.source import Description
from app.follows.versions import Document

_SUMMARY_LENGTH = 4000
_MEDIA_TYPE = re.compile(r"^(audio|video)/|mpegurl|dash\+xml|/ogg")
_MEDIA_NAME = re.compile(r"\.(mp[34]|m4[abv]|aac|og[ag]|opus|flac|wav|mov|webm|m3u8?|mpd)$", re.I)
_DOCUMENT_NAME = re.compile(r"\.(pdf|epub|mobi|docx?|csv|jpe?g|png|gif|webp|torrent)$", re.I)
_VAGUE_TYPES = ("", "/*", "application/octet-stream")
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)


@dataclass(frozen=True)
class Link:
    url: str
    content_type: str | None = None  # None for an entry's page; an enclosure's may be empty.
    size: str | None = None  # As the feed states it.

    @cached_property
    def name(self) -> str:
        with suppress(ValueError):
            return name_from_url(self.url) or ""
        return ""

    @cached_property
    def is_media(self) -> bool:
        """By its suffix, else by its type. Some hosts label every enclosure audio/mpeg."""
        if archive_stem(self.name) or _DOCUMENT_NAME.search(self.name):
            return False
        is_named = self.content_type is not None and _MEDIA_NAME.search(self.name)
        return bool(is_named or _MEDIA_TYPE.search(self.content_type or ""))

    @property
    def is_audio(self) -> bool:
        return self.is_media and "audio/" in (self.content_type or "")

    @property
    def is_file_of_media(self) -> bool:
        """A link of a video type and with no suffix may be a player's page."""
        return self.is_audio or (self.is_media and bool(_MEDIA_NAME.search(self.name)))


@dataclass(frozen=True)
class FeedEntry:
    id: str | None
    published: datetime | None
    length_s: float | None
    links: list[Link]  # Its enclosures, or else its page.
    description: Description


@dataclass(frozen=True)
class Feed:
    title: str | None
    entries: list[FeedEntry]
    next_url: str | None  # Of the next page.
    new_url: str | None  # Where the feed says that it has moved.
    is_serial: bool

    @property
    def dates(self) -> list[datetime]:
        return [entry.published for entry in self.entries if entry.published]

    @property
    def is_oldest_first(self) -> bool:
        dates = self.dates
        return dates[0] < dates[-1] if len(set(dates)) > 1 else self.is_serial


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
    head, base = parsed.feed, document.url
    show = Description(
        show=_title(head) or urlsplit(base).hostname,
        author=head.get("author_detail", {}).get("name"),
        show_summary=_plain(head.get("summary") or head.get("subtitle")),
        show_image=_image(head, base),
    )
    is_podcast = "itunes.com" in str(parsed.get("namespaces")).lower()
    # A plain dict is much quicker than feedparser's, which looks for aliases of each missing key.
    entries = [_entry(dict(entry), base, show, is_podcast) for entry in parsed.entries]
    pages = (link.get("href") for link in head.get("links", ()) if link.get("rel") == "next")
    next_url, new_url = next(pages, None), head.get("itunes_new-feed-url", "").strip()
    return Feed(
        _title(head),
        entries,
        _absolute(next_url, base) if next_url else None,
        _absolute(new_url, base) if new_url else None,
        head.get("itunes_type", "").strip().lower() == "serial",
    )


def _entry(entry: Any, base: str, show: Description, is_podcast: bool) -> FeedEntry:
    def link(url: str, type_: str | None, size: str | None) -> Link:
        found = Link(_absolute(url.strip(), base), (type_ or "").lower(), size)
        is_audio = is_podcast and found.content_type in _VAGUE_TYPES and "." not in found.name
        return replace(found, content_type="audio/*") if is_audio else found

    enclosures = (each for each in entry.get("links", ()) if each.get("rel") == "enclosure")
    enclosed = (
        link(e["href"], e.get("type"), e.get("length")) for e in enclosures if e.get("href")
    )
    links = list({each.url: each for each in enclosed}.values())
    # Several media:content elements are versions of one episode.
    contents = sorted(entry.get("media_content", ()), key=_rank, reverse=True)
    versions = (
        link(one["url"], one.get("type") or f"{one.get('medium', '')}/*", one.get("filesize"))
        for one in contents
        if one.get("url")
    )
    if not any(each.is_media for each in links):
        links += islice((version for version in versions if version.is_media), 1)
    page, id_ = entry.get("link", "").strip(), entry.get("id", "").strip()
    # Where there is no link, feedparser offers the id, which need not be an address.
    if not links and page and (page != id_ or page.startswith(("http:", "https:", "/"))):
        links = [Link(_absolute(page, base))]
    published = _date(entry)
    description = replace(
        show,
        title=_title(entry),
        date=published.date().isoformat() if published else None,
        summary=_plain(entry.get("summary")),
        image=_image(entry, base),
    )
    length = entry.get("itunes_duration") or next((one.get("duration") for one in contents), None)
    return FeedEntry(id_ or None, published, _seconds(length or ""), links, description)


def _rank(content: dict[str, str]) -> tuple[float, ...]:
    sizes = (_seconds(content.get(name, "")) or 0 for name in ("height", "bitrate", "filesize"))
    return content.get("expression") != "sample", content.get("isdefault") == "true", *sizes


def _seconds(text: str) -> float | None:
    """From `3725`, `62:05` or `1:02:05`."""
    if not re.fullmatch(r"(\d{1,5}:){0,2}\d{1,12}(\.\d+)?", text.strip()):
        return None
    return float(sum(float(part) * 60**n for n, part in enumerate(reversed(text.split(":")))))


def _image(part: Any, base: str) -> str | None:
    url = part.get("image", {}).get("href")
    return _absolute(url, base) if url else None


def _plain(markup: str | None) -> str | None:
    text = html.unescape(re.sub(r"<[^<>]*>", " ", (markup or "")[: 4 * _SUMMARY_LENGTH]))
    return " ".join(text.split())[:_SUMMARY_LENGTH] or None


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
        moment = entry.get("published_parsed") or entry["updated_parsed"]
        return datetime.fromtimestamp(calendar.timegm(moment), UTC)
    return None


def _malformed(where: str, reason: str) -> PermanentError:
    return PermanentError("BAD_FEED", f"The feed {where} is malformed: {reason}")

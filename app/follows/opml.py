"""Reads and writes OPML, in which podcast apps and feed readers exchange their subscriptions."""

import html
import re
from collections.abc import Mapping
from html.entities import html5
from xml.etree import ElementTree

from app.core.errors import InputError
from app.core.units import format_size

MOST_BYTES = 4 * 1024 * 1024
MOST_FEEDS = 2000

_AMPERSAND = re.compile(r"&(#\d{1,7};|#x[0-9a-fA-F]{1,6};|\w{1,10};)?")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_APP_SCHEME = re.compile(r"^(feed|itpc|pcast|podcast):(//|(?=https?:))", re.IGNORECASE)


def read_opml(text: str) -> list[tuple[str, str | None]]:
    """The URL and title of each feed, in any folder."""
    if len(text) > MOST_BYTES:
        raise InputError(f"The OPML file is larger than {format_size(MOST_BYTES)}")
    feeds: dict[str, str | None] = {}
    for element in _parsed(text).iter():
        fields = {name.lower(): " ".join(value.split()) for name, value in element.items()}
        title = fields.get("title") or fields.get("text")
        is_feed = fields.get("type", "").lower() == "rss"
        if url := fields.get("xmlurl") or (is_feed and fields.get("url")):
            url = _APP_SCHEME.sub(lambda scheme: "http://" if scheme[2] else "", url)
            feeds.setdefault(url, title[:200] if title else None)
        elif is_feed and not len(element):
            raise InputError(f"The OPML file gives no xmlUrl for {(title or 'a feed')[:80]!r}")
    if not feeds:
        raise InputError("The OPML file lists no feed")
    if len(feeds) > MOST_FEEDS:
        raise InputError(f"An OPML file can have {MOST_FEEDS} feeds, and this has {len(feeds)}")
    return list(feeds.items())


def write_opml(titles: Mapping[str, str]) -> str:
    """`titles` is by URL."""
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "Tugline"
    body = ElementTree.SubElement(root, "body")
    for url, title in titles.items():
        ElementTree.SubElement(body, "outline", type="rss", text=title, title=title, xmlUrl=url)
    return xml_document(root)


def xml_document(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("", ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _parsed(text: str) -> ElementTree.Element:
    """Many apps write a bare `&` or an HTML entity."""
    if "<!ENTITY" in text:
        raise InputError("The OPML file declares entities, which OPML does not use")
    text = _AMPERSAND.sub(_escaped, _NOT_IN_XML.sub("", text)).lstrip("\ufeff \t\r\n")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"The OPML file is not valid XML: {error}") from None
    if root.tag.rpartition("}")[2].lower() != "opml":
        raise InputError("The file is not OPML: it does not start with <opml>")
    return root


def _escaped(reference: re.Match[str]) -> str:
    is_entity = reference[0].startswith("&#") or (reference[1] or "") in html5
    return html.escape(html.unescape(reference[0]) if is_entity else reference[0])

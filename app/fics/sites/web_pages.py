"""Reads title, author and summary from another site's OpenGraph or JSON-LD."""

import json
import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from app.core.errors import PermanentError
from app.core.textfiles import decode
from app.core.urls import hostname
from app.fics.details import Fic
from app.fics.links import parse_link
from app.fics.sites import login_pages
from app.fics.sites.html import line_of, prose_of, squeeze

MAX_TITLE, MAX_SUMMARY, MAX_AUTHORS = 500, 5000, 20
_DECLARED_WITHIN = 1024  # As far as a browser looks for a page's own charset.

# Schema.org types that describe the text itself, and those that describe only its page.
_WRITING = re.compile(r"Article|Posting|Book$|Story|Chapter|CreativeWork|Manuscript")
_PAGE = re.compile(r"Page$")
_WATTPAD_STORY = re.compile(rb'"(?:groupId"|group":\s*\{\s*"id"):\s*"?(\d{1,18})')


def parse_web_page(html: bytes, url: str, charset: str | None = None) -> Fic:
    page = LexborHTMLParser(_with_declaration(html, charset), encoding=True)
    meta: dict[str, str] = {}
    for tag in page.css("meta[content]"):
        if content := (tag.attributes["content"] or "").strip():
            for name in (tag.attributes.get("property"), tag.attributes.get("name")):
                meta.setdefault((name or "").lower(), content)
    things = list(_linked_data(page))
    writing, about = _first(things, _WRITING), _first(things, _PAGE)

    title = (
        _text(writing.get("headline") or writing.get("name"))
        or meta.get("og:title")
        or meta.get("twitter:title")
        or _text(about.get("headline") or about.get("name"))
    )
    authors = _names(writing.get("author") or writing.get("creator") or about.get("author"), things)
    for name in ("author", "article:author", "book:author", "og:author"):
        authors = authors or _names(meta.get(name), things)
    summary = (
        _text(writing.get("description") or writing.get("abstract"))
        or meta.get("og:description")
        or meta.get("twitter:description")
        or _text(about.get("description"))
    )
    # A bare <title> is as likely to be a login page's, so it counts only beside other details.
    title = squeeze(title or (line_of(page.css_first("title")) if authors or summary else ""))
    site = hostname(url)
    if not writing and login_pages.is_login_page(
        page, title or line_of(page.css_first("title")), authors
    ):
        raise login_pages.login_required(url)
    if not title:
        raise PermanentError("NO_METADATA", f"The page on {site} does not say what it is")
    return Fic(
        type="page",
        url=_story_url(html, url),
        title=title[:MAX_TITLE],
        authors=[name[:MAX_TITLE] for name in authors[:MAX_AUTHORS]],
        summary=(summary or meta.get("description", ""))[:MAX_SUMMARY],
        site=squeeze(meta.get("og:site_name", site))[:MAX_TITLE],
    )


def _with_declaration(html: bytes, charset: str | None) -> bytes:
    """The parser takes no header, so it gets the server's charset as the page's first tag.

    A page that declares no charset is converted to UTF-8, which the parser assumes.
    """
    if not charset and b"charset" not in html[:_DECLARED_WITHIN].lower():
        return decode(html, errors="replace").encode()
    if not (charset and html[:1].isascii()):  # A byte-order mark must stay in front.
        return html
    as_browsers_read_it = re.sub(r"(?i)^(iso-8859-1|latin1)$", "windows-1252", charset)
    return f'<meta charset="{as_browsers_read_it}">'.encode() + html


def _story_url(html: bytes, url: str) -> str:
    """Only its page tells which story a Wattpad chapter is part of."""
    story = parse_link(url).site == "wattpad-part" and _WATTPAD_STORY.search(html)
    return f"https://www.wattpad.com/story/{story[1].decode()}" if story else url


def _linked_data(page: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for script in page.css("script[type*='ld+json']"):
        source = re.sub(r"^[^\[{]*", "", script.text().replace("<![CDATA[", ""))
        try:
            waiting = [json.JSONDecoder(strict=False).raw_decode(source)[0]]
        except (ValueError, RecursionError):
            continue
        for item in waiting:
            if isinstance(item, list):
                waiting.extend(item)
            elif isinstance(item, dict):
                yield item
                waiting.extend(item[key] for key in ("@graph", "mainEntity") if key in item)


def _first(things: list[dict[str, Any]], types: re.Pattern[str]) -> dict[str, Any]:
    for thing in things:
        if any(types.search(str(name)) for name in _listed(thing.get("@type"))):
            return thing
    return {}


def _names(authors: Any, things: list[dict[str, Any]]) -> list[str]:
    names = []
    for author in _listed(authors)[:MAX_AUTHORS]:
        if isinstance(author, dict):
            same = (t for t in things if "@id" in author and t.get("@id") == author["@id"])
            author = next((t["name"] for t in (author, *same) if "name" in t), None)
        name = squeeze(_text(author))
        if name and not name.startswith(("http://", "https://")):
            names.append(name)
    return list(dict.fromkeys(names))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    """A JSON-LD string, which sites often fill with HTML."""
    value = next(iter(_listed(value)), None)
    if isinstance(value, dict):
        value = value.get("@value")
    if not isinstance(value, str):
        return ""
    value = value.replace("\0", "").encode(errors="replace").decode()
    if re.search(r"</\w+>|<br\s*/?>", value):
        return prose_of(LexborHTMLParser(value).body)
    return unescape(value).strip()

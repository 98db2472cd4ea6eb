"""Index pages, as nginx, Apache and `http.server` write them."""

import html
import re
import string
from collections.abc import Iterator
from urllib.parse import quote, unquote, unquote_to_bytes, urljoin, urlsplit

from app.core.urls import origin
from app.files.folders.entries import Doubt, ListingEntry
from app.net.http.client import Http
from app.net.http.responses import Response, too_large

_BLOCK = 256 * 1024
_LONGEST_PAGE = 256 * 1024 * 1024
_LINK_START = re.compile(rb"(?i)(?=<a\s)")
_HREF = re.compile(rb"""(?i)<a\s(?:[^<>]*?\s)?href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_REST_OF_ROW = re.compile(rb"(?i)</a>(.*?)(?:\n|<br|</tr|</li|$)")
_MARKUP = re.compile(rb"<[^<>]*>|&nbsp;")
_DATE_AND_SIZE = re.compile(r"\d:\d\d(?: (\d{1,18})$)?")
_PLAIN_LINK = re.compile(r"[\w%-][\w%.~+-]*/?", re.ASCII)
_SIGN_OF_AN_INDEX = re.compile(rb'(?i)index of|directory listing|parent directory|href="\.\./?"')
_HTML_TAG = re.compile(rb"(?i)<(/?)html")
_PAGE_NUMBER = re.compile(r"(?i)(^|[&;])(p|page|offset|start|marker|cursor)=")


def read(response: Response, http: Http) -> Iterator[ListingEntry | Doubt]:
    """A block at a time, since one page may list 100,000 files."""
    is_index = is_open = False
    for piece in _pieces(response):
        is_index = is_index or bool(_SIGN_OF_AN_INDEX.search(piece))
        for closing_slash in _HTML_TAG.findall(piece):
            is_open = not closing_slash
        if not (found := _HREF.match(piece)):
            continue
        raw = found[1] or found[2] or found[3] or b""
        href = html.unescape(quote(raw.strip(), string.punctuation))
        if link := _below(response.url, href):
            # An index with no title still shows each file's name.
            is_index = is_index or b">" + unquote_to_bytes(link)[:16] in piece
            yield _entry(link, piece)
        elif href.startswith("?") and _PAGE_NUMBER.search(href[1:]):
            yield Doubt("LISTING_CUT", "has further pages, which were not read", is_failure=True)
    if not is_index:
        yield Doubt("NOT_A_LISTING", "is a web page and not an index, so it may not name all files")
    elif is_open:
        yield Doubt("LISTING_CUT", "ends early, so it may not name all files")


def _pieces(response: Response) -> Iterator[bytes]:
    """The page, cut before each link."""
    rest, size = b"", 0
    while block := response.read_start(_BLOCK):
        *pieces, rest = _LINK_START.split(rest + block)
        yield from pieces
        size += len(block)
        if size > _LONGEST_PAGE or len(rest) > 16 * _BLOCK:
            raise too_large(response.url, size - len(block))
    yield rest


def _below(page_url: str, href: str) -> str | None:
    """The link's path below the page's folder. None for a parent, a sort order or another site."""
    if _PLAIN_LINK.fullmatch(href):
        return href
    try:
        url = urljoin(page_url, href)
        target, is_same_site = urlsplit(url), origin(url) == origin(page_url)
    except ValueError:
        return None
    folder, names = urlsplit(page_url).path.split("/")[:-1], target.path.split("/")
    is_inside = list(map(unquote, names[: len(folder)])) == list(map(unquote, folder))
    is_the_page = target.path == urlsplit(page_url).path
    return (
        "/".join(names[len(folder) :]) if is_same_site and is_inside and not is_the_page else None
    )


def _entry(link: str, piece: bytes) -> ListingEntry:
    row = _REST_OF_ROW.search(piece, 0, 4096)
    text = " ".join(_MARKUP.sub(b" ", row[1]).decode("latin-1").split()) if row else ""
    if dated := _DATE_AND_SIZE.search(text):
        return ListingEntry(link, int(dated[1]) if dated[1] else None, text[:200])
    return ListingEntry(link)

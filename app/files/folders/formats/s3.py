"""A public bucket of S3, or of a service that answers as S3 does."""

from collections.abc import Iterator
from itertools import count
from urllib.parse import quote, unquote, urlencode, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from app.core.errors import PermanentError, RetryableError
from app.core.textfiles import MAX_TEXT_BYTES
from app.files.folders.entries import Doubt, ListingEntry
from app.net.http.client import Http

_SPARE_PAGES = 100  # Beyond these, pages must average ten keys, or the listing counts as endless.


def find(http: Http, url: str) -> Iterator[ListingEntry | Doubt] | None:
    """The bucket's name is either the path's first folder or part of the host's name."""
    parts = urlsplit(url)
    site, path = f"{parts.scheme}://{parts.netloc}/", parts.path[1:]
    first, slash, rest = path.partition("/")
    for bucket, prefix in {site + first + slash: rest, site: path}.items():
        query = {"list-type": "2", "prefix": unquote(prefix)}
        page = _page(http, bucket, query)
        if page is not None and (page.find("{*}Contents") is not None or _next(page)):
            return _entries(http, bucket, query, page)
    return None


def _entries(
    http: Http, bucket: str, query: dict[str, str], page: Element
) -> Iterator[ListingEntry | Doubt]:
    keys, prefix, asked = 0, query["prefix"], []
    for number in count():
        for item in page.iterfind("{*}Contents"):
            key, size, etag = (item.findtext(f"{{*}}{tag}", "") for tag in ("Key", "Size", "ETag"))
            keys += 1
            if key.startswith(prefix) and not key.endswith("/"):  # A folder's marker is no file.
                version = f"{etag} {size} {item.findtext('{*}LastModified')}"
                exact_size = int(size[:18]) if size.isdecimal() else None
                yield ListingEntry(quote(key.removeprefix(prefix)), exact_size, version, bool(etag))
        if not (onward := _next(page)):
            return
        if onward in asked or number > _SPARE_PAGES + keys / 10:
            raise PermanentError("LIMIT_EXCEEDED", f"The listing of {bucket} has no end")
        asked.append(onward)
        if (following := _page(http, bucket, query | onward)) is None:
            raise RetryableError("SERVER_ERROR", f"{bucket} did not send the rest of its listing")
        page = following


def _next(page: Element) -> dict[str, str]:
    """What asks for the following page. The API's first version takes the last key."""
    if page.findtext("{*}IsTruncated") != "true":
        return {}
    if token := page.findtext("{*}NextContinuationToken"):
        return {"continuation-token": token}
    keys = page.findall("{*}Contents/{*}Key")
    return {"marker": (keys[-1].text or "") if keys else ""}


def _page(http: Http, bucket: str, query: dict[str, str]) -> Element | None:
    with http.open(f"{bucket}?{urlencode(query, quote_via=quote)}") as response:
        if response.status == 429 or response.status >= 500:
            response.raise_for_status()
        if response.status != 200 or response.content_type == "text/html":
            return None
        try:
            page = fromstring(response.read_all(MAX_TEXT_BYTES))
        except ParseError:
            return None
    return page if page.tag.endswith("ListBucketResult") else None

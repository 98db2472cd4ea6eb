"""Caddy's listing, and nginx's with `autoindex_format json`."""

from collections.abc import Iterator
from urllib.parse import quote

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError

from app.core.textfiles import MAX_TEXT_BYTES, decode
from app.files.folders.entries import Doubt, ListingEntry
from app.net.http.client import Http
from app.net.http.responses import Response

_CADDY_STOPS_AT = 10_000


class _Item(BaseModel):
    name: str
    url: str | None = None
    is_dir: bool = False
    type: str = ""
    size: int | None = Field(None, ge=0, lt=2**63)
    modified: str = Field(validation_alias=AliasChoices("mod_time", "mtime"))


_ITEMS = TypeAdapter(list[_Item] | None)


def read(response: Response, http: Http) -> Iterator[ListingEntry | Doubt]:
    text = decode(response.read_all(MAX_TEXT_BYTES), errors="replace")
    try:
        items = _ITEMS.validate_json(text) or []
    except ValidationError:
        yield Doubt("NOT_A_LISTING", "is JSON, but not a listing", is_failure=True)
        return
    for item in items:
        link = item.url.removeprefix("./").rstrip("/") if item.url else quote(item.name, safe="")
        slash = "/" if item.is_dir or item.type == "directory" else ""
        yield ListingEntry(link + slash, item.size, f"{item.modified} {item.size}")
    if len(items) == _CADDY_STOPS_AT and items[0].url:
        message = f"has {_CADDY_STOPS_AT:,} entries, where Caddy stops; raise its file_limit"
        yield Doubt("LISTING_CUT", message, is_failure=True)

"""How files are requested: by plain HTTP or through the browser, with the stream's tokens."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol
from urllib.parse import urlsplit

from app.core.urls import origin
from app.media.formats import Format
from app.net.http.access import Access, referer_for
from app.net.http.address import AddressRule
from app.net.http.client import Http, Response


class Transport(Protocol):
    def open(
        self, url: str, headers: Mapping[str, str] | None = None
    ) -> AbstractContextManager[Response]: ...


_FOR_EVERY_HOST = ("accept-language", "origin", "user-agent")
_REFUSALS = (400, 401, 403, 404)


class TokenTransport:
    """`query` is what the site's player added. A manifest's own query is tried after a refusal,
    and only on the manifest's origin.
    """

    def __init__(self, transport: Transport, query: str) -> None:
        self._transport = transport
        self._query = query
        self._offers: dict[str, str] = {}
        self._needed: dict[str, str] = {}

    def offer(self, manifest_url: str) -> None:
        if query := urlsplit(manifest_url).query:
            self._offers.setdefault(origin(manifest_url), query)

    def signed(self, url: str) -> str:
        url = _with_query(url, self._query)
        return _with_query(url, self._needed.get(_origin(url), "")) if self._needed else url

    def offered(self, url: str) -> str:
        """The URL with every token that there is."""
        return _with_query(self.signed(url), self._offers.get(_origin(url), ""))

    @contextmanager
    def open(self, url: str, headers: Mapping[str, str] | None = None) -> Iterator[Response]:
        first = self.signed(url)
        with self._transport.open(first, headers) as response:
            if response.status not in _REFUSALS or self.offered(url) == first:
                yield response
                return
        with self._transport.open(self.offered(url), headers) as response:
            if response.status < 400:
                self._needed[origin(url)] = self._offers[origin(url)]
            yield response


def _origin(url: str) -> str:
    try:
        return origin(url)
    except ValueError:  # The request itself will say what is wrong with it.
        return ""


def _with_query(url: str, query: str) -> str:
    """The URL's own fields stay as they are spelled, since a signature may cover them."""
    if not query:
        return url
    address, _, own = url.partition("#")[0].partition("?")
    names = {field.partition("=")[0] for field in own.split("&")}
    added = [field for field in query.split("&") if field.partition("=")[0] not in names]
    return f"{address}?{'&'.join(filter(None, [own, *added]))}" if added else url


class PlayerHttp(Http):
    """A plain client that asks for a format as its page's player did."""

    def __init__(
        self, source: Format, access: Access, rule: AddressRule | None, timeout_s: float, **how: Any
    ) -> None:
        super().__init__(access, rule, timeout_s, **how)
        self._source = source
        self._chosen_by_user = {name.lower() for name in access.headers} & {
            *_FOR_EVERY_HOST,
            "referer",
        }

    def open(  # type: ignore[override]
        self, url: str, headers: Mapping[str, str] | None = None, **how: Any
    ) -> AbstractContextManager[Response]:
        source = self._source
        sent = {k: v for k, v in source.headers.items() if k.lower() in _FOR_EVERY_HOST}
        sent |= source.headers_for(url)
        if source.referer:
            sent["Referer"] = referer_for(source.referer, url)
        tokens = {k: v for k, v in sent.items() if k.lower() not in self._chosen_by_user}
        return super().open(url, {**tokens, **(headers or {})}, **how)

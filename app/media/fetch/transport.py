"""The HTTP client for one format, which asks for it as the page's player did."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import urlsplit

from app.core.urls import origin
from app.media.formats import Document, Format, is_http
from app.net.http.access import Access, referer_for
from app.net.http.address import AddressRule
from app.net.http.client import Http, Response
from app.net.http.responses import http_date

# Makes a request through the browser, given a URL and headers.
Relay = Callable[[str, Mapping[str, str]], AbstractContextManager[Response]]

_FOR_EVERY_HOST = ("accept-language", "origin", "user-agent")
_REFUSALS = (400, 401, 403, 404)


class PlayerHttp(Http):
    """Adds the player's headers and query. After a refusal it also tries the manifest's query."""

    def __init__(
        self,
        source: Format,
        relay: Relay | None,
        access: Access,
        rule: AddressRule | None,
        timeout_s: float,
        **options: Any,
    ) -> None:
        super().__init__(access, rule, timeout_s, **options)
        self.source = source
        self.relay = relay
        self._set_by_user = {*map(str.lower, access.headers)} & {*_FOR_EVERY_HOST, "referer"}
        self._manifest_queries: dict[str, str] = {}  # By origin, since each may hold a token.
        self._needs_query: set[str] = set()

    def note_manifest(self, url: str) -> None:
        if query := urlsplit(url).query:
            self._manifest_queries.setdefault(origin(url), query)

    @contextmanager
    def open(  # type: ignore[override]
        self, url: str, headers: Mapping[str, str] | None = None
    ) -> Iterator[Response]:
        host = origin(url) if is_http(url) else ""
        plain = _with_query(url, self.source.query)
        signed = _with_query(plain, self._manifest_queries.get(host, ""))
        if signed != plain and host not in self._needs_query:
            with self._request(plain, headers or {}) as response:
                if response.status not in _REFUSALS:
                    yield response
                    return
        with self._request(signed, headers or {}) as response:
            if signed != plain and response.status < 400:
                self._needs_query.add(host)
            yield response

    def read(self, url: str, limit: int) -> Document:
        with self.open(url) as response:
            response.raise_for_status()
            now, then = (http_date(response.headers.get(h, "")) for h in ("Date", "Last-Modified"))
            return Document(
                response.url, response.read_all(limit), now - then if now and then else 0
            )

    def _request(self, url: str, headers: Mapping[str, str]) -> AbstractContextManager[Response]:
        if self.relay:
            return self.relay(url, headers)
        sent = {k: v for k, v in self.source.headers.items() if k.lower() in _FOR_EVERY_HOST}
        sent |= self.source.headers_for(url)
        if self.source.referer:
            sent["Referer"] = referer_for(self.source.referer, url)
        sent = {k: v for k, v in sent.items() if k.lower() not in self._set_by_user}
        return super().open(url, {**sent, **headers})


def _with_query(url: str, query: str) -> str:
    """The URL's own fields stay as they are spelled, since a signature may cover them."""
    if not query:
        return url
    address, _, own = url.partition("#")[0].partition("?")
    names = {field.partition("=")[0] for field in own.split("&")}
    added = [field for field in query.split("&") if field.partition("=")[0] not in names]
    return f"{address}?{'&'.join(filter(None, [own, *added]))}" if added else url

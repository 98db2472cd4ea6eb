"""GET with redirects, cookies, credentials, proxies and the address rule."""

import string
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal, Self
from urllib.parse import quote, urljoin, urlsplit

from app.core.errors import InputError, PermanentError
from app.core.idle import IDLE
from app.core.urls import hostname, origin, parse_http_url, without_query
from app.net.ftp import Ftp
from app.net.http.access import Access, basic_authorization, forwardable
from app.net.http.address import AddressRule
from app.net.http.cookies import Cookie, CookieJar, as_header_bytes, joined_cookies
from app.net.http.logins import netrc_login
from app.net.http.pools import Pool, Route, StaleConnection, new_pool, proxy_for
from app.net.http.responses import (
    HttpError,
    NetworkError,
    Response,
    network_errors,
    retry_after_s,
)
from app.net.http.tls import tls_context

__all__ = ["USER_AGENT", "Http", "HttpError", "Response", "retry_after_s"]

USER_AGENT = "Tugline/0.1"
MAX_REDIRECTS = 20

_DEFAULT_HEADERS = {
    "user-agent": ("User-Agent", USER_AGENT),
    "accept": ("Accept", "*/*"),
    "accept-encoding": ("Accept-Encoding", "identity"),
}
_MOST_ORIGINS = 10
_REDIRECTS = (301, 302, 303, 307, 308)


class Http:
    """One job's client, safe to share between its threads."""

    def __init__(
        self,
        access: Access,
        rule: AddressRule | None,
        timeout_s: float,
        connections: int = 64,
        *,
        netrc: bool = True,
        keep_cookies: Callable[[list[Cookie]], None] | None = None,
    ) -> None:
        """`connections` is how many are kept open for reuse; it limits nothing.

        Under a `rule`, `.netrc` serves only the rule's own host. `keep_cookies` gets the jar at
        the end, if a server has set any cookie.
        """
        self._connections = connections
        self._access = access
        self._rule = rule
        self._timeout_s = timeout_s
        self._uses_netrc = netrc
        self._keep_cookies = keep_cookies
        self._lock = threading.Lock()
        self._pools: dict[Route, Pool] = {}
        self._ftp: dict[str, Ftp] = {}
        self._is_closed = False
        self._cookies = CookieJar(access.all_cookies())
        self._identity = access.fingerprint()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            while self._pools:
                route, pool = self._pools.popitem()
                IDLE.keep(route, pool, pool.close)
        for server in list(self._ftp.values()):
            server.close()
        if self._keep_cookies and self._cookies.has_changed:
            self._keep_cookies(self._cookies.all())

    @contextmanager
    def open(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        method: Literal["GET", "HEAD"] = "GET",
        follow_redirects: bool = True,
        before_request: Callable[[str], None] | None = None,
    ) -> Iterator[Response]:
        """Any status is returned. `headers` are meant for this URL's origin."""
        # Only the operator's own URLs have no rule, and no redirect leads here.
        if url[:3].lower() == "ftp" and self._rule is None:
            with self._ftp_for(url).open(url, headers or {}, method) as response:
                yield response
            return
        url = _checked(url)
        asked, moved_to, is_permanent = origin(url), None, True
        for _ in range(MAX_REDIRECTS + 1):
            if before_request:
                before_request(url)
            response = self._send(method, url, self._headers(url, asked, headers or {}))
            try:
                location = response.headers.get("Location")
                if not (follow_redirects and location and response.status in _REDIRECTS):
                    response.moved_to = moved_to
                    yield response
                    return
                if response.length is not None and response.length < 65536:
                    with suppress(NetworkError):
                        response.read(65536, fill=True)  # Lets the connection be used again.
                url = _checked(quote(location, string.punctuation, "latin-1"), base=url)
                is_permanent &= response.status in (301, 308)
                moved_to = url if is_permanent else moved_to
            finally:
                response.close()
        raise PermanentError("TOO_MANY_REDIRECTS", f"{without_query(url)} redirects in a loop")

    def _ftp_for(self, url: str) -> Ftp:
        own = self._access.credentials if self._access.origin == origin(url) else None
        login = own or (netrc_login(hostname(url)) if self._uses_netrc else None)
        return self._ftp.setdefault(origin(url), Ftp(login, self._timeout_s))

    def _headers(self, url: str, asked: str, extra: Mapping[str, str]) -> dict[str, str]:
        host = hostname(url)
        is_downgraded = asked.startswith("https:") and origin(url).startswith("http:")
        is_trusted = self._rule is None or self._rule.own_host == host
        login = netrc_login(host) if self._uses_netrc and is_trusted and not is_downgraded else None
        given = (
            basic_authorization(login),
            self._access.headers_for(url),
            forwardable(extra, asked, url),
        )
        # By lower-case name, so that a later header replaces an earlier one however it is spelt.
        headers = _DEFAULT_HEADERS | {
            name.lower(): (name, _on_the_wire(value))
            for some in given
            for name, value in some.items()
        }
        _, given_cookies = headers.get("cookie", ("", ""))
        if cookies := joined_cookies(given_cookies, self._cookies.header_for(url)):
            headers["cookie"] = "Cookie", _on_the_wire(cookies)
        return dict(headers.values())

    def _send(self, method: str, url: str, headers: dict[str, str]) -> Response:
        while True:  # A stale connection is closed, and the next try makes a new one.
            with network_errors(url), suppress(StaleConnection):
                raw = self._pool(url).send(method, url, headers, self._timeout_s)
                self._cookies.keep(url, raw.headers.getlist("Set-Cookie"))
                return Response(raw, url)

    def _pool(self, url: str) -> Pool:
        proxy = proxy_for(url, self._access.proxies)
        if proxy and self._rule:
            # The proxy makes the connection, so the name is all that we can judge.
            self._rule.resolve(hostname(url), urlsplit(url).port or 0)
        trust = tls_context() if origin(url).startswith("https:") else None
        route = Route(origin(url), proxy, self._rule, self._identity, trust, self._connections)
        with self._lock:
            if self._is_closed:
                raise NetworkError("NETWORK", "The job's connections have been closed")
            if route not in self._pools:
                if len(self._pools) == _MOST_ORIGINS:
                    oldest = next(iter(self._pools))
                    del self._pools[oldest]  # It closes once nothing reads from it.
                self._pools[route] = IDLE.take(route) or new_pool(
                    url, proxy, self._rule, self._connections
                )
            return self._pools[route]


def _checked(url: str, base: str = "") -> str:
    try:
        is_relative = base and not urlsplit(url).scheme  # Joining respells a whole URL too.
        return parse_http_url(urljoin(base, url) if is_relative else url)[0]
    except (InputError, ValueError):
        shown = without_query(url)[:200]
        raise PermanentError("BAD_URL", f"{shown!r} is not a valid http(s) URL") from None


def _on_the_wire(value: str) -> str:
    """A value that a server sent goes back in Latin-1, as it came. Other text goes as UTF-8."""
    return value if max(value, default="") <= "\xff" else as_header_bytes(value)

"""urllib3 connection pools, with the proxy variables and the address rule built in."""

import http.client
import re
import socket
import string
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import Any, NamedTuple, cast
from urllib.parse import quote, unquote, urlsplit

import urllib3
from urllib3.connection import HTTPConnection
from urllib3.contrib.socks import SOCKSProxyManager

from app.core.errors import PermanentError
from app.core.urls import origin, redact, site_part
from app.net.http.address import AddressRule
from app.net.http.tls import tls_context

_NO_RETRIES = urllib3.Retry(False)
_SENT_AS_GIVEN = "".join(set(string.punctuation) - set('"<>'))
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


class Route(NamedTuple):
    """A connection serves another job only if all of this is the same."""

    origin: str
    proxy: str | None  # With its login.
    rule: AddressRule | None  # It was applied when the connection was made, and is not again.
    identity: str  # Some servers remember a login for as long as the connection lasts.
    trust: object  # The certificates against which the server was checked.
    connections: int


class StaleConnection(Exception):
    """A connection that had served before died without an answer. Ask again on another."""


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    if not proxies:
        return None
    parts = urlsplit(url)
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    exempt = proxies.get("no", "").replace(",", " ").lower().split()
    if not proxy or any(_covers(entry, parts.hostname or "", parts.port) for entry in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def new_pool(url: str, proxy: str | None, rule: AddressRule | None, connections: int) -> "Pool":
    """Make a pool of connections to the URL's origin."""
    options: dict[str, Any] = {"maxsize": connections}
    if origin(url).startswith("https:"):
        options["ssl_context"] = tls_context()
    manager = _proxied(proxy, options) if proxy else urllib3.PoolManager(**options)
    manager.pool_classes_by_scheme = {
        scheme: _adapted(pool, None if proxy else rule)
        for scheme, pool in manager.pool_classes_by_scheme.items()
    }
    return cast(Pool, manager.connection_from_url(site_part(url)))


def _covers(entry: str, host: str, port: int | None) -> bool:
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    name = entry.removesuffix(f":{port}").lstrip("*.")
    return entry == "*" or host == name or host.endswith(f".{name}")


def _proxied(proxy: str, options: dict[str, Any]) -> urllib3.PoolManager:
    try:
        if proxy.startswith("socks"):
            return SOCKSProxyManager(proxy, **options)
        parts = urlsplit(proxy)
        if parts.username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            options["proxy_headers"] = urllib3.make_headers(proxy_basic_auth=login)
        if parts.scheme == "https":
            options["proxy_ssl_context"] = tls_context()
        return urllib3.ProxyManager(redact(proxy), **options)
    except ValueError:
        raise PermanentError("BAD_PROXY", f"{redact(proxy)} is not a usable proxy URL") from None


class _FinalResponse(http.client.HTTPResponse):
    def _read_status(self) -> tuple[str, int, str]:
        """http.client skips only 100 Continue, and would take 103 Early Hints for the answer."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 101 < status < 200 else status, reason


class Pool(urllib3.HTTPConnectionPool):
    def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        timeout_s: float,
        body: bytes | None = None,
    ) -> urllib3.BaseHTTPResponse:
        """One request, with no retry or redirect. The response's body is left unread."""
        is_forwarded = self.proxy and origin(url).startswith("http:")  # HTTPS is tunnelled.
        return self.urlopen(
            method,
            "/",
            body,
            headers,
            target=(_absolute_origin(url) if is_forwarded else "") + _target(url),
            assert_same_host=False,
            redirect=False,
            retries=_NO_RETRIES,
            timeout=timeout_s,
            preload_content=False,
            decode_content=False,
        )

    def _make_request(self, conn: Any, method: str, url: str, *rest: Any, **options: Any) -> Any:
        url = options.pop("target")  # urllib3 would normalise a URL that it was given.
        has_served = conn.sock is not None and conn.sock is getattr(conn, "served_on", None)
        try:
            response = super()._make_request(conn, method, url, *rest, **options)
        except (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError):
            if has_served:
                raise StaleConnection from None
            raise
        if has_served and response.status == 408:  # The server timed out the idle connection.
            response.close()
            raise StaleConnection
        conn.served_on = conn.sock
        return response


def _absolute_origin(url: str) -> str:
    """The scheme, ASCII host and port, which a proxy needs in the request line."""
    parsed = urllib3.util.parse_url(site_part(url))
    return f"{parsed.scheme}://{parsed.netloc}"


def _target(url: str) -> str:
    """The path and query as they were spelt, which a signature may cover.

    Only what no server accepts is escaped: spaces, letters beyond ASCII, and a path's stray `%`.
    """
    path, mark, query = url.removeprefix(site_part(url)).partition("#")[0].partition("?")
    return quote((_STRAY_PERCENT.sub("%25", path) or "/") + mark + query, _SENT_AS_GIVEN)


@cache
def _adapted(pool: type[urllib3.HTTPConnectionPool], rule: AddressRule | None) -> Any:
    members: dict[str, Any] = {"response_class": _FinalResponse}
    if rule:

        def connect(self: HTTPConnection) -> socket.socket:
            timeout = self.timeout if isinstance(self.timeout, int | float) else None
            connected = rule.connect(self.host, self.port, timeout)
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connected

        members["_new_conn"] = connect
    connection = type("Connection", (pool.ConnectionCls,), members)
    return type("Pool", (Pool, pool), {"ConnectionCls": connection})

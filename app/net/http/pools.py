"""urllib3 connection pools, with the proxy variables and the address rule built in."""

import http.client
import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.connection import HTTPConnection
from urllib3.contrib.socks import SOCKSProxyManager

from app.core.errors import PermanentError
from app.core.urls import redact
from app.net.http.address import AddressRule
from app.net.http.tls import tls_context


class StaleConnection(Exception):
    """A connection that had served before died without an answer. Ask again on another."""


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    parts = urlsplit(url)
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    exempt = proxies.get("no", "").replace(",", " ").lower().split()
    if not proxy or any(_covers(entry, parts.hostname or "", parts.port) for entry in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def new_pool(
    proxy: str | None, secure: bool, rule: AddressRule | None, connections: int
) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": connections}
    if secure:
        options["ssl_context"] = tls_context()
    manager = _proxied(proxy, options) if proxy else urllib3.PoolManager(**options)
    manager.pool_classes_by_scheme = {
        scheme: _adapted(pool, None if proxy else rule)
        for scheme, pool in manager.pool_classes_by_scheme.items()
    }
    return manager


def close_pool(manager: urllib3.PoolManager) -> None:
    for key in manager.pools.keys():  # noqa: SIM118 - this container cannot be iterated
        if pool := manager.pools.get(key):
            pool.close()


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


class _ExactRequests(urllib3.HTTPConnectionPool):
    """Lets `urlopen` take a `target` to send in place of the one that urllib3 has normalised."""

    def _make_request(self, conn: Any, method: str, url: str, *rest: Any, **options: Any) -> Any:
        if target := options.pop("target", None):
            proxied_origin = "" if url.startswith("/") else "/".join(url.split("/")[:3])
            url = proxied_origin + target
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
    return type("Pool", (_ExactRequests, pool), {"ConnectionCls": connection})

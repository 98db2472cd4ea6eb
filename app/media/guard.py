"""Points the browser and yt-dlp at the right proxy: the address rule's, or the user's."""

import socket
from urllib.parse import unquote, urlsplit

import socks

from app.net.http.access import Access
from app.net.http.address import AddressRule
from app.net.http.guard_proxy import GuardProxy
from app.net.http.pools import proxy_for


def open_guard(rule: AddressRule, access: Access, timeout_s: float) -> GuardProxy:
    """A guard that goes on through the user's own proxy, where there is one."""

    def connect(host: str, port: int) -> socket.socket:
        scheme = "https" if port == 443 else "http"
        name = f"[{host}]" if ":" in host else host
        upstream = proxy_for(f"{scheme}://{name}:{port}", access.proxies)
        if upstream is None:
            return rule.connect(host, port, timeout_s)
        proxy = urlsplit(upstream)
        kind = {"socks4": socks.SOCKS4, "socks5": socks.SOCKS5}.get(proxy.scheme[:6], socks.HTTP)
        connection: socket.socket = socks.create_connection(
            (rule.resolve(host, port)[0], port),
            timeout_s,
            proxy_type=kind,
            proxy_addr=proxy.hostname,
            proxy_port=proxy.port,
            proxy_username=proxy.username and unquote(proxy.username),
            proxy_password=proxy.password and unquote(proxy.password),
        )
        return connection

    return GuardProxy(connect)

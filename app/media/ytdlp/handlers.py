"""Makes yt-dlp's HTTP clients obey the credential rules. It uses yt-dlp's private names."""

import os
from ssl import SSLContext
from typing import Any

from curl_cffi import CurlOpt
from urllib3 import HTTPHeaderDict, PoolManager
from yt_dlp.extractor import openload

from app.core.idle import IDLE
from app.core.urls import without_query
from app.media.formats import is_http
from app.net.http.access import Access, referer_for, secret_headers
from app.net.http.cookies import joined_cookies

# PhantomJS would run a site's script with a network of its own, outside the address rule.
openload.check_executable = lambda *_: False

_contexts: dict[object, SSLContext] = {}


def adapt_handlers(handlers: dict[str, Any], access: Access, is_guarded: bool) -> None:
    _adapt_requests(handlers["Requests"], access, is_guarded)
    if curl := handlers.get("CurlCFFI"):
        _adapt_curl(curl, access, is_guarded)
    # It would follow an ftp: address without the proxy.
    handlers["Urllib"]._SUPPORTED_URL_SCHEMES = ("data",)


def show_header_cookies(jar: Any, access: Access) -> None:
    """Let extractors see a login that came as a Cookie header.

    In the jar itself it would also go to the host's other ports and to its subdomains.
    """
    from_the_jar = jar.get_cookie_header

    def get_cookie_header(url: str) -> str | None:
        return joined_cookies(_allowed(access, url).get("Cookie"), from_the_jar(url)) or None

    jar.get_cookie_header = get_cookie_header


def _allowed(access: Access, url: str) -> HTTPHeaderDict:
    return HTTPHeaderDict(access.headers_for(url) if is_http(url) else {})


def _headers_for_hop(access: Access, url: str, sent: Any) -> HTTPHeaderDict:
    """What to set on one request, which is about to go out with the headers `sent`."""
    allowed = _allowed(access, url)
    headers = HTTPHeaderDict(secret_headers(dict(allowed)))
    if "Cookie" in headers:
        headers["Cookie"] = joined_cookies(headers["Cookie"], sent.get("Cookie"))
    if (referer := sent.get("Referer")) and referer != allowed.get("Referer"):
        headers["Referer"] = referer_for(referer, url)
    return headers


def _adapt_requests(handler: Any, access: Access, is_guarded: bool) -> None:
    create, make_context = handler._create_instance, handler._make_sslcontext

    def shared_context(**options: Any) -> SSLContext:
        """Loading the CA certificates would cost each job more than a short video's transfer."""
        key = os.environ.get("SSL_CERT_FILE"), *options.items()
        if key not in _contexts:
            _contexts[key] = make_context(**options)
        return _contexts[key]

    def create_session(**options: Any) -> Any:
        session = create(**options)
        adapter = session.get_adapter("https://")
        if not is_guarded:
            _keep_connections(adapter)
        send = adapter.send

        def send_one_hop(request: Any, **how: Any) -> Any:
            """On a copy, since a redirect is made from the original and may lead anywhere."""
            hop = request.copy()
            hop.headers.update(_headers_for_hop(access, hop.url, hop.headers))
            response = send(hop, **how)
            response.request = request
            return response

        adapter.send = send_one_hop
        return session

    handler._make_sslcontext, handler._create_instance = shared_context, create_session


def _keep_connections(adapter: Any) -> None:
    """Saves two handshakes for each video of a playlist. Proxied connections are not kept."""
    context, close = adapter._pm_args["ssl_context"], adapter.close
    pool = adapter.poolmanager = IDLE.take(context) or adapter.poolmanager

    def leave() -> None:
        if adapter.poolmanager is pool:  # It is closed once for each scheme.
            IDLE.keep(context, pool, pool.clear)
            adapter.poolmanager = PoolManager()
        close()

    adapter.close = leave


def _adapt_curl(handler: Any, access: Access, is_guarded: bool) -> None:
    create = handler._create_instance

    def create_session(**options: Any) -> Any:
        session = create(**options)
        if is_guarded:
            session.curl_options[CurlOpt.NOPROXY] = ""  # Or it obeys the worker's no_proxy.
        request = session.request

        def request_with_login(url: str, headers: Any, **how: Any) -> Any:
            """curl follows redirects itself, and would pass other secrets on to another origin."""
            sent = HTTPHeaderDict(headers)
            for name, value in _headers_for_hop(access, url, sent).items():
                if name.lower() in ("authorization", "cookie", "referer"):
                    sent[name] = value
            if "Referer" in sent:
                sent["Referer"] = without_query(sent["Referer"])
            return request(url=url, headers=dict(sent), **how)

        session.request = request_with_login
        return session

    handler._create_instance = create_session

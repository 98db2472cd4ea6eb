"""One job's cookies: those that it was given, and those that servers set while it runs."""

from collections.abc import Iterable
from email.message import Message
from http import cookiejar
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from app.net.http.access import Cookie


class Cookies:
    def __init__(self, given: Iterable[Cookie]) -> None:
        strict = cookiejar.DefaultCookiePolicy.DomainStrictNonDomain
        self._jar = cookiejar.CookieJar(cookiejar.DefaultCookiePolicy(strict_ns_domain=strict))
        for cookie in given:
            self._jar.set_cookie(jar_cookie(cookie))

    def header_for(self, url: str) -> str | None:
        if not len(self._jar):
            return None
        self._jar.add_cookie_header(request := Request(url))
        return request.get_header("Cookie")

    def keep(self, url: str, set_cookie_lines: list[str]) -> None:
        if set_cookie_lines:
            message = Message()
            for line in set_cookie_lines:
                message["Set-Cookie"] = line
            response: Any = SimpleNamespace(info=lambda: message)
            self._jar.extract_cookies(response, Request(url))


def jar_cookie(cookie: Cookie) -> cookiejar.Cookie:
    shared = cookie.domain.startswith(".")
    # cookiejar knows a host with no dot, such as localhost, by that name plus ".local".
    domain = cookie.domain if "." in cookie.domain.lstrip(".") else f"{cookie.domain}.local"
    return cookiejar.Cookie(
        version=0,
        name=cookie.name,
        value=cookie.value,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=shared,
        domain_initial_dot=shared,
        path=cookie.path,
        path_specified=True,
        secure=cookie.secure,
        expires=cookie.expires,
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )

"""One job's use of the browser."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files
from tempfile import TemporaryFile
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from playwright.async_api import BrowserContext, Error, ProxySettings

from app.core.errors import JobError, RetryableError
from app.core.urls import origin, redact
from app.jobs.running.context import JobContext
from app.media.browser.chromium import HOW_TO_INSTALL, find_chromium
from app.media.browser.process import warm_browser
from app.media.browser.relay import RelayTab, send_own_headers
from app.media.browser.visit import Search, Visit
from app.media.errors import NoBrowser
from app.media.fetch.transport import Relay
from app.media.find.posts import Post
from app.media.formats import Format
from app.media.guard import open_guard
from app.media.waiting import Deadline
from app.net.http.access import Access
from app.net.http.address import AddressRule
from app.net.http.client import Response
from app.net.http.cookies import Cookie
from app.net.http.pools import proxy_for
from app.results.publish import Check

_CLOSE_S = 3

T = TypeVar("T")


class BrowserSession:
    """A fresh context in the warm browser, made on first use and gone after `close`."""

    def __init__(self, job: JobContext, access: Access, rule: AddressRule | None) -> None:
        self._job = job
        self._settings = settings = job.settings
        executable = find_chromium(settings.chromium)
        if executable is None:
            where = f" at {settings.chromium}" if settings.chromium else ""
            message = f"This page needs Chromium, and there is none{where}. {HOW_TO_INSTALL}"
            raise NoBrowser(message)
        self._executable = executable
        self._access = access
        self._browser = warm_browser()
        self._context: BrowserContext | None = None
        self._exits = ExitStack()
        self._guard = rule and self._exits.enter_context(
            open_guard(rule, access, settings.http_timeout_s)
        )

    def find(
        self, url: str, is_player: Callable[[str], object] | None, has_player: bool
    ) -> tuple[Post, Access]:
        """The page's post, and the cookies and User-Agent with which the browser saw it."""
        search = Search(url, Deadline.for_finding(self._job), is_player, has_player)
        try:
            return self._run(self._find(search), search.deadline.check)
        except JobError as error:
            # What the address rule kept from the page says more than what was left of it.
            is_vague = error.code in ("NO_VIDEO", "NETWORK")
            if is_vague and self._guard and self._guard.refusals:
                raise self._guard.refusals[0] from error
            raise

    def relay(self, source: Format, *, navigate: bool) -> Relay:
        """Requests with this session's cookies: from within the page, or by going to the URL."""
        context = self._run(self._open(), Deadline.for_finding(self._job).check)
        tab = RelayTab(context, source, self._access, self._settings.http_timeout_s, navigate)

        @contextmanager
        def request(url: str, headers: Mapping[str, str]) -> Iterator[Response]:
            with TemporaryFile(dir=self._job.workdir) as body:
                response = self._run(tab.get(url, headers, body), self._job.alive)
                with closing(response):
                    yield response

        return request

    def close(self) -> None:
        with self._exits:
            if context := self._context:
                self._context = None
                try:
                    self._browser.run(asyncio.wait_for(context.close(), _CLOSE_S), lambda: None)
                except Exception:
                    self._browser.close()

    def _run(self, work: Coroutine[Any, Any, T], check: Check) -> T:
        def check_or_kill() -> None:
            try:
                check()
            except BaseException:
                # The page may hang; only a kill is sure to end it.
                self._context = None
                self._browser.close()
                raise

        try:
            return self._browser.run(work, check_or_kill)
        except Error as error:
            # Playwright's message goes on to quote URLs.
            reason = error.message.partition("\n")[0].partition(" at http")[0]
            raise RetryableError("BROWSER_FAILED", f"The browser failed: {reason}") from None

    async def _find(self, search: Search) -> tuple[Post, Access]:
        is_repeat = self._context is not None
        context = await self._open()
        page = await context.new_page()
        if is_repeat:
            await context.clear_permissions()  # A relay's are not for the real page.
            # A cached page would name the same dead URLs.
            await (await context.new_cdp_session(page)).send("Network.clearBrowserCache")
        if self._access.headers:
            await send_own_headers(page, self._access)
        visit = Visit(page, search)
        post = await visit.find()
        cookies = [
            Cookie(
                domain=cookie["domain"],
                name=cookie["name"],
                value=cookie["value"],
                path=cookie["path"],
                # Chromium counts loopback as secure, and sent the cookie to this very page.
                secure=cookie["secure"] and search.url.startswith("https:"),
            )
            for cookie in await context.cookies()
        ]
        for page in context.pages:
            await page.close()
        access = self._access.with_cookies(cookies)
        if visit.user_agent:
            access = access.with_headers({"User-Agent": visit.user_agent})
        return post, access

    async def _open(self) -> BrowserContext:
        if self._context is None:
            self._exits.callback(self._browser.release, self._settings.browser_idle_s)
            browser = await self._browser.acquire(self._executable, self._settings.home / "browser")
            context = self._context = await browser.new_context(**self._options())
            context.set_default_timeout(0)
            await context.add_init_script(_page_script())
            await _add_cookies(context, list(_cookies(self._access)))
        return self._context

    def _options(self) -> dict[str, Any]:
        headers = {name.lower(): value for name, value in self._access.headers.items()}
        options: dict[str, Any] = {
            "proxy": self._proxy(),
            "user_agent": headers.get("user-agent", self._browser.user_agent),
            "accept_downloads": False,
            "service_workers": "block",
        }
        if self._access.credentials and self._access.origin:
            username, _, password = self._access.credentials.partition(":")
            options["http_credentials"] = {
                "username": username,
                "password": password,
                "origin": _short_origin(self._access.origin),
            }
        return options

    def _proxy(self) -> ProxySettings | None:
        if self._guard:
            return {"server": f"socks5://{self._guard.address}", "bypass": "<-loopback>"}
        proxy = proxy_for(self._access.origin or "", self._access.proxies)
        if proxy is None:
            return None
        parts = urlsplit(proxy)
        return {
            "server": redact(proxy).replace("socks5h:", "socks5:"),
            "bypass": self._access.proxies.get("no"),
            "username": parts.username and unquote(parts.username),
            "password": parts.password and unquote(parts.password),
        }


def _page_script() -> str:
    names = ("hooks.js", "hints.js", "page.js")
    source = "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)
    return f"(() => {{ if (window.__tugline) return;\n{source}\n}})();"


def _short_origin(url: str) -> str:
    return origin(url).removesuffix(":443" if url.startswith("https") else ":80")


async def _add_cookies(context: BrowserContext, cookies: list[Any]) -> None:
    """Chromium refuses a whole batch for one malformed cookie, which must not cost the others."""
    try:
        await context.add_cookies(cookies)
    except Error:
        if half := len(cookies) // 2:
            await _add_cookies(context, cookies[:half])
            await _add_cookies(context, cookies[half:])


def _cookies(access: Access) -> Iterator[Any]:
    for cookie in access.all_cookies():
        if cookie.expires is None or cookie.expires > time.time():
            # A cookies file has no SameSite; only a secure cookie may be sent across sites.
            same_site = {"sameSite": "None"} if cookie.secure else {}
            yield cookie.model_dump(exclude={"expires"}) | same_site

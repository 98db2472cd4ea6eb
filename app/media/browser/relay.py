"""Fetches a file with the browser's own network stack, cookies and headers.

The response is taken over the DevTools protocol before the page gets it. That streams it to
disk, and needs no CORS permission from the server.
"""

import asyncio
import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

import urllib3
from playwright.async_api import BrowserContext, CDPSession, Error, Page

from app.core.urls import origin, without_query
from app.media.formats import Format, is_http
from app.net.http.access import Access
from app.net.http.client import Response
from app.net.http.cookies import joined_cookies
from app.net.http.responses import NetworkError

_BLOCK = 1024 * 1024
_REDIRECTS = (301, 302, 303, 307, 308)
_FETCH = "url => { fetch(url, {mode: 'no-cors', credentials: 'include'}).catch(() => {}) }"
_NAVIGATE = "url => { location.href = url }"


async def send_own_headers(page: Page, access: Access) -> None:
    """Send the submitter's headers to the job's origin. Playwright would send them to any host."""
    devtools = await page.context.new_cdp_session(page)

    async def add(event: dict[str, Any]) -> None:
        with suppress(Error):
            await devtools.send("Fetch.continueRequest", _with_headers(event, access, {}))

    devtools.on("Fetch.requestPaused", add)
    await devtools.send("Fetch.enable")


class RelayTab:
    """Makes one request at a time, from a blank page at the URL of the video's page."""

    def __init__(
        self,
        context: BrowserContext,
        source: Format,
        access: Access,
        timeout_s: float,
        navigate: bool,
    ) -> None:
        self._context = context
        self._home = source.referer or f"{origin(source.url)}/"
        self._source, self._access = source, access
        self._timeout_s = timeout_s
        self._script = _NAVIGATE if navigate else _FETCH
        self._lock = asyncio.Lock()
        self._paused: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._tab: tuple[Page, CDPSession] | None = None

    async def get(self, url: str, headers: Mapping[str, str], body: IO[bytes]) -> Response:
        """The response, with its whole body already in `body`."""
        if not is_http(url):
            raise NetworkError("BAD_URL", f"{without_query(url)[:200]!r} is not an http(s) URL")
        async with self._lock:
            try:
                async with asyncio.timeout(self._timeout_s):
                    page, devtools = self._tab = self._tab or await self._open_tab()
                    await page.evaluate(self._script, url)
                return await self._receive(devtools, headers, body)
            except (TimeoutError, Error) as error:
                self._tab = None  # It closes with the context.
                message = f"The browser's request for {without_query(url)} broke off"
                raise NetworkError("NETWORK", message) from error

    async def _open_tab(self) -> tuple[Page, CDPSession]:
        page = await self._context.new_page()
        devtools = await self._context.new_cdp_session(page)
        paused = self._paused = asyncio.Queue()
        devtools.on("Fetch.requestPaused", lambda event: paused.put_nowait(event))
        # The response that the page's player cached may be the broken one.
        await devtools.send("Network.enable", {"maxTotalBufferSize": 0})
        await devtools.send("Network.setCacheDisabled", {"cacheDisabled": True})
        # The blank page has no IP address, so Chromium would keep it from a server on the LAN.
        with suppress(Error):
            await self._context.grant_permissions(["local-network-access"], origin=self._home)
        await devtools.send("Fetch.enable")
        arrival = asyncio.ensure_future(page.goto(self._home))
        blank = b'<link rel="icon" href="data:,">'
        await devtools.send(
            "Fetch.fulfillRequest",
            {
                "requestId": (await paused.get())["requestId"],
                "responseCode": 200,
                "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
                "body": base64.b64encode(blank).decode(),
            },
        )
        await arrival
        return page, devtools

    async def _receive(
        self, devtools: CDPSession, headers: Mapping[str, str], body: IO[bytes]
    ) -> Response:
        while True:
            event = await asyncio.wait_for(self._paused.get(), self._timeout_s)
            request = {"requestId": event["requestId"]}
            if "responseErrorReason" in event:
                raise Error(event["responseErrorReason"])
            if "responseStatusCode" not in event:
                players = self._source.headers_for(event["request"]["url"])
                sent = _with_headers(event, self._access, {**players, **headers})
                await devtools.send("Fetch.continueRequest", sent | {"interceptResponse": True})
                continue
            status = event["responseStatusCode"]
            answer = urllib3.HTTPHeaderDict(
                [(h["name"], h["value"]) for h in event["responseHeaders"]]
            )
            if status in _REDIRECTS and "Location" in answer:
                await devtools.send("Fetch.continueRequest", request)
                continue
            if 200 <= status < 300:
                await self._save(devtools, request, body)
            with suppress(Error):
                await devtools.send("Fetch.failRequest", request | {"errorReason": "Aborted"})
            if answer.pop("Content-Encoding", None):  # The browser has undone it.
                answer.discard("Content-Length")
            answer.discard("Transfer-Encoding")
            body.seek(0)
            raw = urllib3.HTTPResponse(body, answer, status, preload_content=False)
            return Response(raw, event["request"]["url"])

    async def _save(self, devtools: CDPSession, request: dict[str, str], body: IO[bytes]) -> None:
        stream = (await devtools.send("Fetch.takeResponseBodyAsStream", request))["stream"]
        size = _BLOCK // 16
        while True:
            started = asyncio.get_running_loop().time()
            reading = devtools.send("IO.read", {"handle": stream, "size": size})
            block = await asyncio.wait_for(reading, self._timeout_s)
            data = block["data"]
            body.write(base64.b64decode(data) if block.get("base64Encoded") else data.encode())
            if block["eof"]:
                break
            # A read waits until it is full, so it must stay small on a slow link.
            if asyncio.get_running_loop().time() - started < 0.1:
                size = min(size * 2, _BLOCK)
        await devtools.send("IO.close", {"handle": stream})


def _with_headers(event: dict[str, Any], access: Access, more: Mapping[str, str]) -> dict[str, Any]:
    """Arguments that let a paused request go on with more headers, for this hop alone."""
    url = event["request"]["url"]
    is_own = is_http(url) and origin(url) == access.origin
    headers = {**(access.headers_for(url) if is_own else {}), **more}
    merged = urllib3.HTTPHeaderDict(event["request"]["headers"])
    cookies = joined_cookies(urllib3.HTTPHeaderDict(headers).get("Cookie"), merged.get("Cookie"))
    merged.update(headers)
    if cookies:
        merged["Cookie"] = cookies
    entries = [{"name": name, "value": value} for name, value in merged.items()]
    return {"requestId": event["requestId"], "headers": entries}

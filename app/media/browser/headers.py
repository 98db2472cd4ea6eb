"""Adds headers to the browser's requests. Playwright's own ways would send them to every host."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import urllib3
from playwright.async_api import Error, Page

from app.core.urls import origin
from app.media.formats import is_http
from app.net.http.access import Access
from app.net.http.cookies import joined_cookies


async def send_own_headers(page: Page, access: Access) -> None:
    """From now on the page's requests to the job's origin carry the submitter's headers."""
    devtools = await page.context.new_cdp_session(page)

    async def add(event: dict[str, Any]) -> None:
        url = event["request"]["url"]
        is_own = is_http(url) and origin(url) == access.origin
        headers = access.headers_for(url) if is_own else {}
        with suppress(Error):
            await devtools.send("Fetch.continueRequest", with_headers(event, headers))

    devtools.on("Fetch.requestPaused", add)
    await devtools.send("Fetch.enable")


def with_headers(event: dict[str, Any], headers: Mapping[str, str]) -> dict[str, Any]:
    """Arguments that let a paused request go on with more headers, for this hop alone."""
    merged = urllib3.HTTPHeaderDict(event["request"]["headers"])
    cookies = joined_cookies(urllib3.HTTPHeaderDict(headers).get("Cookie"), merged.get("Cookie"))
    merged.update(headers)
    if cookies:
        merged["Cookie"] = cookies
    entries = [{"name": name, "value": value} for name, value in merged.items()]
    return {"requestId": event["requestId"], "headers": entries}

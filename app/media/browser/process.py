"""This process's warm Chromium, and the thread on which Playwright talks to it.

Nothing outlives the process, even after kill -9: Playwright's driver closes the browser and
exits when our end of its pipe closes, and Chromium exits when the driver's end of theirs does.
"""

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
from playwright.async_api import Browser, Error, Playwright, async_playwright

from app.media.browser.chromium import HOW_TO_INSTALL
from app.media.browser.trust import trusting_home
from app.media.errors import NoBrowser
from app.media.waiting import result_of
from app.results.publish import Check

_STOP_S = 3
_NOWHERE = "http://127.0.0.1:9"  # Chromium refuses this port without connecting.
FLAGS = (
    "--disable-background-networking",
    "--disable-sync",
    "--disable-component-update",
    "--disable-domain-reliability",
    # These services call Google in spite of the switches above; autofill sends a page's forms.
    f"--gaia-url={_NOWHERE}",
    f"--component-updater=url-source={_NOWHERE}",
    f"--autofill-server-url={_NOWHERE}",
    "--disable-gpu",
    "--autoplay-policy=no-user-gesture-required",
    "--mute-audio",
    # UDP would pass by the proxy that applies the address rule.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)

T = TypeVar("T")

log = logging.getLogger(__name__)


class WarmBrowser:
    """Coroutines run on its own thread; `run` and `close` are for any other."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._lock = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._driver: psutil.Process | None = None
        self._browser: Browser | None = None
        self._executable: str | None = None
        self.user_agent: str | None = None
        self._users = 0
        self._idle: asyncio.Task[None] | None = None
        threading.Thread(target=self._loop.run_forever, name="browser", daemon=True).start()

    def run(self, work: Coroutine[Any, Any, T], check: Check) -> T:
        """Playwright's own timeouts miss a page that hangs, so `check` applies the time limit."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return result_of(future, check)
        finally:
            future.cancel()

    def close(self) -> None:
        """End Chromium and its driver now, whatever they are doing."""
        self._kill_chromium()
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()

    async def acquire(self, executable: str, homes: Path) -> Browser:
        """Pair each call with `release`, even one that fails. `homes` is for `trusting_home`."""
        self._users += 1
        if self._idle:
            self._idle.cancel()
        async with self._lock:
            if self._browser and self._browser.is_connected() and executable == self._executable:
                return self._browser
            await self._stop()
            # A start that was cancelled halfway would leave a driver that nobody knows of.
            starting = asyncio.ensure_future(self._start_driver())
            try:
                playwright = await asyncio.shield(starting)
            except asyncio.CancelledError:
                await starting
                raise
            browser = await _launch(playwright, executable, trusting_home(homes))
            about = await (await browser.new_browser_cdp_session()).send("Browser.getVersion")
            # Firewalls refuse a User-Agent that contains "Headless".
            self.user_agent = about["userAgent"].replace("HeadlessChrome", "Chrome")
            self._browser, self._executable = browser, executable
            return self._browser

    def release(self, idle_s: float) -> None:
        def count_down() -> None:
            self._users -= 1
            if not self._users:
                self._idle = self._loop.create_task(self._close_after(idle_s))

        self._loop.call_soon_threadsafe(count_down)

    async def _start_driver(self) -> Playwright:
        others = set(psutil.Process().children())
        self._playwright = await async_playwright().start()
        for child in set(psutil.Process().children()) - others:
            with suppress(psutil.Error):
                if "run-driver" in child.cmdline():
                    self._driver = child
        return self._playwright

    async def _close_after(self, idle_s: float) -> None:
        await asyncio.sleep(idle_s)
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        async with self._lock:
            await self._stop()

    async def _stop(self) -> None:
        self._kill_chromium()
        if self._playwright:
            # The driver is asked first, since it removes the browser's profile on its way out.
            with suppress(Exception):
                await asyncio.wait_for(self._playwright.stop(), _STOP_S)
        if self._driver:
            self._kill_chromium()
            with suppress(psutil.Error):
                self._driver.kill()
        self._playwright = self._driver = self._browser = None

    def _kill_chromium(self) -> None:
        with suppress(psutil.Error):
            for process in self._driver.children(recursive=True) if self._driver else ():
                with suppress(psutil.Error):
                    process.kill()


async def _launch(playwright: Playwright, executable: str, home: Path | None) -> Browser:
    # A job's proxy is its submitter's, not the worker's.
    env: dict[str, Any] = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    env |= {"HOME": str(home)} if home else {}

    async def launch(sandbox: bool) -> Browser:
        return await playwright.chromium.launch(
            executable_path=executable, args=FLAGS, env=env, chromium_sandbox=sandbox, timeout=0
        )

    if os.geteuid() != 0:
        try:
            return await launch(sandbox=True)
        except Error:
            log.warning("Chromium's sandbox does not work here, so pages are opened without it")
    try:
        return await launch(sandbox=False)
    except Error as error:
        reason = error.message.partition("\n")[0]
        raise NoBrowser(f"{executable} does not start ({reason}). {HOW_TO_INSTALL}") from error


_browsers: dict[int, WarmBrowser] = {}


def warm_browser() -> WarmBrowser:
    """One for each process: a forked child has neither its parent's thread nor its Chromium."""
    if os.getpid() not in _browsers:
        _browsers[os.getpid()] = WarmBrowser()
    return _browsers[os.getpid()]


@atexit.register
def close_browser() -> None:
    if browser := _browsers.get(os.getpid()):
        browser.close()

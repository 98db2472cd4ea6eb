"""Sets yt-dlp up with its extractors, and a job's cookies, headers, proxy and address rule."""

import os
import re
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import playwright
from yt_dlp import YoutubeDL
from yt_dlp.extractor import gen_extractor_classes
from yt_dlp.globals import all_plugins_loaded
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import RequestError
from yt_dlp.plugins import load_all_plugins

from app.core import feed_limits
from app.core.errors import Interrupted
from app.core.urls import without_query
from app.jobs.running.context import JobContext
from app.media.find.posts import split_entry_url
from app.media.guard import open_guard
from app.media.ytdlp.handlers import adapt_handlers, show_header_cookies
from app.net.http.access import Access, secret_headers
from app.net.http.address import rule_for
from app.net.http.cookies import from_jar, jar_cookie
from app.net.http.responses import too_large

GENERIC = "Generic"

_loading = threading.Lock()
Info = dict[str, Any]

SKIPPED_FORMATS = r"formats have been skipped as they are missing|formats require a \w* ?PO Token"
PLAYLIST_TYPES = ("playlist", "multi_video", "compat_list")
_BLOCK = 256 * 1024
_MOST_RECORDED_BYTES = 8 * 1024 * 1024
_NODE = Path(playwright.__file__).with_name("driver") / "node"


def all_extractors() -> list[Any]:
    with _loading:
        if not all_plugins_loaded.value:
            load_all_plugins()
        return [extractor for extractor in gen_extractor_classes() if extractor._ENABLED]


def extractor_for(url: str) -> str | None:
    """The name of the extractor or plug-in for the link's site, and never the generic one."""
    url = split_entry_url(url)[0]
    keys = (extractor.ie_key() for extractor in all_extractors() if extractor.suitable(url))
    return None if (key := next(keys, GENERIC)) == GENERIC else str(key)


class YtdlpSession(YoutubeDL):  # type: ignore[misc]
    """Once it is closed, work that was left running in a thread ends at its next read."""

    def __init__(self, context: JobContext, access: Access, referer: str | None) -> None:
        self.context = context
        self.last_failure: tuple[str, Exception] | None = None  # A URL, and what it met.
        self.warnings: deque[str] = deque(maxlen=200)
        self.skipped_formats: deque[str] = deque(maxlen=20)  # yt-dlp logs these as debug lines.
        self.is_recording = False
        self.recorded: list[tuple[str, bytearray]] = []  # The URLs and bodies of responses.
        self.on_response: Callable[[Any], None] = _ignore
        self.on_progress: Callable[[Info], None] = _ignore
        self.on_read: Callable[[int], None] = _ignore
        self._access = access
        self._is_closed = False
        self._exits = ExitStack()
        timeout_s = context.settings.http_timeout_s
        rule = rule_for(context.job.trusted, context.settings, access)
        self.guard = rule and self._exits.enter_context(open_guard(rule, access, timeout_s))
        secret = secret_headers(access.headers)
        shared = {name: value for name, value in access.headers.items() if name not in secret}
        headers = shared | ({"Referer": referer} if referer else {})
        options = {"http_headers": headers, "socket_timeout": timeout_s}
        super().__init__(_options() | options, auto_init=False)
        self.add_progress_hook(lambda status: self.on_progress(status))
        for extractor in all_extractors():
            self.add_info_extractor(extractor)
        for cookie in access.all_cookies():
            self.cookiejar.set_cookie(jar_cookie(cookie))
        show_header_cookies(self.cookiejar, access)

    def close(self) -> None:
        self._is_closed = True
        with self._exits:
            super().close()

    def report_warning(self, message: object, only_once: bool = False) -> None:
        self.warnings.append(str(message))

    def write_debug(self, message: object, only_once: bool = False) -> None:
        if re.search(SKIPPED_FORMATS, str(message)):
            self.skipped_formats.append(str(message))

    def stop_watching(self) -> None:
        self.on_response = self.on_read = self.on_progress = _ignore

    def check(self) -> None:
        self.context.check()
        if self._is_closed:
            raise Interrupted

    def access(self) -> Access:
        """The job's, with the cookies that the site has set since."""
        return self._access.with_cookies([from_jar(cookie) for cookie in self.cookiejar])

    @cached_property
    def proxies(self) -> dict[str, str]:
        if self.guard:
            return {"all": f"socks5h://{self.guard.address}"}
        return dict(self._access.proxies) or {"all": "__noproxy__"}

    def build_request_director(self, handlers: Any, preferences: Any = None) -> Any:
        director = super().build_request_director(handlers, preferences)
        adapt_handlers(director.handlers, self._access, is_guarded=bool(self.guard))
        return director

    def urlopen(self, req: Any) -> Any:
        self.check()
        request = Request(req) if isinstance(req, str) else req
        # A page's data could otherwise name a proxy of its own, and so pass by the guard.
        request.headers.pop("Ytdl-Request-Proxy", None)
        request.proxies = {}
        try:
            response = super().urlopen(request)
        except RequestError as error:
            self.last_failure = request.url, error
            raise
        self.on_response(response)
        if hasattr(response, "read"):
            response.read = self._watched(response)
        return response

    def process_ie_result(
        self, ie_result: Info, download: bool = True, extra_info: Any = None
    ) -> Any:
        """Return a playlist unresolved, since yt-dlp would fetch and keep all of its entries."""
        if ie_result.get("_type") in PLAYLIST_TYPES:
            return ie_result
        return super().process_ie_result(ie_result, download, extra_info)

    def run_all_pps(self, key: str, info: Info, **options: Any) -> Info:
        """There are no postprocessors, and yt-dlp would waste time on tables of formats."""
        return info

    def _watched(self, response: Any) -> Callable[..., bytes]:
        read: Callable[..., bytes] = response.read
        body = bytearray() if self.is_recording else None
        if body is not None:
            self.recorded.append((response.url, body))

        def watched(amt: int | None = None) -> bytes:
            if amt is None or amt < 0:
                with closing(response):
                    return _read_document(watched, response.url)
            try:
                block = read(amt)
            except RequestError as error:
                self.last_failure = response.url, error
                raise
            try:
                self.on_read(len(block))
                self.check()  # Before the block is written: a later attempt may own the file now.
            except BaseException:
                response.close()
                raise
            if body is not None and len(body) < _MOST_RECORDED_BYTES:
                body.extend(block)
            return block

        return watched


def _ignore(event: object) -> None:
    pass


def _options() -> dict[str, Any]:
    return {
        # yt-dlp's messages quote signed URLs, so they are dropped.
        "logger": SimpleNamespace(debug=_ignore, info=_ignore, warning=_ignore, error=_ignore),
        "color": "no_color",
        "noprogress": True,
        "cachedir": False,
        "geo_bypass": False,
        "js_runtimes": {"deno": {}, "node": {"path": str(_NODE)}},
        "compat_opts": ["no-certifi"] if "SSL_CERT_FILE" in os.environ else [],
        # FFmpeg would connect by itself, past the guard.
        "ffmpeg_location": os.path.join(os.devnull, "none"),
        "external_downloader": "native",
        "format": lambda offer: [{}],  # Leaves them all, in yt-dlp's order.
        "retries": 2,
        "fragment_retries": 2,
        "retry_sleep_functions": dict.fromkeys(
            ("http", "fragment", "extractor"), lambda n: 0.25 * n
        ),
        "skip_unavailable_fragments": False,
        "concurrent_fragment_downloads": 8,
        "keep_fragments": True,
        "buffersize": 64 * 1024,
        "noresizebuffer": True,
    }


def _read_document(read: Callable[[int], bytes], url: str) -> bytes:
    """Extractors read a page or a feed whole, so an endless one would exhaust the memory."""
    body = bytearray()
    while block := read(_BLOCK):
        body += block
        if len(body) > feed_limits.MOST_BYTES:
            raise too_large(url, feed_limits.MOST_BYTES)
    document = bytes(body)
    feed_limits.count_entries(feed_limits.markup_of(document), without_query(url))
    return document

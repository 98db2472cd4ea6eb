"""Reads a page's network traffic: manifests, media files and a site's JSON."""

import asyncio
import html
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error, Frame, Page, Request, Response

from app.core.errors import JobError
from app.core.urls import without_query
from app.media.browser.tokens import Load
from app.media.formats import Format, Protocol, is_http, protocol_named_in
from app.media.streams.manifests import outline, protocol_in
from app.media.streams.tracks import MAX_MANIFEST_BYTES

# A playlist can have any name and any type, so every answer this small is looked into.
_SNIFF_BYTES = 256 * 1024
_POLLING = 3  # An address asked for more often than this is not worth waiting for.
_MOST_SEGMENTS = 100
_MEDIA = re.compile(r"\.(m4[sav]|mp4|webm|cmf[av]) | (video/|audio/|\w+/(octet-stream|mp4))")
_VAST_FILE = re.compile(r"<MediaFile\b[^<>]*>\s*(?:<!\[CDATA\[)?\s*(https?://[^\s<\]]+)")
_SCRIPTED = ("xhr", "fetch")
_MAY_BRING_VIDEO = (*_SCRIPTED, "document", "script")
_SET_BY_BROWSER = ("sec-", "accept", "user-agent", "referer", "range", "cookie", "if-", "content-")


class Traffic:
    def __init__(self, page: Page, on_json: Callable[[bytes, str], None]) -> None:
        self.loads: list[Load] = []
        self.segments: list[Load] = []  # What scripts fetched after a manifest.
        self.document: Response | None = None  # The main frame's.
        self.adverts: set[str] = set()  # The files that an ad server has offered, in VAST.
        self.unsized: set[str] = set()
        self.changed_at = time.monotonic()
        self._page = page
        self._on_json = on_json
        self._pending: set[Request] = set()
        self._times_asked: Counter[str] = Counter()
        self._readers: set[asyncio.Task[None]] = set()
        self._frames: dict[Frame, str] = {}
        page.on("request", self._started)
        page.on("requestfinished", self._finished)
        page.on("requestfailed", self._finished)
        page.on("response", self._answered)

    @property
    def is_busy(self) -> bool:
        return bool(self._pending or self._readers)

    def name_of(self, frame: Frame) -> str:
        return self._frames.setdefault(frame, str(len(self._frames)))

    def close(self) -> None:
        self._page.remove_listener("response", self._answered)
        for reader in self._readers:
            reader.cancel()

    def _started(self, request: Request) -> None:
        address = without_query(request.url)
        self._times_asked[address] += 1
        if request.resource_type in _MAY_BRING_VIDEO and self._times_asked[address] <= _POLLING:
            self._pending.add(request)

    def _finished(self, request: Request) -> None:
        if request in self._pending:
            self._pending.remove(request)
            self.changed_at = time.monotonic()

    def _answered(self, response: Response) -> None:
        request = response.request
        if 300 <= response.status < 400 or not is_http(response.url):
            return
        if response.headers.get("content-type", "").startswith(("video/", "audio/")):
            self._pending.discard(request)
        if request.is_navigation_request() and request.frame == self._page.main_frame:
            self.document = response
            self._pending &= {request}
        elif request.resource_type in (*_SCRIPTED, "media") and request.method in ("GET", "POST"):
            reader = asyncio.ensure_future(self._read(response))
            self._readers.add(reader)
            reader.add_done_callback(self._readers.discard)

    async def _read(self, response: Response) -> None:
        request = response.request
        while request.redirected_from:
            request = request.redirected_from
        content_type = response.headers.get("content-type", "").lower()
        length = response.headers.get("content-length", "")
        size = int(length) if length.isdecimal() else None
        protocol = protocol_named_in(f"{content_type} {request.url}")
        is_named_stream = protocol != "direct"
        if request.resource_type == "media":
            if size is None:
                self.unsized.add(request.url)
            if not content_type.startswith("audio/") or is_named_stream:
                self._add(request, protocol).by_element = True
            return
        if response.ok and len(self.segments) < _MOST_SEGMENTS and any(x.text for x in self.loads):
            self.segments.append(segment := self._load_of(request))
            segment.is_media = bool(_MEDIA.search(f"{without_query(request.url)} {content_type}"))
        wants_json = "json" in content_type or "graphql" in request.url
        body = b""
        if (size or 0) <= (MAX_MANIFEST_BYTES if is_named_stream or wants_json else _SNIFF_BYTES):
            with suppress(Error):
                body = await response.body()
        if body.lstrip().startswith((b"{", b"[")) and (response.ok or not is_named_stream):
            self._on_json(body, response.url)
        elif b"<VAST" in body:
            urls = _VAST_FILE.findall(body.decode(errors="replace"))
            self.adverts |= {*urls, *map(html.unescape, urls)}
        elif protocol_in(body) != "direct":
            self._add_manifest(request, body, response.url)
        elif is_named_stream and not response.ok:
            self._add(request, protocol)  # Refused for the player; another way may do.
        elif response.status == 200 and not content_type.startswith(("text/", "image/")):
            self._add(request).size = len(body) or size

    def _add_manifest(self, request: Request, body: bytes, url: str) -> None:
        load = self._add(request, protocol_in(body))
        load.text = body.decode(errors="replace")
        with suppress(JobError):  # Fetching it will say what is wrong.
            summary = outline(body, url)
            load.names, load.duration_s = summary.urls, summary.duration_s

    def _add(self, request: Request, protocol: Protocol = "direct") -> Load:
        for load in self.loads:
            if load.source.url == request.url:
                return load
        self.loads.append(load := self._load_of(request, protocol))
        return load

    def _load_of(self, request: Request, protocol: Protocol = "direct") -> Load:
        headers = {k: v for k, v in request.headers.items() if not k.startswith(_SET_BY_BROWSER)}
        frame = request.frame
        while not is_http(frame.url) and frame.parent_frame:
            frame = frame.parent_frame
        source = Format(request.url, protocol, referer=frame.url.partition("#")[0], headers=headers)
        return Load(source, self.name_of(request.frame))

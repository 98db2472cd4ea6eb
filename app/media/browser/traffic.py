"""Reads a page's network traffic: manifests, media files and a site's JSON."""

import asyncio
import html
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Error, Frame, Page, Request, Response

from app.core.errors import JobError
from app.core.urls import without_query
from app.media.browser.tokens import Load
from app.media.formats import Format, is_http
from app.media.streams.hls import is_playlist
from app.media.streams.manifests import MAX_MANIFEST_BYTES, is_manifest, outline

# A playlist can have any name and any type, so every answer this small is looked into.
_SNIFF_BYTES = 256 * 1024
_POLLING = 3  # An address asked for more often than this is not worth waiting for.
_MOST_PIECES = 100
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
        says_hls = "mpegurl" in content_type or ".m3u8" in request.url
        says_dash = "dash+xml" in content_type or ".mpd" in request.url
        is_named_stream = says_hls or says_dash
        if request.resource_type == "media":
            if size is None:
                self.unsized.add(request.url)
            if not content_type.startswith("audio/") or is_named_stream:
                self._add(request, says_hls, says_dash).by_element = True
            return
        if response.ok and len(self.segments) < _MOST_PIECES and any(x.text for x in self.loads):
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
        elif is_manifest(body):
            self._add_manifest(request, body, response.url)
        elif is_named_stream and not response.ok:
            self._add(request, says_hls, says_dash)  # Refused for the player; another way may do.
        elif response.status == 200 and not content_type.startswith(("text/", "image/")):
            self._add(request).size = len(body) or size

    def _add_manifest(self, request: Request, body: bytes, url: str) -> None:
        load = self._add(request, is_playlist(body), not is_playlist(body))
        load.text = body.decode(errors="replace")
        with suppress(JobError):
            summary = outline(body, url)
            load.names, load.duration_s = summary.urls, summary.duration_s

    def _add(self, request: Request, is_hls: bool = False, is_dash: bool = False) -> Load:
        for load in self.loads:
            if load.source.url == request.url:
                return load
        self.loads.append(load := self._load_of(request))
        load.source = replace(load.source, is_hls=is_hls, is_dash=is_dash and not is_hls)
        return load

    def _load_of(self, request: Request) -> Load:
        headers = {k: v for k, v in request.headers.items() if not k.startswith(_SET_BY_BROWSER)}
        frame = request.frame
        while not is_http(frame.url) and frame.parent_frame:
            frame = frame.parent_frame
        source = Format(request.url, referer=frame.url.partition("#")[0], headers=headers)
        return Load(source, self.name_of(request.frame))

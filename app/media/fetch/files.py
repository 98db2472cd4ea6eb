"""Fetches the tracks that are one file each."""

import hashlib
from pathlib import Path

from app.core.errors import PermanentError
from app.core.urls import without_query
from app.media.fetch.share import Share
from app.media.fetch.tokens import TokenTransport
from app.media.fetch.transport import Transport
from app.net.download.whole_file import DownloadOptions, download
from app.net.http.client import Http, HttpError
from app.net.limits import throttle


class WholeFiles:
    def __init__(self, transport: Transport, tokens: TokenTransport, share: Share) -> None:
        self._transport = transport
        self._tokens = tokens
        self._share = share
        self._paths: dict[str, Path] = {}

    def get(self, url: str, parent: Path) -> Path:
        if url not in self._paths:
            # A fresh signature must find the same folder, and another track another.
            twins = sum(without_query(other) == without_query(url) for other in self._paths)
            folder = parent / digest(without_query(url) + "+" * twins)
            folder.mkdir(parents=True, exist_ok=True)
            signed, offered = self._tokens.signed(url), self._tokens.offered(url)
            try:
                self._paths[url] = self._download(signed, folder)
            except HttpError as error:
                if offered == signed or not isinstance(error, PermanentError):
                    raise
                self._paths[url] = self._download(offered, folder)
        return self._paths[url]

    def _download(self, url: str, folder: Path) -> Path:
        share = self._share
        if isinstance(self._transport, Http):
            options = DownloadOptions(share.settings)
            return download(self._transport, url, folder, options, share).path
        path = folder / "whole"
        with self._transport.open(url) as response, path.open("wb") as file:
            response.raise_for_status()
            share.reserve(folder, response.length or 0)
            while block := response.read(1024 * 1024):
                file.write(block)
                share.progress(file.tell(), response.length)
                throttle(share, len(block))
        return path


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]

"""Fetches one resource of a stream into a file, and refuses one that is visibly not whole."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from app.core.urls import without_query
from app.media.errors import BrokenMedia
from app.media.fetch.transport import Transport
from app.media.mp4 import sniff, structure
from app.media.streams.ciphers import decrypted, load_secret
from app.media.streams.tracks import Key, Resource, Span
from app.net.http.client import Response

_BLOCK = 256 * 1024
_MAX_PACKED_BYTES = 256 * 1024 * 1024


class ResourceFetcher:
    """Safe to share between threads. `count` is told of each block, and may wait or raise."""

    def __init__(self, transport: Transport, count: Callable[[int], None], is_media: bool) -> None:
        self._transport = transport
        self._count = count
        self._is_media = is_media
        self._secrets: dict[str, bytes] = {}
        self._lock = threading.Lock()

    def fetch(self, resource: Resource, path: Path) -> int:
        """The file appears only when it is whole. Returns its size."""
        # A thread of an abandoned fetcher may still be writing this resource.
        draft = path.with_suffix(f".{threading.get_ident()}")
        secret = resource.key and self._secret(resource.key)
        span = resource.span
        headers = {"Range": f"bytes={span[0]}-{sum(span) - 1}"} if span else {}
        with self._transport.open(resource.url, headers) as reply:
            reply.raise_for_status()
            blocks = self._blocks(reply, span)
            with draft.open("wb") as file:
                file.writelines(
                    decrypted(blocks, resource.key, secret) if resource.key and secret else blocks
                )
                size = file.tell()
        try:
            if self._is_media:
                _ensure_media(draft, size, is_sized=bool(span))
        except BrokenMedia:
            draft.unlink()
            raise BrokenMedia(f"the segment {without_query(resource.url)} is damaged") from None
        os.replace(draft, path)
        return size

    def _blocks(self, reply: Response, span: Span | None) -> Iterator[bytes]:
        skip, left = span or (0, None)
        if span and reply.status == 206:
            if not reply.headers.get("Content-Range", "").startswith(f"bytes {skip}-"):
                raise BrokenMedia("the server answered with another byte range than was asked for")
            skip = 0
        is_packed = reply.headers.get("Content-Encoding", "").lower() in ("gzip", "deflate", "br")
        while left != 0 and (
            block := reply.read_all(_MAX_PACKED_BYTES) if is_packed else reply.read(_BLOCK)
        ):
            self._count(len(block))
            # A server that ignores Range sends the whole file.
            block, skip = block[skip:][:left], max(skip - len(block), 0)
            left = left and left - len(block)
            yield block
        if left:
            raise BrokenMedia(f"{without_query(reply.url)} is shorter than its playlist says")

    def _secret(self, key: Key) -> bytes:
        with self._lock:
            self._count(0)
            if key.url not in self._secrets:
                self._secrets[key.url] = load_secret(self._transport, key)
            return self._secrets[key.url]


def _ensure_media(path: Path, size: int, *, is_sized: bool) -> None:
    """A byte range need not end where a packet or a box does."""
    head = sniff.head_of(path)
    if skip := sniff.disguise_length(path, head):
        _drop_start(path, skip)
        head, size = sniff.head_of(path), size - skip
    if not head or sniff.is_text(head):
        raise BrokenMedia("it is not media")
    if is_sized:
        return
    if not sniff.is_transport_stream(head):
        structure.ensure_whole(path)
    elif spare := size % sniff.TS_PACKET:
        if structure.ends_abruptly(path):
            raise BrokenMedia("it is cut short")
        os.truncate(path, size - spare)


def _drop_start(path: Path, length: int) -> None:
    with path.open("rb") as source, path.open("r+b") as target:
        source.seek(length)
        shutil.copyfileobj(source, target)
        target.truncate()

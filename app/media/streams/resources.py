"""Fetches and decrypts one resource of a stream, and refuses one that is visibly not whole."""

import base64
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote_to_bytes

from app.core.urls import without_query
from app.media.errors import BrokenMedia
from app.media.fetch.transport import PlayerHttp
from app.media.mp4 import sniff, structure
from app.media.streams.tracks import Key, Resource, Span
from app.net.http.client import Response

_BLOCK = 256 * 1024
_MAX_COMPRESSED_BYTES = 256 * 1024 * 1024
_AES_BLOCK = 16
_MAX_KEY_BYTES = 256 * 1024


class ResourceFetcher:
    """Safe to share between threads. `count` is told of each block, and may wait or raise."""

    def __init__(self, http: PlayerHttp, count: Callable[[int], None], is_media: bool) -> None:
        self._http = http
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
        with self._http.open(resource.url, headers) as reply:
            reply.raise_for_status()
            blocks = self._blocks(reply, span)
            if resource.key and secret:
                blocks = _decrypted(blocks, resource.key, secret)
            with draft.open("wb") as file:
                file.writelines(blocks)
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
        is_compressed = reply.headers.get("Content-Encoding", "").lower() in (
            "gzip",
            "deflate",
            "br",
        )
        while left != 0 and (
            block := reply.read_all(_MAX_COMPRESSED_BYTES) if is_compressed else reply.read(_BLOCK)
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
                self._secrets[key.url] = _load_secret(self._http, key)
            return self._secrets[key.url]


def _ensure_media(path: Path, size: int, *, is_sized: bool) -> None:
    """A byte range need not end where a packet or a box does."""
    head = sniff.head_of(path)
    if skip := sniff.image_prefix_length(path, head):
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


def _load_secret(http: PlayerHttp, key: Key) -> bytes:
    if key.url.startswith("data:"):
        kind, _, data = key.url.partition(",")
        secret = unquote_to_bytes(data)
        secret = base64.b64decode(secret + b"==") if kind.endswith("base64") else secret
    else:
        secret = http.read(key.url, _MAX_KEY_BYTES).body
    size = int(key.method[4:7]) // 8
    if len(secret) != size:
        raise BrokenMedia(f"its key has {len(secret)} bytes, where {key.method} needs {size}")
    return secret


def _decrypted(blocks: Iterator[bytes], key: Key, secret: bytes) -> Iterator[bytes]:
    # Few streams are encrypted, and the library adds a twentieth to a short one's whole time.
    from Cryptodome.Cipher import AES

    if key.method.endswith("CTR"):
        counter = AES.new(secret, AES.MODE_CTR, nonce=b"", initial_value=key.iv)
        yield from map(counter.decrypt, blocks)
        return
    cipher = AES.new(secret, AES.MODE_CBC, key.iv)
    held = b""
    for block in blocks:
        held += block
        ready = max(len(held) - 1, 0) // _AES_BLOCK * _AES_BLOCK  # Keeps the padding back.
        yield cipher.decrypt(held[:ready])
        held = held[ready:]
    last = cipher.decrypt(held) if len(held) == _AES_BLOCK else b"\0"
    if not (0 < last[-1] <= _AES_BLOCK and last.endswith(last[-1:] * last[-1])):
        raise BrokenMedia("a segment is cut short, or does not decrypt with the playlist's key")
    yield last[: -last[-1]]

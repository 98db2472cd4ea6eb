"""Asks a server for a file or a range of it, and checks that the answer is what was asked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from app.errors import RetryableError
from app.transfer.http import Http
from app.transfer.names import name_from_disposition, name_from_url
from app.transfer.partial import Remote
from app.transfer.responses import Response
from app.urls import without_query

_CONTENT_RANGE = re.compile(r"bytes[ =]\s*(\d+)-(\d+)/(\d+)", re.IGNORECASE)


class RemoteChanged(Exception):
    """The bytes on disk are not from the file that the server has now."""


@dataclass
class Answer:
    response: Response
    remote: Remote
    start: int
    end: int | None
    is_range: bool  # False when the server sends the whole file from its first byte.


class Source:
    def __init__(self, http: Http, url: str) -> None:
        self._http = http
        self._url = url
        self.resolved_url = url

    @contextmanager
    def open(self, start: int, end: int | None, known: Remote | None) -> Iterator[Answer]:
        headers = {"Range": f"bytes={start}-{'' if end is None else end - 1}"}
        if known and (validator := _if_range(known)):
            headers["If-Range"] = validator
        if (shortcut := self.resolved_url) != self._url:
            with self._http.open(shortcut, headers) as response:
                # Anything else may be a signed address that has expired: ask the original again.
                if answer := _as_range(response, start):
                    yield answer
                    return
        with self._http.open(self._url, headers) as response:
            self.resolved_url = response.url
            if answer := _as_range(response, start):
                yield answer
                return
            if response.status not in (206, 416):
                yield _as_whole(response)
                return
        # An empty file, one that shrank, or a server that gets ranges wrong.
        with self._http.open(self._url) as response:
            answer = _as_whole(response)
            answer.remote.splits = False
            yield answer


def is_same_version(known: Remote, found: Remote) -> bool:
    pairs = ((known.etag, found.etag), (known.modified, found.modified))
    return known.size == found.size and all(a == b for a, b in pairs if a and b)


def _if_range(known: Remote) -> str | None:
    return known.etag if known.etag and not known.etag.startswith("W/") else known.modified


def _as_range(response: Response, start: int) -> Answer | None:
    match = _CONTENT_RANGE.match(response.headers.get("Content-Range", "").strip())
    if response.status != 206 or not match:
        return None
    first, last, size = map(int, match.groups())
    if first != start or not first <= last < size:
        return None
    return Answer(response, _describe(response, size, True), first, last + 1, is_range=True)


def _as_whole(response: Response) -> Answer:
    response.raise_for_status()
    if response.status not in (200, 203):
        message = f"{without_query(response.url)} answered {response.status} instead of the file"
        raise RetryableError("SERVER_ERROR", message)
    splits = response.length is not None and response.headers.get("Accept-Ranges") == "bytes"
    remote = _describe(response, response.length, splits)
    return Answer(response, remote, 0, remote.size, is_range=False)


def _describe(response: Response, size: int | None, splits: bool) -> Remote:
    disposition = response.headers.get("Content-Disposition", "")
    return Remote(
        size=size,
        etag=response.headers.get("ETag"),
        modified=response.headers.get("Last-Modified"),
        name=name_from_disposition(disposition),
        url_name=name_from_url(response.url),
        content_type=response.content_type,
        splits=splits,
    )

"""Asks a server for a file or a range of it, and checks that the answer is what was asked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from app.core.errors import RetryableError
from app.core.file_names import name_from_disposition, name_from_url
from app.core.urls import without_query
from app.net.download.checksums import announced
from app.net.download.partial import Remote
from app.net.http.client import Http
from app.net.http.responses import Response, retry_after_s

OVERLAP = 4096  # How many bytes are compared where validators do not settle the matter.

_CONTENT_RANGE = re.compile(r"bytes[ =]\s*(\d+)-(\d+)/(\d+)", re.IGNORECASE)
_TEXT = re.compile(r"^text/|json$|xml$")
_LARGEST_NOTICE = 1024 * 1024


class RemoteChanged(Exception):
    """The bytes on disk are not from the file that the server has now."""


class NotTheFile(RetryableError):
    """In mid-download, a "busy" or "session expired" notice came with the status 200."""


@dataclass
class Answer:
    response: Response
    remote: Remote
    start: int
    end: int | None
    is_range: bool  # False when the server sends the whole file from its first byte.


class RemoteFile:
    def __init__(self, http: Http, url: str, link: str = "") -> None:
        self._http = http
        self._url = url
        self.link = link
        self.resolved_url = url

    @contextmanager
    def open(self, start: int, end: int | None, known: Remote | None) -> Iterator[Answer]:
        with self._open(start, end, known) as answer:
            answer.remote.link = self.link
            yield answer

    @contextmanager
    def _open(self, start: int, end: int | None, known: Remote | None) -> Iterator[Answer]:
        headers = _range_headers(start, end, known)
        if (shortcut := self.resolved_url) != self._url:
            with self._http.open(shortcut, headers) as response:
                # Anything else may be a signed address that has expired: ask the original again.
                if answer := as_range(response, start):
                    yield answer
                    return
        with self._http.open(self._url, headers) as response:
            self.resolved_url = response.url
            if answer := as_range(response, start):
                yield answer
                return
            # From a host that has served ranges, a 403 is about something else.
            is_denied = response.status == 403 and known and known.splits
            if is_denied or not may_refuse_the_range(response):
                yield as_whole(response)
                return
        if response.status == 403 and known and end is None:  # Some only want a range to end.
            with self._http.open(self._url, _range_headers(start, known.size, known)) as response:
                if answer := as_range(response, start):
                    yield answer
                    return
        # An empty file, one that shrank, or a server that refuses ranges or gets them wrong.
        with self._http.open(self._url) as response:
            answer = as_whole(response)
            answer.remote.splits = False
            yield answer


def may_refuse_the_range(response: Response) -> bool:
    is_busy = retry_after_s(response.headers) is not None
    return response.status in (206, 400, 403, 405, 406, 412, 416, 501) and not is_busy


def is_same_version(known: Remote, found: Remote) -> bool:
    pairs = ((known.etag, found.etag), (known.modified, found.modified))
    agreements = [old == new for old, new in pairs if old and new]
    # A range's answer may leave out the date, but never the ETag.
    return known.size == found.size and all(agreements) and bool(agreements or not known.etag)


def refuse_notice(known: Remote, answer: Answer) -> None:
    """Tell a new version of the file from a notice that stands in its place."""
    found = answer.remote
    if answer.is_range or found.size == known.size or (found.size or 0) > _LARGEST_NOTICE:
        return
    became_text = found.content_type != known.content_type and _TEXT.search(found.content_type)
    if became_text or (not found.has_validator and (known.has_validator or found.size == 0)):
        raise NotTheFile(
            "SERVER_ERROR",
            f"{without_query(answer.response.url)} sent a web page or a notice instead of the rest "
            "of the file. If the file itself has changed so much, cancel the job to start over",
        )


def _range_headers(start: int, end: int | None, known: Remote | None) -> dict[str, str]:
    headers = {"Range": f"bytes={start}-{'' if end is None else end - 1}"}
    is_strong = known and known.etag and not known.etag.startswith("W/")
    if known and (validator := known.etag if is_strong else known.modified):
        headers["If-Range"] = validator
    return headers


def as_range(response: Response, start: int) -> Answer | None:
    match = _CONTENT_RANGE.match(response.headers.get("Content-Range", "").strip())
    if response.status != 206 or not match:
        return None
    first, last, size = map(int, match.groups())
    if first != start or not first <= last < size:
        return None
    remote = _describe(response, size, splits=True, is_whole=last + 1 - first == size)
    return Answer(response, remote, first, last + 1, is_range=True)


def as_whole(response: Response) -> Answer:
    response.raise_for_status()
    if response.status not in (200, 203):
        message = f"{without_query(response.url)} answered {response.status} instead of the file"
        raise RetryableError("SERVER_ERROR", message)
    splits = response.length is not None and response.headers.get("Accept-Ranges") == "bytes"
    remote = _describe(response, response.length, splits, is_whole=True)
    return Answer(response, remote, 0, remote.size, is_range=False)


def _describe(response: Response, size: int | None, splits: bool, is_whole: bool) -> Remote:
    disposition = response.headers.get("Content-Disposition", "")
    return Remote(
        size=size,
        etag=response.headers.get("ETag"),
        modified=response.headers.get("Last-Modified"),
        name=name_from_disposition(disposition),
        url_name=name_from_url(response.url),
        content_type=response.content_type,
        splits=splits,
        digests=announced(response.headers, is_whole),
        encoding=response.headers.get("Content-Encoding", "")
        .strip()
        .lower()
        .replace("identity", ""),
    )

"""Asks a server whether it still has the version that we have, without fetching it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from app.core.errors import PermanentError, RetryableError
from app.core.file_names import name_from_url
from app.net.download.partial import Remote
from app.net.download.remote_file import (
    OVERLAP,
    RemoteFile,
    as_range,
    as_whole,
    is_same_version,
    may_refuse_the_range,
)
from app.net.http.client import Http

Validators = Mapping[str, Any]


def validators_of(remote: Remote) -> dict[str, Any]:
    """What a finished download keeps, in order to ask later."""
    return {name: getattr(remote, name) for name in ("size", "etag", "modified", "url_name")}


def is_current(http: Http, url: str, validators: Validators) -> bool:
    """Also False when the server gave no ETag or date to compare."""
    known = remote_of(validators)
    if not known.has_validator:
        return False
    condition = "If-None-Match" if known.etag else "If-Modified-Since"
    # A server that ignores the condition may still honour the range.
    for wanted in ({"Range": "bytes=0-0"}, {}):
        with http.open(url, wanted | {condition: known.etag or known.modified or ""}) as response:
            if response.status == 304:
                # A date says nothing of another file that a "latest" link now leads to.
                return bool(known.etag) or name_from_url(response.url) == known.url_name
            if answer := as_range(response, 0):
                response.read(1)
                return is_same_version(known, answer.remote)
            if not (wanted and may_refuse_the_range(response)):
                return is_same_version(known, as_whole(response).remote)
    return False


def is_unreplaced(http: Http, url: str, validators: Validators) -> bool:
    """As `is_current`, but it also sees a replacement that has an older date."""
    known = remote_of(validators)
    if not known.has_validator:
        return False
    with suppress(PermanentError, RetryableError):  # The download will report it.
        with http.open(url, method="HEAD") as response:
            if response.status == 200:
                return is_same_version(known, as_whole(response).remote)
        return is_current(http, url, validators)
    return False


def is_gone(http: Http, url: str) -> bool:
    with http.open(url, {"Range": "bytes=0-0"}) as response:
        # Many servers redirect to a folder that has taken a file's name.
        return response.status in (404, 410) or response.url == f"{url}/"


def is_copy(http: Http, url: str, validators: Validators, path: Path) -> bool:
    """Whether `url` has the file that another link gave. Two files can share a validator."""
    known = remote_of(validators)
    if not (known.has_validator and known.size):
        return False
    size, source = min(known.size, OVERLAP), RemoteFile(http, url)
    with path.open("rb") as file:
        for start in {0, known.size - size}:
            file.seek(start)
            with source.open(start, start + size, known) as answer:
                if not (answer.is_range and is_same_version(known, answer.remote)):
                    return False
                if answer.response.read(size, fill=True) != file.read(size):
                    return False
    return True


def remote_of(validators: Validators) -> Remote:
    size, etag, modified, url_name = map(validators.get, ("size", "etag", "modified", "url_name"))
    return Remote(size, etag, modified, None, url_name, "", splits=True)

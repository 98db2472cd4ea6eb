"""Asking an address whether it has changed, for the readers that follow one document or file."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from app.core.file_names import name_from_url
from app.follows.check import Check
from app.follows.source import Item
from app.jobs.submission import Step
from app.net.http.responses import Response, http_date

Validators = Mapping[str, Any]

# Last-Modified counts whole seconds, so a very recent one could hide a second change.
_SETTLED_S = 2
_GZIP = {"Accept-Encoding": "gzip"}


class Document(NamedTuple):
    body: bytes
    url: str  # After redirects.
    content_type: str  # With its charset.
    validators: Validators
    moved_to: str | None = None  # By a permanent redirect.


def validators_of(response: Response) -> Validators:
    """Empty if the answer offers nothing that would show a change."""
    if etag := response.headers.get("ETag"):
        return {"etag": etag, "size": response.length}
    modified = response.headers.get("Last-Modified", "")
    then, now = http_date(modified), http_date(response.headers.get("Date", ""))
    if then is None or (now is not None and abs(now - then) < _SETTLED_S):
        return {}
    return {"modified": modified, "size": response.length, "name": name_from_url(response.url)}


def conditions(known: Validators) -> dict[str, str]:
    names = {"etag": "If-None-Match", "modified": "If-Modified-Since"}
    return {header: known[name] for name, header in names.items() if name in known}


def read_if_changed(check: Check, limit: int, *, or_moved: bool = False) -> Document | None:
    """A failed item is found by reading the document again, whether it has changed or not."""
    known = {} if check.seen.pending else check.follow.state.get("validators", {})
    with check.http() as http, http.open(check.follow.url, conditions(known) | _GZIP) as response:
        if not (known and response.status == 304):
            return _document(response, limit)
    return read_document(check, None, limit) if or_moved and response.moved_to else None


def read_document(check: Check, url: str | None, limit: int) -> Document:
    """The follow's own, or one at a `url` that it names."""
    with check.http(url) as http, http.open(url or check.follow.url, _GZIP) as response:
        return _document(response, limit)


def _document(response: Response, limit: int) -> Document:
    response.raise_for_status()
    body, content_type = response.read_all(limit), response.headers.get("Content-Type", "")
    return Document(body, response.url, content_type, validators_of(response), response.moved_to)


def version(
    check: Check, mark: str | None, title: str, steps: Callable[[], Iterable[Step]]
) -> tuple[Item, dict[str, Any]]:
    """The present version, and the state that remembers it. With no `mark`, it is as it was.

    Versions are counted, since a return to an earlier one is a change too.
    """
    number, known = check.follow.state.get("version", (0, None))
    now = (number, known) if mark in (None, known) else (number + 1, mark)
    return Item("{}:{}".format(*now), title, steps, is_version=True), {"version": now}

"""One paced request. Redirects are returned, not followed, so that each hop takes its own turn."""

import string
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from urllib.parse import quote, urljoin

from sqlalchemy.orm import Session

from app.core.errors import InputError, PermanentError
from app.core.urls import parse_http_url, without_query
from app.jobs.limits.pacing import take_turn
from app.jobs.running.context import JobContext
from app.net.http.client import USER_AGENT, Response

MAX_PAGE_BYTES = 32 * 1024 * 1024
MAX_REDIRECTS = 8
HEADERS: Mapping[str, str] = {
    "User-Agent": f"{USER_AGENT} (self-hosted bot; reads the metadata of recommended fics)",
    "Accept": "text/html,application/xhtml+xml",
    "Accept-Encoding": "gzip",
}


def turn(
    context: JobContext,
    gate: str,
    interval_s: float,
    check: Callable[[Session], None] = lambda _: None,
) -> AbstractContextManager[None]:
    patience_s = min(context.settings.lease_s, context.settings.http_timeout_s)
    return take_turn(
        context.db, gate, interval_s, patience_s=patience_s, sleep=context.sleep, check=check
    )


def redirect_of(response: Response) -> str | None:
    location = response.headers.get("Location")
    if not location or response.status not in (301, 302, 303, 307, 308):
        return None
    return follow(response.url, quote(location, string.punctuation, "latin-1"))


def follow(url: str, href: str) -> str:
    try:
        return parse_http_url(urljoin(url, href))[0]
    except (InputError, ValueError):
        message = f"{without_query(url)} leads to something that is not an http(s) URL"
        raise PermanentError("BAD_URL", message) from None


def redirect_loop(url: str) -> PermanentError:
    return PermanentError("TOO_MANY_REDIRECTS", f"{without_query(url)} redirects in a loop")

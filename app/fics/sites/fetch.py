"""The body of a fic job: AO3's metadata, or what another site says of its page."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from app.core.errors import InputError, PermanentError
from app.core.urls import hostname, origin, parse_http_url, without_query
from app.fics.details import Fic
from app.fics.links import Link, parse_link
from app.fics.sites import login_pages, paced
from app.fics.sites.ao3 import cooldown, login
from app.fics.sites.ao3.reader import Ao3
from app.fics.sites.web_pages import parse_web_page
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http, Response

# Other sites get AO3's interval up to this, since the wait holds up the whole queue.
LONGEST_HOST_INTERVAL_S = 5.0

_PAGE_TYPES = ("", "text/html", "application/xhtml+xml")


def run(context: JobContext) -> Outcome:
    fic = fetch(context)
    return Outcome(result=fic.model_dump(mode="json"), name=fic.title)


def fetch(context: JobContext) -> Fic:
    link = _link(context, context.job.url or "")
    access = Access.from_secrets(context.secrets, context.job.url)
    if link.type == "page":
        rule = rule_for(context.job.trusted, context.settings, access)
        with Http(access, rule, context.settings.http_timeout_s) as http:
            found = _other_site(context, http, link)
        if isinstance(found, Fic):
            return found
        link = found
    return fetch_ao3(context, link, access, partial(login.is_allowed, context))


def fetch_ao3(
    context: JobContext, link: Link, access: Access, may_log_in: Callable[[], bool]
) -> Fic:
    """For the body of any job on the `ao3` queue. It is paced, and waits out an outage."""
    base, credentials = parse_http_url(context.settings.ao3_base_url)
    guest = access.for_url(base, credentials)

    def read(access: Access) -> Fic:
        with Http(access, None, context.settings.http_timeout_s, netrc=False) as http:
            return Ao3(context, http).fetch(link)

    try:
        return read(guest)
    except PermanentError as refusal:
        if refusal.code != "RESTRICTED" or not (context.settings.ao3_cookies and may_log_in()):
            raise
    return login.read_locked(context, link, guest, read)


def _other_site(context: JobContext, http: Http, link: Link) -> Fic | Link:
    """The page's details, or the AO3 link that it redirects to."""
    url = link.url
    for _ in range(paced.MAX_REDIRECTS + 1):
        with (
            _turn(context, url),
            http.open(url, paced.HEADERS, follow_redirects=False) as response,
        ):
            target = paced.redirect_of(response)
            if target is None:
                login_pages.check_arrival(link.url, url)
                return _read_page(response, link)
        if (onward := _link(context, target)).type != "page":
            return onward
        # A short link stands for the story that it leads to.
        link = onward if onward.site else link
        url = target
    raise paced.redirect_loop(url)


def _turn(context: JobContext, url: str) -> AbstractContextManager[None]:
    if origin(url) == origin(context.settings.ao3_base_url):
        return cooldown.turn(context)
    interval_s = context.settings.ao3_min_request_interval_ms / 1000
    host = hostname(url).removeprefix("www.").rstrip(".")
    return paced.turn(context, f"host:{host}", min(interval_s, LONGEST_HOST_INTERVAL_S))


def _read_page(response: Response, link: Link) -> Fic:
    response.raise_for_status()
    if response.content_type not in _PAGE_TYPES:
        message = f"{without_query(link.url)} is not a web page, but {response.content_type[:80]}"
        raise PermanentError("NOT_A_PAGE", message)
    charset = re.search(r"charset=\W?([\w-]+)", response.headers.get("Content-Type", ""), re.I)
    html = response.read_all(paced.MAX_PAGE_BYTES)
    return parse_web_page(html, link.url, charset[1] if charset else None)


def _link(context: JobContext, url: str) -> Link:
    try:
        return parse_link(url, context.settings.ao3_base_url)
    except InputError as error:
        raise PermanentError("BAD_URL", error.message) from None

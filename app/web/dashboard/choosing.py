"""Picks a lane for a link: by its address, and where that is only a hint, by asking its server."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from app.core.errors import TuglineError
from app.core.settings import Settings
from app.core.urls import parse_http_url
from app.jobs.lane import Match, load
from app.lanes import REGISTRY
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http

_TIMEOUT_S = 5
_AT_ONCE = 4
_PAGES = ("text/html", "application/xhtml+xml")


def pick_lane(link: str, settings: Settings, *, is_page: bool = False) -> str:
    """With `is_page`, a lane that the address only hints at is not chosen."""
    matches = _matches(link, settings)
    lanes = [lane for lane, match in matches.items() if not (is_page and match is Match.HINTED)]
    return max(lanes, key=matches.__getitem__)


def is_in_doubt(link: str, settings: Settings) -> bool:
    return max(_matches(link, settings).values()) is Match.HINTED


def find_pages(links: Sequence[str], access: Access, settings: Settings) -> set[str]:
    """Those of the links that lead to a page. One that is not answered in time keeps its hint."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    asked = {pool.submit(_is_page, link, access, settings): link for link in links}
    answered, _ = wait(asked, _TIMEOUT_S)
    pool.shutdown(wait=False, cancel_futures=True)
    return {asked[answer] for answer in answered if answer.result()}


def _matches(link: str, settings: Settings) -> dict[str, Match]:
    url, _ = parse_http_url(link)
    lanes = REGISTRY.lanes.values()
    return {lane.name: load(lane.matcher)(url, settings) for lane in lanes if lane.matcher}


def _is_page(link: str, access: Access, settings: Settings) -> bool:
    """HEAD first, since a link may be good for one download only."""
    url, credentials = parse_http_url(link)
    http = Http(access.for_url(url, credentials), rule_for(False, settings, access), _TIMEOUT_S)
    with http, suppress(TuglineError):
        for method in ("HEAD", "GET"):
            with http.open(url, method=method) as response:
                if response.status in (405, 501):
                    continue
                is_offered = "attachment" in response.headers.get("Content-Disposition", "").lower()
                return response.status < 300 and response.content_type in _PAGES and not is_offered
    return False

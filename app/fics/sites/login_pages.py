"""Tells a site's login page from a story's page."""

import re
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser

from app.core.errors import PermanentError
from app.core.urls import hostname

_LOG_IN = r"(log|sign)[ _-]?(in|on|up)"
_LOGIN_NAMES = (
    rf"{_LOG_IN}([_-]?required)?|servicelogin|o?auth|authwall|consent|safe-mode|age[_-]?gate"
)
_IN_A_PATH = re.compile(rf"/({_LOGIN_NAMES})(\.\w+)?(/|$)", re.IGNORECASE)
_IN_A_HOST = re.compile(rf"({_LOGIN_NAMES}|accounts|sso)\.[^.]+\.")
_AS_A_TITLE = re.compile(rf"(please )?{_LOG_IN}( (to|or|required)\b.*)?[.!]?", re.IGNORECASE)
_RETURN_PARAMETERS = re.compile(
    r"next|continue|return\w*|redirect\w*|dest(ination)?", re.IGNORECASE
)
# A story's page may have a login form in its margin, but it has the story as well.
_MOST_WORDS_ON_A_LOGIN_PAGE = 150


def login_required(url: str) -> PermanentError:
    message = f"{hostname(url)} shows this page only to those who log in"
    return PermanentError("LOGIN_REQUIRED", message)


def check_arrival(asked_for: str, arrived_at: str) -> None:
    """Redirects that end at a login page or the site's front page did not lead to the story."""
    start, end = urlsplit(asked_for), urlsplit(arrived_at)
    path = start.path.rstrip("/")
    if path == end.path.rstrip("/"):
        return
    leads_back = path and any(
        _RETURN_PARAMETERS.fullmatch(k) and path in v for k, v in parse_qsl(end.query)
    )
    if leads_back or _IN_A_PATH.search(end.path) or _IN_A_HOST.match(end.hostname or ""):
        raise login_required(asked_for)
    if end.hostname == start.hostname and not (end.path.strip("/") or end.query or end.fragment):
        message = f"The link leads only to the front page of {end.hostname}"
        raise PermanentError("NO_METADATA", message)


def is_login_page(page: LexborHTMLParser, title: str, authors: list[str]) -> bool:
    if authors:
        return False
    if any(_AS_A_TITLE.fullmatch(part) for part in re.split(r" [-–—|·•/] ", title)):
        return True
    if page.body is None or not page.css_first("input[type=password]"):
        return False
    prose = page.body.clone()
    prose.strip_tags(["script", "style", "form", "nav", "footer"])
    is_article = page.css_first("meta[property='og:type'][content=article], article")
    return not is_article and len(prose.text(separator=" ").split()) < _MOST_WORDS_ON_A_LOGIN_PAGE

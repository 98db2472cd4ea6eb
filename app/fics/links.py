"""Turns every form of a link into one key."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from app.core.errors import InputError
from app.core.links import find_links
from app.core.settings import Settings
from app.core.urls import hostname, origin, parse_http_url
from app.jobs.lane import Match

AO3_HOST = "archiveofourown.org"
AO3 = f"https://{AO3_HOST}"

LinkType = Literal["work", "series", "chapter", "page"]

_AO3_HOST = re.compile(
    r"((www|secure|insecure|download)\.)?"
    r"(ao3\.org|archiveofourown\.(org|com|net|gay)|archive\.transformativeworks\.org)\.?"
)
_AO3_PATH = re.compile(
    r"(?:/(?:collections|users)/[^/]+(?:/pseuds/[^/]+)?)?"
    r"/(works|downloads|series|chapters)/0*([1-9][0-9]{0,17})(?![\w-])",
    re.IGNORECASE,
)
_TYPES: dict[str, LinkType] = {
    "works": "work",
    "downloads": "work",
    "series": "series",
    "chapters": "chapter",
}
_FOLDERS = {"work": "works", "series": "series", "chapter": "chapters"}
_STARTS_WITH_HOST = re.compile(r"([\w-]+\.)+[a-z]{2,}\.?(:\d+)?([/?#]|$)", re.IGNORECASE)
# Added by share buttons. Some name the sharer, such as Wattpad's wp_uname and Google's ouid.
_TRACKING = re.compile(
    r"(utm_\w+|wp_(page|uname|originator)|fbclid|gclid|igshid|igsh|mibextid|ouid|usp|si"
    r"|share_?id|share(d_?by|r|_user\w*)|_branch_\w+)(=.*)?|source=share",
    re.IGNORECASE,
)
# Sites with many addresses for one story. Each pattern finds its id in `host/path`.
_STORIES = {
    "fanfiction": re.compile(r"(?:\w+\.)?fanfiction\.net/s/0*(\d+)(?:/|$)"),
    "fictionpress": re.compile(r"(?:\w+\.)?fictionpress\.com/s/0*(\d+)(?:/|$)"),
    "wattpad": re.compile(r"(?:\w+\.)?wattpad\.com/story/(\d+)(?:[-/]|$)"),
    "wattpad-part": re.compile(r"(?:\w+\.)?wattpad\.com/(?:amp/)?(\d+)(?:[-/]|$)"),
    "tumblr": re.compile(
        r"(?:[\w-]+\.tumblr\.com/(?:post|private)"
        r"|(?:www\.|at\.)?tumblr\.com/(?:blog/view/|dashboard/blog/|reblog/)?[\w-]+)/(\d+)(?:/|$)"
    ),
}


@dataclass(frozen=True)
class Link:
    type: LinkType
    key: str  # The same for every form of the link.
    url: str  # The form to show.
    id: int = 0  # AO3's number for it.

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def site(self) -> str | None:
        """None for a site whose forms of address Tugline does not know."""
        if self.type != "page":
            return "ao3"
        return self.key.split(":")[1] if self.key.count(":") > 1 else None


def ao3_link(type: LinkType, id: int) -> Link:
    return Link(type, f"{type}:{id}", f"{AO3}/{_FOLDERS[type]}/{id}", id)


def is_ao3_host(url: str) -> bool:
    return bool(_AO3_HOST.fullmatch(hostname(url)))


def clean_url(text: str) -> tuple[str, str | None]:
    """The one link in pasted text as an http(s) URL, and the `user:password` that was in it."""
    found = list(dict.fromkeys(find_links(text)))
    if len(found) > 1:
        raise InputError("Give one link at a time")
    # A link that was given alone keeps letters after its id, since 12o45 is a typo and not work 12.
    is_cut = found and re.fullmatch(rf"{re.escape(found[0])}[A-Za-z]\w*", text.strip())
    url = found[0] if found and not is_cut else text.strip()
    return parse_http_url(f"https://{url}" if _STARTS_WITH_HOST.match(url) else url)


def parse_link(text: str, ao3_base_url: str = AO3) -> Link:
    url, _ = clean_url(text)
    if link := ao3_link_in(url, ao3_base_url):
        return link
    if is_ao3_host(url):
        raise InputError(f"{url[:200]!r} is on AO3, but is not a work, a chapter or a series")
    return _page_link(urlsplit(url))


def link_of(fetched: Mapping[str, Any]) -> Link:
    """What a result turned out to be, whichever link led to it."""
    if fetched["type"] == "page":
        return _page_link(urlsplit(fetched["url"]))
    return parse_link(fetched["url"])


def ao3_link_in(url: str, ao3_base_url: str) -> Link | None:
    """Works and series under `ao3_base_url` count as AO3's too."""
    if not is_ao3_host(url) and origin(url) != origin(ao3_base_url):
        return None
    path = re.sub("/+", "/", urlsplit(url).path)
    if path.rstrip("/").endswith("/users/login"):
        # A reader who opens a restricted work while logged out copies this address.
        path = re.sub(
            r"^https?://[^/]*", "", dict(parse_qsl(urlsplit(url).query)).get("return_to", "")
        )
    found = _AO3_PATH.match(path.removeprefix(urlsplit(ao3_base_url).path.rstrip("/")))
    return ao3_link(_TYPES[found[1].lower()], int(found[2])) if found else None


def _page_link(parts: SplitResult) -> Link:
    address = f"{(parts.hostname or '').rstrip('.')}{parts.path}"
    for site, pattern in _STORIES.items():
        if found := pattern.match(address):
            url = parts._replace(query="", fragment="").geturl()
            return Link("page", f"page:{site}:{found[1][:30]}", url)
    pairs = parts.query.split("&")
    parts = parts._replace(query="&".join(p for p in pairs if not _TRACKING.fullmatch(p)))
    return Link("page", _page_key(parts), parts.geturl())


def _page_key(parts: SplitResult) -> str:
    host = (parts.hostname or "").removeprefix("www.").rstrip(".")
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = urlencode(sorted(pairs))
    # Only a fragment that a script routes on names another page.
    route = parts.fragment if parts.fragment.startswith(("!", "/")) else ""
    name = f"{host}{port}{parts.path.rstrip('/')}?{query}#{route}"
    # Hashed, since an index limits length.
    return f"page:{hashlib.sha256(name.encode()).hexdigest()[:32]}"


def match(url: str, settings: Settings) -> Match:
    """Whether a pasted link is a fic."""
    is_ao3 = is_ao3_host(url) or ao3_link_in(url, settings.ao3_base_url)
    return Match.BY_HOST if is_ao3 else Match.NO

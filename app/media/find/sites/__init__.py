"""Routes a URL to the site that knows it. A new site is registered here."""

from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from app.core.settings import Settings
from app.jobs.lane import Match
from app.media.find.posts import split_entry_url
from app.media.find.sites.site import Site
from app.media.find.sites.tiktok import TikTok
from app.media.find.sites.x import X

SITES: tuple[Site, ...] = (X(), TikTok())

_VIDEO_SUFFIXES = (".m3u8", ".mpd", ".mp4", ".m4v")
_TRACKING = ("utm_", "fbclid", "gclid", "igsh", "mc_cid", "mc_eid")


def post_at(url: str) -> tuple[Site, str] | None:
    """The site and id of a post, if the URL's host has a handler."""
    for site in SITES:
        if site.owns(url) and (post_id := site.post_id(url)):
            return site, post_id
    return None


def identity(url: str) -> str:
    """Equal for two spellings of one post's or page's address."""
    url, entry_id = split_entry_url(url)
    if entry_id is not None:
        return f"{identity(url)}:{entry_id}"
    parts = urlsplit(url)
    host = parts.netloc.lower()
    if found := post_at(url):
        site, post_id = found
        return f"{site.name}:{post_id}"
    fields = parse_qsl(parts.query, keep_blank_values=True, errors="surrogateescape")
    kept = [field for field in fields if not field[0].startswith(_TRACKING)]
    # Single-page sites keep the route in the fragment; any other fragment is a place on the page.
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return f"{host}{parts.path or '/'}?{urlencode(kept, errors='surrogateescape')}#{route}"


def match(url: str, settings: Settings) -> Match:
    """Whether a pasted link is a video, or a page that may have one."""
    is_video = unquote(urlsplit(url).path).lower().endswith(_VIDEO_SUFFIXES)
    if is_video or any(site.owns(url) for site in SITES):
        return Match.CERTAIN
    return Match.LAST_RESORT

"""Whether a pasted link is a video, or a page that may have one."""

from urllib.parse import unquote, urlsplit

from app.core.settings import Settings
from app.jobs.lane import Match
from app.media.find.sites import SITES, post_at

_VIDEO_SUFFIXES = (".m3u8", ".mpd", ".mp4", ".m4v")


def match(url: str, settings: Settings) -> Match:
    is_video = unquote(urlsplit(url).path).lower().endswith(_VIDEO_SUFFIXES)
    if is_video or post_at(url) or any(site.owns(url) for site in SITES):
        return Match.CERTAIN
    return Match.LAST_RESORT

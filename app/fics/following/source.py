"""Which links can be followed, and when they may be checked."""

from datetime import datetime, timedelta

from app.core.errors import InputError
from app.core.settings import Settings
from app.fics.lane import CHECK_PRIORITY
from app.fics.links import Link, match, parse_link
from app.fics.sites.ao3 import share
from app.follows.models import Follow
from app.follows.source import Source
from app.jobs.batch import Batch

_DAY = timedelta(days=1)


def followable(link: Link) -> Link:
    if link.type == "chapter":
        raise InputError("A chapter cannot be followed; give the link of its work, with /works/")
    if link.type == "page":
        raise InputError("Only AO3's works and series can be followed")
    return link


class FicSource(Source):
    every_s = least_every_s = _DAY.total_seconds()
    is_shared = True
    priority = priority_by_hand = CHECK_PRIORITY

    def address(self, url: str, settings: Settings) -> str | None:
        """AO3's other pages are refused, or they would be followed as feeds, and not be paced."""
        if not match(url, settings):
            return None
        return followable(parse_link(url, settings.ao3_base_url)).url

    def not_before(self, batch: Batch, follow: Follow) -> datetime:
        if follow.checked_at and follow.checked_at + _DAY > batch.now:
            return follow.checked_at + _DAY
        return share.room_at(batch.session, batch.settings, batch.now)

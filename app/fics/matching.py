"""Whether a pasted link is a fic."""

from app.core.settings import Settings
from app.fics.links import ao3_link_in, is_ao3_host
from app.jobs.lane import Match


def match(url: str, settings: Settings) -> Match:
    is_ao3 = is_ao3_host(url) or ao3_link_in(url, settings.ao3_base_url)
    return Match.BY_HOST if is_ao3 else Match.NO

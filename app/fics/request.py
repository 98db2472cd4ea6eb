"""What can be asked of the lane."""

from collections.abc import Iterable
from functools import partial

from pydantic import Field

from app.core.settings import Settings
from app.fics.links import parse_link
from app.fics.submit import submit_fics
from app.jobs.request import LinksRequest, Step

_LINKS_AT_ONCE = 200


class FicRequest(LinksRequest):
    """Fetch the metadata of works or series."""

    refresh: bool = Field(False, description="Fetch again even if a result is stored.")

    def steps(self, settings: Settings) -> Iterable[Step]:
        for url in self.urls:
            parse_link(url, settings.ao3_base_url)
        submit = partial(submit_fics, trusted=self.trusted, refresh=self.refresh)
        starts = range(0, len(self.urls), _LINKS_AT_ONCE)
        return [partial(submit, urls=self.urls[at : at + _LINKS_AT_ONCE]) for at in starts]

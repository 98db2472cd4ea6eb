"""What can be asked of the lane."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial

from app.core.errors import InputError
from app.core.settings import Settings
from app.core.urls import parse_http_url
from app.follows.source import Description
from app.jobs.request import LinksRequest, SavingRequest, Step
from app.media.choices import Choices
from app.media.find.entries import Listed
from app.media.submit import Submission, Wanted, submit_media


class MediaRequest(Choices, SavingRequest, LinksRequest):
    """Save each page's video and a thumbnail, or each video of a playlist."""

    def steps(self, settings: Settings) -> Iterable[Step]:
        return self._steps(None)

    def item_steps(self, description: Description, is_enclosure: bool) -> Iterable[Step]:
        """For a followed feed's entry."""
        return self._steps(
            Listed(description.show, item=asdict(description), is_enclosure=is_enclosure)
        )

    def submission(self) -> Submission:
        if self.name and self.layout:
            raise InputError("Choose between a name and a layout")
        return Submission(self.target(), self.trusted, Choices(**self.chosen()))

    def _steps(self, listed: Listed | None) -> Iterable[Step]:
        links, access = [parse_http_url(url) for url in self.urls], self.access()
        title = listed.description.title if listed else None
        wanted = [Wanted(url, access.for_url(url, login), title, listed) for url, login in links]
        return [partial(submit_media, submission=self.submission(), wanted=wanted)]

"""What can be asked of the lane."""

from collections.abc import Iterable
from functools import partial

from app.core.errors import InputError
from app.core.settings import Settings
from app.core.urls import parse_http_url
from app.jobs.request import LinksRequest, SavingRequest, Step
from app.media.choices import Choices
from app.media.submit import Submission, Wanted, submit_media


class MediaRequest(Choices, SavingRequest, LinksRequest):
    """Save each page's video and a thumbnail, or each video of a playlist."""

    def steps(self, settings: Settings) -> Iterable[Step]:
        if self.overwrite and self.keep_both:
            raise InputError("A file cannot be both overwritten and kept: choose one")
        links = [parse_http_url(url) for url in self.urls]
        submission = Submission(self.target(), self.trusted, Choices(**self.chosen()))
        access = self.access()
        wanted = [Wanted(url, access.for_url(url, credentials)) for url, credentials in links]
        return [partial(submit_media, submission=submission, wanted=wanted)]

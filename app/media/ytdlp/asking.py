"""One job's questions to yt-dlp. Importing this loads it."""

from contextlib import ExitStack
from typing import Any

from app.jobs.running.context import JobContext
from app.media.fetch.preferences import Wishes
from app.media.find.candidates import Post
from app.media.find.entries import Listing, split_entry_url
from app.media.find.sites import post_at
from app.media.ytdlp.extractors import extractor_for
from app.media.ytdlp.reader import InfoReader
from app.media.ytdlp.session import YtdlpSession
from app.net.http.access import Access

_IN_PARTS = ("BiliBili",)  # To these extractors, the parts of one post are a playlist.


class Extractors(ExitStack):
    """What they return fetches through their sessions, which last until this is closed."""

    def __init__(self, context: JobContext, wishes: Wishes, wants_listing: bool) -> None:
        super().__init__()
        self._wants_listing = wants_listing
        self._context = context
        self._wishes = wishes

    @staticmethod
    def know(url: str) -> bool:
        return extractor_for(split_entry_url(url)[0]) is not None

    def read(
        self, url: str, access: Access, referer: str | None, reference: dict[str, Any] | None = None
    ) -> tuple[Post | Listing, Access]:
        """What the link holds, and the cookies that go with it."""
        session = self._open(url, access, referer)
        reference = reference or {"_type": "url", "url": split_entry_url(url)[0]}
        return InfoReader(session, url, self._wishes).read(reference), session.access()

    def guess(self, url: str, access: Access, only_players: bool) -> tuple[Post | Listing, Access]:
        session = self._open(url, access, None)
        return InfoReader(session, url, self._wishes).read_page(only_players), session.access()

    def _open(self, url: str, access: Access, referer: str | None) -> YtdlpSession:
        # All of a post's videos, but not the playlist that a video's link only mentions.
        wants_all = self._wants_listing or bool(post_at(url)) or extractor_for(url) in _IN_PARTS
        session = YtdlpSession(self._context, access, referer, wants_all=wants_all)
        self.callback(session.close)
        return session

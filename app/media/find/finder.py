"""Finds what a link holds: by its site's extractor, a plain request, or the browser."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from app.core.errors import JobError, PermanentError
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.errors import NothingShown
from app.media.fetch.transport import PlayerHttp, Relay
from app.media.find.posts import Listed, Listing, PlaylistEntry, Post, Video, split_entry_url
from app.media.find.probe import Probe, probe_url
from app.media.find.sites import post_at
from app.media.formats import Format, has_video_suffix
from app.media.loading import load
from app.media.waiting import Deadline, interruptibly
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.saved_logins import JobLogins

if TYPE_CHECKING:
    from app.media.browser.session import BrowserSession
    from app.media.ytdlp.reader import Reader

Found = Post | Listing

_EXTRACTOR_FOR = "app.media.ytdlp.session:extractor_for"
# After these from an extractor, whatever the page still shows is not the video.
_FINAL = ("PRIVATE", "REMOVED", "REGION_LOCKED", "DRM", "LIVE_STREAM", "ADDRESS_REFUSED")
# After these from the browser, the page may have a video that yt-dlp can find in its source.
_UNSEEN = ("NO_BROWSER", "ACCESS_DENIED", "UNSUPPORTED_MEDIA")
_VAGUE = ("NO_VIDEO", *_UNSEEN)  # These say less than an extractor's own words.

log = logging.getLogger(__name__)


class Finder:
    """Keeps the cookies and sessions that it used, since the downloads need them too."""

    def __init__(
        self, context: JobContext, url: str, choices: Choices, listed: Listed, wants_listing: bool
    ) -> None:
        """`wants_listing` settles a link that names both a video and its playlist."""
        self.context, self.choices, self.listed = context, choices, listed
        self.is_direct = False  # The link is itself the media.
        self.refusal: JobError | None = None  # What a plain request for a direct link has met.
        self._url = url
        self._wants_listing = wants_listing
        self._exits = ExitStack()
        self._session: BrowserSession | None = None
        self._failure: JobError | None = None  # An extractor's.
        self._ask_again: Callable[[], Found] | None = None
        self._logins = JobLogins(context.db, context.job.queued_at)
        self._access = self._logins.added_to(Access.from_secrets(context.secrets, url), url)
        self._rule = rule_for(context.job.trusted, context.settings, self._access)

    def close(self) -> None:
        self._exits.close()

    def http(self, source: Format, relay: Relay | None = None) -> PlayerHttp:
        timeout_s, keep = self.context.settings.http_timeout_s, self._logins.keep
        return PlayerHttp(source, relay, self._access, self._rule, timeout_s, keep_cookies=keep)

    def browser(self) -> "BrowserSession":
        if self._session is None:
            start: type[BrowserSession] = load("app.media.browser.session:BrowserSession")
            self._session = start(self.context, self._access, self._rule)
            self._exits.callback(self._session.close)
        return self._session

    def find(self) -> Found:
        with self._logins:
            try:
                found = self._with_sites_id(self._search())
            except PermanentError as error:
                if self._failure and error.code in _VAGUE:
                    raise self._failure from None
                raise
        if isinstance(found, Post) and "COOKIES_EXPIRED" in dict(found.warnings):
            self._logins.mark_expired()
        return found

    def find_again(self) -> Post:
        """For fresh URLs. If that fails, the post has no videos, and the old URLs are tried."""
        found: Found = Post([])
        # A known site's URLs belong with the cookies of the browser, once there is one.
        if self._ask_again and not (self._session and post_at(self._url)):
            with suppress(JobError):
                found = self._ask_again()
        else:
            with suppress(*[PermanentError] if self._ask_again else []):
                found = self._in_browser(with_players=False)
        return found if isinstance(found := self._with_sites_id(found), Post) else Post([])

    def _search(self) -> Found:
        url, reference = self._url, self.listed.reference
        if self.listed.is_enclosure:  # A host would count a probe as another download.
            self.is_direct = True
            return Post([Video([Format(url)], self.listed.description.image)])
        if reference and (reference.get("ie_key") or reference != {"_type": "url", "url": url}):
            if found := self._ask(url, self.listed.referer, reference):
                return found
        # A link that is named like media usually is media, so yt-dlp is loaded only if it is not.
        elif not has_video_suffix(url) and (found := self._ask_if_known(url)):
            return found
        if split_entry_url(url)[1] is not None:
            return self._guess(url, only_players=False)
        if post_at(url):
            return self._on_page(Probe(url))
        try:
            probe = interruptibly(self._probe, Deadline.for_finding(self.context).check)
        except JobError:
            if has_video_suffix(url) and (found := self._ask_if_known(url)):
                return found
            raise
        self._access = self._logins.added_to(self._access, probe.landed)  # After a short link.
        if post_at(probe.landed):
            self._url = probe.landed
        if not probe.source or probe.refusal:
            for address in dict.fromkeys([url, probe.landed]):
                is_unasked = address != url or has_video_suffix(url)
                if is_unasked and (found := self._ask_if_known(address)):
                    return found
        if probe.source:
            self.is_direct, self.refusal = True, probe.refusal
            return Post([Video([probe.source])])
        return self._on_page(probe)

    def _probe(self) -> Probe:
        with self.http(Format(self._url, referer=self.listed.referer)) as http:
            return probe_url(http, self._url)

    def _ask_if_known(self, url: str) -> Found | None:
        if self._failure is None and load(_EXTRACTOR_FOR)(url):
            return self._ask(url, self.listed.referer)
        return None

    def _ask(
        self, url: str, referer: str | None, reference: dict[str, Any] | None = None
    ) -> Found | None:
        """None if the extractor fails in a way that the page itself may make up for."""
        try:
            return self._extract(url, referer, lambda reader: reader.read(reference))
        except JobError as error:
            if self._ends_the_attempt(error, url):
                raise
            log.info("The page is looked at next. %s", error)
            self._failure = error
            return None

    def _ends_the_attempt(self, error: JobError, url: str) -> bool:
        job = self.context.job
        must_wait = error.code in ("RATE_LIMITED", "PROCESSING", "EXTRACTION_TIMEOUT")
        if must_wait or split_entry_url(url)[1]:
            return True
        if not isinstance(error, PermanentError):
            return job.attempt < job.max_attempts
        return error.code in _FINAL and not post_at(url)

    def _guess(self, url: str, only_players: bool) -> Found:
        return self._extract(url, None, lambda reader: reader.read_page(only_players))

    def _extract(self, url: str, referer: str | None, read: "Callable[[Reader], Found]") -> Found:
        """The formats that it finds are fetched through its session, which lasts until `close`."""
        session = load("app.media.ytdlp.session:YtdlpSession")(self.context, self._access, referer)
        self._exits.callback(session.close)
        self._exits.callback(lambda: self._logins.keep(session.access().cookies))
        start: type[Reader] = load("app.media.ytdlp.reader:Reader")
        found = read(start(session, url, self.choices, self._wants_listing))
        self._access, self._ask_again = session.access(), partial(self._extract, url, referer, read)
        return found

    def _on_page(self, probe: Probe) -> Found:
        if probe.is_feed:
            return self._guess(probe.landed, only_players=False)
        try:
            post = self._in_browser(with_players=True)
        except PermanentError as error:
            # yt-dlp's guess cannot tell an advert, so it never overrules what the browser judged.
            is_blank = isinstance(error, NothingShown)
            if self._failure is None and (is_blank or error.code in _UNSEEN):
                with suppress(PermanentError):
                    return self._guess(probe.landed, only_players=not is_blank)
            raise
        if len(post.players) > 1:
            entries = (PlaylistEntry(url, url, referer=post.url) for url in post.players)
            return Listing(entries, post.title, post.account)
        if post.players:
            failure = self._failure
            if found := self._ask(post.players[0], post.url):
                return found
            post, self._failure = self._in_browser(with_players=False), failure
        if self._failure and not post_at(self._url):
            message = f"The video was taken from the page, and may not be the best. {self._failure}"
            return replace(post, warnings=(("EXTRACTOR_FAILED", message),))
        return post

    def _in_browser(self, with_players: bool) -> Post:
        is_player = load(_EXTRACTOR_FOR) if with_players else None
        post, self._access = self.browser().find(self._url, is_player, bool(self._failure))
        self._logins.keep(self._access.cookies)
        return post

    def _with_sites_id(self, found: Found) -> Found:
        if isinstance(found, Post) and (known := post_at(self._url) or post_at(found.url or "")):
            site, post_id = known
            is_one_of_several = split_entry_url(self._url)[1] is not None
            post_id = found.id or post_id if is_one_of_several else post_id
            return replace(found, id=post_id, refresh_on_403=site.refresh_on_403)
        return found

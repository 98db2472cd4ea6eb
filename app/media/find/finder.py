"""Finds what a link holds: by its site's extractor, a plain request, or the browser."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from app.core.errors import JobError, PermanentError
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.errors import NothingShown
from app.media.fetch.transport import PlayerHttp
from app.media.find.candidates import Post, Video, has_video_suffix
from app.media.find.entries import Listed, Listing, PlaylistEntry, split_entry_url
from app.media.find.probe import Probe, probe_url
from app.media.find.sites import post_at
from app.media.formats import Format
from app.media.loading import load
from app.media.waiting import Deadline, interruptibly
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http
from app.net.saved_logins import JobLogins

if TYPE_CHECKING:
    from app.media.browser.session import BrowserSession
    from app.media.ytdlp.reader import Extractors

Found = Post | Listing

# After these from an extractor, whatever the page still shows is not the video.
_FINAL = ("PRIVATE", "REMOVED", "REGION_LOCKED", "DRM", "LIVE_STREAM", "ADDRESS_REFUSED")
_UNSEEN = ("NO_BROWSER", "ACCESS_DENIED", "UNSUPPORTED_MEDIA")
_VAGUE = ("NO_VIDEO", *_UNSEEN)  # These say less than an extractor's own words.

log = logging.getLogger(__name__)


class Finder:
    """One job's link to a site: it holds the cookies and the sessions that finding left."""

    def __init__(
        self,
        context: JobContext,
        url: str,
        choices: Choices,
        listed: Listed,
        *,
        wants_listing: bool,
    ) -> None:
        """`wants_listing` settles a link that names both a video and its playlist."""
        self._wants_listing = wants_listing
        self._context = context
        self._settings = context.settings
        self._url = url
        self._choices = choices
        self._listed = listed
        self._exits = ExitStack()
        self._session: BrowserSession | None = None
        self._failure: JobError | None = None  # An extractor's.
        self._ask_again: Callable[[], Found] | None = None
        self._logins = JobLogins(context.db, context.job.queued_at)
        self.access = self._logins.added_to(Access.from_secrets(context.secrets, url), url)
        self._rule = rule_for(context.job.trusted, context.settings, self.access)
        self.is_direct, self.is_enclosure = False, listed.is_enclosure
        self.refusal: JobError | None = None  # What a plain request for a direct link has met.

    def close(self) -> None:
        self._exits.close()

    def http(self, source: Format) -> Http:
        return PlayerHttp(
            source,
            self.access,
            self._rule,
            self._settings.http_timeout_s,
            keep_cookies=self._logins.keep,
        )

    def browser(self) -> "BrowserSession":
        if self._session is None:
            start: type[BrowserSession] = load("app.media.browser.session:BrowserSession")
            self._session = start(self._settings, self.access, self._rule)
            self._exits.callback(self._session.close)
        return self._session

    @cached_property
    def _extractors(self) -> "Extractors":
        start: type[Extractors] = load("app.media.ytdlp.reader:Extractors")
        return self._exits.enter_context(
            start(self._context, self._choices, self._wants_listing, self._logins.keep)
        )

    def find(self) -> Found:
        with self._logins:
            return self._find()

    def _find(self) -> Found:
        try:
            found = self._as_its_site_says(self._search())
        except PermanentError as error:
            if self._failure and error.code in _VAGUE:
                raise self._failure from None
            raise
        if isinstance(found, Post) and "COOKIES_EXPIRED" in dict(found.warnings):
            self._logins.mark_expired()
        return found

    def find_again(self) -> Post:
        """A post with no videos if its extractor fails this time, which rules nothing out."""
        found: Found = Post([])
        # A known site's URLs belong with the cookies of the browser, once there is one.
        if self._ask_again and not (self._session and post_at(self._url)):
            with suppress(JobError):
                found = self._ask_again()
        else:
            with suppress(*[PermanentError] if self._ask_again else []):
                found = self._in_browser(with_players=False)
        return found if isinstance(found := self._as_its_site_says(found), Post) else Post([])

    def _search(self) -> Found:
        url, reference = self._url, self._listed.reference
        if self.is_enclosure:  # A host would count a probe as another download.
            self.is_direct = True
            return Post([Video([Format(url)], self._listed.description.image)])
        is_told = reference and (reference.get("ie_key") or reference["_type"] != "url")
        if reference and (is_told or reference["url"] != url):
            if found := self._ask(url, self._listed.referer, reference):
                return found
        # Most links that are named like media are, and are spared the loading of yt-dlp.
        elif not has_video_suffix(url) and (found := self._ask_if_known(url)):
            return found
        if split_entry_url(url)[1] is not None:
            return self._extract(self._extractors.guess, url, only_players=False)
        if post_at(url):
            return self._on_page(Probe(url))
        try:
            probe = interruptibly(self._probe, self._deadline().check)
        except JobError:
            if has_video_suffix(url) and (found := self._ask_if_known(url)):
                return found
            raise
        self.access = self._logins.added_to(self.access, probe.landed)  # After a short link.
        if post_at(probe.landed):
            self._url = probe.landed
        if not probe.source or probe.refusal:
            for address in dict.fromkeys([url, probe.landed]):
                if (address != url or has_video_suffix(url)) and (
                    found := self._ask_if_known(address)
                ):
                    return found
        if probe.source:
            self.is_direct, self.refusal = True, probe.refusal
            return Post([Video([probe.source])])
        return self._on_page(probe)

    def _probe(self) -> Probe:
        with self.http(Format(self._url, referer=self._listed.referer)) as http:
            return probe_url(http, self._url)

    def _ask_if_known(self, url: str) -> Found | None:
        if self._failure is None and self._extractors.know(url):
            return self._ask(url, self._listed.referer)
        return None

    def _ask(
        self, url: str, referer: str | None, reference: dict[str, Any] | None = None
    ) -> Found | None:
        """None if the extractor fails in a way that the page itself may make up for."""
        try:
            return self._extract(self._extractors.read, url, referer=referer, reference=reference)
        except JobError as error:
            if self._ends_the_attempt(error, url):
                raise
            log.info("The page is looked at next. %s", error)
            self._failure = error
            return None

    def _ends_the_attempt(self, error: JobError, url: str) -> bool:
        job = self._context.job
        if (
            error.code in ("RATE_LIMITED", "PROCESSING", "EXTRACTION_TIMEOUT")
            or split_entry_url(url)[1]
        ):
            return True
        if not isinstance(error, PermanentError):
            return job.attempt < job.max_attempts
        return error.code in _FINAL and not post_at(url)

    def _extract(self, ask: Callable[..., tuple[Found, Access]], url: str, **how: Any) -> Found:
        found, self.access = ask(url, self.access, **how)
        self._ask_again = partial(self._extract, ask, url, **how)
        return found

    def _on_page(self, probe: Probe) -> Found:
        guess = partial(self._extract, self._extractors.guess, probe.landed)
        if probe.is_feed:
            return guess(only_players=False)
        try:
            post = self._in_browser(with_players=True)
        except PermanentError as error:
            # yt-dlp's guess cannot tell an advert, so it never overrules what the browser judged.
            is_blank = isinstance(error, NothingShown)
            if self._failure is None and (is_blank or error.code in _UNSEEN):
                with suppress(PermanentError):
                    return guess(only_players=not is_blank)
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
        is_player = self._extractors.know if with_players else None
        post, self.access = self.browser().find(
            self._url, self._deadline(), is_player, has_player=bool(self._failure)
        )
        self._logins.keep(self.access.cookies)
        return post

    def _as_its_site_says(self, found: Found) -> Found:
        if isinstance(found, Post) and (known := post_at(self._url) or post_at(found.url or "")):
            site, post_id = known
            is_one_of_several = split_entry_url(self._url)[1] is not None
            post_id = found.id or post_id if is_one_of_several else post_id
            return replace(found, id=post_id, refresh_on_403=site.refresh_on_403)
        return found

    def _deadline(self) -> Deadline:
        return Deadline(self._settings.extraction_timeout_ms, self._context.alive)

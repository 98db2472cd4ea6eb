"""Opens a page and watches it, pressing Play if need be, until its video is known."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from playwright.async_api import Error, Frame, Page

from app.core.errors import PermanentError
from app.core.urls import without_query
from app.media.browser import choosing
from app.media.browser.frame_report import Embed, FrameReport
from app.media.browser.frames import Frames, FrameState
from app.media.browser.traffic import Traffic
from app.media.browser.video_candidates import Candidate, Likelihood, PageVideos, PlayerSource
from app.media.errors import NothingShown, Reason, Unavailable
from app.media.find import access_errors
from app.media.find.posts import Post, Video, day_of
from app.media.find.sites import post_at
from app.media.formats import Format, is_http
from app.media.waiting import Deadline
from app.net.http.responses import NetworkError

_POLL_S = 0.05
_ADVERT_S = 120  # A longer video is no advert. page.js has the same figure.
# How long a page must be still, and how long to wait at most for that, with and without a video.
_QUIET_S, _WAIT_S = 0.25, 6
_EMPTY_QUIET_S, _EMPTY_WAIT_S = 2.5, 20
_EMBED_WAIT_S = 2
_PRESS_EVERY_S = 0.5
_LOADED_S = 0.15
_MOST_PRESSES = 12


@dataclass(frozen=True)
class Search:
    url: str
    deadline: Deadline
    # Says whether yt-dlp can read an embedded frame's URL. Such a frame ends the search.
    is_player: Callable[[str], object] | None = None
    has_player: bool = False  # The page is known to have a video, so a decorative loop is not it.


class Visit:
    def __init__(self, page: Page, search: Search) -> None:
        self.user_agent: str | None = None
        self._page = page
        self._url = search.url
        self._search = search
        self._is_player = cache(search.is_player or (lambda url: False))
        self._frames = Frames(page)
        self._traffic = Traffic(page, lambda body, source: self._new_json.append((body, source)))
        self._videos = PageVideos(self._traffic.adverts)
        self._seen: list[FrameState] = []
        self._main: FrameReport | None = None
        self._new_json: list[tuple[bytes | str, str]] = []
        self._found_at = self._acted_at = self._pressed_at = time.monotonic()
        self._known: set[str] = set()
        self._presses = 0
        self._has_embedded = self._has_crashed = False

    async def find(self) -> Post:
        self._page.on("popup", _close)
        self._page.on("crash", lambda _: setattr(self, "_has_crashed", True))
        try:
            if not await self._navigate():
                return Post([Video([Format(self._url)])])
            while not (post := await self._step()):
                await asyncio.sleep(_POLL_S)
            return post
        finally:
            self._frames.close()
            self._traffic.close()

    async def _navigate(self) -> bool:
        """False if the URL is a file to download and not a page."""
        try:
            await self._page.goto(self._url, wait_until="commit")
        except Error as error:
            if "Download is starting" in error.message:
                return False
            if "net::" not in error.message:
                raise
            if self._traffic.document is None or self._traffic.document.ok:
                code = error.message.partition("net::")[2].split()[0]
                kind = PermanentError if code.startswith("ERR_CERT") else NetworkError
                message = f"The browser could not open {without_query(self._url)}: {code}"
                raise kind("NETWORK", message) from None
            await self._refuse_by_status()
        return True

    async def _step(self) -> Post | None:
        if self._has_crashed or self._page.is_closed():
            raise Error("Chromium crashed or closed the page")
        main = await self._report()
        if post := self._from_site():
            return post
        candidates = self._videos.candidates(self._traffic.loads, self._traffic.segments)
        if (urls := {c.video.sources[0].url for c in candidates}) - self._known:
            self._known |= urls
            self._found_at = self._acted_at = time.monotonic()
        best = candidates[0] if candidates and candidates[0].likelihood else None
        sourceless = choosing.sourceless_players(self._videos.seen.values(), candidates)
        if best and choosing.is_placeholder(best, sourceless, self._has_unseen_player()):
            best = None
        is_likely = best is not None and best.likelihood is Likelihood.LIKELY
        if main is None or not main.ready:
            # A page that never finishes loading may have shown its video all the same.
            is_enough = is_likely and self._has_waited(_WAIT_S)
            return self._post(best, candidates) if best and is_enough else None
        await self._refuse_by_status()
        if access_errors.was_sent_to_login(self._url, main.url):
            # With good cookies, a login page sends the visitor straight back.
            if self._is_idle(1, _WAIT_S) or self._has_waited(_WAIT_S):
                raise Unavailable(Reason.LOGIN_REQUIRED)
            return None
        if not self._awaits_site() and (players := self._embedded_players(self._own_players())):
            # The page may yet put up a player of its own.
            is_idle = self._is_idle(_QUIET_S, _EMBED_WAIT_S)
            is_over = is_idle or self._has_waited(_EMBED_WAIT_S)
            return self._described([], players) if is_over else None
        if best and is_likely and not self._awaits_site():
            return (
                self._post(best, candidates) if await self._is_settled(best, sourceless) else None
            )
        await self._interact(candidates)
        is_counting_down = any(report.counting_down for _, report, _ in self._seen)
        is_idle = self._is_idle(_EMPTY_QUIET_S, _EMPTY_WAIT_S) and not is_counting_down
        adverts = (c.shown for c in candidates if c.shown and not c.shown.element.aside)
        limits = (_patience_s(shown) for shown in adverts if _is_ending(shown))
        if is_idle or self._has_waited(max(limits, default=_EMPTY_WAIT_S)):
            return await self._best_or_refusal(best, candidates)
        return None

    async def _report(self) -> FrameReport | None:
        self._seen = await self._frames.report(with_documents=bool(post_at(self._page.url)))
        main = next((report for _, report, place in self._seen if place is None), None)
        if main:
            if self._main is None or self._main.id != main.id:
                self._videos = PageVideos(self._traffic.adverts)
            if not (self._main and self._main.id == main.id and self._main.ready):
                self._acted_at = time.monotonic()
                if main.ready:
                    self._found_at = self._acted_at
            # Later markup may be about the next video in the player's queue.
            if not any(shown.ended_at for shown in self._videos.seen.values()):
                self._videos.declared, self._videos.page_url = main.declared, main.url
            self._main = main
            self._new_json += [(document, main.url) for document in main.documents]
        for frame, report, place in self._seen:
            self._videos.add(report, self._traffic.name_of(frame), place, time.monotonic())
        if self._traffic.document:
            self.user_agent = self._traffic.document.request.headers.get("user-agent")
        return main

    def _from_site(self) -> Post | None:
        documents, self._new_json = self._new_json, []
        if found := post_at(self._url) or post_at(self._page.url):
            site, post_id = found
            if post := site.read_any(documents, post_id):
                return post.seen_at(self._page.url)
        return None

    def _embeds(self) -> list[Embed]:
        return [embed for _, report, _ in self._seen for embed in report.embeds]

    def _embedded_players(self, rivals: list[PlayerSource]) -> tuple[str, ...]:
        known = [embed for embed in self._embeds() if self._is_player(embed.url)]
        return choosing.main_embeds(known, rivals)

    def _own_players(self) -> list[PlayerSource]:
        """The video elements that are not inside an embedded player."""

        def is_own(frame: Frame | None) -> bool:
            if frame is None or frame.parent_frame is None:
                return True
            return not self._is_player(frame.url) and is_own(frame.parent_frame)

        return [s for s in self._videos.seen.values() if is_own(self._frame_named(s.frame))]

    def _has_unseen_player(self) -> bool:
        """Whether there is a player with no video element, such as a frame that did not load."""
        showing = {report.url for _, report, _ in self._seen if report.videos or report.embeds}
        blank = [embed for embed in self._embeds() if embed.url not in showing]
        return self._search.has_player or choosing.has_blank_player(blank)

    def _awaits_site(self) -> bool:
        """On a known site, wait for the post's JSON, since the page shows replies' videos too."""
        return post_at(self._page.url) is not None

    async def _refuse_by_status(self) -> None:
        document = self._traffic.document
        if document and access_errors.is_challenge(document.headers):
            raise Unavailable(Reason.CHALLENGE)
        if document is None or document.status < 400:
            return
        refusal = await self._refusal_on_page()
        by_status = access_errors.BY_STATUS.get(document.status)
        if refusal is Reason.CHALLENGE or by_status or (refusal and document.status == 403):
            reason = refusal if refusal and document.status not in (404, 410) else by_status
            raise Unavailable(reason or Reason.CHALLENGE, f"the page answered {document.status}")
        raise access_errors.status_error(document.status, document.headers, document.url)

    async def _refusal_on_page(self) -> Reason | None:
        return next(filter(None, map(access_errors.refusal_in, await self._frames.texts())), None)

    async def _is_settled(self, best: Candidate, sourceless: list[PlayerSource]) -> bool:
        """Whether nothing better is likely to follow `best`."""
        shown = best.shown
        is_sure = shown and (best.is_declared or (shown.element.duration_s or 0) > _ADVERT_S)
        is_ending = shown and not is_sure and _is_ending(shown)
        if self._has_waited(_patience_s(shown) if shown and is_ending else _WAIT_S):
            return True
        if any(report.measuring for _, report, _ in self._seen):
            return False
        if shown and is_sure:
            # A player's first segments show its tokens, and a lesson's other players may be lazy.
            is_unfed = shown.is_scripted and not shown.element.fed_bytes
            if not (
                is_unfed or any(choosing.is_in_same_post(shown, other) for other in sourceless)
            ):
                return True
        # A Play button is worth pressing if its player is as large, or if this is a mere teaser.
        is_player = shown and (shown.element.controls or not shown.element.muted)
        is_pressing = await self._press(shown.element.area if shown and is_player else 0, 1)
        if shown and shown.may_be_advert and not shown.element.stuck:
            await self._fast_forward(best)
            self._acted_at = time.monotonic()
        return self._is_idle(_QUIET_S, _WAIT_S) and not is_pressing

    async def _interact(self, candidates: list[Candidate]) -> None:
        """Do what a viewer would to get past adverts and posters."""
        for candidate in candidates:
            shown = candidate.shown
            if shown and shown.may_be_advert and not shown.element.aside:
                await self._fast_forward(candidate)
                if not shown.element.stuck:
                    self._acted_at = time.monotonic()
        if await self._press(0, most=1):
            return
        if await self._frames.call(self._page.main_frame, "scroll"):
            self._acted_at = time.monotonic()
        elif self._is_idle(1, 0) and not await self._press(0, most=2):
            player = self._videos.declared.player
            if player and is_http(player) and not self._has_embedded:
                self._has_embedded, self._acted_at = True, time.monotonic()
                await self._frames.call(self._page.main_frame, "embed", player)

    async def _fast_forward(self, candidate: Candidate) -> None:
        if (shown := candidate.shown) and (frame := self._frame_named(shown.frame)):
            await self._frames.call(frame, "hurry", shown.element.id)

    async def _press(self, least_area: float, most: int) -> bool:
        """True while a press is having its effect. Other controls wait: they might undo it."""
        now = time.monotonic()
        if self._pressed_at > self._found_at and now - self._pressed_at < _PRESS_EVERY_S:
            return True
        is_loading = self._traffic.is_busy or now - self._traffic.changed_at < _LOADED_S
        if is_loading and now - self._found_at < _PRESS_EVERY_S:
            return True  # The page may be about to set its source by itself.
        for frame, report, place in self._seen if self._presses < _MOST_PRESSES else ():
            is_other = place and (place.aside or not place.area or (place.advert and least_area))
            if (
                report.ready
                and not is_other
                and await self._frames.press_play(frame, least_area, most)
            ):
                self._presses += 1
                self._pressed_at = self._acted_at = time.monotonic()
                return True
        return False

    def _frame_named(self, name: str) -> Frame | None:
        return next((f for f, _, _ in self._seen if self._traffic.name_of(f) == name), None)

    def _is_idle(self, quiet_s: float, limit_s: float) -> bool:
        """Nothing has happened for a while, and no timer is due within the time limit."""
        now = time.monotonic()
        left_s = self._found_at + limit_s - now
        timers = [
            report.next_timer_s for _, report, _ in self._seen if report.next_timer_s is not None
        ]
        if min(timers, default=left_s) < left_s:
            self._acted_at = now
        is_busy = self._traffic.is_busy or not self._frames.are_all_answering
        return not is_busy and now - max(self._acted_at, self._traffic.changed_at) > quiet_s

    def _has_waited(self, limit_s: float) -> bool:
        is_last_chance = bool(self._known) and self._search.deadline.remaining_s < 1
        return is_last_chance or time.monotonic() - self._found_at > limit_s

    async def _best_or_refusal(self, best: Candidate | None, candidates: list[Candidate]) -> Post:
        is_shown = best and best.shown and best.shown.element.controls
        if not is_shown and (refusal := await self._refusal_on_page()):
            raise Unavailable(refusal)
        elements = [shown.element for shown in self._videos.seen.values()]
        players = [element for element in elements if element.is_own]
        if player := next((one for one in players if one.drm or one.camera), None):
            raise Unavailable(Reason.DRM if player.drm else Reason.LIVE_STREAM)
        if embedded := self._embedded_players([]):
            return self._described([], embedded)
        if best:
            return self._post(best, candidates)
        if players and any(report.asked_for_drm for _, report, _ in self._seen):
            raise Unavailable(Reason.DRM)
        sourceless = choosing.sourceless_players(self._videos.seen.values(), candidates)
        if any(shown.element.fed_bytes for shown in sourceless):
            raise Unavailable(
                Reason.UNSUPPORTED_MEDIA, "its player uses neither a file, HLS nor DASH"
            )
        if any(candidate.likelihood for candidate in candidates):
            raise Unavailable(Reason.NO_VIDEO, "its player gave none, and the rest is decoration")
        if candidates or any(e.area and self._is_player(e.url) for e in self._embeds()):
            raise Unavailable(Reason.NO_VIDEO, "only adverts or suggestions")
        raise NothingShown

    def _post(self, best: Candidate, candidates: list[Candidate]) -> Post:
        if best.shown:
            element = best.shown.element
            if element.drm:
                raise Unavailable(Reason.DRM)
            is_file = not best.video.sources[0].is_stream
            if element.endless and is_file and element.playing in self._traffic.unsized:
                raise Unavailable(Reason.LIVE_STREAM)
        videos = [candidate.video for candidate in choosing.videos_of_post(best, candidates)]
        image = self._videos.declared.image or videos[0].thumbnail
        return self._described([replace(videos[0], thumbnail=image), *videos[1:]])

    def _described(self, videos: list[Video], players: tuple[str, ...] = ()) -> Post:
        declared = self._videos.declared
        return Post(
            videos,
            title=declared.title,
            account=declared.author,
            url=self._videos.page_url,
            date=day_of(declared.date),
            description=declared.description,
            players=players,
        )


def _patience_s(shown: PlayerSource) -> float:
    """How long to wait for a possible advert to end, in a player that will not be hurried."""
    length_s = shown.element.duration_s or 0
    return _EMPTY_WAIT_S + (length_s if length_s <= _ADVERT_S else 0)


def _is_ending(shown: PlayerSource) -> bool:
    """Whether it is being played to its end, or has just ended and may yet be replaced."""
    if shown.ended_at:
        return time.monotonic() - shown.ended_at < 1
    return shown.may_be_advert and not (shown.element.stuck or shown.element.endless)


async def _close(popup: Page) -> None:
    with suppress(Error):
        await popup.close()

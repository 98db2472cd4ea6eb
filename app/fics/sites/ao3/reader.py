"""Fetches a work or a series from AO3, in as few requests as it can."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar
from urllib.parse import parse_qs, urlsplit

from pydantic import BaseModel, ValidationError
from sqlalchemy import exists, select

from app.core.errors import JobError, PermanentError, Snooze
from app.core.urls import hostname, origin, parse_http_url
from app.fics.details import Fic
from app.fics.links import Link, ao3_link, ao3_link_in, is_ao3_host
from app.fics.sites import paced
from app.fics.sites.ao3 import cooldown, refusals
from app.fics.sites.ao3.pages import is_not_found_page, parse_series, parse_work, work_id_of_chapter
from app.fics.sites.ao3.refusals import Outage
from app.jobs.models import Job, Status
from app.jobs.running.context import JobContext
from app.net.http.client import Http, retry_after_s

T = TypeVar("T")

# A cookie, since the query `view_adult=true` is lost in the redirect to chapter 1.
_HEADERS = {**paced.HEADERS, "Cookie": "view_adult=true"}


class _Listing(BaseModel):
    """The pages of a series read so far, kept so that an outage does not cost them again."""

    queued_at: datetime
    series: Fic
    next_url: str | None
    visited: list[str]


class Ao3:
    def __init__(self, context: JobContext, http: Http) -> None:
        self._context = context
        self._http = http
        self._base = parse_http_url(context.settings.ao3_base_url)[0].rstrip("/")

    def fetch(self, link: Link) -> Fic:
        self._context.note("Waiting for a turn at AO3")
        if link.type == "series":
            return self._series(link)
        if link.type == "chapter":
            # Only a work's first chapter has its summary, so the work is fetched in any case.
            link = ao3_link("work", self._work_id(link))
        return self._read(self._base + link.path, "work", partial(parse_work, work_id=link.id))

    def _work_id(self, chapter: Link) -> int:
        def id_in(url: str) -> int | None:
            found = ao3_link_in(url, self._base)
            return found.id if found and found.type == "work" else None

        return self._read(self._base + chapter.path, "work", work_id_of_chapter, id_in)

    def _series(self, link: Link) -> Fic:
        saved = self._context.workdir / "listing.json"
        try:
            listing = _Listing.model_validate_json(saved.read_bytes())
        except (FileNotFoundError, ValidationError):
            listing = None
        if listing and listing.queued_at != self._context.job.queued_at:
            listing = None
        url = (listing and listing.next_url) or self._base + link.path
        while (listing := self._extend(listing, url, link)).next_url:
            saved.write_text(listing.model_dump_json(), encoding="utf-8")
            read, total = len(listing.series.works), listing.series.work_count or 1
            self._context.note(f"Read {read} of {total} works", 100 * read / total)
            self._yield_to_urgent_jobs()
            url = listing.next_url
        return listing.series

    def _yield_to_urgent_jobs(self) -> None:
        """Background work stops between two pages for anything more urgent."""
        job = self._context.job
        urgent = exists().where(
            Job.queue == job.queue, Job.status == Status.PENDING, Job.priority > job.priority
        )
        with self._context.db.read() as session:
            if job.priority < 0 and session.scalar(select(urgent)):
                raise Snooze("GAVE_WAY", "Letting a more urgent fic go first", 0)

    def _extend(self, listing: _Listing | None, url: str, link: Link) -> _Listing:
        page = self._read(url, "series", partial(parse_series, series_id=link.id))
        visited = [*(listing.visited if listing else ()), url]
        next_url = page.next_href and self._at_base(paced.follow(url, page.next_href))
        if next_url in visited:
            raise refusals.unknown_layout("last page of the series")
        # A series that is reordered between two pages can show a work on both.
        halves = [listing.series, page.series] if listing else [page.series]
        works = {
            id: work for half in halves for id, work in zip(half.work_ids, half.works, strict=True)
        }
        parts = {
            id: part for half in halves for id, part in zip(half.work_ids, half.parts, strict=False)
        }
        whole = {
            "works": [*works.values()],
            "work_ids": [*works],
            "parts": [*map(parts.get, works)],
        }
        return _Listing(
            queued_at=self._context.job.queued_at,
            series=page.series.model_copy(update=whole),
            next_url=next_url,
            visited=visited,
        )

    def _read(
        self,
        url: str,
        what: str,
        parse: Callable[[bytes], T],
        shortcut: Callable[[str], T | None] = lambda _: None,
    ) -> T:
        """`shortcut` may get the answer from a redirect's target, which saves requesting it."""
        for _ in range(paced.MAX_REDIRECTS + 1):
            with cooldown.turn(self._context):
                # The verdict is recorded within the turn, so no worker slips in before a cooldown.
                try:
                    answer = self._get(url, what)
                    if isinstance(answer, bytes):
                        found = parse(answer)
                        self._note_answer()
                        return found
                except Outage as outage:
                    raise cooldown.back_off(self._context, outage) from None
                except PermanentError:
                    self._note_answer()
                    raise
            if (known := shortcut(answer)) is not None:
                return known
            url = answer
        raise paced.redirect_loop(url)

    def _get(self, url: str, what: str) -> bytes | str:
        """The page, or the URL that it redirects to."""
        try:
            with self._http.open(url, _HEADERS, follow_redirects=False) as response:
                if response.headers.get("cf-mitigated") == "challenge":
                    raise refusals.challenge(retry_after_s(response.headers))
                if target := paced.redirect_of(response):
                    return self._onward(target, what)
                if response.status == 404 and is_not_found_page(
                    response.read_all(paced.MAX_PAGE_BYTES)
                ):
                    raise refusals.not_found(what)
                if response.status != 200:
                    raise refusals.for_status(response.status, retry_after_s(response.headers))
                return response.read_all(paced.MAX_PAGE_BYTES)
        except JobError as error:
            if error.code in ("NETWORK", "BAD_CERTIFICATE"):
                raise Outage(f"AO3 cannot be reached. {error.message}") from None
            raise

    def _onward(self, target: str, what: str) -> str:
        parts = urlsplit(target)
        path = parts.path.rstrip("/")
        if path.endswith("/timeout_error"):
            raise refusals.for_status(504)
        if path.endswith(("/lost_cookie", "/auth_error")):
            raise refusals.restricted(what)
        if path.endswith("/users/login"):
            is_restricted = "restricted" in parse_qs(parts.query)
            raise refusals.restricted(what) if is_restricted else refusals.hidden(what)
        target = self._at_base(target)
        # AO3 sends a reader who may not see a work to the front page, or to their own if logged in.
        if re.fullmatch(rf"{re.escape(self._base)}(/users/[^/]+)?/*", target.partition("?")[0]):
            raise refusals.hidden(what)
        return target

    def _at_base(self, url: str) -> str:
        """These requests are exempt from the address rule, so they never leave the base URL."""
        parts = urlsplit(url)
        secured = f"https://{hostname(self._base)}:443"
        if origin(url) in (origin(self._base), secured):
            return url
        if is_ao3_host(url):
            return f"{self._base}{parts.path}?{parts.query}".rstrip("?")
        raise PermanentError("BAD_REDIRECT", f"AO3 redirected to another site, {parts.hostname}")

    def _note_answer(self) -> None:
        with self._context.db.write() as session:
            cooldown.note_answer(session, self._context.db.now())

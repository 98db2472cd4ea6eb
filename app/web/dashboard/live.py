"""Sends each open page the pieces of it that changed."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from app.client import Client
from app.jobs.models import Job
from app.web.credentials import Credentials
from app.web.dashboard.filters import Filter, Wanted
from app.web.dashboard.fragments import Fragments, draw
from app.web.dashboard.rendering import render
from app.web.dependencies import TheClient, TheCredentials, TheFeed

router = APIRouter()

# Catches what leaves no newer time behind: a prune, a late commit, a delay that ran out.
_REDRAW_EVERY_S = 3.0
# Tells a page that all is quiet from a connection that died in silence.
_BEAT = ServerSentEvent(event="beat", raw_data="")


class Redrawing:
    """The source for every page that has the same filter."""

    def __init__(self, client: Client, wanted: Filter) -> None:
        self._client = client
        self._wanted = wanted
        self._latest: Fragments | None = None
        self._drawn_from: object = None
        self._drawn_at = 0.0

    def first(self) -> Fragments | None:
        return self._latest or draw(self._client, self._wanted, self._client.status())

    def poll(self) -> Fragments | None:
        try:
            fragments = self._current()
        except DBAPIError:
            if self._latest is None:
                raise
            warning = render(
                "warnings.html", warnings=["The database does not answer."], is_stale=True
            )
            fragments = replace(self._latest, panels=self._latest.panels | {"warnings": warning})
            self._drawn_from = None
        if fragments is None or _same(fragments, self._latest):
            return None
        self._latest = fragments
        return fragments

    def _current(self) -> Fragments | None:
        status = self._client.status()
        with self._client.store.db.read() as session:
            last_change = session.scalar(select(func.max(Job.updated_at)))
        queues = [queue.model_dump(exclude={"oldest_waiting_s"}) for queue in status.queues]
        state = (last_change, queues, status.warnings, status.hosts, status.speed_limit)
        is_fresh = state == self._drawn_from and time.monotonic() - self._drawn_at < _REDRAW_EVERY_S
        if is_fresh and self._wanted.view in (
            "jobs",
            "library",
        ):  # The other views change with no job.
            return None
        fragments = draw(self._client, self._wanted, status)
        self._drawn_from, self._drawn_at = state, time.monotonic()
        return fragments


def _same(one: Fragments, other: Fragments | None) -> bool:
    return other is not None and one == other and list(one.rows) == list(other.rows)


@router.get("/ui/live", response_class=EventSourceResponse)
async def follow_dashboard(
    request: Request, client: TheClient, credentials: TheCredentials, feed: TheFeed, wanted: Wanted
) -> AsyncIterator[ServerSentEvent]:
    last: Fragments | None = None
    sent: dict[str, str] = {}
    async with aclosing(feed.follow(wanted, partial(Redrawing, client, wanted))) as drawings:
        async for fragments in drawings:
            if await to_thread.run_sync(_has_logged_out, credentials, request):
                return
            if fragments is None or _same(fragments, last):
                yield _BEAT
                continue
            pieces = fragments.panels | fragments.rows
            changed = {id: html for id, html in pieces.items() if sent.get(id) != html}
            last, sent = fragments, pieces
            patch = {"html": changed, "rows": [*fragments.rows], "live": fragments.live_count}
            yield ServerSentEvent(raw_data=json.dumps(patch))


def _has_logged_out(credentials: Credentials, request: Request) -> bool:
    try:
        return not credentials.has_session(request)
    except DBAPIError:
        return False  # Nothing new can be read meanwhile, and the page is told why.

"""Renders the page as fragments of HTML, and sends each open page those that changed."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from anyio import to_thread
from fastapi import APIRouter, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from app.client import Client
from app.jobs.models import Job
from app.jobs.views.documents import StatusView
from app.web.credentials import Credentials
from app.web.dashboard import board, following, installed, library
from app.web.dashboard.filters import Filter, Wanted
from app.web.dashboard.rendering import Row, render
from app.web.dependencies import TheClient, TheCredentials, TheFeed

router = APIRouter()

# Catches what leaves no newer time behind: a prune, a late commit, a delay that ran out.
_REDRAW_EVERY_S = 3.0
# Lets a page tell a quiet connection from one that has died.
_BEAT = ServerSentEvent(event="beat", raw_data="")
_VIEWS = {"jobs": board, "library": library, "following": following, "installed": installed}


@dataclass(frozen=True)
class Fragments:
    """HTML by the id of its element."""

    panels: dict[str, str]  # Each has a fixed place on the page.
    rows: dict[str, str]  # The board's children, in order.
    live_count: int


def draw(client: Client, wanted: Filter, status: StatusView) -> Fragments:
    with client.store.db.read() as session:
        rows: list[Row] = list(_VIEWS[wanted.view].draw(client, session, wanted))
    if all(row.id in ("follow", "set") for row in rows):
        rows.append(Row("empty", "empty.html", {"output_dir": client.settings.output_dir}))
    panels = {
        "warnings": render("warnings.html", warnings=status.warnings, is_stale=False),
        "queues": render("queues.html", status=status),
        "notices": render("notices.html", urls=client.notices()),
        "logins": render("logins.html", logins=client.logins()),
        "views": render("views.html", wanted=wanted),
        "filters": render("filters.html", wanted=wanted),
    }
    html = {id: render(template, id=id, wanted=wanted, **values) for id, template, values in rows}
    return Fragments(panels, html, sum(queue.pending + queue.running for queue in status.queues))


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
        # The other views can change when no job does.
        if is_fresh and self._wanted.view in ("jobs", "library"):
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

"""Renders the dashboard as pieces of HTML."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from app.client import Client
from app.jobs.views.documents import StatusView
from app.web.dashboard import board, library
from app.web.dashboard.card_summary import Subject
from app.web.dashboard.cards import element_id, load_cards
from app.web.dashboard.filters import Filter
from app.web.dashboard.following import page_of_follows
from app.web.dashboard.installed import page_of_releases
from app.web.dashboard.rendering import render


@dataclass(frozen=True)
class Fragments:
    """Pieces of HTML by the id of their element."""

    panels: dict[str, str]  # Each has a fixed place on the page.
    rows: dict[str, str]  # The board's children, in order.
    live_count: int


@dataclass
class _Rows:
    client: Client
    session: Session
    wanted: Filter
    html: dict[str, str] = field(default_factory=dict)

    def add(self, id: str, *templates: str, **values: Any) -> None:
        self.html[id] = render(*templates, id=id, wanted=self.wanted, **values)

    def add_cards(self, subjects: list[Subject]) -> None:
        for card in load_cards(self.client, self.session, subjects):
            self.add(card.key, *card.templates, card=card)

    def add_pager(self, has_more: bool, until: int | None = None) -> None:
        if has_more or self.wanted.page > 1:
            self.add("pager", "pager.html", has_more=has_more, until=until)


def draw(client: Client, wanted: Filter, status: StatusView) -> Fragments:
    with client.store.db.read() as session:
        rows = _Rows(client, session, wanted)
        _VIEWS[wanted.view](rows)
    if not rows.html.keys() - {"follow", "set"}:
        rows.add("empty", "empty.html", output_dir=client.settings.output_dir)
    panels = {
        "warnings": render("warnings.html", warnings=status.warnings, is_stale=False),
        "queues": render("queues.html", status=status),
        "notices": render("notices.html", urls=client.notices()),
        "logins": render("logins.html", logins=client.logins()),
        "views": render("views.html", wanted=wanted),
        "filters": render("filters.html", wanted=wanted),
    }
    return Fragments(
        panels, rows.html, sum(queue.pending + queue.running for queue in status.queues)
    )


def _draw_jobs(rows: _Rows) -> None:
    session, wanted = rows.session, rows.wanted
    live: list[Subject] = []
    for card in load_cards(rows.client, session, [wanted.opened]) if wanted.opened else ():
        rows.add("set", "set.html", card=card)
    if wanted.show == "live":
        section = board.page_of(board.under_way(session, wanted), wanted.page)
        rows.add_cards(section.subjects)
        rows.add_pager(section.has_more)
        return
    if wanted.show == "all" and wanted.page == 1:
        section = board.page_of(board.under_way(session, wanted), 1)
        if live := section.subjects:
            rows.add("under-way", "heading.html", text="Under way", sweeps=False)
            rows.add_cards(live)
        if section.has_more:
            more = wanted.link(show="live", page=2)
            rows.add("more-waiting", "more.html", link=more, text="More that is waiting")
    until = wanted.until or board.last_finish(session)
    section = board.page_of(
        (subject for subject, _ in board.finished(session, wanted)), wanted.page
    )
    if ended := [subject for subject in section.subjects if subject not in live]:
        rows.add("finished", "heading.html", text="Finished", sweeps=True)
        rows.add_cards(ended)
    rows.add_pager(section.has_more, until)


def _draw_follows(rows: _Rows) -> None:
    follows, has_more = page_of_follows(rows.session, rows.wanted)
    rows.add("follow", "follow_form.html", values={})
    for follow in follows:
        rows.add(f"follow-{follow.id}", "follow.html", follow=follow)
    rows.add_pager(has_more)


def _draw_releases(rows: _Rows) -> None:
    releases, has_more = page_of_releases(rows.session, rows.wanted)
    for release in releases:
        rows.add(element_id("installed", release.folder), "release.html", release=release)
    rows.add_pager(has_more)


def _draw_library(rows: _Rows) -> None:
    session, wanted = rows.session, rows.wanted
    if field := wanted.group or (wanted.folder and "folder"):
        list_groups = library.collections if field == "collection" else library.folders
        if names := list_groups(session, wanted):
            rows.add("groups", "groups.html", field=field, names=names, most=library.MOST_GROUPS)
    if not wanted.group:
        files, before = library.page_of_files(rows.client, session, wanted)
        for view, file in files:
            rows.add(f"file-{view.id}", "file.html", view=view, file=file)
        if before:
            rows.add("older", "more.html", link=wanted.link(before=before), text="Older")


_VIEWS = {
    "library": _draw_library,
    "jobs": _draw_jobs,
    "following": _draw_follows,
    "installed": _draw_releases,
}

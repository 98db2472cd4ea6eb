"""The Installed view, and its buttons."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.client import Client
from app.files.releases.management import describe
from app.files.releases.models import Release
from app.files.releases.records import find_release
from app.files.releases.views import InstalledView
from app.jobs.views.queries import matching
from app.web.api.releases import Root, remove_release, verify_release
from app.web.dashboard.board import pager, rows_of_page
from app.web.dashboard.cards import element_id
from app.web.dashboard.filters import Filter
from app.web.dashboard.rendering import Row, html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui/installed/{id}")


def draw(client: Client, session: Session, wanted: Filter) -> Iterator[Row]:
    query = select(Release).where(matching(wanted.q, Release.folder))
    by_name = query.order_by(Release.release_id, Release.folder)
    releases, has_more = rows_of_page(session, by_name, wanted.page)
    for view in (describe(session, release) for release in releases):
        yield Row(element_id("installed", view.folder), "release.html", {"release": view})
    yield from pager(wanted, has_more)


def _release(client: TheClient, root: Root) -> InstalledView:
    with client.store.db.read() as session:
        return describe(session, find_release(session, root.name, root.parent))


@router.post("/verify")
def show_differences(client: TheClient, root: Root) -> Response:
    report = verify_release(client, root)
    return html("dialogs/verified.html", release=_release(client, root), report=report)


@router.get("/rollback")
def ask_before_rolling_back(client: TheClient, root: Root) -> Response:
    return html("dialogs/rollback.html", release=_release(client, root))


@router.get("/remove")
def ask_before_uninstalling(client: TheClient, root: Root) -> Response:
    return html("dialogs/uninstall.html", release=_release(client, root))


@router.post("/remove")
def uninstall(client: TheClient, root: Root) -> Response:
    return html("dialogs/uninstalled.html", removed=remove_release(client, root))

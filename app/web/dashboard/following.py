"""The Following view, and its buttons."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.client import Client
from app.core.errors import ConflictError
from app.core.textfiles import decode
from app.core.units import counted
from app.follows.models import Follow
from app.follows.source import source_of
from app.follows.views import describe
from app.jobs.views.queries import matching
from app.lanes import REGISTRY
from app.web.api.follows import add_follow, follow_model
from app.web.api.submission import validated
from app.web.dashboard.board import pager, rows_of_page
from app.web.dashboard.filters import Filter
from app.web.dashboard.paste import with_parsed_headers
from app.web.dashboard.rendering import Row, html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui/following")


_DURATIONS = ("every", "min_duration", "max_duration")
# With the value that drops each.
_EDITABLE: dict[str, Any] = {
    **dict.fromkeys(("keep_last", "keep_days", "since", "min_duration", "max_duration", "layout")),
    "include": [],
    "exclude": [],
}


async def _body(request: Request) -> bytes:
    return await request.body()


def _exact(seconds: float) -> str:
    """Such as `90m`, where `format_duration` would round."""
    units = (("d", 86400), ("h", 3600), ("m", 60))
    whole = (f"{seconds / length:.0f}{unit}" for unit, length in units if not seconds % length)
    return next(whole, f"{seconds:f}".rstrip("0").rstrip(".") + "s")


def draw(client: Client, session: Session, wanted: Filter) -> Iterator[Row]:
    query = select(Follow).where(matching(wanted.q, Follow.title, Follow.url))
    if wanted.show == "failed":
        query = query.where(Follow.error_code.is_not(None))
    newest = query.order_by(Follow.created_at.desc(), Follow.id)
    follows, has_more = rows_of_page(session, newest, wanted.page)
    yield Row("follow", "follow_form.html", {"values": {}})
    for follow in describe(session, follows):
        yield Row(f"follow-{follow.id}", "follow.html", {"follow": follow})
    yield from pager(wanted, has_more)


@router.post("")
def follow_link(client: TheClient, form: Annotated[dict[str, Any], Body()]) -> dict[str, str]:
    follow = add_follow(client, validated(follow_model(), with_parsed_headers(form)))
    return {"message": f"Following {follow.name}"}


@router.post("/opml")
def import_opml(client: TheClient, document: Annotated[bytes, Depends(_body)]) -> dict[str, str]:
    text, folder = decode(document, errors="replace"), client.settings.output_dir
    follows = client.import_opml(text=text, output_dir=folder, trusted=False)
    return {"message": f"Following {counted(len(follows), 'feed')}"}


@router.get("/{id}/edit")
def show_options(client: TheClient, id: str) -> Response:
    [follow] = client.follows(id)
    values = follow.options | {"every": follow.every_s}
    values |= {name: _exact(values[name]) for name in _DURATIONS if values.get(name)}
    has_items = source_of(REGISTRY, follow.type).has_episodes or follow.type is None
    return html("dialogs/edit_follow.html", follow=follow, values=values, has_items=has_items)


@router.post("/{id}/edit")
def change_options(
    client: TheClient, id: str, form: Annotated[dict[str, Any], Body()]
) -> dict[str, str]:
    """The form leaves out its blank fields, and those options are dropped."""
    [follow], output_dir = client.follows(id), client.settings.output_dir
    if follow.trusted or not Path(follow.folder or output_dir).is_relative_to(output_dir):
        raise ConflictError("Only the command line and Python can change this follow")
    dropped = {name: blank for name, blank in _EDITABLE.items() if name in follow.options}
    same = {"url": follow.url} | (
        {"folder": os.path.relpath(follow.folder, output_dir), "type": follow.type}
        if follow.folder
        else {}
    )
    add_follow(client, validated(follow_model(), dropped | form | same))
    return {"message": "Saved"}


@router.post("/{id}/check")
def check_now(client: TheClient, id: str) -> dict[str, str]:
    is_queued = client.check(id)
    return {"message": "" if is_queued else "Its site's limits allow no check just now"}


@router.get("/{id}/remove")
def ask_before_unfollowing(client: TheClient, id: str) -> Response:
    return html("dialogs/unfollow.html", follow=client.follows(id)[0])


@router.post("/{id}/remove")
def stop_following(client: TheClient, id: str) -> dict[str, str]:
    if client.unfollow(id).followers:
        return {"message": "Unfollowed. It stays listed for its other followers"}
    return {"message": "Unfollowed"}

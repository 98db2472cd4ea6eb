"""What the page's buttons do to a whole card, or to every card that a filter shows."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.core.errors import ConflictError, NotFoundError
from app.core.units import counted
from app.jobs.models import LIVE, Job, Status
from app.jobs.views.queries import ahead_of_all
from app.web.dashboard import board
from app.web.dashboard.card_summary import Subject, members
from app.web.dashboard.cards import load_cards
from app.web.dashboard.clearing import Clearing, having
from app.web.dashboard.filters import Filter, Wanted
from app.web.dashboard.rendering import html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui")

DeleteFiles = Annotated[bool, Body(embed=True)]
Chosen = Annotated[Subject, Depends()]
Sweep = Literal["clear", "retry"]

_UNDONE = (Status.FAILED, Status.CANCELLED)


@router.get("/cards/{type}/{id}/remove")
def ask_before_removing(client: TheClient, subject: Chosen) -> Response:
    with client.store.db.read() as session:
        cards = load_cards(client, session, [subject])
        deletion = Clearing(members(session, [subject])).deletion(session)
    if not cards:
        raise NotFoundError("That has already been removed")
    return html("dialogs/remove.html", card=cards[0], deletion=deletion)


@router.post("/cards/{type}/{id}/remove")
def remove_card(
    client: TheClient, subject: Chosen, delete_files: DeleteFiles = False
) -> dict[str, str]:
    with client.store.db.read() as session:
        ids = members(session, [subject])
        if having(session, ids, Job.status.in_(LIVE)):
            raise ConflictError("That is under way again. Cancel it first.")
    Clearing(ids).run(client, delete_files)
    return {"message": "Removed, with its files" if delete_files else "Removed"}


@router.post("/cards/{type}/{id}/{verb}", status_code=204)
def steer_card(
    client: TheClient,
    subject: Chosen,
    verb: Literal["cancel", "retry", "pause", "resume", "next"],
) -> None:
    with client.store.db.read() as session:
        if verb == "retry":
            ids = _to_retry(session, [subject], _UNDONE)
        else:
            ids = having(session, members(session, [subject]), Job.status.in_(LIVE))
        first = ahead_of_all(session) if verb == "next" else 0
    if not ids:
        raise ConflictError("That has changed meanwhile")
    client.priority(ids, first) if verb == "next" else getattr(client, verb)(ids)


@router.get("/board/{sweep}")
def ask_before_sweeping(client: TheClient, sweep: Sweep, wanted: Wanted) -> Response:
    """What finishes while the question is open is not part of the answer."""
    with client.store.db.read() as session:
        wanted = wanted.model_copy(update={"until": wanted.until or board.last_finish(session)})
        if sweep == "clear":
            clearing = Clearing.of_filter(session, wanted)
            count, deletion = clearing.item_count(session), clearing.deletion(session)
        else:
            count, deletion = len(_unfinished(session, wanted)), None
    action = f"ui/board/{sweep}?{wanted.query(until=wanted.until)}"
    return html("dialogs/sweep.html", sweep=sweep, count=count, deletion=deletion, action=action)


@router.post("/board/clear")
def clear_board(
    client: TheClient, wanted: Wanted, delete_files: DeleteFiles = False
) -> dict[str, str]:
    with client.store.db.read() as session:
        clearing = Clearing.of_filter(session, wanted)
        count = clearing.item_count(session)
    clearing.run(client, delete_files)
    return {"message": f"Removed {counted(count, 'item')}"}


@router.post("/board/retry")
def retry_board(client: TheClient, wanted: Wanted) -> dict[str, str]:
    with client.store.db.read() as session:
        subjects = _unfinished(session, wanted)
        ids = _to_retry(session, subjects, (Status.FAILED,) if wanted.show == "failed" else _UNDONE)
    for some in chunks(ids):  # The answer describes every job, which would take much memory.
        client.retry(some)
    return {"message": f"Retrying {counted(len(subjects), 'item')}"}


def _unfinished(session: Session, wanted: Filter) -> list[Subject]:
    shown = board.finished(session, wanted) if wanted.show != "live" else ()
    return [subject for subject, status in shown if status is not Status.COMPLETED]


def _to_retry(session: Session, subjects: list[Subject], statuses: Sequence[Status]) -> list[str]:
    jobs = [subject for subject in subjects if subject.type == "job"]
    ids = having(session, members(session, jobs), Job.status.in_(statuses))
    for release in (subject for subject in subjects if subject.type == "release"):
        is_current = release.jobs(session).current().is_member
        ids += session.scalars(select(Job.id).where(is_current, Job.status.in_(statuses)))
    return ids

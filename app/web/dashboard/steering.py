"""What the page's buttons do to a whole card, or to every card that a filter shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Response
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.client import Client
from app.core.db import chunks
from app.core.errors import ConflictError, NotFoundError
from app.files.releases.status import current_jobs
from app.jobs.models import LIVE, Job, Status
from app.web.api.ordering import ahead_of_all
from app.web.dashboard import board
from app.web.dashboard.card_summary import Subject, Type, ids_of, members
from app.web.dashboard.cards import load_cards
from app.web.dashboard.filters import Filter, Wanted
from app.web.dashboard.rendering import counted, html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui")

DeleteFiles = Annotated[bool, Body(embed=True)]
Sweep = Literal["clear", "retry"]

_UNDONE = (Status.FAILED, Status.CANCELLED)


@router.get("/cards/{type}/{id}/remove")
def ask_before_removing(client: TheClient, type: Type, id: str) -> Response:
    with client.store.db.read() as session:
        cards = load_cards(client, session, [Subject(type, id)])
    if not cards:
        raise NotFoundError("That has already been removed")
    return html("dialogs/remove.html", card=cards[0])


@router.post("/cards/{type}/{id}/remove")
def remove_card(
    client: TheClient, type: Type, id: str, delete_files: DeleteFiles = False
) -> dict[str, str]:
    with client.store.db.read() as session:
        ids = members(session, [Subject(type, id)])
        if _having(session, ids, Job.status.in_(LIVE)):
            raise ConflictError("That is under way again. Cancel it first.")
    if delete_files:
        _uninstall(client, [Subject(type, id)])
    client.forget(ids, delete_files=delete_files)
    return {"message": "Removed, with its files" if delete_files else "Removed"}


@router.post("/cards/{type}/{id}/{verb}", status_code=204)
def steer_card(
    client: TheClient,
    type: Type,
    id: str,
    verb: Literal["cancel", "retry", "pause", "resume", "next"],
) -> None:
    subjects = [Subject(type, id)]
    with client.store.db.read() as session:
        if verb == "retry":
            ids = _to_retry(session, subjects, _UNDONE)
        else:
            ids = _having(session, members(session, subjects), Job.status.in_(LIVE))
        first = ahead_of_all(session) if verb == "next" else 0
    if not ids:
        raise ConflictError("That has changed meanwhile")
    client.priority(ids, first) if verb == "next" else getattr(client, verb)(ids)


@router.get("/board/{sweep}")
def ask_before_sweeping(client: TheClient, sweep: Sweep, wanted: Wanted) -> Response:
    """What finishes while the question is open is not part of the answer."""
    with client.store.db.read() as session:
        wanted = wanted.model_copy(update={"until": wanted.until or board.last_finish(session)})
        count = len(_swept(session, sweep, wanted))
    action = f"ui/board/{sweep}?{wanted.query(until=wanted.until)}"
    return html("dialogs/sweep.html", sweep=sweep, count=count, action=action)


@router.post("/board/{sweep}")
def sweep_board(
    client: TheClient, sweep: Sweep, wanted: Wanted, delete_files: DeleteFiles = False
) -> dict[str, str]:
    with client.store.db.read() as session:
        subjects = _swept(session, sweep, wanted)
        statuses = (Status.FAILED,) if wanted.show == "failed" else _UNDONE
        ids = (
            members(session, subjects)
            if sweep == "clear"
            else _to_retry(session, subjects, statuses)
        )
    if sweep == "clear" and delete_files:
        _uninstall(client, subjects)
    _in_slices(client, sweep, ids, delete_files)
    done = "Removed" if sweep == "clear" else "Retrying"
    return {"message": f"{done} {counted(len(subjects), 'item')}"}


def _uninstall(client: Client, subjects: Sequence[Subject]) -> None:
    """A release's record knows all of its files, where its jobs know only what they brought."""
    release_ids = set(ids_of(subjects, "release"))
    for release in client.releases() if release_ids else ():
        if release.id in release_ids and not release.trusted:
            client.remove(release.id, Path(release.folder).parent, trusted=False)


def _in_slices(client: Client, sweep: Sweep, ids: Sequence[str], delete_files: bool) -> None:
    """The answers describe every job, which for all of them at once would take much memory."""
    for some in chunks(ids):
        client.forget(some, delete_files=delete_files) if sweep == "clear" else client.retry(some)


def _swept(session: Session, sweep: Sweep, wanted: Filter) -> list[Subject]:
    shown = board.finished(session, wanted) if wanted.show != "live" else ()
    if sweep == "clear":
        return [subject for subject, status in shown if not status.is_live]
    return [subject for subject, status in shown if status is not Status.COMPLETED]


def _to_retry(session: Session, subjects: list[Subject], statuses: Sequence[Status]) -> list[str]:
    jobs = [subject for subject in subjects if subject.type == "job"]
    ids = _having(session, members(session, jobs), Job.status.in_(statuses))
    for release_id in ids_of(subjects, "release"):
        ids += session.scalars(
            select(Job.id).where(current_jobs(release_id), Job.status.in_(statuses))
        )
    return ids


def _having(session: Session, ids: Sequence[str], condition: ColumnElement[bool]) -> list[str]:
    queries = (select(Job.id, condition).where(Job.id.in_(some)) for some in chunks(ids))
    return [job_id for query in queries for job_id, holds in session.execute(query) if holds]

"""What the page's buttons do to a whole card, or to every card that a filter shows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Response
from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from app.client import Client
from app.core.bulk import among, chunks
from app.core.errors import ConflictError, NotFoundError
from app.core.units import counted
from app.files.models import Download
from app.jobs.models import LIVE, Child, Job, Status
from app.jobs.saving import unwanted_sources
from app.jobs.views.queries import ahead_of_all, children_of, load_jobs
from app.results.deleting import deletable_of
from app.web.dashboard import board
from app.web.dashboard.card_summary import Subject, members
from app.web.dashboard.cards import load_cards
from app.web.dashboard.filters import Filter, Wanted
from app.web.dashboard.rendering import html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui")

DeleteFiles = Annotated[bool, Body(embed=True)]
Chosen = Annotated[Subject, Depends()]

_UNDONE = (Status.FAILED, Status.CANCELLED)
_IS_AN_ITEM = ~exists().where(Child.parent_id == Job.id) & ~exists().where(
    Download.job_id == Job.id, Download.extract_job_id.is_not(None)
)


@dataclass(frozen=True)
class Deletion:
    """What ticking "Also delete" would take from the disk."""

    count: int
    size: int
    folders: list[str]


@router.get("/cards/{type}/{id}/remove")
def ask_before_removing(client: TheClient, subject: Chosen) -> Response:
    with client.store.db.read() as session:
        cards = load_cards(client, session, [subject])
        deletion = _deletion(session, members(session, [subject]))
    if not cards:
        raise NotFoundError("That has already been removed")
    return html("dialogs/remove.html", card=cards[0], deletion=deletion)


@router.post("/cards/{type}/{id}/remove")
def remove_card(
    client: TheClient, subject: Chosen, delete_files: DeleteFiles = False
) -> dict[str, str]:
    with client.store.db.read() as session:
        ids = members(session, [subject])
        if _where(session, ids, Job.status.in_(LIVE)):
            raise ConflictError("That is under way again. Cancel it first.")
    _forget(client, ids, delete_files)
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
            ids = _where(session, members(session, [subject]), Job.status.in_(LIVE))
        first = ahead_of_all(session) if verb == "next" else 0
    if not ids:
        raise ConflictError("That has changed meanwhile")
    if verb == "next":
        client.priority(ids, first)
    else:
        getattr(client, verb)(ids)


@router.get("/board/{verb}")
def ask_before_all(client: TheClient, verb: Literal["clear", "retry"], wanted: Wanted) -> Response:
    """Jobs that finish while the dialog is open are left out."""
    with client.store.db.read() as session:
        wanted = wanted.model_copy(update={"until": wanted.until or board.last_finish(session)})
        if verb == "clear":
            ids = _to_clear(session, wanted)
            count, deletion = len(_where(session, ids, _IS_AN_ITEM)), _deletion(session, ids)
        else:
            count, deletion = len(_unfinished(session, wanted)), None
    action = f"ui/board/{verb}?{wanted.query(until=wanted.until)}"
    return html("dialogs/all.html", verb=verb, count=count, deletion=deletion, action=action)


@router.post("/board/clear")
def clear_board(
    client: TheClient, wanted: Wanted, delete_files: DeleteFiles = False
) -> dict[str, str]:
    with client.store.db.read() as session:
        ids = _to_clear(session, wanted)
        count = len(_where(session, ids, _IS_AN_ITEM))
    _forget(client, ids, delete_files)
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
    ids = _where(session, members(session, jobs), Job.status.in_(statuses))
    for release in (subject for subject in subjects if subject.type == "release"):
        is_current = release.jobs(session).current().is_member
        ids += session.scalars(select(Job.id).where(is_current, Job.status.in_(statuses)))
    return ids


def _to_clear(session: Session, wanted: Filter) -> list[str]:
    """A card is shown if any of its jobs fits the filter, and only those jobs are cleared."""
    shown = board.finished(session, wanted) if wanted.show != "live" else ()
    ids = members(session, [subject for subject, status in shown if not status.is_live])
    if wanted.q.strip():
        ids = _with_family(session, _where(session, ids, board.matches(wanted.q)))
    if wanted.show in ("failed", "cancelled"):
        ids = _where(session, ids, Job.status == Status(wanted.show.upper()))
    return _with_family(session, ids)


def _deletion(session: Session, job_ids: list[str]) -> Deletion:
    sources, _ = unwanted_sources(session, load_jobs(session, job_ids))
    deletable = deletable_of(session.connection(), sources, thorough=False)
    files = [file for file in deletable if not file.state.is_folder]
    by_output_folder: dict[str, list[str]] = {}
    outputs = {source.id: source.folder for source in sources}
    for file in files:
        by_output_folder.setdefault(outputs[file.source_id], []).append(os.path.dirname(file.path))
    folders = sorted({os.path.commonpath(each) for each in by_output_folder.values()})
    return Deletion(len(files), sum(file.state.size for file in files), folders)


def _forget(client: Client, job_ids: list[str], delete_files: bool) -> None:
    with client.store.db.read() as session:
        children = {id_ for ids in children_of(session, job_ids).values() for id_ in ids}
    # A child goes with its parent. In slices, since the answer describes every job.
    for some in chunks([job_id for job_id in job_ids if job_id not in children]):
        client.forget(some, delete_files=delete_files)


def _where(session: Session, ids: Sequence[str], condition: ColumnElement[bool]) -> list[str]:
    rows = session.execute(select(Job.id, condition).where(among(Job.id, ids)))
    return [job_id for job_id, holds in rows if holds]


def _with_family(session: Session, ids: Sequence[str]) -> list[str]:
    """An archive's part stands for the whole archive."""
    heads = list(ids)
    extractions = select(Job.id).join(Download, Download.extract_job_id == Job.id)
    heads += session.scalars(extractions.where(among(Download.job_id, ids)))
    return members(session, [Subject("job", job_id) for job_id in dict.fromkeys(heads)])

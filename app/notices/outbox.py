"""Writes the webhook's messages, in the transactions that make them true."""

import json
import secrets
from contextlib import suppress
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.core.db import Database, chunks
from app.core.errors import NotFoundError
from app.files.releases.status import summarise
from app.jobs.models import Job
from app.jobs.views.documents import View
from app.jobs.views.queries import describe
from app.notices.models import Message, ReleaseCheck


def record_finished(session: Session, job: Job) -> None:
    if job.result.get("is_quiet"):
        return  # A check that found nothing.
    _add(session, "job", describe(session, [job], job.updated_at)[0], job.updated_at)
    if job.release_id is not None:
        # Whether it was the last is decided later: a sibling may be finishing unseen right now.
        session.add(ReleaseCheck(id=secrets.token_hex(12), release_id=job.release_id))


def record_finished_releases(db: Database) -> None:
    with db.read() as session:
        checks = session.execute(select(ReleaseCheck.id, ReleaseCheck.release_id)).all()
    for release_id in dict.fromkeys(check.release_id for check in checks):
        with db.write() as session:
            live = select(func.count()).where(Job.release_id == release_id)
            if session.scalar(live.where(Job.finished_at.is_(None))):
                # The live job will leave a check of its own, which is not among those read above.
                for ids in chunks([c.id for c in checks if c.release_id == release_id]):
                    session.execute(delete(ReleaseCheck).where(ReleaseCheck.id.in_(ids)))
            else:
                _record_release(session, release_id, db.now())


def _record_release(session: Session, release_id: str, now: datetime) -> None:
    """Every job has committed, and its check with it. Whoever deletes the checks announces."""
    checks = delete(ReleaseCheck).where(ReleaseCheck.release_id == release_id)
    if session.connection().execute(checks).rowcount:
        with suppress(NotFoundError):  # Pruned meanwhile.
            release = summarise(session, release_id)
            if not release.status.is_live:
                _add(session, "release", release, now)


def _add(session: Session, subject: str, view: View, now: datetime) -> None:
    body = {
        "type": f"{subject}.finished",
        "timestamp": now.isoformat(),
        subject: view.model_dump(mode="json"),
    }
    add_message(session, json.dumps(body), now)


def add_message(session: Session, body: str, now: datetime, target: str | None = None) -> None:
    session.add(
        Message(
            id=f"msg_{secrets.token_hex(12)}",
            target=target,
            body=body,
            next_attempt_at=now,
            created_at=now,
        )
    )

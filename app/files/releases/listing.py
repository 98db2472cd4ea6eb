"""Lists the releases on record."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.file_names import storable
from app.files.releases import records
from app.files.releases.models import Link, Piece, Release
from app.files.releases.views import InstalledView, State
from app.jobs.models import Job, Status
from app.jobs.store import JobStore


def list_releases(store: JobStore, below: Path | str | None = None) -> list[InstalledView]:
    rows = select(Release).order_by(Release.release_id, Release.folder)
    if below is not None:
        rows = rows.where(records.is_within(Release.folder.expression, storable(below)))
    with store.db.read() as session:
        return [describe(session, release) for release in session.scalars(rows).all()]


def describe(session: Session, release: Release) -> InstalledView:
    totals = select(func.sum(Piece.file_count), func.sum(Piece.size))
    files, size = session.execute(totals.filter_by(release_seq=release.seq, held_in=None)).one()
    links = select(Link.path).filter_by(release_seq=release.seq).order_by(Link.path)
    state, recipe = _state(session, release), release.recipe
    return InstalledView(
        id=release.release_id,
        folder=release.folder,
        state=state,
        error=_error(session, release) if state in ("incomplete", "failed") else None,
        version=recipe.get("version"),
        enabled=release.is_enabled,
        links=list(session.scalars(links)),
        assets=list(dict.fromkeys(asset["id"] for asset in release.recipe["assets"])),
        files=files or 0,
        size=size or 0,
        previous_size=release.previous_size,
        missing_dependencies=missing_dependencies(session, recipe),
        mission_scripts=recipe.get("mission_scripts", []),
        trusted=release.trusted,
        installed_at=release.installed_at,
        updated_at=release.updated_at,
    )


def missing_dependencies(session: Session, recipe: Mapping[str, Any]) -> list[str]:
    if not (needed := recipe.get("dependencies")):
        return []
    names = select(Release.release_id, Release.recipe["mod_id"].as_string())
    installed = {name for row in session.execute(names) for name in row}
    return [name for name in needed if name not in installed]


def _state(session: Session, release: Release) -> State:
    if release.is_removing:
        return "removing"
    if release.installed_at is None:
        return "incomplete"
    if release.update is None:
        return "installed"
    return "updating" if records.is_busy(session, release) else "failed"


def _error(session: Session, release: Release) -> str | None:
    failed = select(Job.error_message).where(
        records.is_job_of(release), Job.status == Status.FAILED
    )
    message = session.scalar(failed.order_by(Job.finished_at.desc()).limit(1))
    if message or records.is_busy(session, release):
        return message
    return "Its jobs were cancelled or forgotten before it was finished"

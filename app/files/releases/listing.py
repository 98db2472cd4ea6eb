"""Lists the releases on record."""

from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.file_names import storable
from app.files.releases import records
from app.files.releases.models import Link, Piece, Release
from app.files.releases.views import InstalledView, State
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
    return InstalledView(
        id=release.release_id,
        folder=release.folder,
        state=_state(release),
        enabled=release.is_enabled,
        links=list(session.scalars(links)),
        assets=list(dict.fromkeys(asset["id"] for asset in release.recipe["assets"])),
        files=files or 0,
        size=size or 0,
        trusted=release.trusted,
        installed_at=release.installed_at,
        updated_at=release.updated_at,
    )


def _state(release: Release) -> State:
    if release.is_removing:
        return "removing"
    if release.installed_at is None:
        return "incomplete"
    return "updating" if release.update else "installed"

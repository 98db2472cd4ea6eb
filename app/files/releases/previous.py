"""Keeps the version that an update replaces, so that a rollback needs no network.

Only the files that the update replaced or deleted are kept, as hard links where that is possible.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.files.releases.models import Piece, Release
from app.files.releases.switch import link_or_copy
from app.jobs.running.context import JobContext
from app.jobs.running.workspace import remove_tree
from app.results.policy import FileState
from app.results.publish import flush_tree, stamps_below


def versions_folder(settings: Settings, release: Release) -> Path:
    return settings.parts_dir / "previous" / str(release.seq)


def folder_for_installed(settings: Settings, release: Release) -> Path:
    """The same in every attempt at replacing the version that is in the release's folder."""
    return versions_folder(settings, release) / f"{release.installed_at:%Y%m%d%H%M%S%f}"


def keep_files(context: JobContext, release: Release, paths: Iterable[str]) -> None:
    folder = folder_for_installed(context.settings, release)
    # What an earlier attempt kept stays: the release's folder may hold the new version by now.
    new = [path for path in paths if not os.path.lexists(folder / path)]
    for path in new:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        draft = folder.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        link_or_copy(context, release.root / path, draft)
        draft.rename(folder / path)
    if new:
        flush_tree(folder, new)


def remember_installed(session: Session, settings: Settings, release: Release) -> None:
    """Make the installed version the previous one, just before its pieces are replaced."""
    pieces = select(Piece.__table__).filter_by(release_seq=release.seq, held_in=None)
    folder = folder_for_installed(settings, release)
    rows = [row._asdict() for row in session.execute(pieces)]
    release.previous = {"recipe": release.recipe, "pieces": rows, "folder": str(folder)}
    release.previous_size = sum(FileState(stamp).size for stamp in stamps_below(folder).values())


def is_made_of(release: Release, piece_ids: set[str]) -> bool:
    """Whether these are the previous version's pieces."""
    return piece_ids == {piece["id"] for piece in (release.previous or {}).get("pieces", ())}


def bring_back_pieces(session: Session, release: Release, previous: dict[str, Any]) -> None:
    """Those that the update dropped wait in the kept folder, as an update's own pieces would."""
    known = set(session.scalars(select(Piece.id).filter_by(release_seq=release.seq)))
    held = {"held_in": previous["folder"], "job_id": None}
    if dropped := [piece | held for piece in previous["pieces"] if piece["id"] not in known]:
        session.execute(insert(Piece), dropped)


def discard_older(settings: Settings, release: Release) -> None:
    """An update that is under way may be filling the installed version's folder."""
    wanted = {Path(release.previous["folder"])} if release.previous else set()
    if release.update:
        wanted.add(folder_for_installed(settings, release))
    for folder in set(versions_folder(settings, release).glob("*")) - wanted:
        remove_tree(folder)

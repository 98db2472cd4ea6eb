"""Keeps the version that an update replaces, so that a rollback needs no network.

Only the files that the update replaced or deleted are kept, as hard links where that is possible.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.files.releases.models import Artifact, Release
from app.files.releases.switch import link_or_copy
from app.jobs.running.context import JobContext
from app.jobs.running.workspace import remove_tree
from app.results.policy import FileState
from app.results.publish import flush_tree, stamps_below


def versions_folder(settings: Settings, release: Release) -> Path:
    return settings.parts_dir / "previous" / str(release.seq)


def _backup_folder(settings: Settings, release: Release) -> Path:
    """For the installed version. It is the same in every attempt at replacing that version."""
    return versions_folder(settings, release) / f"{release.installed_at:%Y%m%d%H%M%S%f}"


def keep_files(context: JobContext, release: Release, paths: Iterable[str]) -> None:
    folder = _backup_folder(context.settings, release)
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
    """Make the installed version the previous one, just before its artifacts are replaced."""
    installed = select(Artifact.__table__).filter_by(release_seq=release.seq, held_in=None)
    folder = _backup_folder(settings, release)
    rows = [row._asdict() for row in session.execute(installed)]
    release.previous = {"recipe": release.recipe, "pieces": rows, "folder": str(folder)}
    release.previous_size = sum(FileState(stamp).size for stamp in stamps_below(folder).values())


def artifacts(release: Release) -> list[Artifact]:
    """The previous version's, as new rows that are held in its backup folder."""
    if not (previous := release.previous):
        return []
    held = {"held_in": previous["folder"], "job_id": None}
    return [Artifact(**row | held) for row in previous["pieces"]]


def discard_older(settings: Settings, release: Release) -> None:
    wanted = {Path(release.previous["folder"])} if release.previous else set()
    if release.update:  # It may be backing up the installed version right now.
        wanted.add(_backup_folder(settings, release))
    for folder in set(versions_folder(settings, release).glob("*")) - wanted:
        remove_tree(folder)

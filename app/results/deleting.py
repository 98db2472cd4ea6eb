"""Deletes saved files, but none that was found or edited, or that another source has too."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from app.core.db import Database
from app.core.errors import from_os_error
from app.results import record
from app.results.models import SavedSource
from app.results.policy import is_unchanged
from app.results.publish import FOLDER, Check, fingerprint, writable
from app.results.record import Saved, Source


def deletable(
    connection: Connection,
    files: Sequence[Saved],
    source_ids: Collection[int],
    check: Check = lambda: None,
    *,
    thorough: bool = True,
) -> list[Saved]:
    """Those of the files that may go with these sources, with each folder after its content."""
    rows = record.rows_at(connection, [file.path for file in files])
    # Whatever lies behind a link that has taken a folder's place is not ours.
    replaced_folders = tuple(
        f"{file.path}/" for file in files if file.state.is_folder and os.path.islink(file.path)
    )
    return [
        file
        for file in sorted({file.path: file for file in files}.values(), reverse=True)
        if file.is_ours
        and all(row.source_id in source_ids for row in rows[file.path])
        and not file.path.startswith(replaced_folders)
        and is_unchanged(file.path, file.state, check, thorough=thorough)
    ]


def deletable_of(
    connection: Connection, sources: Sequence[Source], *, thorough: bool
) -> list[Saved]:
    files = [file for source in sources for file in record.files_of(connection, source)]
    return deletable(connection, files, {source.id for source in sources}, thorough=thorough)


def unlink_all(paths: Sequence[str]) -> None:
    with writable(map(os.path.dirname, paths)):
        for path in paths:
            if fingerprint(path) == FOLDER:
                with suppress(OSError):  # The user has something in it.
                    os.rmdir(path)
            else:
                Path(path).unlink(missing_ok=True)


def delete_sources(db: Database, sources: Sequence[Source]) -> list[Saved]:
    """Return what was deleted. The rows go last, so after a crash the same call finishes."""
    for folder in {source.folder for source in sources}:
        db.drives.require(folder)
    ids = {source.id for source in sources}
    with db.engine.connect() as connection:
        doomed = deletable_of(connection, sources, thorough=True)
    _delete(doomed, {source.id: source.folder for source in sources})
    with db.write(durable=True) as session:
        record.drop_sources(session.connection(), sorted(ids))
    return [file for file in doomed if not file.state.is_folder]


def delete_file(db: Database, path: str) -> bool:
    """One file that the user has pointed at. False if it is not ours to delete."""
    db.drives.require(path)
    with db.engine.connect() as connection:
        rows = record.rows_at(connection, [path])[path]
        ids = {row.source_id for row in rows}
        sources = record.sources_where(connection, SavedSource.id.in_(ids))
        is_installed = any(source.job_id is None for source in sources)
        doomed = [] if is_installed else deletable(connection, rows, ids)
    if doomed:
        _delete(doomed, {source.id: source.folder for source in sources})
        with db.write(durable=True) as session:
            record.drop_paths(session.connection(), [path])
    return bool(doomed)


def _delete(files: Sequence[Saved], output_folders: dict[int, str]) -> None:
    try:
        unlink_all([file.path for file in files])
    except OSError as error:
        raise from_os_error(error) from None
    _remove_emptied({(os.path.dirname(f.path), output_folders[f.source_id]) for f in files})


def _remove_emptied(folders: Iterable[tuple[str, str]]) -> None:
    """Each folder, and those above it, as far as its output folder, which stays."""
    for folder, output_folder in sorted(folders, reverse=True):
        with suppress(OSError):
            while folder.startswith(os.path.join(output_folder, "")):
                os.rmdir(folder)
                folder = os.path.dirname(folder)

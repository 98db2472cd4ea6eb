"""Backs the SQLite database up, and restores a backup into SQLite or PostgreSQL."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from app.core import postgresql, relocation, sqlite_files
from app.core.db import Database, known_revisions, open_database
from app.core.errors import InputError, TuglineError
from app.core.settings import Settings, absolute
from app.files.releases.merging import merge_releases
from app.follows.seen import merge_episodes
from app.jobs.lane import load
from app.jobs.store import JobStore
from app.lanes import REGISTRY
from app.results.merging import merge_record
from app.runtime.discovery import sole_service


def back_up(settings: Settings, file: str | os.PathLike[str], overwrite: bool = False) -> Path:
    database, target = settings.sqlite_file, absolute(Path(file))
    if database is None:
        raise InputError("The database is PostgreSQL: use pg_dump, as the manual's Backups shows")
    if not database.exists():
        raise InputError(f"There is no database at {database} yet")
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} must be a file in a folder that exists")
    if target.exists() and target.samefile(database):
        raise InputError(f"{target} is the database itself")
    if target.exists() and not overwrite:
        raise InputError(f"{target} exists. Choose another name, or pass --overwrite")
    try:
        sqlite_files.copy_whole(database, target)
    except sqlite3.Error as error:
        raise TuglineError("BACKUP_FAILED", f"Could not back {database} up: {error}") from None
    return target


def restore(settings: Settings, file: str | os.PathLike[str]) -> Path | None:
    """Return where the database that was replaced is kept, if there was one."""
    database, backup = settings.sqlite_file, absolute(Path(file))
    if not backup.is_file():
        raise InputError(f"There is no file {backup}")
    with sole_service(settings):
        if database is None:
            _restore_into_postgresql(settings, backup)
            return None
        if sqlite_files.is_in_use(database):
            message = f"Another process is using {database}. Stop every part of Tugline first."
            raise TuglineError("ALREADY_RUNNING", message)
        database.parent.mkdir(parents=True, exist_ok=True)
        draft = database.with_name(f"{database.name}.restoring")
        try:
            _copy_checked(backup, draft)
            kept = _set_aside(database, settings.home)
            draft.replace(database)
        finally:
            draft.unlink(missing_ok=True)
        relocation.forget_place(settings.home)  # The backup may come from another folder.
        if kept:
            _keep_saved_files(settings, kept)
    return kept


@contextmanager
def leaving_one_file(settings: Settings) -> Iterator[None]:
    """On exit, merges SQLite's log into the database, so that the one file can be copied."""
    try:
        yield
    finally:
        if settings.sqlite_file:
            sqlite_files.fold_log(settings.sqlite_file)


def _keep_saved_files(settings: Settings, replaced: Path) -> None:
    """Files that were saved since the backup are still ours. A damaged database is skipped."""
    replaced_url = {"database_url": f"sqlite:///{replaced}"}
    with (
        suppress(DBAPIError),
        closing(Database(settings.model_copy(update=replaced_url))) as newer,
        closing(open_database(settings)) as restored,
        restored.write(durable=True) as session,
        newer.engine.connect() as connection,
    ):
        merge_record(connection, session.connection())
        merge_episodes(connection, session.connection())
        merge_releases(connection, session.connection())


def _restore_into_postgresql(settings: Settings, backup: Path) -> None:
    with (
        closing(Database(settings)) as target,
        tempfile.TemporaryDirectory(dir=settings.home, prefix="restoring-") as folder,
    ):
        draft = Path(folder, "tugline.db")
        _copy_checked(backup, draft)
        as_sqlite = settings.model_copy(update={"database_url": f"sqlite:///{draft}"})
        # With this home, the copy that a migration keeps is thrown away with the draft.
        with closing(Database(as_sqlite.model_copy(update={"home": draft.parent}))) as source:
            source.migrate()
        relocation.forget_place(settings.home)  # The backup may come from another folder.
        open_database(as_sqlite).close()
        target.migrate()
        with target.engine.begin() as connection:
            postgresql.copy_from_sqlite(draft, connection)
        load("app.fics.recs.library:index_missing")(JobStore(target, settings, REGISTRY))


def _copy_checked(backup: Path, draft: Path) -> None:
    try:
        sqlite_files.copy_whole(backup, draft)
        revision = sqlite_files.checked_revision(draft)
        with closing(sqlite3.connect(draft)) as copy, copy:
            copy.execute("DELETE FROM heartbeats")  # Those processes do not use this copy.
    except sqlite3.Error as error:
        reason = "it is not Tugline's" if "no such" in str(error) else error
        raise InputError(f"Cannot restore {backup}: {reason}. Nothing was changed.") from None
    if revision not in known_revisions():
        raise InputError(f"{backup} is from a newer Tugline. Upgrade first; nothing was changed.")


def _set_aside(database: Path, home: Path) -> Path | None:
    """Copies the bytes, since it may be damaged. Its log would corrupt the restored file."""
    kept = sqlite_files.kept_copy(home, "replaced") if database.exists() else None
    for suffix in ("", "-wal") if kept else ():
        if os.path.exists(f"{database}{suffix}"):
            with open(shutil.copy(f"{database}{suffix}", f"{kept}{suffix}"), "rb") as copy:
                os.fsync(copy.fileno())
    for suffix in ("-wal", "-shm"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    return kept

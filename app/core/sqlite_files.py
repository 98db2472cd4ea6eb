"""The SQLite database as a file: copying it whole, checking a copy, and folding its log in."""

import os
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from app.core.errors import TuglineError
from app.core.machine import is_known_dead, process_id

OLDEST_VERSION = (3, 35)  # RETURNING
BUSY_TIMEOUT_S = 30

_DRAFT = ".tugline-backup+"
_DRAFT_IS_STALE_S = 86400
_PAGES_AT_ONCE = 2000


def check_library() -> None:
    if sqlite3.sqlite_version_info < OLDEST_VERSION:
        raise TuglineError(
            "SQLITE_TOO_OLD",
            f"This Python has SQLite {sqlite3.sqlite_version}, and Tugline needs 3.35 or newer. "
            "Use a newer Python build, or PostgreSQL through TUGLINE_DATABASE_URL.",
        )


def copy_whole(source: Path, target: Path) -> None:
    """Copy a consistent snapshot, even during writes, to a file that only its owner can read."""
    _remove_abandoned_drafts(target.parent)
    prefix = f"{_DRAFT}{process_id().replace('/', '+')}+"
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=prefix)
    os.close(descriptor)
    try:
        with closing(_open(source)) as original:
            original.execute("VACUUM INTO ?", [draft])  # This leaves out the unused pages.
        with open(draft, "rb") as written:
            os.fsync(written.fileno())
        os.replace(draft, target)
    finally:
        for suffix in ("", "-wal", "-shm", "-journal"):
            Path(draft + suffix).unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A backup that was killed leaves its draft, which is named after its process."""
    for draft in folder.glob(f"{_DRAFT}*+*+*+*"):
        with suppress(OSError, ValueError):
            is_old = time.time() - draft.stat().st_mtime > _DRAFT_IS_STALE_S
            if is_old or is_known_dead("/".join(draft.name.split("+")[1:-1])):
                draft.unlink()


def allow_shrinking(connection: sqlite3.Connection) -> None:
    """Turn on auto-vacuum. That rewrites the file, so call it when nothing else runs."""
    with suppress(sqlite3.OperationalError):  # With no room for that, the file only stays large.
        if not connection.execute("PRAGMA auto_vacuum").fetchone()[0]:
            connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")


def shrink(path: Path) -> bool:
    """Give some unused pages back to the disk. False when there are no more to give."""
    with closing(_open(path)) as connection:
        before = connection.execute("PRAGMA freelist_count").fetchone()
        connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
        return bool(connection.execute("PRAGMA freelist_count").fetchone() < before)


def checked_revision(path: Path) -> str:
    """The schema's revision. Raises `sqlite3.Error` for a damaged or foreign file."""
    with closing(_open(path)) as connection:
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError("it is damaged")
        connection.execute("SELECT id, dedupe_key FROM jobs LIMIT 1")
        (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
        return str(revision)


def fold_log(path: Path, timeout_s: float = 2) -> None:
    """Checkpoint the write-ahead log, which a killed process leaves behind."""
    with suppress(sqlite3.Error), closing(_open(path, timeout_s)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def is_in_use(path: Path) -> bool:
    try:
        with closing(_open(path, timeout_s=0.5)) as connection:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        return "locked" in str(error)
    return False


def kept_copy(home: Path, label: str) -> Path:
    """A new name in the home's `backups` folder."""
    folder = home / "backups"
    folder.mkdir(exist_ok=True, mode=0o700)
    return folder / f"{label}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db"


def _open(path: Path, timeout_s: float = BUSY_TIMEOUT_S) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=timeout_s, uri=True)

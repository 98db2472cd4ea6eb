"""Whether anything can be written."""

import os
import tempfile

from sqlalchemy.exc import DBAPIError

from app.core.db import unavailable
from app.jobs.limits.pacing import lock_gate
from app.jobs.store import JobStore


def why_unwritable(store: JobStore) -> str | None:
    """Tries it, since free room says nothing of quotas, permissions or a read-only mount."""
    settings = store.settings
    for path in (settings.home, settings.parts_dir, settings.output_dir):
        folder = next(found for found in (path, *path.parents) if os.path.lexists(found))
        try:
            with tempfile.TemporaryFile(dir=folder, prefix=".tugline-") as trial:
                os.write(trial.fileno(), b"\1")
        except OSError as error:
            return f"Cannot write to {folder}: {error.strerror}"
    try:
        with store.db.write() as session:
            lock_gate(session, "health").turn += 1
    except DBAPIError as error:
        return unavailable(error).message
    return None

"""Carries the record of saved files over a restore, which brings back no earlier files."""

from sqlalchemy import Connection, delete, insert, select

from app.results import owners, record
from app.results.models import Owner, SavedFile, SavedSource
from app.results.record import Source


def merge_record(newer: Connection, restored: Connection) -> None:
    """Where both know a source or a path, the newer database is the one that matches the disk."""
    for row in newer.execute(select(SavedSource.__table__).order_by(SavedSource.id)):
        source = Source(**row._mapping)
        files = newer.execute(select(SavedFile.__table__).filter_by(source_id=source.id)).all()
        if record.store_source(restored, source):
            restored.execute(delete(SavedFile).filter_by(source_id=source.id))
        digests = {file.path: file.digest for file in files}
        at_paths = record.rows_at(restored, list(digests))
        outdated = [p for p, rows in at_paths.items() if rows[0].state.digest != digests[p]]
        record.drop_paths(restored, outdated)
        copies = [file._asdict() | {"source_id": source.id} for file in files]
        for copy in copies:
            del copy["id"]
        if copies:
            restored.execute(insert(SavedFile), copies)
    owners.add_owners(
        restored, [(row.job_id, row.owner) for row in newer.execute(select(Owner.__table__))]
    )

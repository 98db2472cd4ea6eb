"""`--keep-last` and `--keep-days`: deletes a follow's older items.

The transaction that saves an item, or completes a check, only asks for a clean-up. Files are
deleted after that commit, and an item is marked last, so a killed clean-up is safe to repeat.
"""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import select, update

from app.core.db import Database
from app.follows.models import Follow, ItemStatus, SeenItem
from app.follows.records import check_key, checked_by
from app.follows.selection import newest_first, oldest_kept
from app.jobs.faults import contained
from app.jobs.models import Job
from app.jobs.store import JobStore
from app.results import owners, record
from app.results.deleting import delete_sources
from app.results.models import SavedSource

log = logging.getLogger(__name__)

_ASKED = select(Follow.id, Follow.options, Follow.cleanups_asked).where(Follow.cleanups_asked > 0)


def expired(rows: Sequence[SeenItem], options: Mapping[str, Any], now: datetime) -> list[SeenItem]:
    """Only saved items count towards `keep_last`, so one that fails pushes no other out."""
    ordered = newest_first(rows)
    saved = [row for row in ordered if row.status is ItemStatus.SAVED]
    kept = saved[: options.get("keep_last")]
    if oldest := oldest_kept(options, now):
        is_newest_unsafe = bool(ordered) and ordered[0].status is ItemStatus.QUEUED
        # A day alone, which is all that some sites give, lasts until its end.
        recent = [row for row in kept if (row.published or row.ordered_at).date() >= oldest.date()]
        kept = recent or kept[: int(is_newest_unsafe)]
    return sorted(set(saved) - set(kept), key=lambda row: row.ordered_at)


def clean_up(store: JobStore, job: Job) -> None:
    """Runs as each job is tidied: by its worker, by a waiting command, and by the reconciler."""
    if not (job.parent_id or checked_by(job)):
        return
    db = store.db
    with db.engine.connect() as connection:
        follows = connection.execute(_ASKED).all()
    for follow_id, options, asked in follows:
        with contained(job, "delete a follow's older items after"):
            items = select(SeenItem).filter_by(follow_id=follow_id)
            items = items.where(SeenItem.status.in_((ItemStatus.SAVED, ItemStatus.QUEUED)))
            with db.read() as session:
                rows = session.scalars(items).all()
            for row in expired(rows, options, db.now()):
                _delete(db, row)
            with db.write() as session:
                same = update(Follow).filter_by(id=follow_id, cleanups_asked=asked)
                session.execute(same.values(cleanups_asked=0))


def _delete(db: Database, row: SeenItem) -> None:
    """Files that a playlist, another follow or the user's own command also wants stay."""
    leaving = {check_key(row.follow_id), *row.jobs.values()}
    with db.engine.connect() as connection:
        wanted_by = owners.owners_of(connection, list(row.jobs))
        sources = record.sources_where(connection, SavedSource.job_id.in_(row.jobs))
    if not all(wanted_by[source.job_id or ""] for source in sources):
        return  # The check that queued it has yet to record the owners, and will ask again.
    for file in delete_sources(db, [s for s in sources if wanted_by[s.job_id or ""] <= leaving]):
        log.info("Deleted %s, which its follow no longer keeps", file.path)
    with db.write() as session:
        for job_id in row.jobs:
            owners.drop_owners(session.connection(), job_id, leaving)
        same = update(SeenItem).filter_by(follow_id=row.follow_id, key=row.key)
        session.execute(same.values(status=ItemStatus.DELETED))

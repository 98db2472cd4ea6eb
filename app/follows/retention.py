"""`--keep-last` and `--keep-days`: deletes a follow's older items.

The transaction that saves an item, or completes a check, only asks for a clean-up. Files are
deleted after that commit, and an item is marked last, so a killed clean-up is safe to repeat.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import select, update

from app.core.db import Database
from app.follows.models import Follow, ItemStatus, SeenItem
from app.follows.records import check_key, checked_by
from app.follows.selection import episodes_of, oldest_kept
from app.jobs.faults import contained
from app.jobs.models import Job
from app.jobs.store import JobStore
from app.results import owners, record
from app.results.deleting import delete_sources
from app.results.models import SavedSource

log = logging.getLogger(__name__)

_ASKED = select(Follow.id, Follow.folder, Follow.options, Follow.cleanups_asked).where(
    Follow.cleanups_asked > 0
)


def expired(rows: Sequence[SeenItem], options: Mapping[str, Any], now: datetime) -> list[SeenItem]:
    """Only episodes that are saved whole count, so one that fails pushes no other out."""
    episodes = episodes_of(rows)
    saved = [each for each in episodes if all(row.status is ItemStatus.SAVED for row in each)]
    kept = saved[: options.get("keep_last")]
    if oldest := oldest_kept(options, now):
        lacks_newest = episodes[:1] != saved[:1]
        # Whole days are compared, since some sites give no time.
        recent = [e for e in kept if (e[0].published or e[0].ordered_at).date() >= oldest.date()]
        # The last saved episode stays for as long as a newer one is still being fetched.
        kept = recent or (kept[:1] if lacks_newest else [])
    staying = {row.key for episode in kept for row in episode}
    return [row for episode in reversed(saved) for row in episode if row.key not in staying]


def clean_up(store: JobStore, completed: Sequence[Job]) -> None:
    """Runs after jobs complete: in their worker, in a waiting command, and in the reconciler."""
    job = next((job for job in completed if job.parent_id or checked_by(job)), None)
    if job is None:
        return
    db = store.db
    with db.engine.connect() as connection:
        follows = connection.execute(_ASKED).all()
    for follow_id, folder, options, asked in follows:
        with contained(job, "delete a follow's older items after"):
            items = select(SeenItem).filter_by(follow_id=follow_id)
            items = items.where(SeenItem.status.in_((ItemStatus.SAVED, ItemStatus.QUEUED)))
            with db.read() as session:
                rows = session.scalars(items).all()
            for row in expired(rows, options, db.now()):
                _delete(db, row, folder)
            with db.write() as session:
                same = update(Follow).filter_by(id=follow_id, cleanups_asked=asked)
                session.execute(same.values(cleanups_asked=0))


def _delete(db: Database, row: SeenItem, folder: str) -> None:
    """Files that a playlist, another follow or the user's own command also wants stay."""
    leaving = {check_key(row.follow_id), *row.jobs.values()}
    with db.engine.connect() as connection:
        wanted_by = owners.owners_of(connection, list(row.jobs))
        sources = record.sources_where(connection, SavedSource.job_id.in_(row.jobs))
    if not all(wanted_by[source.job_id or ""] for source in sources):
        return  # The check that queued it has yet to record the owners, and will ask again.
    # With the follow's own folder, the emptied folders that `--name` made are removed too.
    unwanted = [replace(s, folder=folder) for s in sources if wanted_by[s.job_id or ""] <= leaving]
    for file in delete_sources(db, unwanted):
        log.info("Deleted %s, which its follow no longer keeps", file.path)
    with db.write() as session:
        for job_id in row.jobs:
            owners.drop_owners(session.connection(), job_id, leaving)
        same = update(SeenItem).filter_by(follow_id=row.follow_id, key=row.key)
        session.execute(same.values(status=ItemStatus.DELETED))

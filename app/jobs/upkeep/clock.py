"""Ends the waits that were set before the clock was put back, which would last that much longer."""

from datetime import timedelta

from sqlalchemy import exists, select, update

from app.core.db import Database
from app.jobs.models import BusyHost, Hold, Job

TOLERANCE = timedelta(minutes=1)

# For each kind of wait, the columns that say when it began and when it ends.
_WAITS = (
    (Job, Job.updated_at, Job.next_attempt_after),
    (BusyHost, BusyHost.slowed_at, BusyHost.held_until),
    (Hold, Hold.started_at, Hold.ends_at),
)


def end_waits_from_the_future(db: Database) -> None:
    now = db.now()
    for model, began, ends in _WAITS:
        from_the_future = began > now + TOLERANCE, ends > now
        with db.engine.connect() as connection:
            is_any = connection.scalar(select(exists().where(*from_the_future)))
        if is_any:
            with db.write() as session:
                ended = update(model).where(*from_the_future).values({began: now, ends: now})
                session.connection().execute(ended)

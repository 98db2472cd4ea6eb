"""Opens the job store, with the lanes and the notices plugged in."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from sqlalchemy.orm import Session, configure_mappers

from app.core.db import Database, open_database
from app.core.settings import Settings
from app.follows.seen import note_finished_jobs
from app.jobs.kind import kind_of
from app.jobs.lane import load
from app.jobs.models import Job
from app.jobs.store import JobStore, Listener
from app.lanes import REGISTRY, load_kinds

_shared: dict[tuple[object, ...], Database] = {}


def share_store(settings: Settings) -> JobStore:
    """For a supervisor: the parts that it forks open this engine, with all that it has compiled."""
    _shared[_where(settings)] = open_database(settings)
    return open_store(settings)


def _where(settings: Settings) -> tuple[object, ...]:
    return settings.home, settings.database_url, settings.lease_s


def open_store(settings: Settings) -> JobStore:
    def tell_its_lane(session: Session, job: Job) -> None:
        kind_of(store, job.kind).on_finished(session, job)

    def for_each(listener: Callable[[Session, Job], None]) -> Listener:
        def listen(session: Session, jobs: Sequence[Job]) -> None:
            for job in jobs:
                listener(session, job)

        return listen

    listeners: list[Listener] = [for_each(tell_its_lane), partial(note_finished_jobs, REGISTRY)]
    if settings.webhook_url:
        listeners.append(for_each(load("app.notices.webhook:record_finished")))
    if settings.notify_urls:
        listeners.append(for_each(load("app.notices.sending:record_finished")))
    db = _shared.get(_where(settings)) or open_database(settings)
    store = JobStore(db, settings, REGISTRY, listeners)
    return store


def preload_kinds(queues: Collection[str]) -> None:
    """Import now what a worker's children will need, so that they share it and start at once."""
    load_kinds(queues)
    for lane in REGISTRY.lanes.values():
        if lane.after_jobs:
            load(lane.after_jobs)
    configure_mappers()

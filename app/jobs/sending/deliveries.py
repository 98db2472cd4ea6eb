"""The engine's view of the broker. `tasks` implements it with Celery."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import BindParameter, bindparam, select, update
from sqlalchemy.orm import Session, aliased

from app.core.bulk import among
from app.jobs.models import WITH_ITS_PARTS, Dependency, Job

_callback = aliased(Job)
_IDS: BindParameter[str] = bindparam("ids")
_STAMP = update(Job).where(among(Job.id, _IDS))
_TICKETS = (
    select(Job.id, Job.kind, _callback.id, _callback.kind)
    .outerjoin(Dependency, Dependency.download_job_id == Job.id)
    .outerjoin(
        _callback, (_callback.id == Dependency.extract_job_id) & _callback.finished_at.is_(None)
    )
    .where(among(Job.id, _IDS))
)


class BrokerUnavailable(Exception):
    """Harmless to a job: the reconciler sends its message when the broker is back."""


@dataclass(frozen=True)
class Ticket:
    job_id: str
    kind: str


@dataclass(frozen=True)
class Delivery:
    """One job's message or, with a callback, a chord's."""

    stamp: int | None  # A message without one can claim its job at any time.
    jobs: tuple[Ticket, ...]
    callback: Ticket | None = None


class Message(Protocol):
    """A Celery signature: one task, or a chord."""

    def delay(self) -> object: ...


class Dispatcher(Protocol):
    """Every method raises `BrokerUnavailable` rather than wait for a broker that is down."""

    def messages(self, deliveries: Sequence[Delivery]) -> AbstractContextManager[Iterable[Message]]:
        """For a caller that sends them itself, inside the block."""

    def send(self, deliveries: Sequence[Delivery]) -> None: ...

    def queued_job_ids(self, queue: str) -> set[str]: ...

    def close(self) -> None: ...


def plan_deliveries(
    session: Session, job_ids: Sequence[str], stamp: int, runtime: str | None
) -> list[Delivery]:
    """Stamp the jobs. Commit before sending the result."""
    connection = session.connection()
    connection.execute(_STAMP, {"ids": job_ids, "sent_stamp": stamp, "runtime": runtime})
    deliveries = deliveries_of(session, job_ids, stamp)
    if callbacks := [delivery.callback.job_id for delivery in deliveries if delivery.callback]:
        connection.execute(
            _STAMP, {"ids": callbacks, "sent_stamp": WITH_ITS_PARTS, "runtime": runtime}
        )
    return deliveries


def deliveries_of(session: Session, job_ids: Sequence[str], stamp: int) -> list[Delivery]:
    """In order. Parts of one extraction become a chord, with that extraction as its callback."""
    tickets: dict[str, Ticket] = {}
    callbacks: dict[str, Ticket] = {}
    for job_id, kind, *callback in session.connection().execute(_TICKETS, {"ids": job_ids}):
        tickets[job_id] = Ticket(job_id, kind)
        if callback[0]:
            callbacks[job_id] = Ticket(*callback)
    groups: dict[Ticket | str, list[Ticket]] = defaultdict(list)
    for job_id in job_ids:
        if job_id in tickets:
            groups[callbacks.get(job_id, job_id)].append(tickets[job_id])
    return [
        Delivery(stamp, tuple(group), key if isinstance(key, Ticket) else None)
        for key, group in groups.items()
    ]

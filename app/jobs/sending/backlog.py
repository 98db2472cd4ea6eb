"""Reads which jobs wait and which are in flight, in a time that does not grow with the backlog."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    bindparam,
    exists,
    func,
    null,
    select,
    true,
)

from app.core.db import StorableText
from app.jobs.limits.readiness import IS_UNBLOCKED, JOBS, is_open_to
from app.jobs.models import IS_QUEUED, WITH_ITS_PARTS, BusyHost, Dependency, Status, stamp_at
from app.jobs.sending.choice import HostQueue, InFlightJob

# With more hosts waiting than this, each look takes the next so many.
MOST_HOSTS = 64

_job = JOBS.c
_queue = bindparam("queue", type_=StorableText)


class Head(NamedTuple):
    """One of a host's next jobs."""

    id: str
    kind: str
    is_part: bool
    was_stopped: bool  # By an error, a pause or a rescue.


class _Statements(NamedTuple):
    in_flight: Executable
    last_sent: Executable
    top: Executable
    host_queues: Executable
    heads: Executable
    length: Executable


@cache
def _statements(is_private: bool) -> _Statements:
    """Built once, since building one costs more than running it."""
    is_ours = _job.runtime == bindparam("runtime") if is_private else _job.runtime.is_(None)
    # Shared workers take any job, also one that a command has left behind.
    waits: tuple[Any, ...] = (IS_QUEUED, _job.queue == _queue, is_ours if is_private else true())
    level = (*waits, _job.priority == bindparam("priority"))

    ours = _job.queue == _queue, is_ours
    # A batch takes one slot, so it counts as one job.
    running = (
        select(func.min(_job.id), _job.host, func.max(_job.priority), null(), _job.started_at)
        .add_columns(func.max(_job.bytes_done))
        .where(*ours, _job.status == Status.IN_PROGRESS)
        .group_by(_job.worker, _job.started_at, _job.host)
    )
    facts = _job.id, _job.host, _job.priority, _job.sent_stamp, _job.started_at, _job.bytes_done
    sent = select(*facts).where(*ours, _job.status == Status.PENDING)
    sent = sent.where(_job.sent_stamp > WITH_ITS_PARTS)
    top = select(_job.priority).where(*waits, _job.priority < bindparam("below"))

    def next_host(condition: ColumnElement[bool]) -> Any:
        following = select(_job.host).where(*level, condition).order_by(_job.host)
        return following.limit(1).correlate_except(JOBS).scalar_subquery().label("name")

    # Steps from host to host along the index, without reading the jobs in between.
    hosts = select(next_host(_job.host >= bindparam("host"))).cte("hosts", recursive=True)
    hosts = hosts.union_all(
        select(next_host(_job.host > hosts.c.name)).where(hosts.c.name.is_not(None))
    )
    name = hosts.c.name
    in_order = _job.turn, _job.seq
    first = select(_job.turn).where(*level, _job.host == name, IS_UNBLOCKED).order_by(*in_order)
    last = select(func.max(_job.started_at)).where(_job.host == name)
    host_queues = select(
        name,
        first.limit(1).correlate(hosts).scalar_subquery(),
        last.correlate(hosts).scalar_subquery(),
        exists().where(BusyHost.host == name, BusyHost.gap_s > 0).correlate(hosts),
    ).where(name.is_not(None), is_open_to(_queue, name))
    is_part = exists().where(Dependency.download_job_id == _job.id)
    heads = select(_job.id, _job.kind, is_part, _job.note.is_not(None))
    heads = heads.where(*level, _job.host == bindparam("host"), IS_UNBLOCKED)
    its_own = select(_job.seq).where(*level, _job.host == bindparam("host"))
    return _Statements(
        running.union_all(sent),
        sent.with_only_columns(_job.seq).offset(bindparam("count")).limit(1),
        top.order_by(_job.priority.desc()).limit(1),
        host_queues.limit(MOST_HOSTS),
        heads.order_by(*in_order).limit(bindparam("most")).with_for_update(skip_locked=True),
        select(func.count()).select_from(its_own.limit(bindparam("most")).subquery()),
    )


class Backlog:
    """One queue's jobs, for shared workers or for one private runtime."""

    def __init__(self, queue: str, runtime: str | None) -> None:
        self._statements = _statements(runtime is not None)
        self._scope = {"queue": queue, "runtime": runtime}
        self._from_host = ""

    def in_flight(self, connection: Connection) -> list[InFlightJob]:
        rows = connection.execute(self._statements.in_flight, self._scope)
        return [
            InFlightJob(id_, host, priority, sent is None, sent or stamp_at(started), done)
            for id_, host, priority, sent, started, done in rows
        ]

    def has_sent_more_than(self, connection: Connection, count: int) -> bool:
        found = connection.scalar(self._statements.last_sent, self._scope | {"count": count})
        return found is not None

    def next_priority(self, connection: Connection, below: int = 2**31 - 1) -> int | None:
        found: int | None = connection.scalar(self._statements.top, self._scope | {"below": below})
        return found

    def by_priority(
        self, connection: Connection, now: datetime
    ) -> Iterator[tuple[int, list[HostQueue]]]:
        """Highest first, and only where some job is ready."""
        priority = self.next_priority(connection)
        while priority is not None:
            if host_queues := self._at(connection, priority, now):
                yield priority, host_queues
            priority = self.next_priority(connection, priority)

    def heads(self, connection: Connection, priority: int, host: str, most: int) -> list[Head]:
        parameters = {"priority": priority, "host": host, "most": most}
        rows = connection.execute(self._statements.heads, self._scope | parameters).all()
        return [Head(*row) for row in rows]

    def length(self, connection: Connection, priority: int, host: str, most: int) -> int:
        """How many of the host's jobs wait, counted no further than `most`."""
        parameters = {"priority": priority, "host": host, "most": most}
        return int(connection.scalar(self._statements.length, self._scope | parameters) or 0)

    def _at(self, connection: Connection, priority: int, now: datetime) -> list[HostQueue]:
        host_queues: dict[str, HostQueue] = {}
        for start in dict.fromkeys([self._from_host, ""]):
            level = {"priority": priority, "host": start, "now": now}
            rows = connection.execute(self._statements.host_queues, self._scope | level).all()
            for host, turn, started, is_slowed in rows:
                if turn is not None:
                    since = max(turn, stamp_at(started) if started else 0)
                    host_queues[host] = HostQueue(host, since, is_slowed)
            self._from_host = rows[-1][0] if len(rows) == MOST_HOSTS else ""
            if self._from_host:
                break
        return list(host_queues.values())

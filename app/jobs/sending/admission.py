"""Fills a queue's free room. Redis stays short and first in, first out; SQL chooses what enters.

While one host has a queue to itself, a few messages are sent ahead, which keeps an archive's parts
in one chord. When a better job turns up they are withdrawn: their stamps are cleared, so they
claim nothing. Jobs that can run in batches are never sent ahead, since a running task takes them.
"""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import takewhile
from math import ceil
from typing import NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.jobs import transitions
from app.jobs.models import Job, stamp_at
from app.jobs.sending import choice
from app.jobs.sending.backlog import Backlog, Head
from app.jobs.sending.choice import HostQueue, InFlightJob
from app.jobs.sending.deliveries import Delivery, plan_deliveries
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats

log = logging.getLogger(__name__)

AHEAD = 32
PREEMPT_AFTER = timedelta(seconds=5)
_RECOUNT_SLOTS_EVERY_S = 2
_SMALLEST_SHARE = 8  # Sharing out less than an eighth of a batch costs more time than it saves.


class _Capacity(NamedTuple):
    slots: int
    for_a_host: int
    counted_at: float


class Admission:
    def __init__(self, store: JobStore, runtime: str | None = None) -> None:
        """`runtime` limits it to the jobs of one command's private workers."""
        self._store = store
        self.runtime = runtime
        self._backlogs: dict[str, Backlog] = {}
        self._capacities: dict[str, _Capacity] = {}

    def admit(self, queues: Iterable[str], *, only_if_low: bool = False) -> list[Delivery]:
        """Stamp the jobs that are to run next, and return their messages for the caller to send."""
        deliveries = []
        for queue in queues:
            if self._is_worth_a_look(queue, only_if_low):
                capacity = self._capacity(queue)
                with self._store.db.write() as session:
                    deliveries += self._fill(session, queue, capacity)
        return deliveries

    def next_batch(self, session: Session, last: Job, most: int) -> list[str]:
        """The jobs for the slot in which `last` has just completed, if it is still their turn."""
        if not self._store.registry.kinds[last.kind].batched:
            return []
        capacity, backlog = self._capacity(last.queue), self._backlog_of(last.queue)
        in_flight = backlog.in_flight(session.connection())
        level = next(self._waiting(session, last.queue, in_flight, capacity), None)
        if level is None or len(in_flight) >= capacity.slots:
            return []
        priority, waiting = level
        host = choice.in_turn(waiting, in_flight)[0]
        if host.name != last.host or host.is_slowed:
            return []
        # The last jobs are shared among the host's running tasks, so that they all end together.
        tasks = 1 + sum(job.host == host.name for job in in_flight)
        left = backlog.length(session.connection(), priority, host.name, most * tasks)
        share = max(ceil(left / tasks), most // _SMALLEST_SHARE)
        heads = backlog.heads(session.connection(), priority, host.name, share)
        fitting = takewhile(lambda head: self._is_batched(head) and head.kind == last.kind, heads)
        return [head.id for head in fitting]

    def preempt(self, queue: str) -> None:
        """Take a slot back from a host that has several, for one that has waited long for any."""
        db, backlog, slots = self._store.db, self._backlog_of(queue), self.slots(queue)
        now = db.now()
        with db.read() as session:
            in_flight = backlog.in_flight(session.connection())
            if sum(job.is_running for job in in_flight) < max(slots, 2):
                return
            priority, waiting = next(backlog.by_priority(session.connection(), now), (0, []))
            victim = choice.job_to_preempt(
                in_flight, slots, priority, waiting, stamp_at(now - PREEMPT_AFTER)
            )
            held = victim and session.scalar(select(Job).where(Job.id == victim.id))
        if held and held.lease_expires_at:
            with db.write() as session:
                if transitions.lock_if_free(session, held.id):
                    transitions.hand_back(
                        self._store, session, held, "It made way for another host"
                    )
                    log.info("%s made way for another host", held.name)

    def slots(self, queue: str) -> int:
        return self._capacity(queue).slots

    def _capacity(self, queue: str) -> _Capacity:
        """Of the live workers; before there are any, of the one that the settings would start."""
        known, settings = self._capacities.get(queue), self._store.settings
        if known is None or time.monotonic() - known.counted_at > _RECOUNT_SLOTS_EVERY_S:
            with self._store.db.read() as session:
                alive = [] if self.runtime else heartbeats.alive(session, self._store.db.now())
            workers = [row for row in alive if queue in row.queues and not row.private]
            slots = sum(row.concurrency for row in workers) or settings.concurrency(queue)
            machines = len({row.process.rpartition("/")[0] for row in workers}) or 1
            for_a_host = settings.host_connections * machines
            known = self._capacities[queue] = _Capacity(slots, for_a_host, time.monotonic())
        return known

    def _backlog_of(self, queue: str) -> Backlog:
        if queue not in self._backlogs:
            self._backlogs[queue] = Backlog(queue, self.runtime)
        return self._backlogs[queue]

    def _is_worth_a_look(self, queue: str, only_if_low: bool) -> bool:
        backlog, slots = self._backlog_of(queue), self.slots(queue)
        with self._store.db.engine.connect() as connection:
            if only_if_low and backlog.has_sent_more_than(connection, slots):
                return False
            return backlog.next_priority(connection) is not None

    def _is_batched(self, head: Head) -> bool:
        is_alone = head.is_part or head.was_stopped
        return self._store.registry.kinds[head.kind].batched and not is_alone

    def _waiting(
        self, session: Session, queue: str, in_flight: list[InFlightJob], capacity: _Capacity
    ) -> Iterator[tuple[int, list[HostQueue]]]:
        """The hosts that could use another slot, by priority."""
        backlog, limits = self._backlog_of(queue), (capacity.slots, capacity.for_a_host)
        for priority, waiting in backlog.by_priority(session.connection(), self._store.db.now()):
            if allowed := [h for h in waiting if choice.allowance(h, in_flight, *limits) > 0]:
                yield priority, allowed

    def _fill(self, session: Session, queue: str, capacity: _Capacity) -> list[Delivery]:
        store, connection, backlog = self._store, session.connection(), self._backlog_of(queue)
        now, slots = store.db.now(), capacity.slots
        is_rate_limited = store.is_rate_limited(queue)
        in_flight = backlog.in_flight(connection)

        level = next(levels := self._waiting(session, queue, in_flight, capacity), None)
        if level and not is_rate_limited and (behind := choice.overtaken(in_flight, slots, *level)):
            withdraw(session, [job.id for job in behind])
            in_flight = [job for job in in_flight if job not in behind]
            level = next(levels := self._waiting(session, queue, in_flight, capacity), None)
        chosen: list[str] = []
        while level:
            priority, waiting = level
            is_alone = not (is_rate_limited or choice.is_contested(in_flight, priority, waiting))
            most_in_flight = slots + AHEAD if is_alone else slots
            free_slots = max(slots - len(in_flight), 0)
            if (room := most_in_flight - len(in_flight)) <= 0:
                break
            heads, is_held_back = {}, False
            for host in choice.in_turn(waiting, in_flight)[:room]:
                most = min(room, choice.allowance(host, in_flight, slots, capacity.for_a_host))
                found = backlog.heads(connection, priority, host.name, most)
                ahead = takewhile(lambda head: not self._is_batched(head), found[free_slots:])
                heads[host.name] = [head.id for head in (*found[:free_slots], *ahead)]
                is_held_back |= len(heads[host.name]) < len(found)
            hosts = {job_id: host for host, job_ids in heads.items() for job_id in job_ids}
            assigned = choice.assign_slots(heads, in_flight, room)
            in_flight += [
                InFlightJob(id_, hosts[id_], priority, False, stamp_at(now)) for id_ in assigned
            ]
            chosen += assigned
            # Lower priorities get what is left, but are never sent ahead of a batch.
            has_room = len(assigned) < room and not is_held_back
            level = next(levels, None) if has_room else None
        return plan_deliveries(session, chosen, stamp_at(now), self.runtime) if chosen else []


def withdraw(session: Session, job_ids: Sequence[str]) -> None:
    """Make sent jobs wait again. One that a worker is claiming right now is left to it."""
    if job_ids:
        free = select(Job.seq).where(among(Job.id, job_ids)).with_for_update(skip_locked=True)
        session.connection().execute(update(Job).where(Job.seq.in_(free)).values(sent_stamp=None))

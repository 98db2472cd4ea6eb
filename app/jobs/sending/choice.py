"""Which job runs next: the highest priority, then the least busy host, then the oldest job.

Nothing here reads or writes anything.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class HostQueue(NamedTuple):
    """The ready jobs of one host and one priority."""

    name: str
    since: int  # The later of its first job's turn and the host's last start.
    is_slowed: bool = False


class InFlightJob(NamedTuple):
    """A job that is running, or whose message is on its way."""

    id: str
    host: str
    priority: int
    is_running: bool
    since: int  # When it started, or was sent.
    bytes_done: int = 0


def allowance(
    host: HostQueue, in_flight: Iterable[InFlightJob], slots: int, for_a_host: int
) -> int:
    """How many more of the host's jobs can be sent without one only waiting in its slot."""
    its_own = [job for job in in_flight if job.host == host.name]
    # Only as many as it has connections, and one at a time if each start holds the next.
    most = for_a_host - len(its_own) if host.name and for_a_host < slots else sys.maxsize
    return min(most, int(all(job.is_running for job in its_own))) if host.is_slowed else most


def in_turn(hosts: Iterable[HostQueue], in_flight: Iterable[InFlightJob]) -> list[HostQueue]:
    load = Counter(job.host for job in in_flight)
    return sorted(hosts, key=lambda host: (load[host.name], host.since))


def assign_slots(
    heads: Mapping[str, Sequence[str]], in_flight: Iterable[InFlightJob], room: int
) -> list[str]:
    """Hand out `room` places. `heads` has each host's first jobs, with the hosts `in_turn`."""
    load = Counter(job.host for job in in_flight)
    ranked = sorted(
        (load[host] + place, place, turn, job_id)
        for turn, (host, job_ids) in enumerate(heads.items())
        for place, job_id in enumerate(job_ids)
    )
    return [job_id for *_, job_id in ranked[: max(room, 0)]]


def is_contested(
    in_flight: Iterable[InFlightJob], priority: int, hosts: Iterable[HostQueue]
) -> bool:
    """Whether more than one host is waiting at this priority."""
    sent = {job.host for job in in_flight if not job.is_running and job.priority == priority}
    return len(sent | {host.name for host in hosts}) > 1


def overtaken(
    in_flight: Sequence[InFlightJob], slots: int, priority: int, hosts: Sequence[HostQueue]
) -> list[InFlightJob]:
    """The sent jobs that must be withdrawn so that these hosts' jobs can go first."""
    contested = is_contested(in_flight, priority, hosts)
    everyone = Counter(job.host for job in in_flight)
    ahead = Counter(job.host for job in in_flight if job.is_running)
    least = min(everyone[host.name] for host in hosts)
    behind = []
    for job in sorted((job for job in in_flight if not job.is_running), key=lambda job: job.since):
        is_unfair = contested and (ahead.total() >= slots or ahead[job.host] > least)
        if job.priority < priority or (job.priority == priority and is_unfair):
            behind.append(job)
        else:
            ahead[job.host] += 1
    return behind


def job_to_preempt(
    in_flight: Sequence[InFlightJob],
    slots: int,
    priority: int,
    hosts: Sequence[HostQueue],
    long_ago: int,
) -> InFlightJob | None:
    """The running job to stop, when a host with no slot has waited since `long_ago`.

    It is the one with the least to lose, of the host that has the most slots.
    """
    running = [job for job in in_flight if job.is_running]
    load = Counter(job.host for job in running)
    is_starved = any(not load[host.name] and host.since < long_ago for host in hosts)
    if len(running) < slots or not is_starved:
        return None
    spare = [
        job
        for job in running
        if job.host and load[job.host] > 1 and job.priority <= priority and job.since < long_ago
    ]
    return min(spare, key=lambda j: (-load[j.host], j.bytes_done, -j.since), default=None)

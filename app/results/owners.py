"""Who wants a job's files. Two playlists can share a video, which is deleted with the last."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, insert, select

from app.core.bulk import among
from app.results.models import Owner

SUBMITTER = ""  # The owner who asked for the job itself, and not for something that lists it.


def owners_of(connection: Connection, job_ids: Sequence[str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    owners = select(Owner.__table__).where(among(Owner.job_id, job_ids))
    for job_id, owner in connection.execute(owners):
        found[job_id].add(owner)
    return found


def add_owners(connection: Connection, pairs: Collection[tuple[str, str]]) -> None:
    """Each pair is a job's id and an owner."""
    known = owners_of(connection, [job_id for job_id, _ in pairs])
    new = [{"job_id": id_, "owner": owner} for id_, owner in pairs if owner not in known[id_]]
    if new:
        connection.execute(insert(Owner), new)


def drop_owners(connection: Connection, job_id: str, owners: Iterable[str]) -> None:
    connection.execute(delete(Owner).where(Owner.job_id == job_id, Owner.owner.in_(owners)))


def hand_over(connection: Connection, earlier_id: str, job_id: str, is_submitted: bool) -> None:
    """When a later job saves the same source, whoever wanted the earlier one's files still does."""
    owners = owners_of(connection, [earlier_id])[earlier_id] or {SUBMITTER}
    drop_owners(connection, earlier_id, owners)
    if is_submitted:
        owners.add(SUBMITTER)
    add_owners(connection, [(job_id, owner) for owner in owners])

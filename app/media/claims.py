"""Names that the first to ask keeps for good: an account's folder, and an episode's number."""

from collections.abc import Iterable

from sqlalchemy import UniqueConstraint, select
from sqlalchemy.orm import Mapped, mapped_column

from app.core.db import Base, Database
from app.jobs.batch import dedupe_key
from app.jobs.limits.pacing import insert_if_absent


class NameClaim(Base):
    __tablename__ = "name_claims"
    __table_args__ = (UniqueConstraint("scope", "owner"),)

    scope: Mapped[str] = mapped_column(primary_key=True)  # Where no two owners may share a name.
    name: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]


def claim(db: Database, scope: object, owner: object, names: Iterable[str]) -> str:
    """The owner's name, which is the first of `names` that was free when it first asked."""
    keys = {"scope": dedupe_key("scope", scope), "owner": dedupe_key("owner", owner)}
    owned = select(NameClaim.name).filter_by(**keys)
    with db.read() as session:
        name = session.scalar(owned)
    candidates = iter(names)
    while name is None:
        with db.write() as session:
            insert_if_absent(session, NameClaim, name=next(candidates), **keys)
            name = session.scalar(owned)
    return name

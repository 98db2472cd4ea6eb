"""Gates that keep requests to one site apart, across workers, machines and restarts.

The interval counts from the end of a request, not from its start: however long a worker takes to
reach the site, the next request cannot arrive sooner than the interval after it.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from importlib import import_module

from sqlalchemy import BigInteger, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.core.db import Base, Database
from app.jobs.upkeep.clock import TOLERANCE

# The random extra delay, as a share of the interval. Its floor covers error in `Database.now`.
JITTER = (0.02, 0.2)

_SHORTEST_POLL_S = 0.05
_NEVER = datetime(2000, 1, 1, tzinfo=UTC)


class Gate(Base):
    __tablename__ = "gates"

    name: Mapped[str] = mapped_column(primary_key=True)
    # When the last request ended. While one is under way: when its worker would count as dead.
    quiet_since: Mapped[datetime]
    turn: Mapped[int] = mapped_column(BigInteger)
    errors_in_a_row: Mapped[int]
    cooling_down: Mapped[bool]  # From the first cooldown of an outage to the outage's end.


def lock_gate(session: Session, name: str) -> Gate:
    """The gate's row, created if need be, and locked until the transaction ends."""
    locked = select(Gate).where(Gate.name == name).with_for_update()
    if gate := session.scalar(locked):
        return gate
    fresh = {"quiet_since": _NEVER, "turn": 0, "errors_in_a_row": 0, "cooling_down": False}
    insert_if_absent(session, Gate, name=name, **fresh)
    return session.scalars(locked).one()


def insert_if_absent(session: Session, table: type[Base], **values: object) -> None:
    """Safe when two transactions try it at once."""
    dialect = import_module(f"sqlalchemy.dialects.{session.get_bind().dialect.name}")
    session.execute(dialect.insert(table).values(values).on_conflict_do_nothing())


@contextmanager
def take_turn(
    db: Database,
    name: str,
    interval_s: float,
    *,
    patience_s: float,
    sleep: Callable[[float], None],
    check: Callable[[Session], None] = lambda _: None,
) -> Iterator[None]:
    """Wait at the gate, then keep it shut while the block makes one request.

    If this process dies in the block, the request is taken to have ended after `patience_s`.
    `check` runs under the gate's lock before each try, and may raise to give up.
    """
    gap = timedelta(seconds=interval_s * (1 + random.uniform(*JITTER)))
    while True:
        with db.write() as session:
            gate = lock_gate(session, name)
            check(session)
            now = db.now()
            latest = now + timedelta(seconds=patience_s)
            if gate.quiet_since > latest + TOLERANCE:  # The clock has been put back.
                gate.quiet_since = latest
            wait_s = (gate.quiet_since + gap - now).total_seconds()
            if wait_s <= 0:
                gate.quiet_since = latest
                turn = gate.turn = gate.turn + 1
                break
        # A request under way may end at any moment, which opens the gate one gap later.
        sleep(min(wait_s, max(gap.total_seconds(), _SHORTEST_POLL_S)))
    try:
        sleep(0)  # Lets a worker that froze just now find out, before it sends anything.
        yield
    finally:
        with db.write() as session:
            gate, now = lock_gate(session, name), db.now()
            gate.quiet_since = now if gate.turn == turn else max(gate.quiet_since, now)

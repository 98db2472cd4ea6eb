"""The bundle that engine code works on: the database, the settings and the registry."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import ColumnDefault
from sqlalchemy.orm import Session

from app.core.db import Base, Database
from app.core.settings import Settings
from app.jobs.lane import Registry
from app.jobs.models import Job

T = TypeVar("T")
Listener = Callable[[Session, Sequence[Job]], None]

_LOCK_FOR_S = 0.6
_SQLITE_TRIES_EVERY_S = 0.1


@dataclass(frozen=True)
class JobStore:
    db: Database
    settings: Settings
    registry: Registry
    listeners: Sequence[Listener] = ()  # Each is called in the transaction that finishes jobs.

    def is_rate_limited(self, queue: str) -> bool:
        """If so, even a message that claims nothing costs the worker an interval."""
        return self.registry.queues[queue].interval_s(self.settings) > 0


def insert_many(
    session: Session, model: type[Base], rows: Sequence[dict[str, Any]], **shared: Any
) -> None:
    """Rows that have the same keys, and `shared` values too.

    SQLAlchemy would convert each shared or default value again for every row, which takes longer
    than the insert itself.
    """
    if not rows:
        return
    connection, table = session.connection(), Base.metadata.tables[model.__tablename__]
    dialect, own = connection.dialect, list(rows[0])
    for column in table.c:
        if isinstance(default := column.default, ColumnDefault) and column.key not in own:
            shared.setdefault(column.key, default.arg(None) if default.is_callable else default.arg)

    def stored(name: str, values: list[Any]) -> Iterable[Any]:
        convert = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        if convert and values.count(values[0]) == len(values):
            return [convert(values[0])] * len(values)
        return map(convert, values) if convert else values

    columns = [stored(name, [row[name] for row in rows]) for name in own]
    columns += [stored(name, [value] * len(rows)) for name, value in shared.items()]
    names = ", ".join(map(dialect.identifier_preparer.quote, [*own, *shared]))
    marks = ", ".join(["?" if dialect.positional else "%s"] * len(columns))
    statement = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
    connection.exec_driver_sql(statement, list(zip(*columns, strict=True)))


def sharing_the_lock(store: JobStore, slices: Iterable[T]) -> Iterator[T]:
    """For a loop of transactions. SQLite has no queue for its lock: waiters only try again."""
    since = time.monotonic()
    for piece in slices:
        if store.db.is_sqlite and time.monotonic() - since > _LOCK_FOR_S:
            time.sleep(1.1 * _SQLITE_TRIES_EVERY_S)
            since = time.monotonic()
        yield piece

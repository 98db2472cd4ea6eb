"""SQL for many rows at once, on SQLite and PostgreSQL."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import (
    BindParameter,
    ColumnDefault,
    ColumnElement,
    Connection,
    Dialect,
    bindparam,
    type_coerce,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import QueryableAttribute
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine, UserDefinedType

from app.core.db import Base

T = TypeVar("T")


def among(
    column: ColumnElement[Any] | QueryableAttribute[Any], values: Iterable[Any] | BindParameter[Any]
) -> ColumnElement[bool]:
    """`column.in_(values)`, for any number of texts or integers.

    They travel as one parameter, so the statement is the same for every list and is prepared once.
    """
    given = values if isinstance(values, BindParameter) else bindparam(None, list(values))
    return column.bool_op("")(_IsInList(type_coerce(given, _ListOf(column.type))))


class _ListOf(UserDefinedType[Any]):
    cache_ok = True

    def __init__(self, item_type: TypeEngine[Any]) -> None:
        self.item_type = item_type

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], object]:
        convert = self.item_type.dialect_impl(dialect).bind_processor(dialect)

        def process(values: Iterable[Any]) -> object:
            items = list(map(convert, values) if convert else values)
            return json.dumps(items, ensure_ascii=False) if dialect.name == "sqlite" else items

        return process


class _IsInList(FunctionElement[Any]):
    inherit_cache = True


@compiles(_IsInList)
def _is_in_list(element: _IsInList, compiler: SQLCompiler, **options: Any) -> str:
    values = compiler.process(element.clauses, **options)
    is_sqlite = compiler.dialect.name == "sqlite"
    return f"IN (SELECT value FROM json_each({values}))" if is_sqlite else f"= ANY({values})"


def insert_many(
    connection: Connection, model: type[Base], rows: Sequence[dict[str, Any]], **shared: Any
) -> None:
    """Rows that have the same keys, and `shared` values too.

    SQLAlchemy would convert each shared or default value again for every row, which takes longer
    than the insert itself.
    """
    if not rows:
        return
    table = Base.metadata.tables[model.__tablename__]
    dialect, own = connection.dialect, list(rows[0])
    for each in table.c:
        if isinstance(default := each.default, ColumnDefault) and each.key not in own:
            shared.setdefault(each.key, default.arg(None) if default.is_callable else default.arg)

    def stored(name: str, values: list[Any]) -> list[Any]:
        convert = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        if convert and values.count(values[0]) == len(values):
            return [convert(values[0])] * len(values)
        return list(map(convert, values)) if convert else values

    columns = {name: stored(name, list(map(itemgetter(name), rows))) for name in own}
    columns |= {name: stored(name, [value]) * len(rows) for name, value in shared.items()}
    for name in [name for name, values in columns.items() if values.count(None) == len(rows)]:
        if table.c[name].server_default is None:
            del columns[name]  # Python's sqlite3 looks for an adapter for every None.
    names = ", ".join(map(dialect.identifier_preparer.quote, columns))
    marks = ", ".join(["?" if dialect.positional else "%s"] * len(columns))
    statement = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
    connection.exec_driver_sql(statement, list(zip(*columns.values(), strict=True)))


def chunks(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Slices that keep a transaction short, or a result small."""
    return (values[start : start + size] for start in range(0, len(values), size))

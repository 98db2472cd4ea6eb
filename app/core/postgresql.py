"""Connects to PostgreSQL, and fills an empty PostgreSQL database from a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, MetaData, Table, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError

from app.core.errors import InputError, TuglineError

# Each database has its own kind of search index.
_NOT_COPIED = ("alembic_version", "fic_words", "home_folder")
# Starting Tugline, or asking for its status, is enough to leave rows in these.
_MAY_HAVE_ROWS = ("heartbeats", "gates", "config", "shared_folders")


def create(database_url: str, **options: Any) -> Engine:
    try:
        url = make_url(database_url)
    except (ArgumentError, ValueError):
        raise InputError("The setting TUGLINE_DATABASE_URL is not a valid URL") from None
    # In PgBouncer's transaction mode, a prepared statement would stay behind on another connection.
    arguments = {"connect_timeout": 5, "client_encoding": "utf8", "prepare_threshold": None}
    engine = create_engine(
        url, connect_args=arguments, pool_pre_ping=True, pool_size=2, max_overflow=40, **options
    )

    @event.listens_for(engine, "connect")
    def require_utf8(connection: Any, _record: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise TuglineError(
                "DATABASE_ENCODING",
                f"The database's encoding is {encoding}, and Tugline needs UTF8. "
                "Create it with: createdb --encoding=UTF8 --template=template0 NAME",
            )

    return engine


def copy_from_sqlite(source: Path, target: Connection) -> None:
    """Both have the newest schema. The caller commits, so it is all or nothing."""
    schema = MetaData()
    schema.reflect(target)
    tables = [table for table in schema.sorted_tables if table.name not in _NOT_COPIED]
    target.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")  # SQLite's times name no zone.
    target.exec_driver_sql(f"LOCK {', '.join(table.name for table in tables)} IN EXCLUSIVE MODE")
    for table in tables:
        if table.name in _MAY_HAVE_ROWS:
            target.execute(table.delete())
        elif target.execute(select(table).limit(1)).first():
            raise InputError(
                f"The PostgreSQL database must be empty, and it has rows in {table.name}. "
                "Nothing was changed."
            )
    with closing(sqlite3.connect(source)) as backup:
        for table in tables:
            try:
                _copy_table(backup, target, table)
            except target.dialect.loaded_dbapi.Error as error:
                message = f"Could not copy {table.name}, so nothing was restored: {error}"
                raise TuglineError("BACKUP_FAILED", message.partition("\n")[0]) from None


def _copy_table(backup: sqlite3.Connection, target: Connection, table: Table) -> None:
    """As text, in which PostgreSQL reads SQLite's booleans, times and JSON as they are."""
    columns = ", ".join(f'"{column.name}"' for column in table.c)
    driver: Any = target.connection.driver_connection
    with driver.cursor().copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
        for row in backup.execute(f"SELECT {columns} FROM {table.name}"):
            copy.write_row(row)
    if (serial := table.autoincrement_column) is not None:
        sequence = f"pg_get_serial_sequence('{table.name}', '{serial.name}')"
        target.exec_driver_sql(f"SELECT setval({sequence}, max({serial.name})) FROM {table.name}")
    target.exec_driver_sql(f"ANALYZE {table.name}")

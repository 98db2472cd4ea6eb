"""Connections, transactions, the clock and the schema's version, on SQLite or PostgreSQL."""

import json
import logging
import os
import shlex
import sqlite3
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    URL,
    Connection,
    DateTime,
    Dialect,
    Engine,
    MetaData,
    Text,
    TypeDecorator,
    column,
    create_engine,
    event,
    inspect,
    select,
    table,
    text,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from app.core import postgresql, relocation, sqlite_files
from app.core.drives import Drives
from app.core.errors import InputError, TuglineError
from app.core.machine import GONE_AFTER, is_known_dead
from app.core.settings import Settings

log = logging.getLogger(__name__)

_BEFORE_COMMIT = "before_commit"
_encode_json = json.JSONEncoder(ensure_ascii=False).encode
_CLOCK_REFRESH_S = 30
_MIGRATION_LOCK = 0x7467_6C6E
_OUTPUT_FOLDERS = "SELECT folder FROM saved_sources UNION SELECT folder FROM follows"
_CONTENT = "SELECT 1 FROM jobs UNION ALL SELECT 1 FROM follows UNION ALL SELECT 1 FROM fic_recs"


class UtcDateTime(TypeDecorator[datetime]):
    """Aware in Python, also on SQLite, which stores no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], datetime | None]:
        return _aware


@lru_cache(maxsize=256)  # Rows that were written together have the same times.
def _aware(value: datetime | str | None) -> datetime | None:
    if isinstance(value, str):
        return datetime.fromisoformat(value).replace(tzinfo=UTC)
    return value and value.astimezone(UTC)


class StorableText(TypeDecorator[str]):
    """Text from outside may hold NUL or a lone surrogate, which the drivers refuse."""

    impl = Text
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[str | None], str | None]:
        return _storable


def _storable(text: str | None) -> str | None:
    if text is None or (text.isascii() and "\0" not in text):
        return text
    return text.replace("\0", "").encode(errors="replace").decode()


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: StorableText,
        datetime: UtcDateTime,
        dict[str, Any]: JSON,
        list[str]: JSON,
    }


class HomeFolder(Base):
    """Where a SQLite database's home folder was when it was last opened."""

    __tablename__ = "home_folder"

    path: Mapped[str] = mapped_column(primary_key=True)


class Database:
    def __init__(self, settings: Settings) -> None:
        settings.ensure_home()
        self._settings = settings
        self.drives = Drives(settings.home)
        self.is_sqlite = settings.sqlite_file is not None
        options = {"hide_parameters": True, "json_serializer": _to_json}
        self.engine = (
            _sqlite(settings.sqlite_file, **options)
            if settings.sqlite_file
            else postgresql.create(settings.database_url, **options)
        )
        # A frozen worker must not keep its row locked past its lease. This is set for each
        # transaction, since PgBouncer may run each on a different connection.
        timeout_ms = int(max(settings.lease_s, 5) * 1000)
        self._limit_idling = f"SET LOCAL idle_in_transaction_session_timeout = {timeout_ms}"
        self._clock: tuple[datetime, float] | None = None
        _open_engines.add(self.engine)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Takes no lock. Each statement sees the latest commit."""
        with Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write(self, *, durable: bool = False) -> Iterator[Session]:
        """One transaction. `durable` makes SQLite flush it, for what a rerun cannot redo."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                _begin_immediate(connection, durable)
            with Session(connection, expire_on_commit=False) as session:
                connection.begin()
                if not self.is_sqlite:
                    connection.exec_driver_sql(self._limit_idling)
                yield session
                session.flush()
                for action in session.info.get(_BEFORE_COMMIT, {}).values():
                    action()
                connection.commit()

    def now(self) -> datetime:
        """The database's time, so that machines with skewed clocks agree on leases."""
        if self.is_sqlite:
            return datetime.now(UTC)
        if self._clock is None or time.monotonic() - self._clock[1] > _CLOCK_REFRESH_S:
            with self.engine.connect() as connection:
                read = connection.execute(text("SELECT clock_timestamp()")).scalar_one()
            self._clock = (read.astimezone(UTC), time.monotonic())
        return self._clock[0] + timedelta(seconds=time.monotonic() - self._clock[1])

    def close(self) -> None:
        self.engine.dispose()

    def migrate(self) -> bool:
        """Bring the schema up to date, and say if it was not. Alembic is slow to import."""
        known = known_revisions()
        try:
            with self.engine.connect() as connection:
                current = _revision(connection)
            if current == known[-1]:
                return False
            if current is not None and current not in known:
                raise TuglineError(
                    "DATABASE_TOO_NEW",
                    f"The database has schema {current}, newer than this Tugline's {known[-1]}. "
                    "Upgrade Tugline; the database was not changed.",
                )
            self._upgrade()
            return True
        except DBAPIError as error:
            raise unavailable(error) from error

    def _upgrade(self) -> None:
        from alembic import command
        from alembic import config as configuration

        config = configuration.Config()
        config.set_main_option("script_location", str(migrations_dir()).replace("%", "%%"))
        with self.engine.connect() as connection:
            # The version is read again under this lock, so a second migrator finds nothing to do.
            if self.is_sqlite:
                # A batch migration drops the old table, which would cascade to its children.
                _driver(connection).execute("PRAGMA foreign_keys = OFF")
                _begin_immediate(connection, durable=True)
                connection.begin()
            else:
                connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            config.attributes["connection"] = connection
            try:
                if (revision := _revision(connection)) == known_revisions()[-1]:
                    return
                if revision is not None:
                    self._refuse_live_parts(connection)
                    self._back_up(revision)
                command.upgrade(config, "head")
                connection.commit()
                if self.is_sqlite:
                    sqlite_files.allow_shrinking(_driver(connection))
            finally:
                connection.invalidate()

    def _refuse_live_parts(self, connection: Connection) -> None:
        """They run an older Tugline, whose statements would not fit the new schema."""
        beats, now = table("heartbeats", column("process"), column("role")), self.now()
        seen_at = column("seen_at", UtcDateTime)
        recent = select(beats).where(seen_at.between(now - GONE_AFTER, now + GONE_AFTER))
        parts = [
            f"a {role} on {process.partition('/')[0]} (pid {process.rpartition('/')[2]})"
            for process, role in connection.execute(recent)
            if not is_known_dead(process)
        ]
        if parts:
            raise TuglineError(
                "OLDER_PARTS_RUNNING",
                f"An older Tugline is still running: {', '.join(parts)}. "
                "Stop it, so that the database can be upgraded. The database was not changed.",
            )

    def _back_up(self, revision: str) -> None:
        """Under the migration's lock, so that nothing is written between the two."""
        if self._settings.sqlite_file:
            try:
                kept = sqlite_files.kept_copy(self._settings.home, f"revision-{revision}")
                sqlite_files.copy_whole(self._settings.sqlite_file, kept)
            except (OSError, sqlite3.Error) as error:
                message = f"The database was not upgraded, since it could not be backed up: {error}"
                raise TuglineError("BACKUP_FAILED", message) from None

    def follow_moved_home(self) -> None:
        with self.write(durable=True) as session:
            relocation.follow_move(session.connection(), self._settings)
        relocation.record_place(self._settings.home)

    def remember_drives(self) -> None:
        """For a database that is new to this home folder, as after an upgrade or a restore."""
        with self.engine.connect() as connection:
            folders = connection.scalars(text(_OUTPUT_FOLDERS)).all()
        for folder in filter(os.path.isdir, folders):
            self.drives.remember(folder)

    def point_out_unused_file(self) -> None:
        """After a switch to PostgreSQL, everything would otherwise seem to be gone."""
        if not self.is_sqlite and (unused := self._settings.home / "tugline.db").exists():
            with self.engine.connect() as connection:
                if not connection.scalar(text(f"SELECT EXISTS ({_CONTENT})")):
                    log.warning(
                        "The PostgreSQL database is empty, and the SQLite database is not in use. "
                        "To move its content over, run: tugline restore %s",
                        shlex.quote(str(unused)),
                    )


def open_database(settings: Settings) -> Database:
    database = Database(settings)
    try:
        if database.migrate() or not relocation.is_in_place(settings.home):
            database.follow_moved_home()
            database.remember_drives()
        database.point_out_unused_file()
    except BaseException:
        database.close()
        raise
    return database


def before_commit(session: Session, key: object, action: Callable[[], object]) -> None:
    """Run `action` at the end of a `Database.write`, once for each key."""
    session.info.setdefault(_BEFORE_COMMIT, {})[key] = action


def unavailable(error: DBAPIError) -> TuglineError:
    reason = str(error.orig).strip().partition("\n")[0]
    return TuglineError("DATABASE_UNAVAILABLE", f"Cannot use the database: {reason}")


def known_revisions() -> list[str]:
    return sorted(path.name[:4] for path in (migrations_dir() / "versions").glob("0*.py"))


def migrations_dir() -> Path:
    """Inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    packaged = package / "migrations"
    return packaged if packaged.is_dir() else package.parent / "alembic"


def _to_json(value: object) -> str:
    """A title that its site cut in mid-emoji holds a lone surrogate, which UTF-8 cannot carry."""
    return _encode_json(value).encode(errors="replace").decode()


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _driver(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _begin_immediate(connection: Connection, durable: bool) -> None:
    """Take SQLite's write lock first: a reader that upgrades later fails instead of waiting."""
    driver = _driver(connection)
    try:
        if connection.info.get("durable") != durable:
            driver.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            # A long submission touches pages all over the indexes. Workers keep the default 2 MB.
            driver.execute(f"PRAGMA cache_size = {-24_000 if durable else -2000}")
            connection.info["durable"] = durable
        driver.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        raise DBAPIError.instance("BEGIN", None, error, sqlite3.Error) from error


def _sqlite(path: Path, **options: Any) -> Engine:
    sqlite_files.check_library()
    try:
        # Created only if absent: closing any descriptor of the file drops this process's locks.
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise InputError(f"Cannot create the database {path}: {error.strerror}") from None
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": sqlite_files.BUSY_TIMEOUT_S, "isolation_level": None},
        max_overflow=-1,
        **options,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        _enter_wal_mode(connection)
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    return engine


def _enter_wal_mode(connection: sqlite3.Connection) -> None:
    # The first switch to WAL ignores the busy timeout when two processes try it together.
    deadline = time.monotonic() + sqlite_files.BUSY_TIMEOUT_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


_open_engines: weakref.WeakSet[Engine] = weakref.WeakSet()


def _forget_parents_connections() -> None:
    for engine in _open_engines:
        engine.dispose(close=False)


os.register_at_fork(after_in_child=_forget_parents_connections)

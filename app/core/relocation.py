"""Lets a stopped home folder be moved: the paths into it that the database holds follow it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from sqlalchemy import (
    JSON,
    Connection,
    String,
    Text,
    cast,
    column,
    func,
    inspect,
    table,
    text,
    update,
)

from app.core.settings import Settings

_HOME = table("home_folder", column("path"))


def is_in_place(home: Path) -> bool:
    return _recorded(home) == home


def record_place(home: Path) -> None:
    with suppress(OSError):  # The next command checks for a move again.
        draft = home / f"place.{os.getpid()}"
        draft.write_bytes(os.fsencode(home))
        draft.replace(home / "place")


def forget_place(home: Path) -> None:
    (home / "place").unlink(missing_ok=True)


def follow_move(connection: Connection, settings: Settings) -> None:
    """Safe to repeat, so a crash before `record_place` does no harm."""
    home, old = settings.home, _recorded(settings.home)
    has_its_files = old is not None or any((home / name).is_dir() for name in ("parts", "output"))
    if settings.sqlite_file and settings.parts_dir == home / "parts":
        # The database knows its home too, for when it comes alone, as a backup does.
        stored = connection.scalar(_HOME.delete().returning(_HOME.c.path))
        old = old or (Path(stored) if stored else None)
        connection.execute(_HOME.insert(), {"path": str(home)})
    if old is None or (old.exists() and old.samefile(home)):
        return
    if has_its_files:
        schema = inspect(connection)
        for name in set(schema.get_table_names()) - {_HOME.name}:
            for found in schema.get_columns(name):
                if isinstance(found["type"], String | JSON):
                    _rewrite(connection, name, found["name"], found["type"], old, home)
    elif not old.exists():
        # Only the database came. Results stay where they were, and new ones go to the new home.
        for name in ("work_directory", "target_directory"):
            _rewrite(connection, "jobs", name, Text(), old, home, only="finished_at IS NULL")


def _recorded(home: Path) -> Path | None:
    with suppress(OSError):
        return Path(os.fsdecode(found)) if (found := (home / "place").read_bytes()) else None
    return None


def _rewrite(
    connection: Connection,
    table_name: str,
    name: str,
    type_: String | JSON,
    old: Path,
    new: Path,
    only: str = "1 = 1",
) -> None:
    value = cast(column(name), Text)
    changes = update(table(table_name, column(name))).where(text(only))
    if isinstance(type_, String):
        is_inside = func.substr(value + "/", 1, len(str(old)) + 1) == f"{old}/"
        moved = str(new) + func.substr(value, len(str(old)) + 1, type_=Text)
        connection.execute(changes.where(is_inside).values({name: moved}))
        return
    before, after = (json.dumps(str(path), ensure_ascii=False)[:-1] for path in (old, new))
    document = func.replace(
        func.replace(value, f"{before}/", f"{after}/"), f'{before}"', f'{after}"'
    )
    stored = document if connection.dialect.name == "sqlite" else cast(document, JSON)
    connection.execute(
        changes.where(value.contains(before, autoescape=True)).values({name: stored})
    )

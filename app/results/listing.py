"""Lists and searches the record of saved files, a page at a time."""

import os
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Select, column, exists, func, literal_column, select, table
from sqlalchemy.orm import aliased

from app.core.db import Database
from app.core.errors import InputError
from app.core.file_names import storable
from app.results.models import SavedFile, SavedSource
from app.results.policy import FileState
from app.results.publish import FOLDER
from app.results.record import is_below, words_in

PAGE_SIZE = 1000

_MOST_WORDS = 50
_LONGEST_PREFIX = 6  # That SQLite indexes. For a longer one, it would read every match first.
_FEW_FILES = 20_000
_index = table("saved_words", column("rowid"), column("saved_words"))


class SavedFileView(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    id: int
    path: str
    size: int
    url: str | None
    title: str | None
    collection: str | None
    saved_at: datetime


def list_files(
    db: Database,
    folder: Path | str | None = None,
    *,
    search: str | None = None,
    collection: str | None = None,
    before: int | None = None,
    limit: int | None = PAGE_SIZE,
) -> list[SavedFileView]:
    """Newest first. A file that is no longer on disk is left out."""
    if limit is not None and limit < 1:
        raise InputError("The limit must be at least 1")
    query, order = _query(db, folder and storable(folder), search, collection)
    files: list[SavedFileView] = []
    with db.engine.connect() as connection:
        while limit is None or len(files) < limit:
            page = query if before is None else query.where(order < before)
            rows = connection.execute(page.limit(limit or PAGE_SIZE)).all()
            files += (_view(*row) for row in rows if os.path.lexists(row.path))
            if len(rows) < (limit or PAGE_SIZE):
                break
            before = rows[-1].id
    return files[:limit]


def showable(path: str) -> str:
    """A file's name need not be valid UTF-8, and a document must be."""
    return path.encode(errors="replace").decode()


def _query(
    db: Database, folder: Path | str | None, search: str | None, collection: str | None
) -> tuple[Select[*tuple[Any, ...]], Any]:
    """The query, and the column that it is sorted by."""
    later = aliased(SavedFile)
    about = SavedSource.url, SavedSource.title, SavedSource.collection
    query = (
        select(SavedFile.id, SavedFile.path, SavedFile.stamp, SavedFile.saved_at, *about)
        .join_from(SavedFile, SavedSource)
        .where(SavedFile.stamp != FOLDER)
        .where(~exists().where(later.path == SavedFile.path, later.id > SavedFile.id))
    )
    order: Any = SavedFile.id
    if collection is not None:
        query = query.where(SavedSource.collection == collection)
    is_few = bool(folder) and not _has_many_files(db, folder or "")
    if folder:
        # A large folder's newest files are found sooner by going back in time than by sorting it,
        # and an expression keeps the database from using the index of paths.
        path = SavedFile.path.expression if is_few else SavedFile.path.concat("")
        query = query.where(is_below(path, folder))
    words = words_in(search)[:_MOST_WORDS]
    if not words and search and search.strip():
        raise InputError("Search for at least one letter or digit")
    query = query.where(*((" " + SavedFile.words).contains(f" {word}") for word in words))
    if words and not is_few and db.is_sqlite:
        starts = " ".join(f'"{word[:_LONGEST_PREFIX]}"*' for word in words)
        query = query.join(_index, _index.c.rowid == SavedFile.id)
        query, order = query.where(_index.c.saved_words.match(starts)), _index.c.rowid
    elif words and not is_few:
        simple: Any = literal_column("'simple'")
        wanted = func.to_tsquery(simple, " & ".join(f"'{word}':*" for word in words))
        query = query.where(func.to_tsvector(simple, SavedFile.words).op("@@")(wanted))
    return query.order_by(order.desc()), order


def _has_many_files(db: Database, folder: Path | str) -> bool:
    below = select(SavedFile.id).where(is_below(SavedFile.path.expression, folder))
    with db.engine.connect() as connection:
        return connection.scalar(below.offset(_FEW_FILES).limit(1)) is not None


def _view(
    id_: int, path: str, stamp: str, saved_at: datetime, url: str, title: str, collection: str
) -> SavedFileView:
    return SavedFileView(
        id=id_,
        path=showable(path),
        size=FileState(stamp).size,
        url=url,
        title=title,
        collection=collection,
        saved_at=saved_at,
    )

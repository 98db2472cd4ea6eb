"""Reads and writes the record of saved files."""

import hashlib
import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, insert, select, update

from app.core.bulk import among, insert_many
from app.core.urls import without_query
from app.results.models import SavedFile, SavedSource
from app.results.policy import FileState, is_unchanged
from app.results.publish import ABSENT, Check, fingerprint

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ROWS_AT_ONCE = 500

_sources, _files = SavedSource.__table__.c, SavedFile.__table__.c
_BY_KEYS = select(SavedSource.__table__).where(
    among(_sources.key, bindparam("keys")), _sources.folder == bindparam("folder")
)
_ROWS = select(
    _files.path, _files.source_id, _files.stamp, _files.digest, _files.is_ours, _files.is_current
)
_OF_SOURCE = _ROWS.where(_files.source_id == bindparam("source")).order_by(_files.id)
_IS_AT_PATHS = among(_files.path, bindparam("paths"))
_AT_PATHS = _ROWS.where(_IS_AT_PATHS)
_DROP_PATHS = delete(SavedFile).where(_IS_AT_PATHS)
_DROP_OWN_PATHS = delete(SavedFile).where(_IS_AT_PATHS, _files.source_id == bindparam("source"))
_ADD_SOURCES = insert(SavedSource).returning(_sources.key, _sources.folder, _sources.id)


class Saved(NamedTuple):
    """A row of `SavedFile`."""

    path: str
    source_id: int
    state: FileState
    is_ours: bool = True
    is_current: bool = True


@dataclass
class Source:
    """A row of `SavedSource`. It has no `id` until it is recorded."""

    key: str
    folder: str
    name: str | None = None
    url: str | None = None
    title: str | None = None
    collection: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    job_id: str | None = None
    file_count: int = 0
    id: int = 0

    @property
    def identity(self) -> tuple[str, str]:
        """No two recorded sources have the same key and folder."""
        return self.key, self.folder


def source_key(kind: str, *identity: object) -> str:
    """Hashed, since a URL's query may hold a secret."""
    return f"{kind}:{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]}"


def words_in(*texts: str | None) -> list[str]:
    """Without case or accents, which people leave out and macOS stores apart from their letters."""
    text = unicodedata.normalize("NFKD", " ".join(filter(None, texts))).casefold()
    return list(dict.fromkeys(_WORD.findall(unicodedata.normalize("NFC", _ACCENTS.sub("", text)))))


def is_below(column: ColumnElement[str], folder: Path | str) -> ColumnElement[bool]:
    """A range, which uses the index. "0" is the character after "/"."""
    name = str(folder).rstrip("/")
    return and_(column > f"{name}/", column < f"{name}0")


def find_sources(connection: Connection, keys: Sequence[str], folder: Path | str) -> list[Source]:
    rows = connection.execute(_BY_KEYS, {"keys": keys, "folder": str(folder)})
    return [Source(**row._mapping) for row in rows]


def has_sources(connection: Connection, folder: Path) -> bool:
    return connection.scalar(select(_sources.id).filter_by(folder=str(folder)).limit(1)) is not None


def find_source(connection: Connection, key: str, folder: Path | str) -> Source | None:
    return next(iter(find_sources(connection, [key], folder)), None)


def sources_by_identity(
    connection: Connection, identities: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], Source]:
    """Return the recorded sources that have these identities."""
    keys = defaultdict(list)
    for key, folder in identities:
        keys[folder].append(key)
    return {
        s.identity: s for folder in keys for s in find_sources(connection, keys[folder], folder)
    }


def sources_where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Source]:
    rows = connection.execute(select(SavedSource.__table__).where(*conditions))
    return [Source(**row._mapping) for row in rows]


def source_of_job(connection: Connection, job_id: str) -> Source | None:
    """None if the job saved nothing, or a later job has saved the same source."""
    return next(iter(sources_where(connection, _sources.job_id == job_id)), None)


def files_of(connection: Connection, source: Source) -> list[Saved]:
    return _saved(connection.execute(_OF_SOURCE, {"source": source.id}))


def current_files(connection: Connection, source: Source) -> list[Saved]:
    return [file for file in files_of(connection, source) if file.is_current]


def rows_at(connection: Connection, paths: Sequence[str]) -> dict[str, list[Saved]]:
    found = defaultdict(list)
    for file in _saved(connection.execute(_AT_PATHS, {"paths": paths})):
        found[file.path].append(file)
    return found


def rows_below(connection: Connection, folder: Path) -> list[Saved]:
    return _saved(connection.execute(_ROWS.where(is_below(_files.path, folder))))


def is_intact(source: Source, files: Collection[Saved], check: Check) -> bool:
    """Whether a source's current files are all there, as they were saved."""
    return len(files) == source.file_count and all(
        is_unchanged(file.path, file.state, check, thorough=False) for file in files
    )


def restamp(connection: Connection, files: Iterable[Saved]) -> None:
    """For files that were found unchanged, so that one that was touched is hashed only once."""
    for path, _, state, *_ in files:
        if (stamp := fingerprint(path)) not in (state.stamp, ABSENT):
            same = update(SavedFile).filter_by(path=path, stamp=state.stamp)
            connection.execute(same.values(stamp=stamp))


def first_edited(files: Iterable[Saved], check: Check) -> str | None:
    for path, _, state, *_ in files:
        if fingerprint(path) != ABSENT and not is_unchanged(path, state, check, thorough=False):
            return path
    return None


def store_source(connection: Connection, source: Source) -> Source | None:
    return store_sources(connection, [source])[0]


def store_sources(connection: Connection, sources: Sequence[Source]) -> list[Source | None]:
    """Give each source its id. Return what was recorded under each one's identity before."""
    earlier = sources_by_identity(connection, (source.identity for source in sources))
    ids, new = {identity: source.id for identity, source in earlier.items()}, []
    for source in sources:
        columns = vars(source) | {"url": source.url and without_query(source.url)}
        del columns["id"]
        if source.identity in earlier:
            connection.execute(update(SavedSource).filter_by(id=ids[source.identity]), columns)
        else:
            new.append(columns)
    if new:
        ids |= {(key, folder): id_ for key, folder, id_ in connection.execute(_ADD_SOURCES, new)}
    for source in sources:
        source.id = ids[source.identity]
    return [earlier.get(source.identity) for source in sources]


def retire_files(connection: Connection, source: Source, but: Sequence[str]) -> None:
    """Before a new version's files, at the paths `but`, are added."""
    connection.execute(_DROP_OWN_PATHS, {"paths": but, "source": source.id})
    connection.execute(update(SavedFile).filter_by(source_id=source.id).values(is_current=False))


def file_rows(
    source: Source, states: Mapping[str, FileState], found: Collection[str], now: datetime
) -> Iterator[dict[str, Any]]:
    """`found` are the paths that had the right bytes already, and were not ours."""
    inside, about = os.path.join(source.folder, ""), (source.title, source.collection)
    for path, state in states.items():
        yield {
            "path": path,
            "source_id": source.id,
            "stamp": state.stamp,
            "digest": state.digest,
            "is_ours": path not in found,
            "is_current": True,
            "words": " ".join(words_in(path.removeprefix(inside), *about)),
            "saved_at": now,
        }


def insert_files(connection: Connection, rows: Iterator[dict[str, Any]]) -> None:
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        insert_many(connection, SavedFile, some)


def add_files(
    connection: Connection,
    source: Source,
    states: Mapping[str, FileState],
    found: Collection[str],
    now: datetime,
) -> None:
    insert_files(connection, file_rows(source, states, found, now))


def drop_paths(connection: Connection, paths: Sequence[str]) -> None:
    """Whichever sources had them: the files are gone, or have other bytes now."""
    connection.execute(_DROP_PATHS, {"paths": paths})


def drop_sources(connection: Connection, source_ids: Sequence[int]) -> None:
    connection.execute(delete(SavedSource).where(among(_sources.id, source_ids)))


def _saved(rows: Iterable[Any]) -> list[Saved]:
    return [
        Saved(path, source_id, FileState(stamp, digest), is_ours, is_current)
        for path, source_id, stamp, digest, is_ours, is_current in rows
    ]

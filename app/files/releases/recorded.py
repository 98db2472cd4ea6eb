"""A release's rows in the record of saved files. Each of its pieces is one source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import ColumnElement, and_, exists, func, select
from sqlalchemy.orm import Session

from app.files.releases.models import Piece, Release
from app.files.releases.pieces import Layer, LayerFile
from app.results import record
from app.results.models import SavedFile, SavedSource
from app.results.policy import FileState
from app.results.record import Source

_PREFIX = "piece:"


def piece_source(release: Release, piece_id: str, downloads: Mapping[str, Any]) -> Source:
    url = next(iter(downloads.values())).get("url")
    return Source(_PREFIX + piece_id, release.folder, url=url, collection=release.release_id)


def left_by_forgotten_pieces(session: Session, release: Release, path: Path) -> list[FileState]:
    """After a restore, the record of saved files knows of versions that the release's does not."""
    is_known = exists().where(Piece.id == func.substr(SavedSource.key, len(_PREFIX) + 1))
    rows = select(SavedFile.stamp, SavedFile.digest).join(SavedSource)
    rows = rows.where(SavedFile.path == str(path), _is_piece_of(release), ~is_known)
    return [FileState(*row) for row in session.execute(rows)]


def _is_piece_of(release: Release) -> ColumnElement[bool]:
    return and_(SavedSource.folder == release.folder, SavedSource.key.startswith(_PREFIX))


@dataclass
class Recorded:
    """Paths are relative to the release's folder."""

    release: Release
    sources: dict[str, Source]  # By key.
    states: list[tuple[str, FileState]]
    found: set[str]  # The user had these first.
    shared: set[str]  # Other work has saved these too.

    @classmethod
    def load(cls, session: Session, release: Release) -> Self:
        connection, skip = session.connection(), len(release.folder) + 1
        pieces = record.sources_where(connection, _is_piece_of(release))
        sources = {source.key: source for source in pieces}
        ids = {source.id for source in sources.values()}
        recorded = cls(release, sources, [], set(), set())
        for row in record.rows_below(connection, release.root):
            path = row.path[skip:]
            if row.source_id not in ids:
                recorded.shared.add(path)
                continue
            recorded.states.append((path, row.state))
            if not row.is_ours:
                recorded.found.add(path)
        return recorded

    def add(
        self, session: Session, tops: Mapping[str, LayerFile], found: Iterable[str], now: datetime
    ) -> None:
        by_layer: dict[Layer, dict[str, FileState]] = defaultdict(dict)
        for path, (state, layer) in tops.items():
            by_layer[layer][self._absolute(path)] = state
        not_ours = set(map(self._absolute, found))
        for layer, states in by_layer.items():
            new = piece_source(self.release, layer.id, layer.sources)
            if (source := self.sources.setdefault(new.key, new)) is new:
                record.store_source(session.connection(), source)
            record.add_files(session.connection(), source, states, not_ours, now)

    def replace(
        self,
        session: Session,
        layers: Iterable[Layer],
        tops: Mapping[str, LayerFile],
        written: Collection[str],
        found: set[str],
        now: datetime,
    ) -> None:
        """Record the version that has just been put in the folder."""
        connection, skip = session.connection(), len(self.release.folder) + 1
        keys = {piece_source(self.release, layer.id, layer.sources).key for layer in layers}
        record.drop_paths(connection, list(map(self._absolute, written)))
        record.drop_sources(connection, [s.id for s in self.sources.values() if s.key not in keys])
        ids = {source.id for source in self.sources.values()}
        rows = record.rows_below(connection, self.release.root)
        known = {row.path[skip:] for row in rows if row.source_id in ids}
        missing = {path: top for path, top in tops.items() if path not in known}
        self.add(session, missing, (self.found | found).difference(written), now)

    def drop(self, session: Session) -> None:
        record.drop_sources(session.connection(), [source.id for source in self.sources.values()])

    def _absolute(self, path: str) -> str:
        return f"{self.release.folder}/{path}"

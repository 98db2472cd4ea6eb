"""What a release has put in its folder, according to the database, and what is there now."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, exists, func, select
from sqlalchemy.orm import Session, undefer

from app.files.releases.models import Artifact, Release
from app.results import record
from app.results.models import SavedFile, SavedSource
from app.results.policy import FileState, is_unchanged
from app.results.publish import Check, stamps_below
from app.results.record import Source

# In the record of saved files each artifact is one source, whose key is this and its id.
_KEY_PREFIX = "piece:"


class ReleaseFile(NamedTuple):
    """A file or folder of a release, and the artifact that it comes from."""

    state: FileState
    artifact: Artifact


# By path, relative to the release's folder. A folder comes before its content.
ReleaseFiles = dict[str, ReleaseFile]


def parents_of(path: str) -> Iterable[str]:
    while path := os.path.dirname(path):
        yield path


def load_artifacts(session: Session, release: Release, with_files: bool = False) -> list[Artifact]:
    query = select(Artifact).filter_by(release_seq=release.seq).order_by(Artifact.position)
    return list(
        session.scalars(query.options(undefer(Artifact.inventory)) if with_files else query)
    )


def installed_files(session: Session, release: Release) -> ReleaseFiles:
    return overlay(a for a in load_artifacts(session, release, with_files=True) if not a.held_in)


def overlay(artifacts: Iterable[Artifact]) -> ReleaseFiles:
    """Merge the artifacts' files. Where two have the same path, the later one wins."""
    files: ReleaseFiles = {}
    for artifact in artifacts:
        replaced_folders = set()
        for path, state in artifact.files.items():
            if path in files and files[path].state.is_folder and not state.is_folder:
                replaced_folders.add(path)
            files[path] = ReleaseFile(state, artifact)
        if replaced_folders:
            files = {p: f for p, f in files.items() if replaced_folders.isdisjoint(parents_of(p))}
    return files


def saved_source(release: Release, artifact_id: str, downloads: Mapping[str, Any]) -> Source:
    url = next(iter(downloads.values())).get("url")
    return Source(_KEY_PREFIX + artifact_id, release.folder, url=url, collection=release.release_id)


def forgotten_file(
    session: Session, release: Release, path: Path | None = None
) -> FileState | None:
    """A file that the release saved after the backup that was restored: at `path`, or any.

    A restore keeps the newer record of saved files, but not the newer artifacts.
    """
    has_artifact = exists().where(Artifact.id == func.substr(SavedSource.key, len(_KEY_PREFIX) + 1))
    query = select(SavedFile.stamp, SavedFile.digest).join(SavedSource)
    query = query.where(_is_source_of(release), ~has_artifact)
    if path:
        query = query.where(SavedFile.path == str(path))
    row = session.execute(query.limit(1)).first()
    return FileState(*row) if row else None


def _is_source_of(release: Release) -> ColumnElement[bool]:
    return and_(SavedSource.folder == release.folder, SavedSource.key.startswith(_KEY_PREFIX))


class FolderScan:
    """The fingerprint of everything in a folder. No link is followed."""

    def __init__(self, root: Path, check: Check = lambda: None) -> None:
        self.root = root
        self.stamps = stamps_below(root, check)
        self._check = check

    def holds(self, path: str, state: FileState, *, thorough: bool = True) -> bool:
        if path not in self.stamps:  # It may lie behind a link.
            return False
        return is_unchanged(f"{self.root}/{path}", state, self._check, thorough=thorough)


class Installation:
    """A release's artifacts, and its rows in the record of saved files. Paths are relative."""

    def __init__(self, session: Session, release: Release) -> None:
        self.release = release
        self.artifacts = load_artifacts(session, release, with_files=True)
        self.files = overlay(artifact for artifact in self.artifacts if not artifact.held_in)
        self.saved: dict[str, set[FileState]] = defaultdict(set)
        self.found: set[str] = set()  # The user had these first.
        self.shared: set[str] = set()  # Other work has saved these too.

        sources = record.sources_where(session.connection(), _is_source_of(release))
        self._sources = {source.key: source for source in sources}
        ids = {source.id for source in sources}
        for row in record.rows_below(session.connection(), release.root):
            path = self._relative(row.path)
            if row.source_id not in ids:
                self.shared.add(path)
                continue
            self.saved[path].add(row.state)
            if not row.is_ours:
                self.found.add(path)

    def own_states(self) -> dict[str, set[FileState]]:
        """Every version of each path that the release may have put in its folder."""
        states = {path: set(saved) for path, saved in self.saved.items()}
        for artifact in self.artifacts:
            if self.release.is_switching or not artifact.held_in:
                for path, state in artifact.files.items():
                    states.setdefault(path, set()).add(state)
        return states

    def record_files(
        self, session: Session, files: ReleaseFiles, found: Iterable[str], now: datetime
    ) -> None:
        by_artifact: dict[Artifact, dict[str, FileState]] = defaultdict(dict)
        for path, (state, artifact) in files.items():
            by_artifact[artifact][self._absolute(path)] = state
        not_ours = set(map(self._absolute, found))
        for artifact, states in by_artifact.items():
            new = saved_source(self.release, artifact.id, artifact.sources)
            if (source := self._sources.setdefault(new.key, new)) is new:
                record.store_source(session.connection(), source)
            record.add_files(session.connection(), source, states, not_ours, now)

    def record_version(
        self,
        session: Session,
        artifacts: Collection[Artifact],
        written: Collection[str],
        found: set[str],
        now: datetime,
    ) -> None:
        """Record the version that has just been put in the folder, in place of the last."""
        connection = session.connection()
        record.drop_paths(connection, list(map(self._absolute, written)))
        self.drop_sources(session, but=artifacts)
        ids = {source.id for source in self._sources.values()}
        rows = record.rows_below(connection, self.release.root)
        known = {self._relative(row.path) for row in rows if row.source_id in ids}
        new = {path: file for path, file in overlay(artifacts).items() if path not in known}
        self.record_files(session, new, (self.found | found).difference(written), now)

    def drop_sources(self, session: Session, but: Iterable[Artifact] = ()) -> None:
        keys = self._sources.keys() - {_KEY_PREFIX + artifact.id for artifact in but}
        record.drop_sources(session.connection(), [self._sources[key].id for key in keys])

    def _absolute(self, path: str) -> str:
        return f"{self.release.folder}/{path}"

    def _relative(self, path: str) -> str:
        return path.removeprefix(f"{self.release.folder}/")

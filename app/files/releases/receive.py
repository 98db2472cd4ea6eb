"""Saves what a release's download or extraction produced, and records it as an artifact."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, bindparam, exists, select, update
from sqlalchemy.orm import Session

from app.core.bulk import among, insert_many
from app.core.errors import NotFoundError, PermanentError, Snooze
from app.core.hashing import SHA256
from app.core.urls import without_query
from app.files.models import Options
from app.files.releases import records
from app.files.releases.folder_lock import lock_folder, unlock_folder
from app.files.releases.inventory import (
    ReleaseFiles,
    forgotten_file,
    installed_files,
    parents_of,
    saved_source,
)
from app.files.releases.models import (
    Artifact,
    Inventory,
    Release,
    WantedDownload,
    inventory_columns,
)
from app.files.releases.spelling import Speller, respell_tree
from app.files.results import DownloadResult, ExtractResult
from app.files.sources import local_path
from app.jobs.batch import Batch, new_id
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running import workspace
from app.jobs.running.context import JobContext
from app.jobs.saving import Saving
from app.results.policy import FileState, OnConflict, is_unchanged, state_of
from app.results.publish import FOLDER, fingerprint, numbered_names, refuse_links

_MOST_NAMES = 200

# This leaves out the recipes. They list every file, so they are slow to read in a long release.
_WANTING = (
    select(Release.seq, Release.release_id, Release.folder, Release.revision)
    .add_columns(Release.is_updating.label("is_updating"), WantedDownload.position)
    .join(WantedDownload)
    .where(among(WantedDownload.key, bindparam("keys")))
)
_IS_THE_RELEASE = Release.seq == bindparam("release")
_LOCK = select(Release.revision).where(_IS_THE_RELEASE).with_for_update(key_share=True)
_CHANGE_RELEASE = update(Release).where(_IS_THE_RELEASE)
_NAMESAKES = select(Artifact.sources, Artifact.inventory).where(
    Artifact.release_seq == bindparam("release"),
    Artifact.asked_as == bindparam("name"),
    Artifact.asset_id == bindparam("asset"),
)
_ARRIVED = update(WantedDownload).where(
    WantedDownload.key == bindparam("download"), WantedDownload.release_seq == bindparam("release")
)


def save_file(
    context: JobContext,
    path: Path,
    state: FileState,
    output: Path,
    options: Options,
    result: DownloadResult,
) -> Outcome:
    """Complete a release's download that is not an archive."""
    saving = ReleaseSaving(context, options, {context.job: result})
    # A file of the user's that is its own source never becomes ours to replace or remove.
    if local_path(context.job.url or "") != output:
        output = saving.add_single_file(path, state, output, result.wanted_name or output.name)
    saved = saving.states.get(str(output))
    result.fingerprint = saved.stamp if saved else fingerprint(output)
    return saving.outcome(output, result, output.name)


class ReleaseSaving(Saving):
    """Saves into the release's folder or, in an update, holds the files for the `install` job."""

    def __init__(
        self, context: JobContext, options: Options, downloads: Mapping[Job, DownloadResult]
    ) -> None:
        """`downloads` are those that the files came from, with their results."""
        self.context, self.target = context, Path(context.job.target_directory or "")
        self._shape = options.shape if context.job.kind == "extract" else {}
        self._sources = {
            job.dedupe_key: {
                "job": job.id,
                "url": without_query(job.url or ""),
                "validators": result.validators,
            }
            for job, result in downloads.items()
        }
        with context.db.engine.connect() as connection:
            self._release, self._position = self._wanted_by(connection)
        self._root = self._release.root
        self._held_in = workspace.kept_dir(context.job) if self._release.is_updating else None
        self._has_lock = False
        self._is_last = False  # True if the release waits for no download after this one.
        self._inventory: Inventory = {}
        self._columns: dict[str, Any] = {"id": new_id(), "asked_as": None}
        source = saved_source(self._release, self._columns["id"], self._sources)
        super().__init__(context, source, options.on_conflict, is_update=False)
        self.algorithm, source.job_id = SHA256, None
        if self._held_in:
            self.on_conflict, self.staging = OnConflict.OVERWRITE, lambda: context.workdir
        else:
            self.outranks = self._outranks
            self._refuse_links(self.target)

    def add_tree(self, staged: Path, destination: Path, states: Mapping[str, FileState]) -> None:
        if not self._held_in:  # The `install` job matches the letter case of held files.
            self._lock()
            self.target = destination = self._spelled(destination)
            self._refuse_links(destination)
            spelled = Speller(destination).spell_all(states)
            respell_tree(staged, states, spelled)
            states = {spelled[path]: state for path, state in states.items()}
        self._add_to_inventory(destination, FileState(FOLDER))
        prefix = os.path.join(self._relative(destination), "")
        self._inventory |= {prefix + path: state for path, state in states.items()}
        super().add_tree(staged, self._held_path(destination), states)

    def add_file(self, staged: Path, destination: Path, state: FileState | None = None) -> Path:
        state = state or state_of(staged, self.check, SHA256)
        if not self._held_in:
            if not destination.parent.is_dir():
                self._lock()
            destination = self._spelled(destination)
            # A name that is free needs no lock: if another job takes it first, saving fails safely.
            if os.path.lexists(destination):
                self._lock()
            self._refuse_links(destination.parent)
        self._add_to_inventory(destination, state)
        place = super().add_file(staged, self._held_path(destination), state)
        return destination if self._held_in else place

    def add_single_file(self, source: Path, state: FileState, path: Path, asked_as: str) -> Path:
        """If an asset has several files of one name, each keeps the name that it got first."""
        self._columns["asked_as"], others = asked_as.lower(), set()
        seq, asset_id = self._release.seq, self.context.job.release_asset_id
        with self.db.engine.connect() as connection:
            which = {"release": seq, "name": asked_as.lower(), "asset": asset_id}
            namesakes = connection.execute(_NAMESAKES, which).all()
        for sources, inventory in namesakes:
            theirs = self._root / max(json.loads(inventory), key=len)  # The others are its folders.
            if sources.keys() == self._sources.keys():
                return self.add_file(source, theirs, state)
            with self.db.read() as session:
                if session.get(WantedDownload, (next(iter(sources)), seq)):
                    others.add(str(theirs).lower())
        places = chain([path], map(path.with_name, numbered_names(asked_as)))
        free = next(place for place in places if str(place).lower() not in others)
        return self.add_file(source, free, state)

    def outcome(
        self, output: Path, result: DownloadResult | ExtractResult, name: str | None = None
    ) -> Outcome:
        self.prepare()
        for path, other in self.renamed.items():
            self._inventory[self._relative(other)] = self._inventory.pop(self._relative(path))
        base = self._held_in or self._root
        inventory = {
            path: self.states.get(f"{base}/{path}", state)
            for path, state in self._inventory.items()
        }
        self._columns |= inventory_columns(inventory)
        if not self._held_in:
            return Outcome(output, result.stored(), name, saving=self)
        result.staged = True
        return Outcome(output, result.stored(), name, self.commit, children=self._children)

    def rename(self, session: Session) -> None:
        if self._lock_release(session.connection()) != self._release.revision:
            release, position = self._wanted_by(session.connection())
            if release.is_updating != bool(self._held_in) or (
                position != self._position and not self._held_in
            ):
                raise Snooze("CONFLICT", "The release's manifest changed while it was saved", 0)
        if self._held_in:
            self.states.clear()  # The `install` job records them, once they are in the folder.
        super().rename(session)

    @classmethod
    def record_more(cls, session: Session, savings: Sequence[Self]) -> None:
        connection = session.connection()
        unlock_folder(session, *(each.context.job for each in savings))
        insert_many(connection, Artifact, [each._artifact_row() for each in savings])
        arrived = [
            {"download": key, "release": each._release.seq, "artifact_id": each._columns["id"]}
            for each in savings
            for key in each._sources
        ]
        connection.execute(_ARRIVED, arrived)
        for seq, last in {each._release.seq: each for each in savings}.items():
            now = last.db.now()
            last._is_last = not session.scalar(select(records.awaited_keys(last._release).exists()))
            installed = {"installed_at": now} if last._is_last and not last._held_in else {}
            connection.execute(_CHANGE_RELEASE, {"release": seq, "updated_at": now, **installed})

    def _artifact_row(self) -> dict[str, Any]:
        job = self.context.job
        return self._columns | {
            "release_seq": self._release.seq,
            "asset_id": job.release_asset_id,
            "position": self._position,
            "sources": self._sources,
            "shape": self._shape,
            "job_id": None if self._held_in else job.id,
            "held_in": self._held_in and str(self._held_in),
        }

    def _children(self, batch: Batch) -> list[Job]:
        """The last download of an update queues its `install` job."""
        if not self._is_last:
            return []
        return [records.queue_install(batch, records.lock(batch.session, self._release.seq))]

    def _wanted_by(self, connection: Connection) -> tuple[Release, int]:
        """The release is outside any session, and has only the columns that saving needs."""
        rows = connection.execute(_WANTING, {"keys": list(self._sources)}).all()
        if len(rows) < len(self._sources):
            job = self.context.job
            message = f"{job.name} is no longer part of the release {job.release_id!r}"
            raise PermanentError("SUPERSEDED", message)
        columns = rows[0]._asdict()
        del columns["position"]
        return Release(**columns), min(row.position for row in rows)

    def _lock_release(self, connection: Connection) -> int:
        """Lock the release's row until the transaction ends, and return its revision."""
        revision: int | None = connection.scalar(_LOCK, {"release": self._release.seq})
        if revision is None:
            raise NotFoundError("The release has been removed")
        return revision

    def _lock(self) -> None:
        lock_folder(self.context, self._root)
        self._has_lock = True

    def _spelled(self, path: Path) -> Path:
        """A release of many loose files must not read their whole folder for each one."""
        if self._has_lock:
            speller = self._speller()
        else:
            speller = self.context.once_for_batch((Speller, self._root), self._speller)
        return self._root / speller.spell(self._relative(path))

    def _speller(self) -> Speller:
        is_an_archive = exists().where(
            Artifact.release_seq == self._release.seq, Artifact.asked_as.is_(None)
        )
        with self.db.engine.connect() as connection:
            most = None if self._shape or connection.scalar(select(is_an_archive)) else _MOST_NAMES
        return Speller(self._root, most)

    def _refuse_links(self, folder: Path) -> None:
        """The operator may keep the release's own folder elsewhere."""
        refuse_links(self._root if self.context.job.trusted else self._root.parent, folder)

    def _add_to_inventory(self, path: Path, entry: FileState) -> None:
        if relative := self._relative(path):
            self._inventory |= dict.fromkeys(reversed([*parents_of(relative)]), FileState(FOLDER))
            self._inventory[relative] = entry

    def _relative(self, path: Path) -> str:
        return "/".join(path.relative_to(self._root).parts)

    def _held_path(self, path: Path) -> Path:
        return self._held_in / self._relative(path) if self._held_in else path

    def _outranks(self, path: Path) -> bool | None:
        """Of two assets that have the same file, the later listed wins, whichever arrives first."""
        if file := self._installed.get(self._relative(path)):
            if file.artifact.position > self._position:
                return False
            return is_unchanged(path, file.state, self.check) or None
        with self.db.read() as session:
            state = forgotten_file(session, self._release, path)
        return (state and is_unchanged(path, state, self.check)) or None

    @cached_property
    def _installed(self) -> ReleaseFiles:
        with self.context.db.write() as session:
            # Another job's file appears just before its commit, and this lock waits for that.
            self._lock_release(session.connection())
        with self.context.db.read() as session:
            return installed_files(session, self._release)

"""The `install` job: brings a release's folder to the wanted version, or queues what it lacks.

Updates, repairs and rollbacks all run this job. It reads everything from the database and the
folder, so it can be stopped anywhere and run again.
"""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.core.errors import PermanentError, TuglineError
from app.core.units import listed
from app.files.fetch import has_changed
from app.files.plan import PlannedItem
from app.files.releases import links, previous, records
from app.files.releases.changes import Changes
from app.files.releases.folder_lock import lock_folder, unlock_folder
from app.files.releases.inventory import FolderScan, Installation, ReleaseFiles, overlay
from app.files.releases.models import Artifact, Release, WantedDownload, inventory_columns
from app.files.releases.recipe import Recipe, Update
from app.files.releases.spelling import Speller
from app.files.releases.switch import switch
from app.files.results import SHARE_THE_PARTS, InstallResult
from app.files.submit import submit_items
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import lock_held
from app.results.policy import FileState, OnConflict
from app.results.publish import FOLDER, fingerprint, refuse_links

DOWNLOADS_IN_A_STEP = 300
_MOST_ROUNDS = 5


def run(context: JobContext) -> Outcome:
    with context.db.read() as session:
        root = records.release_of(session, context.job).root
    lock_folder(context, root)
    with context.db.read() as session:
        release = records.release_of(session, context.job)
        install = _Install(context, session, release) if release.update else None
    if install:
        return install.run()

    def confirm(session: Session) -> None:
        """A request that came in since then has joined this job, which must then run again."""
        records.lock_unchanged(session, release)

    return Outcome(root, _summary({}, (), {}).stored(), publish=confirm)


class _Install:
    def __init__(self, context: JobContext, session: Session, release: Release) -> None:
        self.context, self.release = context, release
        self.update = Update.model_validate(release.update)
        self.installed = Installation(session, release)
        self.backup = release.previous["folder"] if release.previous else None
        wanted = select(WantedDownload).filter_by(release_seq=release.seq)
        self.downloads = session.scalars(wanted.order_by(WantedDownload.position)).all()
        # An archive has the position of its first volume.
        self.positions = {row.artifact_id: row.position for row in reversed(self.downloads)}
        artifacts = (each for each in self.installed.artifacts if each.id in self.positions)
        self.artifacts = sorted(artifacts, key=lambda artifact: self.positions[artifact.id])

    def run(self) -> Outcome:
        context, release, is_repair = self.context, self.release, self.update.is_repair
        if None in self.positions:
            return self._fetch([])
        if not release.trusted:
            refuse_links(release.root.parent, release.root)
        scan, speller = FolderScan(release.root, context.alive), Speller(release.root)
        for artifact in self.artifacts:
            if artifact.held_in:
                artifact.respell(speller.spell_all(artifact.files))
        files, stale = overlay(self.artifacts), self._changed_on_server()
        on_conflict = OnConflict.KEEP_BOTH if is_repair else self.update.recipe.options.on_conflict
        backup = None if is_repair else self.backup
        changes = Changes(scan, self.installed, files, on_conflict, is_repair, backup)
        if stale or changes.to_fetch:
            return self._fetch({*stale, *changes.to_fetch})

        if is_new_version := self._is_new_version(files):
            outgoing = self.installed.files.keys() & {*changes.delete, *changes.put}
            is_file = (path for path in outgoing if scan.stamps.get(path, FOLDER) != FOLDER)
            previous.keep_files(context, release, is_file)
        if changes.paths:
            with context.db.write(durable=True) as session:
                lock_held(session, context.job)
                records.lock_unchanged(session, release).is_switching = True
                found = {path: files[path] for path in changes.found}
                self.installed.record_files(session, found, changes.found, context.db.now())
            switch(context, scan, changes)
        self._warn(changes, files)
        self._update_links()
        rows = self._restamp(files, scan, changes)
        records.discard_held(self.installed.artifacts)
        result = _summary(changes.put, changes.delete, scan.stamps)
        if self.update.is_rollback:
            result.is_rollback = True
        record = partial(self._record, changes, rows, is_new_version)
        return Outcome(release.root, result.stored(), publish=record)

    def _is_new_version(self, files: ReleaseFiles) -> bool:
        """Merely fetching a missing file again must not replace the version kept for rollback."""
        if self.release.installed_at is None or self.update.is_repair or self.update.is_rollback:
            return False
        old = {path: file.state.digest for path, file in self.installed.files.items()}
        new = {path: file.state.digest for path, file in files.items()}
        return old != new or self.update.recipe.digest() != Recipe(**self.release.recipe).digest()

    def _restamp(
        self, files: ReleaseFiles, scan: FolderScan, changes: Changes
    ) -> list[dict[str, Any]]:
        """Give the artifacts their files' new names and stamps. Return the rows to update."""
        edited, rows = set(changes.edited), []
        for artifact in self.artifacts:
            inventory, position = {}, self.positions[artifact.id]
            for path, state in artifact.files.items():
                if path in files and files[path].artifact is artifact and path not in edited:
                    path = changes.renamed.get(path, path)
                    if path in changes.put:
                        state = FileState(fingerprint(f"{scan.root}/{path}"), state.digest)
                    elif not state.is_folder:
                        state = FileState(scan.stamps[path], state.digest)
                inventory[path] = state
            if artifact.held_in or artifact.position != position or artifact.files != inventory:
                row = {"id": artifact.id, "position": position, "held_in": None}
                rows.append(row | inventory_columns(inventory))
            artifact.files = inventory
        return rows

    def _record(
        self, changes: Changes, rows: list[dict[str, Any]], is_new_version: bool, session: Session
    ) -> None:
        release, now = records.lock_unchanged(session, self.release), self.context.db.now()
        ids = {artifact.id for artifact in self.artifacts}
        if is_new_version:
            previous.remember_installed(session, self.context.settings, release)
        elif self.update.is_rollback and ids == {each.id for each in previous.artifacts(release)}:
            release.previous = release.previous_size = None
        session.execute(update(Artifact), rows)
        dropped = [each.id for each in self.installed.artifacts if each.id not in ids]
        session.execute(delete(Artifact).where(among(Artifact.id, dropped)))
        self.installed.record_version(session, self.artifacts, changes.put, changes.found, now)
        release.recipe = self.update.recipe.stored()
        release.update, release.is_switching = None, False
        release.installed_at = release.updated_at = now
        unlock_folder(session, self.context.job)

    def _update_links(self) -> None:
        """An untrusted manifest never decides what is made outside its folder."""
        release, recipe, warn = self.release, self.update.recipe, self.context.warn
        if not release.is_enabled:
            return
        try:
            if release.trusted:
                links.make_links(self.context.store, release, recipe, release.roots)
            elif recipe.stored()["links"] != release.recipe["links"]:
                warn("LINKS_OUTDATED", "The release's links have changed; enable it again")
        except TuglineError as error:
            warn("LINKS_OUTDATED", f"The release's links were left as they were: {error}")

    def _warn(self, changes: Changes, files: ReleaseFiles) -> None:
        def warn(code: str, what: str, names: Collection[str]) -> None:
            if names:
                self.context.warn(code, f"{what}: {listed(sorted(names))}")

        warn("EDITED_FILE_KEPT", "Changed since it was installed, and left so", changes.edited)
        warn("EDITED_FILE_KEPT", "No longer in the release, but edited, so kept", changes.abandoned)
        warn("SAVED_BESIDE", "Saved beside a different file", changes.renamed.values())
        if self.update.is_repair:
            assets = {
                files[path].artifact.asset_id
                for path, old in self.installed.files.items()
                if path in files and old.state.digest not in (None, files[path].state.digest)
            }
            warn("SOURCE_CHANGED", "The server now has other content for the asset", assets)

    def _changed_on_server(self) -> list[Artifact]:
        """For `refresh` and `overwrite`. Local files and those with a checksum are not checked."""
        recipe, options = self.update.recipe, self.update.recipe.options
        if self.update.rounds or self.update.is_rollback or not options.revalidates:
            return []
        # A new manifest already says what has changed, so a server need not be able to tell.
        is_new_manifest = recipe.stored()["assets"] != self.release.recipe["assets"]
        checked = {
            key: (source, item.spec.access)
            for item in self.update.plan(self.release, recipe.assets)
            for key, source in zip(item.keys, item.sources, strict=True)
            if not source.path and not source.checksums
        }

        def is_stale(key: str, validators: Mapping[str, Any] | None) -> bool:
            if key not in checked or (is_new_manifest and not (validators or options.refresh)):
                return False
            self.context.alive()
            source, access = checked[key]
            access = access.for_url(source.url, source.credentials)
            return has_changed(self.context, source.url, access, validators or {})

        return [
            artifact
            for artifact in self.artifacts
            if not artifact.held_in
            and any(is_stale(key, known["validators"]) for key, known in artifact.sources.items())
        ]

    def _fetch(self, artifacts: Collection[Artifact]) -> Outcome:
        """Complete with child jobs that fetch these artifacts again, and any that never arrived.

        If they are too many for one transaction, another `install` job queues the rest.
        """
        if self.update.rounds >= _MOST_ROUNDS:
            message = f"What was fetched for the update keeps disappearing. {SHARE_THE_PARTS}"
            raise PermanentError("FILES_VANISHED", message)
        ids, start = {artifact.id for artifact in artifacts}, self.update.queued_up_to
        lacking = [
            row
            for row in self.downloads
            if row.artifact_id in ids or (row.artifact_id is None and row.position >= start)
        ]
        last = max((row.position for row in lacking[:DOWNLOADS_IN_A_STEP]), default=0)
        asset_by_key = {row.key: row.asset_id for row in lacking if row.position <= last}
        self.update.rounds += bool(artifacts)
        self.update.queued_up_to = last + 1 if len(asset_by_key) < len(lacking) else 0

        asset_ids = set(asset_by_key.values())
        assets = (asset for asset in self.update.recipe.assets if asset.id in asset_ids)
        planned = self.update.plan(self.release, assets)
        items = [item for item in planned if not asset_by_key.keys().isdisjoint(item.keys)]
        if unknown := asset_by_key.keys() - {key for item in items for key in item.keys}:
            asset = asset_by_key[min(unknown)]
            message = f"The source of the asset {asset!r} has changed; submit the manifest again"
            raise PermanentError("SOURCE_CHANGED", message)
        result = InstallResult(fetching=sorted(asset_ids))
        return Outcome(result=result.stored(), children=partial(self._queue, items, sorted(ids)))

    def _queue(self, items: list[PlannedItem], artifact_ids: list[str], batch: Batch) -> list[Job]:
        session = batch.session
        release = records.lock_unchanged(session, self.release, with_artifacts=False)
        reset = update(WantedDownload).filter_by(release_seq=release.seq).values(artifact_id=None)
        session.execute(reset.where(among(WantedDownload.artifact_id, artifact_ids)))
        awaited = set(session.scalars(records.awaited_keys(release)))
        release.update = self.update.model_dump(mode="json")
        unlock_folder(session, self.context.job)
        jobs = submit_items(batch, [item for item in items if not awaited.isdisjoint(item.keys)])
        # A download that arrived meanwhile found this job running, and so queued no other.
        if self.update.queued_up_to or not awaited:
            jobs.append(records.queue_install(batch, release))
        return jobs


def _summary(
    put: Collection[str], deleted: Collection[str], before: Collection[str]
) -> InstallResult:
    replaced = sum(path in before for path in put)
    return InstallResult(
        added=len(put) - replaced,
        replaced=replaced,
        removed=len(deleted),
        changed=bool(put or deleted),
    )

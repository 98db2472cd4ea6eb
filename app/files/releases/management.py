"""Lists, verifies, enables, disables and removes the releases on record."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.core.bulk import chunks
from app.core.errors import ConflictError, InputError, from_os_error
from app.core.file_names import storable
from app.core.urls import without_query
from app.files.releases import links, records
from app.files.releases.changes import Changes
from app.files.releases.inventory import FolderScan, Installation, installed_files
from app.files.releases.models import Artifact, Link, Release, WantedDownload
from app.files.releases.previous import versions_folder
from app.files.releases.recipe import Recipe
from app.files.releases.records import Folder
from app.files.releases.views import DifferenceView, InstalledView, RemovedView, State, VerifyView
from app.follows.models import Follow
from app.jobs.models import Job, Status
from app.jobs.running.workspace import remove_tree
from app.jobs.store import JobStore, sharing_the_lock
from app.results.deleting import unlink_all
from app.results.listing import showable


class Releases:
    def __init__(self, store: JobStore) -> None:
        self._store, self._db = store, store.db

    def below(self, folder: Folder) -> list[InstalledView]:
        query = select(Release).order_by(Release.release_id, Release.folder)
        if folder is not None:
            query = query.where(records.is_within(Release.folder.expression, storable(folder)))
        with self._db.read() as session:
            return [describe(session, release) for release in session.scalars(query).all()]

    def verify(self, release_id: str, output_dir: Folder) -> VerifyView:
        """Compare every installed file byte for byte. Files that the user added are ignored."""
        with self._db.read() as session:
            release = records.find_release(session, release_id, output_dir)
            files = installed_files(session, release)
            awaited = records.awaited_keys(release).with_only_columns(WantedDownload.asset_id)
            never_arrived = set() if release.installed_at else set(session.scalars(awaited))
        self._db.drives.require(release.root, to_write=False)
        scan = FolderScan(release.root)
        parents = {os.path.dirname(path) for path in files}
        differences = [
            _difference(path, path in scan.stamps, artifact.asset_id)
            for path, (state, artifact) in files.items()
            # A missing folder is not listed if the files in it are.
            if not scan.holds(path, state) and (path in scan.stamps or path not in parents)
        ]
        folders = {a["id"]: a.get("target_directory", a["id"]) for a in release.recipe["assets"]}
        differences += [_difference(folders.get(id_, id_), False, id_) for id_ in never_arrived]
        differences += [
            _difference(link.path, os.path.lexists(link.path), None)
            for link in links.recorded(self._store, release)
            # After a move, a link still leads to where the release was.
            if not (link.is_in_place and Path(link.target).is_relative_to(release.root))
        ]
        return VerifyView(
            id=release.release_id,
            folder=release.folder,
            checked=sum(not file.state.is_folder for file in files.values()),
            differences=sorted(differences, key=lambda difference: difference.path),
            ok=not differences,
            is_settled=not (release.update or release.is_removing),
        )

    def enable(
        self, release_id: str, roots: Mapping[str, Path | str], output_dir: Folder
    ) -> InstalledView:
        """`roots` gives each `destRoot` its folder. Those that were given before are remembered."""
        release = self._find(release_id, output_dir)
        recipe = Recipe(**release.recipe)
        if release.installed_at is None or release.is_removing:
            advice = "submit its manifest again"
            raise ConflictError(f"The release {release_id!r} is not whole; {advice}")
        if not recipe.links:
            raise InputError(
                f"The release {release_id!r} has no symbolicLinks on record. "
                "If its manifest lists some, submit it again"
            )
        given = {name: str(storable(folder)) for name, folder in roots.items()}
        links.make_links(self._store, release, recipe, release.roots | given)
        return self._describe_again(release)

    def disable(self, release_id: str, output_dir: Folder) -> InstalledView:
        release = self._find(release_id, output_dir)
        links.remove_links(self._store, release)
        return self._describe_again(release)

    def remove(self, release_id: str, output_dir: Folder, trusted: bool) -> RemovedView:
        """The release's row is deleted last, so after a crash the same call finishes the work."""
        with self._db.write(durable=True) as session:
            release = records.lock_named(session, release_id, output_dir, trusted)
            if release.is_enabled and not trusted:
                raise ConflictError(f"The operator has enabled {release_id!r}, and must disable it")
            self._db.drives.require(release.root)
            records.refuse_busy(session, release)
            release.revision, release.is_removing = release.revision + 1, True
            unfollowed = _unfollow(session, release)
        with self._db.read() as session:
            installed = Installation(session, release)
        links.remove_links(self._store, release)
        changes = Changes(FolderScan(release.root), installed, wanted={})
        for paths in sharing_the_lock(self._store, chunks(sorted(changes.paths, reverse=True))):
            with self._still_removing(release):
                unlink_all([f"{release.root}/{path}" for path in paths])
        with self._still_removing(release) as session:
            with suppress(OSError):
                release.root.rmdir()
            records.discard_held(installed.artifacts)
            remove_tree(versions_folder(self._store.settings, release))
            installed.drop_sources(session)
            session.execute(delete(Release).filter_by(seq=release.seq))
        return RemovedView(
            id=release.release_id,
            folder=release.folder,
            removed=len(changes.delete),
            kept=sorted(map(showable, changes.abandoned)),
            unfollowed=unfollowed,
        )

    @contextmanager
    def _still_removing(self, seen: Release) -> Iterator[Session]:
        """Holds the release's lock, so that no install can be asked for in between."""
        with self._db.write(durable=True) as session:
            release = records.lock(session, seen.seq)
            if (release.revision, release.updated_at) != (seen.revision, seen.updated_at):
                message = f"{seen.release_id!r} was asked for again while it was being removed"
                raise ConflictError(message)
            self._db.drives.require(release.root)
            try:
                yield session
            except OSError as error:
                raise from_os_error(error) from None

    def _find(self, release_id: str, output_dir: Folder) -> Release:
        with self._db.read() as session:
            return records.find_release(session, release_id, output_dir)

    def _describe_again(self, release: Release) -> InstalledView:
        with self._db.read() as session:
            return describe(session, session.get_one(Release, release.seq))


def describe(session: Session, release: Release) -> InstalledView:
    is_busy = _reload_if_unfinished(session, release)
    totals = select(func.sum(Artifact.file_count), func.sum(Artifact.size))
    files, size = session.execute(totals.filter_by(release_seq=release.seq, held_in=None)).one()
    link_paths = select(Link.path).filter_by(release_seq=release.seq).order_by(Link.path)
    state, recipe = _state(release, is_busy), release.recipe
    return InstalledView(
        id=release.release_id,
        folder=release.folder,
        state=state,
        error=_error(session, release, is_busy) if state in ("incomplete", "failed") else None,
        version=recipe.get("version"),
        enabled=release.is_enabled,
        links=list(session.scalars(link_paths)),
        assets=list(dict.fromkeys(asset["id"] for asset in recipe["assets"])),
        files=files or 0,
        size=size or 0,
        previous_size=release.previous_size,
        missing_dependencies=_not_installed(session, recipe.get("dependencies", [])),
        mission_scripts=recipe.get("mission_scripts", []),
        trusted=release.trusted,
        installed_at=release.installed_at,
        updated_at=release.updated_at,
    )


def _not_installed(session: Session, names: list[str]) -> list[str]:
    query = select(Release.release_id, Release.recipe["mod_id"].as_string())
    installed = {name for row in session.execute(query) for name in row} if names else set()
    return [name for name in names if name not in installed]


def _reload_if_unfinished(session: Session, release: Release) -> bool:
    """Return whether it has a live job.

    Both are read in one statement, or a release whose last job ends in between would seem failed.
    """
    if release.installed_at and release.update is None:
        return False
    both = select(Release, records.has_live_job(release)).where(Release.seq == release.seq)
    row = session.execute(both.execution_options(populate_existing=True)).first()
    return row is None or bool(row[1])


def _state(release: Release, is_busy: bool) -> State:
    if release.is_removing:
        return "removing"
    if release.installed_at is None:
        return "incomplete"
    if release.update is None:
        return "installed"
    return "updating" if is_busy else "failed"


def _error(session: Session, release: Release, is_busy: bool) -> str | None:
    failed = select(Job.error_message).filter_by(status=Status.FAILED)
    latest = failed.where(records.is_job_of(release)).order_by(Job.finished_at.desc()).limit(1)
    if (message := session.scalar(latest)) or is_busy:
        return message
    return "Its jobs were cancelled or forgotten before it was finished"


def _difference(path: str, exists: bool, asset_id: str | None) -> DifferenceView:
    return DifferenceView(
        path=showable(path), problem="changed" if exists else "missing", asset_id=asset_id
    )


def _unfollow(session: Session, release: Release) -> list[str]:
    """Delete the release's follows, or their next check would install it again."""
    named = func.coalesce(
        Follow.options["release"].as_string(), Follow.state["release"].as_string()
    )
    follows = [
        follow
        for follow in session.scalars(select(Follow).where(named == release.release_id))
        if records.release_at(session, Path(follow.folder, release.release_id)) is release
    ]
    session.execute(delete(Follow).where(Follow.id.in_([follow.id for follow in follows])))
    return [without_query(follow.url) for follow in follows]

"""Finds, locks and changes a release's rows, and queues its `install` job."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sqlalchemy import (
    ColumnElement,
    Exists,
    Select,
    and_,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
)
from sqlalchemy.orm import Session

from app.core.errors import ConflictError, InputError, NotFoundError, Snooze
from app.core.file_names import storable
from app.files.releases.models import Artifact, Release, WantedDownload
from app.jobs.batch import Batch, dedupe_key
from app.jobs.models import LIVE, Job, Status
from app.jobs.running.workspace import remove_tree

Folder = Path | str | None


def find_release(session: Session, release_id: str, output_dir: Folder = None) -> Release:
    """`output_dir` is the folder that holds the release's own, or that folder itself."""
    found = _with_id(session, release_id.strip())
    where = ""
    if output_dir is not None:
        folder = storable(output_dir)
        where = f" in {folder}"
        found = _at(found, folder / release_id.strip()) or _at(found, folder)
    if not found:
        raise NotFoundError(f"There is no release {release_id[:100]!r}{where}")
    if len(found) > 1:
        folders = " and in ".join(str(release.root.parent) for release in found)
        message = f"There is a release {release_id!r} in {folders}; say which folder"
        raise InputError(message, "AMBIGUOUS_RELEASE")
    return found[0]


def release_at(session: Session, root: Path) -> Release | None:
    return next(iter(_at(_with_id(session, root.name), root)), None)


def unused_origin(session: Session, root: Path) -> str:
    """A release that has moved away may have begun in the same folder."""
    origin = str(root)
    while session.scalar(select(exists().where(Release.origin == origin))):
        origin += "+"
    return origin


def release_of(session: Session, install: Job) -> Release:
    for release in _with_id(session, install.release_id or ""):
        if _install_key(release) == install.dedupe_key:
            return release
    raise NotFoundError(f"The release {install.release_id!r} has been removed")


def _with_id(session: Session, release_id: str) -> list[Release]:
    named = select(Release).filter_by(release_id=release_id)
    return list(session.scalars(named.order_by(Release.folder)))


def _at(releases: list[Release], root: Path) -> list[Release]:
    """One folder can be reached by several paths."""
    same = [release for release in releases if release.root == root]
    real = os.path.realpath(root)
    return same or [release for release in releases if os.path.realpath(release.root) == real][:1]


def lock(session: Session, release_seq: int) -> Release:
    """Reload the release. Nobody else can change it until this transaction ends."""
    session.flush()
    row = select(Release).filter_by(seq=release_seq).with_for_update(key_share=True)
    release = session.scalar(row.execution_options(populate_existing=True))
    if release is None:
        raise NotFoundError("The release has been removed")
    return release


def lock_named(session: Session, release_id: str, output_dir: Folder, trusted: bool) -> Release:
    release = lock(session, find_release(session, release_id, output_dir).seq)
    refuse_untrusted(release, trusted)
    return release


def lock_unchanged(session: Session, seen: Release, *, with_artifacts: bool = True) -> Release:
    """For a job that made its plan from `seen`. If the release has changed, the job starts over."""
    release = lock(session, seen.seq)
    if release.revision != seen.revision or (
        with_artifacts and release.updated_at != seen.updated_at
    ):
        raise Snooze("CONFLICT", "The release changed while it was being installed", 0)
    return release


def is_within(column: ColumnElement[str], folder: Path) -> ColumnElement[bool]:
    """Not LIKE, which ignores case on SQLite."""
    prefix = os.path.join(folder, "")
    return or_(column == str(folder), func.substr(column, 1, len(prefix)) == prefix)


def refuse_untrusted(release: Release, trusted: bool) -> None:
    if release.trusted and not trusted:
        raise ConflictError(
            f"The release {release.release_id!r} in that folder is the operator's. "
            "Only the command line and Python can change it"
        )


def is_job_of(release: Release) -> ColumnElement[bool]:
    is_its = or_(
        Job.dedupe_key == _install_key(release),
        is_within(func.coalesce(Job.target_directory, ""), release.root),
    )
    return and_(Job.release_id == release.release_id, is_its)


def has_live_job(release: Release) -> Exists:
    return exists().where(is_job_of(release), Job.status.in_(LIVE))


def is_busy(session: Session, release: Release) -> bool:
    return bool(session.scalar(select(has_live_job(release))))


def refuse_busy(session: Session, release: Release) -> None:
    if is_busy(session, release):
        raise ConflictError(
            f"The release {release.release_id!r} has unfinished jobs; wait for them, or cancel them"
        )


def set_wanted(
    session: Session,
    release: Release,
    downloads: Mapping[str, tuple[str | None, int, Artifact | None]],
) -> None:
    """`downloads` has, by dedupe key, the asset's id, the position and the artifact if any."""
    rows = [
        {
            "key": key,
            "asset_id": asset_id,
            "position": position,
            "artifact_id": artifact and artifact.id,
        }
        for key, (asset_id, position, artifact) in downloads.items()
    ]
    session.connection().execute(delete(WantedDownload).filter_by(release_seq=release.seq))
    session.connection().execute(insert(WantedDownload).values(release_seq=release.seq), rows)


def awaited_keys(release: Release) -> Select[str]:
    """Selects the wanted version's downloads that have not arrived."""
    return select(WantedDownload.key).filter_by(release_seq=release.seq, artifact_id=None)


def _install_key(release: Release) -> str:
    return dedupe_key("install", release.origin)


def queue_install(batch: Batch, release: Release) -> Job:
    job = batch.find(key := _install_key(release))
    if job is None or job.status is Status.COMPLETED:
        real = release.root.resolve()
        return batch.add(
            "install",
            key,
            name=release.release_id,
            trusted=release.trusted,
            # Its staging folder goes beside the release's, if that is the same file system.
            target_directory=real if os.path.ismount(real) else real.parent,
            release_id=release.release_id,
        )
    if not job.status.is_live:
        batch.requeue(job)
    job.trusted = release.trusted
    return job


def discard_held(artifacts: Iterable[Artifact]) -> None:
    """Delete those that are held in jobs' work folders, but not those in a backup."""
    for folder in (Path(artifact.held_in) for artifact in artifacts if artifact.held_in):
        if folder.name == "done":
            remove_tree(folder)
            with suppress(OSError):
                folder.parent.rmdir()

"""Takes away what a release put there, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.core.errors import ConflictError, from_os_error
from app.core.urls import without_query
from app.files.releases import records
from app.files.releases.changes import Comparison, Policy
from app.files.releases.inventory import Survey
from app.files.releases.links import remove_links
from app.files.releases.models import Release
from app.files.releases.pieces import installed, load_layers, ours
from app.files.releases.previous import versions_folder
from app.files.releases.recorded import Recorded
from app.files.releases.views import RemovedView
from app.follows.models import Follow
from app.jobs.running.workspace import remove_tree
from app.jobs.store import JobStore, sharing_the_lock
from app.results.deleting import unlink_all
from app.results.listing import showable


def remove(
    store: JobStore, release_id: str, output_dir: records.Folder = None, *, trusted: bool = True
) -> RemovedView:
    """The record goes last, so after a crash the same call finishes the work."""
    with store.db.write(durable=True) as session:
        release = records.lock_named(session, release_id, output_dir, trusted)
        if release.is_enabled and not trusted:
            raise ConflictError(f"The operator has enabled {release_id!r}, and must disable it")
        store.db.drives.require(release.root)
        records.refuse_busy(session, release)
        release.revision, release.is_removing = release.revision + 1, True
        unfollowed = _unfollow(session, release)
    with store.db.read() as session:
        layers, recorded = load_layers(session, release.seq), Recorded.load(session, release)
    remove_links(store, release)
    survey, before = Survey(release.root), installed(layers)
    comparison = Comparison(survey, before, ours(layers, release.is_switching), recorded, Policy())
    changes = comparison.changes_to({})
    doomed = sorted((*changes.delete, *changes.old_folders), reverse=True)
    for some in sharing_the_lock(store, chunks(doomed)):
        with _still_removing(store, release):
            unlink_all([f"{release.root}/{path}" for path in some])
    with _still_removing(store, release) as session:
        with suppress(OSError):
            release.root.rmdir()
        records.discard_held(layer.held_in for layer in layers)
        remove_tree(versions_folder(store.settings, release))
        recorded.drop(session)
        session.execute(delete(Release).filter_by(seq=release.seq))
    return RemovedView(
        id=release.release_id,
        folder=release.folder,
        removed=len(changes.delete),
        kept=sorted(map(showable, changes.abandoned)),
        unfollowed=unfollowed,
    )


def _unfollow(session: Session, release: Release) -> list[str]:
    """Or the next version would install it again."""
    named = func.coalesce(
        Follow.options["release"].as_string(), Follow.state["release"].as_string()
    )
    feeding = select(Follow).where(named == release.release_id)
    follows = [
        follow
        for follow in session.scalars(feeding)
        if records.release_at(session, Path(follow.folder, release.release_id)) is release
    ]
    session.execute(delete(Follow).where(Follow.id.in_([follow.id for follow in follows])))
    return [without_query(follow.url) for follow in follows]


@contextmanager
def _still_removing(store: JobStore, seen: Release) -> Iterator[Session]:
    """Holds the release's lock, so that no install can be asked for in between."""
    with store.db.write(durable=True) as session:
        release = records.lock(session, seen.seq)
        if (release.revision, release.updated_at) != (seen.revision, seen.updated_at):
            raise ConflictError(
                f"{seen.release_id!r} was asked for again while it was being removed"
            )
        store.db.drives.require(release.root)
        try:
            yield session
        except OSError as error:
            raise from_os_error(error) from None

"""Takes away what a release put there, and nothing else."""

import os
from contextlib import suppress

from sqlalchemy import delete

from app.core.errors import ConflictError, from_os_error
from app.files.releases import records
from app.files.releases.changes import Comparison, Policy
from app.files.releases.inventory import Survey
from app.files.releases.links import remove_links
from app.files.releases.models import Release
from app.files.releases.pieces import installed, load_layers, ours
from app.files.releases.switch import apply
from app.files.releases.views import RemovedView, showable
from app.jobs.store import JobStore


def remove(
    store: JobStore, release_id: str, output_dir: records.Folder = None, *, trusted: bool = True
) -> RemovedView:
    """The record goes last, so after a crash the same call finishes the work."""
    with store.db.read() as session:
        release = records.find_release(session, release_id, output_dir)
        records.refuse_stranger(release, trusted)
        if release.is_enabled and not trusted:
            raise ConflictError(f"The operator has enabled {release_id!r}, and must disable it")
        records.refuse_busy(session, release)
        layers = load_layers(session, release.seq)
    remove_links(store, release)
    survey = Survey(release.root)
    comparison = Comparison(survey, installed(layers), ours(layers, release.is_switching), Policy())
    changes = comparison.changes_to({})
    try:
        apply(changes, release.root, {}, os.replace)
    except OSError as error:
        raise from_os_error(error) from None
    with suppress(OSError):
        release.root.rmdir()
    records.discard_held(layer.held_in for layer in layers)
    with store.db.write(durable=True) as session:
        session.execute(delete(Release).filter_by(seq=release.seq))
    return RemovedView(
        id=release.release_id,
        folder=release.folder,
        removed=len(changes.delete),
        kept=sorted(map(showable, changes.abandoned)),
    )

"""Compares a release's folder, byte for byte, with what was installed."""

import os
from pathlib import Path

from sqlalchemy import select

from app.files.releases import records
from app.files.releases.inventory import Survey
from app.files.releases.models import Link, Wanted
from app.files.releases.pieces import installed, load_layers
from app.files.releases.views import DifferenceView, VerifyView
from app.jobs.store import JobStore
from app.results.listing import showable


def verify(store: JobStore, release_id: str, output_dir: records.Folder = None) -> VerifyView:
    """Files that the user added are no difference."""
    with store.db.read() as session:
        release = records.find_release(session, release_id, output_dir)
        tops = installed(load_layers(session, release.seq))
        links = session.scalars(select(Link).filter_by(release_seq=release.seq)).all()
        awaited = select(Wanted.asset_id).filter_by(release_seq=release.seq, piece_id=None)
        never_came = set() if release.installed_at else set(session.scalars(awaited))

    store.db.drives.require(release.root, to_write=False)
    survey = Survey(release.root)
    parents = {os.path.dirname(path) for path in tops}
    found: list[tuple[str, bool, str | None]] = [
        (path, path in survey.stamps, layer.asset_id)
        for path, (entry, layer) in tops.items()
        # A missing folder's files speak for it.
        if not survey.holds(path, entry, thorough=True)
        and (path in survey.stamps or path not in parents)
    ]
    folders = {a["id"]: a.get("target_directory", a["id"]) for a in release.recipe["assets"]}
    found += [(folders.get(asset, asset), False, asset) for asset in never_came]
    found += [
        (link.path, os.path.lexists(link.path), None)
        for link in links
        # After a move, one still leads to where the release was.
        if not (link.is_in_place and Path(link.target).is_relative_to(release.root))
    ]
    return VerifyView(
        id=release.release_id,
        folder=release.folder,
        checked=sum(not top.entry.is_folder for top in tops.values()),
        differences=[
            DifferenceView(
                path=showable(path), problem="changed" if is_there else "missing", asset_id=asset
            )
            for path, is_there, asset in sorted(found, key=lambda difference: difference[0])
        ],
        ok=not found,
        is_settled=not (release.update or release.is_removing),
    )

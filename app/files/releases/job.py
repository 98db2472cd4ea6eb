"""The `install` job: brings a release's folder to the wanted version, or goes back for more.

It reads everything from the record and the folder, so it can be stopped anywhere and run again.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.core.errors import TuglineError
from app.files.releases import links, previous, records
from app.files.releases.changes import Changes, Comparison, Policy
from app.files.releases.folder_lock import lock_folder, unlock_folder
from app.files.releases.inventory import Survey
from app.files.releases.models import Piece, Release, Wanted
from app.files.releases.pieces import (
    Layer,
    LayerFile,
    installed,
    inventory_columns,
    load_layers,
    ours,
    overlay,
)
from app.files.releases.recipe import Recipe, Update
from app.files.releases.recorded import Recorded
from app.files.releases.refetch import changed_on_server, fetch_again
from app.files.releases.spelling import on_disk
from app.files.releases.switch import switch
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import lock_held
from app.results.policy import FileState
from app.results.publish import FOLDER, fingerprint, refuse_links

_MOST_NAMED = 5


def run(context: JobContext) -> Outcome:
    with context.db.read() as session:
        release = records.release_of(session, context.job)
    lock_folder(context, release.root)
    with context.db.read() as session:
        release = records.release_of(session, context.job)
        layers = load_layers(session, release.seq)
        kept_in = release.previous["folder"] if release.previous else None
        recorded = Recorded.load(session, release)
        rows = select(Wanted.piece_id, Wanted.position).filter_by(release_seq=release.seq)
        positions = dict(session.execute(rows.order_by(Wanted.position.desc())).all())
    if release.update is None:
        return Outcome(release.root, _summary(Changes(), {}), publish=partial(_stand, release))
    wanted = Update(**release.update)
    if None in positions:
        return fetch_again(context, release, wanted, [])
    if not release.trusted:
        refuse_links(release.root.parent, release.root)

    kept = sorted((x for x in layers if x.id in positions), key=lambda layer: positions[layer.id])
    survey = Survey(release.root, context.alive)
    speller = on_disk(release.root)
    for layer in kept:
        if layer.held_in:
            layer.respell(speller)
    before, after = installed(layers), overlay(kept)
    stale = changed_on_server(context, release, wanted, kept)
    comparison = Comparison(
        survey, before, ours(layers, release.is_switching), recorded, _policy(wanted, kept_in)
    )
    changes = comparison.changes_to(after)
    if stale or changes.lacking:
        return fetch_again(context, release, wanted, {*stale, *changes.lacking})

    if is_upgrade := _is_another_version(release, wanted, before, after):
        outgoing = (*changes.delete, *changes.put)
        is_a_file = (p for p in outgoing if p in before and survey.stamps.get(p, FOLDER) != FOLDER)
        previous.keep_files(context, release, is_a_file)
    if changes.count:
        with context.db.write(durable=True) as session:
            lock_held(session, context.job)
            records.lock_unchanged(session, release).is_switching = True
            recorded.add(
                session,
                {path: after[path] for path in changes.found},
                changes.found,
                context.db.now(),
            )
        switch(context, survey, changes)
    _warn(context, wanted, changes, before, after)
    _follow_with_links(context, release, wanted)
    pieces = list(_as_installed(kept, positions, after, survey, changes))
    tops = overlay(kept)
    records.discard_held(layer.held_in for layer in layers)
    dropped = [layer.id for layer in layers if layer.id not in positions]

    def publish(session: Session) -> None:
        locked = records.lock_unchanged(session, release)
        if is_upgrade:
            previous.remember_installed(session, context.settings, locked)
        elif wanted.is_rollback and previous.is_made_of(locked, {layer.id for layer in kept}):
            locked.previous = locked.previous_size = None
        _record(context, locked, wanted, pieces, dropped, session)
        recorded.replace(session, kept, tops, changes.put, changes.found, context.db.now())

    marks = {"is_rollback": True} if wanted.is_rollback else {}
    return Outcome(release.root, _summary(changes, survey.stamps) | marks, publish=publish)


def _is_another_version(
    release: Release,
    wanted: Update,
    before: Mapping[str, LayerFile],
    after: Mapping[str, LayerFile],
) -> bool:
    """Fetching a missing file again must not cost the way back to the previous version."""
    if release.installed_at is None or wanted.is_repair or wanted.is_rollback:
        return False
    old, new = ({path: top.entry.digest for path, top in tops.items()} for tops in (before, after))
    return old != new or wanted.recipe.mark() != Recipe(**release.recipe).mark()


def _stand(seen: Release, session: Session) -> None:
    """A version that was asked for since the job looked counts on this very job."""
    records.lock_unchanged(session, seen)


def _policy(wanted: Update, kept_in: str | None) -> Policy:
    if wanted.is_repair:
        return Policy(is_thorough=True, replace_edited=True, keep_both=True)
    options = wanted.recipe.options
    return Policy(False, options.overwrite, options.overwrite, options.keep_both, kept_in)


def _as_installed(
    layers: Iterable[Layer],
    positions: Mapping[str | None, int],
    after: Mapping[str, LayerFile],
    survey: Survey,
    changes: Changes,
) -> Iterator[dict[str, object]]:
    """Bring the layers' inventories up to date, and yield the columns of those that changed."""
    edited = set(changes.edited)
    for layer in layers:
        inventory = {}
        for path, entry in layer.inventory.items():
            if path in after and after[path].layer is layer and path not in edited:
                path = changes.beside.get(path, path)
                if path in changes.put:
                    entry = FileState(fingerprint(os.path.join(survey.root, path)), entry.digest)
                elif not entry.is_folder:
                    entry = FileState(survey.stamps[path], entry.digest)
            inventory[path] = entry
        now = {"id": layer.id, "position": positions[layer.id], "held_in": None}
        if (layer.held_in, layer.position, layer.inventory) != (None, now["position"], inventory):
            yield now | inventory_columns(inventory)
        layer.inventory = inventory


def _record(
    context: JobContext,
    release: Release,
    wanted: Update,
    pieces: list[dict[str, object]],
    dropped: list[str],
    session: Session,
) -> None:
    session.execute(update(Piece), pieces)
    for ids in chunks(dropped):
        session.execute(delete(Piece).where(Piece.id.in_(ids)))
    release.recipe = wanted.recipe.for_the_record()
    release.update, release.is_switching = None, False
    release.installed_at = release.updated_at = context.db.now()
    unlock_folder(session, context.job)


def _follow_with_links(context: JobContext, release: Release, wanted: Update) -> None:
    """An untrusted manifest never decides what is made outside its folder."""
    if not release.is_enabled:
        return
    recipe = wanted.recipe
    try:
        if release.trusted:
            links.make_links(context.store, release, recipe, release.roots)
        elif recipe.for_the_record()["links"] != release.recipe["links"]:
            context.warn("LINKS_OUTDATED", "The release's links have changed; enable it again")
    except TuglineError as error:
        context.warn("LINKS_OUTDATED", f"The release's links were left as they were: {error}")


def _warn(
    context: JobContext,
    wanted: Update,
    changes: Changes,
    before: Mapping[str, LayerFile],
    after: Mapping[str, LayerFile],
) -> None:
    def warn(code: str, what: str, paths: Collection[str]) -> None:
        if paths:
            more = f" and {len(paths) - _MOST_NAMED} more" * (len(paths) > _MOST_NAMED)
            context.warn(code, f"{what}: {', '.join(sorted(paths)[:_MOST_NAMED])}{more}")

    warn("EDITED_FILE_KEPT", "Changed since it was installed, and left so", changes.edited)
    warn("EDITED_FILE_KEPT", "No longer in the release, but edited, so kept", changes.abandoned)
    warn("SAVED_BESIDE", "Saved beside a different file", changes.beside.values())
    if wanted.is_repair:
        differing = {
            top.layer.asset_id
            for path, top in after.items()
            if path in before and before[path].entry.digest not in (None, top.entry.digest)
        }
        warn("SOURCE_CHANGED", "The server now has other content for the asset", differing)


def _summary(changes: Changes, found: Mapping[str, str]) -> dict[str, int]:
    replaced = sum(path in found for path in changes.put)
    return {
        "added": len(changes.put) - replaced,
        "replaced": replaced,
        "removed": len(changes.delete),
        "changed": bool(changes.put or changes.delete),
    }

"""Sends an update back for pieces that it turns out to need after all."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from sqlalchemy import select, update

from app.core.db import chunks
from app.core.errors import PermanentError
from app.files.fetch import has_changed
from app.files.placement import SHARE_THE_PARTS
from app.files.plan import PlannedItem
from app.files.releases import records
from app.files.releases.folder_lock import unlock_folder
from app.files.releases.models import Release, Wanted
from app.files.releases.pieces import Layer
from app.files.releases.recipe import Update
from app.files.submit import submit_items
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.net.download.versions import Validators

_MOST_ROUNDS = 5
DOWNLOADS_IN_A_STEP = 300


def changed_on_server(
    context: JobContext, release: Release, wanted: Update, layers: Iterable[Layer]
) -> list[Layer]:
    """For `refresh` and `overwrite`. A local file, or one with a checksum, is as it was."""
    options = wanted.recipe.options
    if wanted.rounds or wanted.is_rollback or not (options.refresh or options.overwrite):
        return []
    # A new manifest says what has changed, so with it a server that cannot tell is believed.
    believes = (
        not options.refresh and wanted.recipe.for_the_record()["assets"] != release.recipe["assets"]
    )
    asked = {
        item.key(source): (source, item.spec.access)
        for item in wanted.plan(release, wanted.recipe.assets)
        for source in item.sources
        if not source.path and not source.checksums
    }

    def is_stale(key: str, validators: Validators | None) -> bool:
        if key not in asked or (believes and not validators):
            return False
        context.alive()
        source, access = asked[key]
        access = access.for_url(source.url, source.credentials)
        return has_changed(context, source.url, access, validators or {})

    return [
        layer
        for layer in layers
        if layer.held_in is None
        and any(is_stale(key, known["validators"]) for key, known in layer.sources.items())
    ]


def fetch_again(
    context: JobContext, release: Release, wanted: Update, layers: Collection[Layer]
) -> Outcome:
    """Complete the job with children for these pieces, and for any that never arrived.

    More than suit one transaction are left to another `install` job, which is a child too.
    """
    if wanted.rounds >= _MOST_ROUNDS:
        message = f"What was fetched for the update keeps disappearing. {SHARE_THE_PARTS}"
        raise PermanentError("FILES_VANISHED", message)
    ids = {layer.id for layer in layers}
    rows = select(Wanted.__table__).filter_by(release_seq=release.seq).order_by(Wanted.position)
    with context.db.read() as session:
        lacking = [
            row
            for row in session.execute(rows)
            if row.piece_id in ids or (row.piece_id is None and row.position >= wanted.queued_up_to)
        ]
    last = max((row.position for row in lacking[:DOWNLOADS_IN_A_STEP]), default=0)
    needed = {row.key: row.asset_id for row in lacking if row.position <= last}
    later = wanted.model_copy(
        update={
            "rounds": wanted.rounds + bool(layers),
            "queued_up_to": last + 1 if len(needed) < len(lacking) else 0,
        }
    )
    items = _items_for(needed, release, wanted)
    queue = partial(_queue, context.job, release, later, items, sorted(ids))
    return Outcome(result={"fetching": sorted(set(needed.values()))}, children=queue)


def _items_for(needed: Mapping[str, str], release: Release, wanted: Update) -> list[PlannedItem]:
    """`needed` has each download's asset, by its key."""
    concerned = set(needed.values())
    planned = wanted.plan(release, (a for a in wanted.recipe.assets if a.id in concerned))
    items = [item for item in planned if not needed.keys().isdisjoint(item.keys)]
    if unknown := needed.keys() - {key for item in items for key in item.keys}:
        asset = needed[min(unknown)]
        message = f"The source of the asset {asset!r} has changed; submit the manifest again"
        raise PermanentError("SOURCE_CHANGED", message)
    return items


def _queue(
    job: Job,
    seen: Release,
    later: Update,
    items: list[PlannedItem],
    piece_ids: list[str],
    batch: Batch,
) -> list[Job]:
    session = batch.session
    release = records.lock_unchanged(session, seen, with_pieces=False)
    is_its = Wanted.release_seq == release.seq
    for ids in chunks(piece_ids):
        session.execute(
            update(Wanted).where(is_its, Wanted.piece_id.in_(ids)).values(piece_id=None)
        )
    awaited = set(session.scalars(select(Wanted.key).where(is_its, Wanted.piece_id.is_(None))))
    release.update = later.model_dump(mode="json")
    unlock_folder(session, job)
    jobs = submit_items(batch, [item for item in items if not awaited.isdisjoint(item.keys)])
    if later.queued_up_to or not awaited:  # The last to arrive found this job still running.
        jobs.append(records.queue_install(batch, release))
    return jobs

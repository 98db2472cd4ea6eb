"""Records which version of a release is wanted, and queues what it lacks.

Until a version has been there whole, each asset goes into the folder as soon as it is ready.
After that, and whenever something installed has to go, it is an update: what is fetched waits
outside the folder, and the job that finishes last queues the `install` job that puts it in.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.core.errors import ConflictError
from app.files.models import Download
from app.files.plan import PlannedItem
from app.files.releases import records
from app.files.releases.coverage import Coverage, cover
from app.files.releases.models import Piece, Release, Wanted
from app.files.releases.pieces import installed, load_layers
from app.files.releases.recipe import Update
from app.files.releases.recorded import Recorded
from app.files.submit import in_steps, submit_items
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.models import LIVE, Job, Status
from app.jobs.request import Step
from app.jobs.views.queries import load_jobs
from app.results.publish import fingerprint

CANCELLED_IN_A_STEP = 100


class Proposal:
    """A manifest, held against the record. The slow looking is done before any transaction."""

    def __init__(self, session: Session, root: Path, trusted: bool, wanted: Update) -> None:
        release = records.release_at(session, root)
        self._root = release.root if release else root
        self._trusted = trusted
        self._wanted = wanted = wanted.with_encoding_of(release.recipe) if release else wanted
        self._identity = {
            "release_id": root.name,
            "folder": str(self._root),
            "origin": release.origin if release else records.unused_origin(session, root),
            "trusted": trusted,
        }
        self._plan = wanted.plan(Release(**self._identity), wanted.recipe.assets)
        self._recipe = wanted.recipe.for_the_record()
        self._check_rights(session, release)

        # A folder that the user deleted is filled as it was the first time.
        self._is_gone = bool(release and not release.update and not os.path.lexists(self._root))
        self._coverage = cover(session, None if self._is_gone else release, self._plan)
        self._is_intact = not (release and self._coverage.only_adds) or _is_intact(session, release)
        self.is_installed = release is not None and self._is_installed(release, self._coverage)
        self._behind = {job.id: job for job in _jobs_behind(session, self._coverage, {})}
        self._overtaken = self._live_but_unwanted(session, release) if release else []

    def steps(self, warnings: Sequence[str]) -> list[Step]:
        """The record is written in the last, with which the submission counts."""
        steps = list(in_steps(self._coverage.to_fetch))
        ahead = [
            partial(_cancel, job_ids=self._overtaken[start : start + CANCELLED_IN_A_STEP])
            for start in range(CANCELLED_IN_A_STEP, len(self._overtaken), CANCELLED_IN_A_STEP)
        ]
        return [*ahead, *steps[:-1], partial(self._seal, steps[-1:], warnings)]

    def _live_but_unwanted(self, session: Session, release: Release) -> list[str]:
        """The jobs for downloads that only the manifest before this one had."""
        awaited = select(Wanted.key).filter_by(release_seq=release.seq, piece_id=None)
        dropped = set(session.scalars(awaited)).difference(*(item.keys for item in self._plan))
        pairs = select(Job.id, Download.extract_job_id).join(Download, Download.job_id == Job.id)
        found: list[str] = []
        for keys in chunks(sorted(dropped)):
            ids = {
                id_ for row in session.execute(pairs.where(Job.dedupe_key.in_(keys))) for id_ in row
            }
            found += session.scalars(select(Job.id).where(Job.id.in_(ids), Job.status.in_(LIVE)))
        return list(dict.fromkeys(found))

    def _check_rights(self, session: Session, release: Release | None) -> None:
        if self._trusted:
            return
        if release:
            records.refuse_untrusted(release, trusted=False)
        is_above = Release.folder.in_([str(parent) for parent in self._root.parents])
        is_nested = is_above | records.is_within(Release.folder.expression, self._root)
        others = select(Release.release_id).where(is_nested, Release.folder != str(self._root))
        if other := session.scalar(others.limit(1)):
            raise ConflictError(f"The release's folder would overlap that of {other!r}")

    def _is_installed(self, release: Release, coverage: Coverage) -> bool:
        is_settled = release.installed_at and not (release.update or release.is_removing)
        same_links = release.recipe["links"] == self._recipe["links"]
        return bool(is_settled) and coverage.is_the_same and same_links

    def _seal(self, last: Sequence[Step], warnings: Sequence[str], batch: Batch) -> list[Job]:
        fetching = [job for step in last for job in step(batch)]
        release = self._locked_record(batch)
        # Again, since jobs of an earlier command may have finished in the meantime.
        coverage = cover(batch.session, release, self._plan)
        submitted = {item.keys[0] for item in self._coverage.to_fetch}
        if late := [item for item in coverage.to_fetch if item.keys[0] not in submitted]:
            fetching += submit_items(batch, late)
        jobs = [*_jobs_behind(batch.session, coverage, self._behind), *fetching]

        options = self._wanted.recipe.options
        asks_the_server = coverage.kept and (options.refresh or options.overwrite)
        is_plain = self._is_intact and not (asks_the_server or release.is_removing)
        if is_plain and self._is_installed(release, coverage):
            release.recipe = self._recipe
            if {job.id for job in jobs} >= {piece.job_id for piece in coverage.kept.values()}:
                return _warned(batch, jobs, warnings)

        is_first = release.installed_at is None and release.update is None
        if is_first and is_plain and coverage.only_adds and coverage.to_fetch:
            release.recipe = self._recipe
            _reposition(batch.session, coverage, self._plan)
        else:
            release.update = self._wanted.model_dump(mode="json")
        release.trusted, release.updated_at, release.rolled_back = self._trusted, batch.now, None
        release.revision, release.is_removing = release.revision + 1, False
        self._want(batch, release, coverage, {job.id for job in jobs})
        if not coverage.to_fetch:
            jobs.append(records.queue_install(batch, release))
        return _warned(batch, jobs, warnings)

    def _locked_record(self, batch: Batch) -> Release:
        session = batch.session
        if (release := records.release_at(session, self._root)) is None:
            release = Release(**self._identity, recipe=self._recipe, updated_at=batch.now)
            session.add(release)
            session.flush()
        release = records.lock(session, release.seq)
        records.refuse_untrusted(release, self._trusted)
        if self._is_gone and not os.path.lexists(self._root):
            session.execute(delete(Piece).filter_by(release_seq=release.seq))
            Recorded.load(session, release).drop(session)
            release.installed_at = release.previous = release.previous_size = None
        return release

    def _want(self, batch: Batch, release: Release, coverage: Coverage, in_use: set[str]) -> None:
        connection = batch.session.connection()
        rows = [
            {
                "release_seq": release.seq,
                "key": key,
                "asset_id": item.spec.asset_id,
                "position": position,
                "piece_id": coverage.kept[key].id if key in coverage.kept else None,
            }
            for position, item in enumerate(self._plan)
            for key in item.keys
        ]
        _cancel(batch, set(self._live_but_unwanted(batch.session, release)) - in_use)
        connection.execute(delete(Wanted).filter_by(release_seq=release.seq))
        connection.execute(insert(Wanted), rows)


def _is_intact(session: Session, release: Release) -> bool:
    return all(
        fingerprint(os.path.join(release.folder, path)) == top.entry.stamp
        for path, top in installed(load_layers(session, release.seq)).items()
    )


def _jobs_behind(session: Session, coverage: Coverage, loaded: Mapping[str, Job]) -> list[Job]:
    """Those that installed what stays, as far as they are still on record."""
    ids = dict.fromkeys(
        job_id
        for piece in coverage.kept.values()
        if piece.job_id
        for job_id in (*(source["job"] for source in piece.sources.values()), piece.job_id)
    )
    others = load_jobs(session, [job_id for job_id in ids if job_id not in loaded])
    jobs = {**loaded, **{job.id: job for job in others if job.status is Status.COMPLETED}}
    return [jobs[job_id] for job_id in ids if job_id in jobs]


def _reposition(session: Session, coverage: Coverage, plan: Sequence[PlannedItem]) -> None:
    kept = coverage.kept
    now = {kept[w.keys[0]].id: place for place, w in enumerate(plan) if w.keys[0] in kept}
    moved = [{"id": p.id, "position": now[p.id]} for p in kept.values() if p.position != now[p.id]]
    session.execute(update(Piece), moved)


def _cancel(batch: Batch, job_ids: Iterable[str]) -> list[Job]:
    """As a step, it adds nothing to the submission."""
    for job_id in job_ids:
        transitions.cancel(batch.store, batch.session, job_id)
    return []


def _warned(batch: Batch, jobs: list[Job], warnings: Sequence[str]) -> list[Job]:
    for warning in warnings:
        batch.warn(jobs[-1], "MANIFEST_KEY_IGNORED", warning)
    return jobs

"""Records which version of a release is wanted, and queues the downloads that it lacks.

In a first installation, each asset goes into the folder as soon as it is ready. Anything else is
an update: what is fetched is held outside the folder, and the job that finishes last queues the
`install` job that puts it in.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.core.errors import ConflictError
from app.files.models import Download
from app.files.plan import PlannedItem
from app.files.releases import records
from app.files.releases.inventory import (
    Installation,
    forgotten_file,
    installed_files,
    load_artifacts,
)
from app.files.releases.models import Artifact, Release
from app.files.releases.recipe import Update
from app.files.submit import in_steps, submit_items
from app.jobs import transitions
from app.jobs.batch import Batch
from app.jobs.models import Job, Status
from app.jobs.request import Step
from app.jobs.views.queries import load_jobs
from app.results.publish import fingerprint

CANCELLED_IN_A_STEP = 100


class _Coverage:
    """Which of the planned downloads a release's artifacts already provide."""

    def __init__(self, artifacts: Sequence[Artifact], plan: Sequence[PlannedItem]) -> None:
        self.kept: dict[str, Artifact] = {}  # By the key of each download, in the plan's order.
        self.to_fetch: list[PlannedItem] = []
        options = {key: item.spec.options for item in plan for key in item.keys}
        installed = [artifact for artifact in artifacts if not artifact.held_in]
        usable: dict[str, Artifact] = {}
        # A held artifact is newer than an installed one, and so replaces it here.
        for artifact in (*installed, *(each for each in artifacts if each.held_in)):
            if all(k in options and options[k].has_shape(artifact.shape) for k in artifact.sources):
                usable |= dict.fromkeys(artifact.sources, artifact)
        # An archive that has gained a volume is another archive, and is fetched whole.
        partial_items = (item for item in plan if not usable.keys() >= set(item.keys))
        outdated = {usable[key] for item in partial_items for key in item.keys if key in usable}
        for item in plan:
            if all(key in usable and usable[key] not in outdated for key in item.keys):
                self.kept |= {key: usable[key] for key in item.keys}
            else:
                self.to_fetch.append(item)
        # Whether all that is installed stays, and in the same order.
        self.only_adds = list(dict.fromkeys(self.kept.values())) == installed

    def completed_jobs(self, session: Session, loaded: Mapping[str, Job]) -> dict[str, Job]:
        """The jobs that installed the kept artifacts, unless they have been pruned."""
        ids = dict.fromkeys(
            job_id
            for artifact in self.kept.values()
            if artifact.job_id
            for job_id in (*(each["job"] for each in artifact.sources.values()), artifact.job_id)
        )
        others = load_jobs(session, [job_id for job_id in ids if job_id not in loaded])
        jobs = {**loaded, **{job.id: job for job in others if job.status is Status.COMPLETED}}
        return {job_id: jobs[job_id] for job_id in ids if job_id in jobs}


class ReleaseSubmission:
    """Compares a manifest with the release. The slow checks run here, outside any transaction."""

    def __init__(self, session: Session, root: Path, trusted: bool, update: Update) -> None:
        release = records.release_at(session, root)
        if release:
            # An encoding that was given once still applies, or names would be decoded differently.
            update.recipe = update.recipe.with_options(
                encoding=update.recipe.options.encoding or release.recipe["options"].get("encoding")
            )
        self._root = release.root if release else root
        self._trusted, self._update = trusted, update
        self._identity = {
            "release_id": root.name,
            "folder": str(self._root),
            "origin": release.origin if release else records.unused_origin(session, root),
            "trusted": trusted,
        }
        self._plan = update.plan(Release(**self._identity), update.recipe.assets)
        self._recipe = update.recipe.stored()
        if not trusted:
            self._check_rights(session, release)

        self._was_deleted = not (release and release.update) and not os.path.lexists(self._root)
        artifacts = load_artifacts(session, release) if release and not self._was_deleted else []
        self._coverage = _Coverage(artifacts, self._plan)
        self._is_intact = not (release and self._coverage.only_adds) or all(
            fingerprint(f"{release.folder}/{path}") == file.state.stamp
            for path, file in installed_files(session, release).items()
        )
        self.is_installed = release is not None and self._is_installed(release, self._coverage)
        self._completed = self._coverage.completed_jobs(session, {})
        self._superseded = self._superseded_jobs(session, release) if release else []

    def steps(self, warnings: Sequence[str]) -> list[Step]:
        """The release's row is written in the last step, which also seals the submission."""
        steps = list(in_steps(self._coverage.to_fetch))
        last_downloads = steps.pop() if steps else None
        cancelling = [
            partial(_cancel, job_ids=self._superseded[start : start + CANCELLED_IN_A_STEP])
            for start in range(CANCELLED_IN_A_STEP, len(self._superseded), CANCELLED_IN_A_STEP)
        ]

        def last_step(batch: Batch) -> list[Job]:
            jobs = self._record(batch, list(last_downloads(batch)) if last_downloads else [])
            for warning in warnings:
                batch.warn(jobs[-1], "MANIFEST_KEY_IGNORED", warning)
            return jobs

        return [*cancelling, *steps, last_step]

    def _superseded_jobs(self, session: Session, release: Release) -> list[str]:
        """The live jobs for downloads that only the manifest before this one had."""
        awaited = set(session.scalars(records.awaited_keys(release)))
        dropped = awaited.difference(*(item.keys for item in self._plan))
        pairs = select(Job.id, Download.extract_job_id).join(Download, Download.job_id == Job.id)
        rows = session.execute(pairs.where(among(Job.dedupe_key, dropped)))
        ids = {job_id for pair in rows for job_id in pair if job_id}
        live = select(Job.id).where(among(Job.id, ids), Job.finished_at.is_(None))
        return list(session.scalars(live))

    def _check_rights(self, session: Session, release: Release | None) -> None:
        if release:
            records.refuse_untrusted(release, trusted=False)
        is_above = Release.folder.in_([str(parent) for parent in self._root.parents])
        is_nested = is_above | records.is_within(Release.folder.expression, self._root)
        others = select(Release.release_id).where(is_nested, Release.folder != str(self._root))
        if other := session.scalar(others.limit(1)):
            raise ConflictError(f"The release's folder would overlap that of {other!r}")

    def _is_installed(self, release: Release, coverage: _Coverage) -> bool:
        is_settled = release.installed_at and not (release.update or release.is_removing)
        same_links = release.recipe["links"] == self._recipe["links"]
        return bool(is_settled) and coverage.only_adds and not coverage.to_fetch and same_links

    def _record(self, batch: Batch, fetching: list[Job]) -> list[Job]:
        session, release = batch.session, self._lock_release(batch)
        # Compared again, since jobs of an earlier command may have finished in the meantime.
        coverage = _Coverage(load_artifacts(session, release), self._plan)
        submitted = {item.keys[0] for item in self._coverage.to_fetch}
        if late := [item for item in coverage.to_fetch if item.keys[0] not in submitted]:
            fetching += submit_items(batch, late)
        completed = coverage.completed_jobs(session, self._completed)
        jobs = [*completed.values(), *fetching]

        asks_the_server = coverage.kept and self._update.recipe.options.revalidates
        needs_install_job = not self._is_intact or asks_the_server or release.is_removing
        if not needs_install_job and self._is_installed(release, coverage):
            release.recipe = self._recipe
            if all(artifact.job_id in completed for artifact in coverage.kept.values()):
                return jobs

        is_first = not (release.installed_at or release.update or forgotten_file(session, release))
        if is_first and not needs_install_job and coverage.only_adds and coverage.to_fetch:
            release.recipe = self._recipe
            for position, item in enumerate(self._plan):
                if artifact := coverage.kept.get(item.keys[0]):
                    artifact.position = position
        else:
            release.update = self._update.model_dump(mode="json")
        release.trusted, release.updated_at, release.rolled_back = self._trusted, batch.now, None
        release.revision, release.is_removing = release.revision + 1, False
        _cancel(batch, set(self._superseded_jobs(session, release)) - {job.id for job in jobs})
        wanted = {
            key: (item.spec.asset_id, position, coverage.kept.get(key))
            for position, item in enumerate(self._plan)
            for key in item.keys
        }
        records.set_wanted(session, release, wanted)
        return jobs if coverage.to_fetch else [*jobs, records.queue_install(batch, release)]

    def _lock_release(self, batch: Batch) -> Release:
        session = batch.session
        if (release := records.release_at(session, self._root)) is None:
            release = Release(**self._identity, recipe=self._recipe, updated_at=batch.now)
            session.add(release)
            session.flush()
        release = records.lock(session, release.seq)
        records.refuse_untrusted(release, self._trusted)
        if self._was_deleted and not release.update and not os.path.lexists(self._root):
            # A folder that the user deleted is filled as it was the first time.
            session.execute(delete(Artifact).filter_by(release_seq=release.seq))
            Installation(session, release).drop_sources(session)
            release.installed_at = release.previous = release.previous_size = None
        return release


def _cancel(batch: Batch, job_ids: Iterable[str]) -> list[Job]:
    """As a step, it adds no job to the submission."""
    for job_id in job_ids:
        transitions.cancel(batch.store, batch.session, job_id)
    return []

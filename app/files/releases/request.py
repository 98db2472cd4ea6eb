"""The requests that install, update, repair or roll back a release."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator
from sqlalchemy.orm import Session

from app.core.db import Database
from app.core.errors import ConflictError, InputError, PermanentError
from app.core.file_names import storable
from app.core.settings import Settings
from app.core.urls import parse_http_url, without_query
from app.files.releases import previous, records
from app.files.releases.inventory import load_artifacts
from app.files.releases.manifest import Manifest, load_manifest, parse_remote_manifest
from app.files.releases.models import Artifact, Release
from app.files.releases.recipe import Recipe, Update
from app.files.releases.submit import ReleaseSubmission
from app.files.request import MAX_DOWNLOADS, FilesRequest, PasswordsRequest
from app.jobs.batch import Batch
from app.jobs.lane import load
from app.jobs.models import Job
from app.jobs.request import (
    OPERATOR_ONLY,
    Request,
    Step,
    Url,
    check_url_count,
)
from app.net.http.access import Access
from app.results.policy import ConflictOptions
from app.results.publish import refuse_links


class ReleaseRequest(FilesRequest):
    """Download and extract a manifest's assets, or update the release to them."""

    manifest: Manifest

    @field_validator("manifest", mode="before")
    @classmethod
    def _document_or_path(cls, source: Any) -> Manifest:
        return load_manifest(source)

    def steps(self, settings: Settings) -> Iterable[Step]:
        # Read here, since a step would hold the write lock while the files are checked.
        with closing(Database(settings)) as database, database.read() as session:
            return self._submission(session).steps(self.manifest.warnings())

    def is_installed(self, session: Session) -> bool:
        """Whether the release is at this very version, whatever became of its files since."""
        return self._submission(session).is_installed

    def recipe(self) -> Recipe:
        manifest, spec = self.manifest, self.spec()
        return Recipe(
            assets=manifest.assets,
            links=manifest.symbolic_links,
            options=spec.options,
            named_by=spec.access.named_by,
            extract=self.extract,
            mod_id=manifest.mod_id,
            version=manifest.version,
            dependencies=manifest.dependencies,
            mission_scripts=[script.path for script in manifest.mission_scripts],
        )

    def _submission(self, session: Session) -> ReleaseSubmission:
        manifest, spec = self.manifest, self.spec()
        check_url_count(sum(len(asset.urls) for asset in manifest.assets), MAX_DOWNLOADS)
        root = spec.folder / manifest.release_id
        if not self.trusted:
            _check_untrusted_folder(storable(self.output_dir or "."), root)
        wanted = Update(recipe=self.recipe(), access=spec.access, passwords=spec.passwords)
        return ReleaseSubmission(session, root, self.trusted, wanted)


class ReleaseUrlRequest(FilesRequest):
    """Install or update the release whose manifest is at a URL."""

    url: Url = Field(repr=False)

    def steps(self, settings: Settings) -> Iterable[Step]:
        url, credentials = parse_http_url(self.url)
        access = self.access().for_url(url, credentials)
        fetch_text = load("app.files.documents:fetch_text")  # The HTTP client is slow to import.
        text = fetch_text(url, "manifest", access, self.trusted, settings)
        manifest = parse_remote_manifest(text, without_query(url))
        options = {name: getattr(self, name) for name in self.model_fields_set - {"url"}}
        request = ReleaseRequest.of(manifest=manifest, **options)
        return request.with_access(access.for_links_in(url)).steps(settings)


class RepairRequest(PasswordsRequest):
    """Fetch again the assets of a release whose files are missing or changed."""

    release_id: str

    def output_folder(self) -> None:
        """It was chosen when the release was installed."""

    def steps(self, settings: Settings) -> Iterable[Step]:
        return [partial(self._queue, self.access())]

    def _queue(self, access: Access, batch: Batch) -> list[Job]:
        session = batch.session
        holder = self.target() if self.folder else self.output_dir
        release = records.lock_named(session, self.release_id, holder, self.trusted)
        if not (release.update and release.update["is_repair"]):
            records.refuse_busy(session, release)
            if release.update:
                _abandon_update(session, release)
        passwords = self.all_passwords()
        recipe = Recipe(**release.recipe)
        repair = Update(recipe=recipe, access=access, passwords=passwords, is_repair=True)
        return _install(batch, release, repair)


class RollbackRequest(ConflictOptions, Request):
    """Put back the version before the installed one, or give up an update that has failed."""

    release_id: str
    output_dir: Annotated[Path | None, OPERATOR_ONLY] = None  # Needed for an id in two folders.

    def steps(self, settings: Settings) -> Iterable[Step]:
        return [self._queue]

    def _queue(self, batch: Batch) -> list[Job]:
        session = batch.session
        release = records.lock_named(session, self.release_id, self.output_dir, self.trusted)
        pending = Update(**release.update) if release.update else None
        if pending and pending.is_rollback:
            recipe = pending.recipe
        else:
            records.refuse_busy(session, release)
            recipe = _want_earlier_version(session, release, pending)
        recipe = recipe.with_options(overwrite=self.overwrite, keep_both=self.keep_both)
        return _install(batch, release, Update(recipe=recipe, is_rollback=True))


def _want_earlier_version(session: Session, release: Release, pending: Update | None) -> Recipe:
    installed = Recipe(**release.recipe)
    if pending and not pending.is_repair and pending.recipe.digest() != installed.digest():
        _abandon_update(session, release)
        release.rolled_back = pending.recipe.digest()
        return installed
    if release.previous is None:
        raise ConflictError(f"The release {release.release_id!r} has no previous version")
    artifacts = previous.artifacts(release)
    known = {artifact.id for artifact in load_artifacts(session, release)}
    session.add_all(artifact for artifact in artifacts if artifact.id not in known)
    _want(session, release, artifacts)
    release.rolled_back = installed.digest()
    return Recipe(**release.previous["recipe"])


def _abandon_update(session: Session, release: Release) -> None:
    if release.installed_at is None:
        advice = "submit its manifest again"
        raise InputError(f"The release {release.release_id!r} has never been whole; {advice}")
    _want(session, release, [a for a in load_artifacts(session, release) if not a.held_in])


def _want(session: Session, release: Release, artifacts: Iterable[Artifact]) -> None:
    wanted = {key: (a.asset_id, a.position, a) for a in artifacts for key in a.sources}
    records.set_wanted(session, release, wanted)


def _install(batch: Batch, release: Release, wanted: Update) -> list[Job]:
    release.update = wanted.model_dump(mode="json")
    release.revision, release.is_removing = release.revision + 1, False
    return [records.queue_install(batch, release)]


def _check_untrusted_folder(output_dir: Path, root: Path) -> None:
    if root.name.startswith("."):
        raise InputError(f"The release {root.name!r} would be hidden: leave out its leading dot")
    try:
        refuse_links(output_dir, root)
    except PermanentError as error:
        raise InputError(error.message) from None

"""Asking for a version of a release, or for a damaged one to be put right."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator
from sqlalchemy import delete, insert
from sqlalchemy.orm import Session

from app.core.db import Database
from app.core.errors import InputError, PermanentError
from app.core.file_names import storable
from app.core.settings import Settings
from app.files.releases import records
from app.files.releases.coverage import known_pieces
from app.files.releases.manifest import Manifest, load_manifest
from app.files.releases.models import Release, Wanted
from app.files.releases.recipe import Recipe, Update
from app.files.releases.submit import Proposal
from app.files.request import MAX_DOWNLOADS, MAX_PASSWORDS, FilesRequest
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.request import OPERATOR_ONLY, SavingRequest, Step, check_url_count
from app.net.http.access import Access
from app.results.publish import refuse_links


class ReleaseRequest(FilesRequest):
    """Download and extract a manifest's assets, or update the release to them."""

    manifest: Manifest

    @field_validator("manifest", mode="before")
    @classmethod
    def _document_or_path(cls, source: Any) -> Manifest:
        return load_manifest(source)

    def steps(self, settings: Settings) -> Iterable[Step]:
        with _reading(settings) as session:
            return self._proposal(session).steps(self.manifest.warnings())

    def is_installed(self, session: Session) -> bool:
        """Whether the release is at this very version, whatever became of its files since."""
        return self._proposal(session).is_installed

    def _proposal(self, session: Session) -> Proposal:
        manifest, order = self.manifest, self.order()
        check_url_count(sum(len(asset.urls) for asset in manifest.assets), MAX_DOWNLOADS)
        root = order.folder / manifest.release_id
        if not self.trusted:
            _check_strangers_folder(storable(self.output_dir or "."), root)
        recipe = Recipe(
            assets=manifest.assets,
            links=manifest.symbolic_links,
            options=order.options,
            extract=self.extract,
        )
        wanted = Update(recipe=recipe, access=order.access, passwords=order.passwords)
        return Proposal(session, root, self.trusted, wanted)


class RepairRequest(SavingRequest):
    """Fetch again the assets of a release whose files are missing or changed."""

    release_id: str
    output_dir: Annotated[Path | None, OPERATOR_ONLY] = None  # Needed for an id in two folders.
    password: str | None = Field(None, description="The archives' password.", repr=False)
    passwords: list[str] | None = Field(
        None, description="Passwords to try in turn.", max_length=MAX_PASSWORDS, repr=False
    )

    def steps(self, settings: Settings) -> Iterable[Step]:
        return [partial(self._queue, self.access())]

    def _queue(self, access: Access, batch: Batch) -> list[Job]:
        session = batch.session
        holder = self.target() if self.folder else self.output_dir
        release = records.lock(session, records.find_release(session, self.release_id, holder).seq)
        records.refuse_stranger(release, self.trusted)
        if not (release.update and release.update["is_repair"]):
            records.refuse_busy(session, release)
            if release.update:
                _want_what_is_installed(session, release)
        passwords = list(filter(None, [self.password, *(self.passwords or [])]))
        recipe = Recipe(**release.recipe)
        repair = Update(recipe=recipe, access=access, passwords=passwords, is_repair=True)
        release.update = repair.model_dump(mode="json")
        release.revision, release.is_removing = release.revision + 1, False
        return [records.queue_install(batch, release)]


def _want_what_is_installed(session: Session, release: Release) -> None:
    """Give up an update that did not finish."""
    if release.installed_at is None:
        raise InputError(
            f"The release {release.release_id!r} has never been whole; submit its manifest again"
        )
    session.execute(delete(Wanted).filter_by(release_seq=release.seq))
    rows = {
        key: {"key": key, "asset_id": p.asset_id, "position": p.position, "piece_id": p.id}
        for p in known_pieces(session, release)
        if p.held_in is None
        for key in p.sources
    }
    session.execute(insert(Wanted), [{"release_seq": release.seq, **row} for row in rows.values()])


def _check_strangers_folder(output_dir: Path, root: Path) -> None:
    if root.name.startswith("."):
        raise InputError(f"The release {root.name!r} would be hidden: leave out its leading dot")
    try:
        refuse_links(output_dir, root)
    except PermanentError as error:
        raise InputError(error.message) from None


@contextmanager
def _reading(settings: Settings) -> Iterator[Session]:
    """A step would hold the write lock while the release's files are looked at."""
    with closing(Database(settings)) as database, database.read() as session:
        yield session

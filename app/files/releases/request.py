"""Asking for the version of a release that a manifest describes."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator
from sqlalchemy.orm import Session

from app.core.db import Database
from app.core.errors import InputError, PermanentError
from app.core.file_names import storable
from app.core.settings import Settings
from app.core.urls import parse_http_url, without_query
from app.files.releases.manifest import Manifest, load_manifest, parse_manifest
from app.files.releases.recipe import Recipe, Update
from app.files.releases.submit import Proposal
from app.files.request import MAX_DOWNLOADS, FilesRequest
from app.jobs.lane import load
from app.jobs.request import Step, Url, check_url_count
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

    def _proposal(self, session: Session) -> Proposal:
        manifest, spec = self.manifest, self.spec()
        check_url_count(sum(len(asset.urls) for asset in manifest.assets), MAX_DOWNLOADS)
        root = spec.folder / manifest.release_id
        if not self.trusted:
            _check_untrusted_folder(storable(self.output_dir or "."), root)
        wanted = Update(recipe=self.recipe(), access=spec.access, passwords=spec.passwords)
        return Proposal(session, root, self.trusted, wanted)


class ReleaseUrlRequest(FilesRequest):
    """Install or update the release whose manifest is at a URL."""

    url: Url = Field(repr=False)

    def steps(self, settings: Settings) -> Iterable[Step]:
        url, credentials = parse_http_url(self.url)
        access = self.access().for_url(url, credentials)
        fetch_text = load("app.files.documents:fetch_text")  # The HTTP client is slow to import.
        text = fetch_text(url, "manifest", access, self.trusted, settings)
        manifest = parse_manifest(text, without_query(url))
        manifest.refuse_local_files()
        options = {name: getattr(self, name) for name in self.model_fields_set - {"url"}}
        request = ReleaseRequest.of(manifest=manifest, **options)
        return request.with_access(access.for_links_in(url)).steps(settings)


def _check_untrusted_folder(output_dir: Path, root: Path) -> None:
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

"""How to fetch a version of a release, now or long after its jobs are forgotten."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_serializer

from app.core.errors import InputError
from app.core.urls import parse_http_url
from app.files.models import Options
from app.files.plan import DownloadSpec, PlannedItem, plan_sources
from app.files.releases.manifest import Asset, ManifestUrl, SymbolicLink
from app.files.releases.models import Release
from app.files.sources import local_path, parse_source
from app.net.http.access import Access


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    assets: list[Asset]
    links: list[SymbolicLink] = []
    options: Options = Field(default_factory=Options)
    extract: bool = True
    named_by: str | None = None  # The manifest's host, which limits what a later repair may reach.
    # The manifest's metadata.
    mod_id: str | None = None
    version: str | None = None
    dependencies: list[str] = []
    mission_scripts: list[str] = []  # Their paths.

    def with_options(self, **changes: Any) -> Self:
        return self.model_copy(update={"options": self.options.model_copy(update=changes)})

    def stored(self) -> dict[str, Any]:
        """With no password or login, and none of the choices that were for one run only."""
        return {
            "assets": [_without_secrets(asset) for asset in self.assets],
            "links": [link.model_dump(include={*SymbolicLink.model_fields}) for link in self.links],
            "options": self.options.shape,
            **self.model_dump(exclude={"assets", "links", "options"}),
        }

    def digest(self) -> str:
        """Equal for manifests that mean the same files and links, whatever else they say."""
        stored = self.stored()
        meant = json.dumps([stored["assets"], stored["links"]], sort_keys=True)
        return hashlib.sha256(meant.encode()).hexdigest()


class Update(BaseModel):
    """A version that is being installed. It keeps its secrets, in case more must be fetched."""

    model_config = ConfigDict(defer_build=True)

    recipe: Recipe
    access: Access = Field(default_factory=Access, repr=False)
    passwords: Sequence[str] = Field((), repr=False)
    is_repair: bool = False
    is_rollback: bool = False
    rounds: int = 0  # How often the `install` job has had artifacts fetched again.
    queued_up_to: int = 0  # When downloads are queued in several steps, the next position.

    @field_serializer("access")
    def _stored_access(self, access: Access) -> dict[str, Any]:
        assets = self.recipe.assets if access.cookies else ()
        return access.stored(*(file.url for asset in assets for file in asset.files))

    def plan(self, release: Release, assets: Iterable[Asset]) -> list[PlannedItem]:
        recipe, named_by = self.recipe, self.recipe.named_by or self.access.named_by
        spec = DownloadSpec(
            release.root,
            self.access.model_copy(update={"named_by": named_by}),
            # The release decides what to fetch, so its jobs need not ask the server.
            recipe.with_options(refresh=False, own_folder=False).options,
            trusted=release.trusted,
            unpack=None if recipe.extract else False,
            passwords=self.passwords,
            release_id=release.release_id,
            afresh=True,
        )
        planned = []
        for asset in assets:
            try:
                planned += _plan_asset(asset, spec, Path(release.origin))
            except InputError as error:
                raise InputError(f"Asset {asset.id!r}: {error.message}") from None
        return planned


def _plan_asset(asset: Asset, spec: DownloadSpec, origin: Path) -> list[PlannedItem]:
    root = spec.folder
    options = {
        "encoding": asset.encoding or spec.options.encoding,
        "keep_in": spec.options.keep_in and str(root / f"{asset.id}.parts"),
    }
    own = replace(
        spec,
        folder=root / asset.folder,
        known_as=origin / asset.folder,
        options=spec.options.model_copy(update=options),
        unpack=False if spec.unpack is False else asset.is_archive,
        passwords=[asset.password] if asset.password else spec.passwords,
        asset_id=asset.id,
    )
    sources = [
        parse_source(f.url, spec.trusted, f.checksums, f.size, f.mirrors, ftp=False)
        for f in asset.files
    ]
    return plan_sources(sources, own)


def _without_secrets(asset: Asset) -> dict[str, Any]:
    kept = {"id", "is_archive", "encoding", "target_directory"}
    return asset.model_dump(include=kept, exclude_none=True) | {
        "urls": [_file_without_secrets(file) for file in asset.files]
    }


def _file_without_secrets(file: ManifestUrl) -> dict[str, Any]:
    url, *mirrors = (_storable_url(text.strip()) for text in (file.url, *file.mirrors))
    return {"url": url, "size": file.size, "mirrors": mirrors, **file.checksums}


def _storable_url(url: str) -> str:
    """Without its login, and the same from any working directory."""
    if path := local_path(url):
        return url if url.lower().startswith("file:") else str(path)
    return parse_http_url(url)[0]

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
    # What the manifest says beside its files.
    mod_id: str | None = None
    version: str | None = None
    dependencies: list[str] = []
    mission_scripts: list[str] = []  # Their paths.

    def for_the_record(self) -> dict[str, Any]:
        """With no password or login, and none of the choices that were for one run only."""
        return {
            "assets": [_without_secrets(asset) for asset in self.assets],
            "links": [link.model_dump(include={*SymbolicLink.model_fields}) for link in self.links],
            "options": self.options.shape,
            **self.model_dump(exclude={"assets", "links", "options"}),
        }

    def mark(self) -> str:
        """Equal for manifests that mean the same files and links, whatever else they say."""
        stored = self.for_the_record()
        meant = json.dumps([stored["assets"], stored["links"]], sort_keys=True)
        return hashlib.sha256(meant.encode()).hexdigest()


class Update(BaseModel):
    """A version on its way in. It has its secrets, since it may find that it needs more."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    recipe: Recipe
    access: Access = Field(default_factory=Access, repr=False)
    passwords: Sequence[str] = Field((), repr=False)
    is_repair: bool = False
    is_rollback: bool = False
    rounds: int = 0  # How often it has gone back for more.
    queued_up_to: int = 0  # While it goes back for much: the position that is to be queued next.

    @field_serializer("access")
    def _stored_access(self, access: Access) -> dict[str, Any]:
        assets = self.recipe.assets if access.cookies else ()
        return access.stored(*(file.url for asset in assets for file in asset.files))

    def with_encoding_of(self, recipe: dict[str, Any]) -> Self:
        """An encoding that was given once holds, or the same names would be read another way."""
        options = self.recipe.options
        encoding = options.encoding or recipe["options"].get("encoding")
        options = options.model_copy(update={"encoding": encoding})
        return self.model_copy(
            update={"recipe": self.recipe.model_copy(update={"options": options})}
        )

    def plan(self, release: Release, assets: Iterable[Asset]) -> list[PlannedItem]:
        # The record says what is to be fetched, so the jobs neither look back nor ask the server.
        options = self.recipe.options.model_copy(update={"refresh": False, "own_folder": False})
        spec = DownloadSpec(
            release.root,
            self.access.model_copy(
                update={"named_by": self.recipe.named_by or self.access.named_by}
            ),
            options,
            trusted=release.trusted,
            unpack=None if self.recipe.extract else False,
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
    url, *mirrors = (_lasting(text.strip()) for text in (file.url, *file.mirrors))
    return {"url": url, "size": file.size, "mirrors": mirrors, **file.checksums}


def _lasting(url: str) -> str:
    """Without its login, and the same from any working directory."""
    if path := local_path(url):
        return url if url.lower().startswith("file:") else str(path)
    return parse_http_url(url)[0]

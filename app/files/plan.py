"""Groups URLs into files and archives. Bad input is refused here, before any job exists."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from app.archives.volumes import (
    archive_stem,
    are_numbered_alike,
    find_volumes,
    group_volumes,
    program_stem,
    set_stem,
)
from app.core.errors import InputError
from app.files.models import Options, Role
from app.files.naming import place_of
from app.files.sources import Source, is_file_name, parse_source
from app.jobs.batch import dedupe_key
from app.net.http.access import Access
from app.results.publish import check_writable


@dataclass(frozen=True)
class DownloadSpec:
    """What the files of one command, or of one asset, have in common."""

    folder: Path
    access: Access
    options: Options
    trusted: bool = True
    unpack: bool | None = None  # None: judged by each file's name.
    passwords: Sequence[str] = field(default=(), repr=False)
    release_id: str | None = None
    asset_id: str | None = None
    afresh: bool = False  # Fetch again even what a finished job left untouched.
    known_as: Path | None = None  # For keys: where the folder was before it was moved.

    def __post_init__(self) -> None:
        check_encoding(self.options.encoding)

    @cached_property
    def stored_options(self) -> dict[str, Any]:
        return self.options.model_dump(exclude_defaults=True)

    @cached_property
    def stored_access(self) -> dict[str, Any]:
        return self.access.model_dump(exclude_defaults=True)

    @property
    def refreshes(self) -> bool:
        """For a release, the `install` job asks the server instead."""
        return self.options.revalidates and self.release_id is None

    @cached_property
    def password_secrets(self) -> dict[str, Any]:
        return {"passwords": list(self.passwords)} if self.passwords else {}

    def into(self, folder: Path) -> "DownloadSpec":
        if folder == self.folder:
            return self
        check_writable(folder)
        options = self.options.model_copy(update={"keep_in": self.options.keep_in and str(folder)})
        return replace(self, folder=folder, options=options)

    def place(self, name: str) -> str:
        return place_of(self.folder, self.trusted, self.release_id, self.asset_id, name)

    def key(self, kind: str, *identity: object) -> str:
        folder = str(self.known_as or self.folder)
        return dedupe_key(kind, folder, self.trusted, self.release_id, self.asset_id, *identity)


def check_encoding(name: str | None) -> None:
    try:
        if name is not None:
            "a".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not a known encoding; try cp437, cp932 or gbk") from None


@dataclass
class PlannedItem:
    """One file, or the parts of one archive."""

    sources: Sequence[Source]
    role: Role
    spec: DownloadSpec

    @cached_property
    def keys(self) -> list[str]:
        return [self.spec.key("download", self.role, source.identity) for source in self.sources]

    @cached_property
    def extraction_key(self) -> str:
        return self.spec.key("extract", [source.identity for source in self.sources])

    @property
    def is_local(self) -> bool:
        return any(source.path for source in self.sources)

    @property
    def is_whole_set(self) -> bool:
        """A manifest lists all of an asset's volumes, and a local volume brings its whole set."""
        return self.spec.release_id is not None or self.is_local

    @property
    def stem(self) -> str:
        """The name of an archive's folder."""
        return set_stem([source.name for source in self.sources]) or self.sources[0].name

    @property
    def place(self) -> str:
        name = self.stem.casefold() if self.role is Role.PART else self.sources[0].name
        return self.spec.place(name)


def plan_sources(sources: Sequence[Source], spec: DownloadSpec) -> list[PlannedItem]:
    if spec.unpack is not False:
        sources = _with_local_volumes(sources)
    sources = _without_repeats(sources)
    if spec.unpack is False:
        return [PlannedItem([source], Role.FILE, spec) for source in sources]
    if spec.unpack and (volumes := _nameless_set(sources)):
        return [PlannedItem(volumes, Role.PART, spec)]
    groups = [[sources[i] for i in group] for group in group_volumes([s.name for s in sources])]
    return [PlannedItem(group, _role(group), spec) for group in groups]


def _without_repeats(sources: Sequence[Source]) -> list[Source]:
    distinct: dict[tuple[str, str], Source] = {}
    for source in sources:
        first = distinct.setdefault((source.url, source.name), source)
        if (first.checksums, first.size) != (source.checksums, source.size):
            raise InputError(f"{source.url} is listed twice, with different checksums or sizes")
    return list(distinct.values())


def _nameless_set(sources: Sequence[Source]) -> Sequence[Source]:
    """The volumes of a declared archive whose names cannot group them; none if they can."""
    if any(archive_stem(source.name) for source in sources):
        names = [source.name for source in sources]
        return sources if are_numbered_alike(names) or not all(map(is_file_name, names)) else []
    numbers = {source: Path(source.name).suffix[1:] for source in sources}
    if all(map(str.isdecimal, numbers.values())):
        return sorted(sources, key=lambda source: int(numbers[source]))
    return sources


def _role(group: Sequence[Source]) -> Role:
    if set_stem([source.name for source in group]):
        return Role.PART
    is_plain = group[0].path and is_file_name(group[0].name) and not program_stem(group[0].name)
    return Role.FILE if is_plain else Role.UNDECIDED


def _with_local_volumes(sources: Sequence[Source]) -> list[Source]:
    """Naming one volume on disk stands for its whole set."""
    named = {source.path for source in sources}
    siblings = {path for s in sources if s.path for path in find_volumes(s.path)} - named
    return [*sources, *(parse_source(str(path), trusted=True) for path in sorted(siblings))]

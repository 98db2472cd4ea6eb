"""A release's manifest: its assets, their URLs, and the links that enable it."""

import json
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from app.core.errors import InputError, place_and_rule
from app.core.textfiles import read_text
from app.core.units import listed
from app.core.urls import parse_http_url

_ALGORITHMS = ("md5", "sha1", "sha256", "sha512")
_MOST_WARNINGS = 20
_MOST_VALUES = 1_000_000
_MOST_FILES = 100_000
_TOO_MANY_VALUES = f"holds more than {_MOST_VALUES:,} values"
_LIKE_A_CHECKSUM = re.compile(
    r"sha\d|sha$|md[245]|crc|hash|sums?$|checksum|digest|blake|xxh|integrity"
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def folder_name(text: str) -> str:
    name = text.strip()
    if name in ("", ".", "..") or re.search(r"[/\\]", name) or _UNPRINTABLE.search(name):
        raise ValueError(f"{text[:80]!r} cannot be a folder's name")
    if len(name.encode()) > 200:
        raise ValueError("it is longer than 200 bytes")
    return name


def _relative_folder(text: str) -> str:
    path = PurePosixPath(text.strip().replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
        raise ValueError(f"{text[:80]!r} must be a relative path inside its folder")
    return str(PurePosixPath(*map(folder_name, path.parts)))


def _blank_as_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Mapping) else [] if value is None else value


def _bare(key: object) -> str:
    return re.sub(r"[\W_]", "", str(key)).lower()


Name = Annotated[str, AfterValidator(folder_name)]
Blankable = BeforeValidator(_blank_as_none)
RelativePath = Annotated[str, Field(max_length=1000), AfterValidator(_relative_folder)]


class _Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        coerce_numbers_to_str=True,
        extra="allow",  # Other tools' keys, kept only so that a misspelt one can be pointed out.
        frozen=True,
    )

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        unknown = self.model_extra or {}  # One may be a misspelt password.
        return (pair for pair in super().__repr_args__() if pair[0] not in unknown)


class _File(_Model):
    """The keys that describe one file. They go with its URL, or on an asset that has one URL."""

    md5: Annotated[str | None, Blankable] = None
    sha1: Annotated[str | None, Blankable] = None
    sha256: Annotated[str | None, Blankable] = None
    sha512: Annotated[str | None, Blankable] = None
    size: Annotated[Annotated[int, Field(ge=0, lt=2**53)] | None, Blankable] = None
    mirrors: Annotated[list[str], FailFast(), BeforeValidator(_as_list)] = Field([], repr=False)

    @model_validator(mode="before")
    @classmethod
    def _a_checksum_counts_however_it_is_spelt(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        respelt = {_bare(key): value for key, value in data.items() if _bare(key) in _ALGORITHMS}
        return {**respelt, **data}

    @property
    def checksums(self) -> dict[str, str]:
        return {name: digest for name in _ALGORITHMS if (digest := getattr(self, name))}


class ManifestUrl(_File):
    url: str = Field(repr=False)


class Asset(_File):
    id: Name
    urls: Annotated[
        list[ManifestUrl | str], FailFast(), Field(min_length=1), BeforeValidator(_as_list)
    ] = Field(repr=False)
    is_archive: bool | None = None  # None: judged by each file's name.
    password: str | None = Field(None, repr=False)
    encoding: Annotated[str | None, Blankable] = None
    target_directory: Annotated[RelativePath | None, Blankable] = None

    @model_validator(mode="after")
    def _checksums_are_for_one_file(self) -> Self:
        given = [*self.checksums, "mirrors"] if self.mirrors else [*self.checksums]
        if len(self.urls) > 1 and given:
            raise ValueError(f"it has {len(self.urls)} URLs, so give {given[0]} with each of them")
        if len(self.urls) == 1 and isinstance(file := self.urls[0], ManifestUrl):
            for name in (*_ALGORITHMS, "size"):
                values = getattr(self, name), getattr(file, name)
                if len({str(value).strip().lower() for value in values if value is not None}) > 1:
                    raise ValueError(f"it and its URL each have a {name}, and the two differ")
        return self

    @property
    def files(self) -> list[ManifestUrl]:
        files = [ManifestUrl(url=url) if isinstance(url, str) else url for url in self.urls]
        if len(files) > 1:
            return files
        size = files[0].size if self.size is None else self.size
        mirrors = [*files[0].mirrors, *self.mirrors]
        return [files[0].model_copy(update={**self.checksums, "size": size, "mirrors": mirrors})]

    @property
    def folder(self) -> str:
        return self.target_directory or self.id


class SymbolicLink(_Model):
    src: RelativePath
    dest: RelativePath
    dest_root: Name

    @field_validator("dest")
    @classmethod
    def _is_below_its_root(cls, dest: str) -> str:
        if dest == ".":
            raise ValueError("it must name something below its destRoot")
        return dest


class MissionScript(_Model):
    path: str = ""
    root: str = ""
    run_on: str = ""


class Manifest(_Model):
    # DCS Dropzone's registry gives each version another `id`, so there the mod's names the release.
    release_id: Name = Field(
        validation_alias=AliasChoices("releaseId", "release_id", "modId", "mod_id")
    )
    mod_id: str | None = None
    version: Annotated[str | None, Field(max_length=200)] = None
    dependencies: Annotated[list[str], BeforeValidator(_as_list)] = []
    mission_scripts: Annotated[list[MissionScript], BeforeValidator(_as_list)] = []
    assets: Annotated[list[Asset], FailFast()] = Field(min_length=1, max_length=_MOST_FILES)
    symbolic_links: Annotated[
        list[SymbolicLink], FailFast(), Field(max_length=_MOST_FILES), BeforeValidator(_as_list)
    ] = []

    @model_validator(mode="before")
    @classmethod
    def _is_within_the_limit(cls, data: Any) -> Any:
        pending, count = [data], 0
        while pending:
            if isinstance(value := pending.pop(), Mapping | list):
                if (count := count + len(value)) > _MOST_VALUES:
                    raise ValueError(f"it {_TOO_MANY_VALUES}")
                pending += value.values() if isinstance(value, Mapping) else value
        return data

    @model_validator(mode="after")
    def _assets_are_few_enough_and_distinct(self) -> Self:
        if sum(len(asset.urls) for asset in self.assets) > _MOST_FILES:
            raise ValueError(f"it has more than {_MOST_FILES} URLs")
        seen: set[str] = set()
        for asset in self.assets:
            if asset.id in seen:
                raise ValueError(f"two assets have the id {asset.id!r}")
            seen.add(asset.id)
        return self

    def warnings(self) -> list[str]:
        """For unknown keys that look like a mistake, such as a misspelt `password`."""
        found: dict[str, list[str]] = {}
        for place, part in self._parts():
            for key, value in (part.model_extra or {}).items():
                is_obeyed = (
                    isinstance(part, _File) and (_bare(key), value) in part.checksums.items()
                )
                if (
                    value not in (None, "")
                    and not is_obeyed
                    and (warning := _key_warning(type(part), key))
                ):
                    found.setdefault(warning, []).append(place)
            if isinstance(part, Asset) and len(part.urls) > 1 and part.size is not None:
                found.setdefault("'size' was ignored: give it with each URL", []).append(place)
        return [
            f"In the manifest's {listed(places, most=1)}, the key {warning}"
            for warning, places in found.items()
        ][:_MOST_WARNINGS]

    def _parts(self) -> Iterator[tuple[str, _Model]]:
        yield "top level", self
        for number, asset in enumerate(self.assets):
            yield f"assets[{number}]", asset
            for index, url in enumerate(asset.urls):
                if isinstance(url, ManifestUrl):
                    yield f"assets[{number}].urls[{index}]", url


@lru_cache(1000)
def _key_warning(model: type[_Model], key: str) -> str | None:
    known = {_bare(name): to_camel(name) for name in model.model_fields}
    known |= {name: name for name in _ALGORITHMS if name in known}
    bare, ignored = _bare(key[:80]), f"{key[:80]!r} was ignored"
    close = get_close_matches(bare, known, n=1, cutoff=0.75)
    guess = f"; did you mean {known[close[0]]!r}?" if close else ""
    if bare == "versionhash":  # DCS Dropzone hashes the time at which the release was saved.
        return None
    if _LIKE_A_CHECKSUM.search(bare):
        rule = "a file takes md5, sha1, sha256 or sha512"
        return f"{ignored}, so nothing was checked against it: {rule}{guess}"
    return ignored + guess if guess else None


def load_manifest(source: Manifest | Mapping[str, Any] | Path | str) -> Manifest:
    if isinstance(source, Manifest):
        return source
    if isinstance(source, Mapping):
        return _validated(source)
    return parse_manifest(read_text(Path(source), "manifest"), str(source))


def _validated(data: Any) -> Manifest:
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        problem = place_and_rule(first["loc"], first["msg"])
        raise InputError(f"The manifest is not valid: {problem}") from None


def parse_manifest(text: str, where: str) -> Manifest:
    if not text.strip():
        raise InputError(f"The manifest {where} is empty")
    # Parsed, such a text would already take many times its size in memory.
    if max(text.count(","), text.count("[") + text.count("{")) > _MOST_VALUES:
        raise InputError(f"The manifest {where} {_TOO_MANY_VALUES}")
    try:
        data = json.loads(text.strip("\u00a0\ufeff"))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"The manifest {where} is not JSON: {error.msg} at {place}") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"The manifest {where} is nested too deeply or has a huge number"
        ) from None
    return _validated(data)


def parse_remote_manifest(text: str, where: str) -> Manifest:
    """A manifest from a URL is not the operator's, so it may name no local file."""
    manifest = parse_manifest(text, where)
    if (name := manifest.release_id).startswith("."):
        raise InputError(f"The release {name!r} would be hidden: it has a leading dot")
    for asset in manifest.assets:
        for url in (url for file in asset.files for url in (file.url, *file.mirrors)):
            try:
                parse_http_url(url)
            except InputError as error:
                rule = "A manifest from a URL cannot name local files"
                raise InputError(f"{rule}. In the asset {asset.id!r}, {error.message}") from None
    return manifest

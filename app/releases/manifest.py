"""A release's manifest: its assets and their URLs."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

from app.errors import InputError
from app.textfiles import read_text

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
        raise ValueError(f"{text[:80]!r} must be a relative path inside the release's folder")
    return str(PurePosixPath(*map(folder_name, path.parts)))


def _blank_as_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


Name = Annotated[str, AfterValidator(folder_name)]
Blankable = BeforeValidator(_blank_as_none)
RelativeFolder = Annotated[str, Field(max_length=1000), AfterValidator(_relative_folder)]


class _Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        coerce_numbers_to_str=True,
        extra="ignore",
        frozen=True,
    )


class ManifestUrl(_Model):
    url: str = Field(repr=False)
    sha256: Annotated[str | None, Blankable] = None
    size: Annotated[Annotated[int, Field(ge=0, lt=2**53)] | None, Blankable] = None


class Asset(_Model):
    id: Name
    urls: list[ManifestUrl | str] = Field(min_length=1, repr=False)
    is_archive: bool | None = None  # None: judged by each file's name.
    password: str | None = Field(None, repr=False)
    encoding: Annotated[str | None, Blankable] = None
    target_directory: Annotated[RelativeFolder | None, Blankable] = None

    @field_validator("urls", mode="before")
    @classmethod
    def _one_url_needs_no_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def files(self) -> list[ManifestUrl]:
        return [ManifestUrl(url=url) if isinstance(url, str) else url for url in self.urls]


class Manifest(_Model):
    release_id: Name
    assets: list[Asset] = Field(min_length=1)

    @model_validator(mode="after")
    def _ids_are_distinct(self) -> "Manifest":
        seen: set[str] = set()
        for asset in self.assets:
            if asset.id in seen:
                raise ValueError(f"two assets have the id {asset.id!r}")
            seen.add(asset.id)
        return self


def load_manifest(source: Manifest | Mapping[str, Any] | Path | str) -> Manifest:
    if isinstance(source, Manifest):
        return source
    data = source if isinstance(source, Mapping) else _read_json(Path(source))
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        # Only the place and the rule: pydantic's own text would quote passwords.
        first = error.errors()[0]
        steps = [step for step in first["loc"] if step != "ManifestUrl"]
        place = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
        reason = first["msg"].removeprefix("Value error, ")
        reason = re.sub(r"a valid dictionary or instance of \w+", "a JSON object", reason)
        raise InputError(f"The manifest is not valid: {place or 'top level'}: {reason}") from None


def _read_json(path: Path) -> Any:
    text = read_text(path, "manifest")
    if not text.strip():
        raise InputError(f"The manifest {path} is empty")
    try:
        return json.loads(text.strip("\u00a0"))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"The manifest {path} is not JSON: {error.msg} at {where}") from None
    except (RecursionError, ValueError):
        raise InputError(f"The manifest {path} is nested too deeply or has a huge number") from None

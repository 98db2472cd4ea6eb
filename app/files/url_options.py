"""Options for one URL of a request."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, Field

from app.core.errors import InputError
from app.core.file_names import name_from_url, safe_name, storable
from app.files.sources import Source, is_file_name, parse_source
from app.net.download.checksums import Checksums, combined, parse_checksum
from app.net.http.access import parse_headers


class UrlOptions(BaseModel):
    """An entry of an aria2 input file, under aria2's names."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    out: str | None = None  # May begin with folders.
    dir: str | None = None  # Absolute, or below the output folder.
    checksum: str | None = None
    mirrors: list[str] = Field([], repr=False)
    headers: list[str] = Field([], repr=False)
    http_user: str | None = None
    http_passwd: str = Field("", repr=False)

    where: str | None = None  # The URL's line in its list, for messages.
    lines: dict[str, str] = {}  # Each option's line.
    ignored: list[str] = []

    def source(self, url: str, trusted: bool, stated: Checksums) -> Source:
        with self._naming_line_of("checksum"):
            if self.checksum is not None:
                stated = combined(url, stated, parse_checksum(self.checksum))
        name = self._out_path().name if self.out else None
        with self._naming_line_of("url"):
            source = parse_source(url, trusted, stated, mirrors=self.mirrors, name=name)
            if not (self.headers or self.http_user or self.ignored or self.mirrors):
                return source
            headers = parse_headers(self.headers)
        login = self.http_user and f"{self.http_user}:{self.http_passwd}"
        warnings = [("IGNORED_OPTION", message) for message in self.ignored]
        names = {name_from_url(mirror) or "" for mirror in source.mirrors} - {source.name}
        if name is None and (others := sorted(filter(is_file_name, names))):
            why = f"{others[0]} follows a tab, and so was taken for a mirror of {source.name}"
            warnings.append(("TAKEN_FOR_A_MIRROR", f"{self.where}: {why}"))
        return replace(
            source, headers=headers, credentials=source.credentials or login, warnings=warnings
        )

    def folder(self, base: Path) -> Path:
        if not (self.dir or self.out):
            return base
        with self._naming_line_of("dir"):
            own = Path((self.dir or "").replace("\\", "/")).expanduser()
            if re.match(r"[A-Za-z]:", str(own)):
                raise InputError(f"{self.dir!r} is a folder on a Windows drive")
            below = self._out_path().parent.parts if self.out else ()
            return storable(Path(base, own, *map(safe_name, below)))

    def _out_path(self) -> PurePosixPath:
        path = PurePosixPath((self.out or "").replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or not path.name:
            where = self.lines.get("out", "The name")
            raise InputError(f"{where}: {str(path)[:200]!r} must be a file below the folder")
        return path

    @contextmanager
    def _naming_line_of(self, option: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            where = self.lines.get(option, self.where)
            if where is None or error.message.startswith("Line "):
                raise
            raise InputError(f"{where}: {error.message}", error.code) from None

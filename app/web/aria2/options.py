"""Turns `addUri`'s options into the body of a download request. Unknown ones are ignored."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from pydantic import BaseModel, ConfigDict

from app.core.errors import InputError
from app.core.file_names import visible_name
from app.net.http.access import parse_headers


class Options(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), coerce_numbers_to_str=True
    )

    dir: str | None = None
    out: str | None = None
    header: list[str] | str | None = None
    referer: str | None = None
    user_agent: str | None = None
    http_user: str | None = None
    http_passwd: str | None = None
    checksum: str | None = None
    max_download_limit: str | None = None
    pause: bool = False
    allow_overwrite: bool = False
    auto_file_renaming: bool = True

    def body(self, uris: Sequence[str], output_dir: Path) -> dict[str, Any]:
        """The URIs are mirrors of one file."""
        url, *mirrors = uris
        out = PurePosixPath((self.out or "").replace("\\", "/"))
        if PureWindowsPath(self.out or "").drive:  # An extension may pass the browser's own path.
            out = PurePosixPath(PureWindowsPath(self.out or "").name)
        if out.is_absolute() or ".." in out.parts:
            raise InputError(f"out must be a name below dir, not {str(out)[:80]!r}")
        body = {
            "urls": [url],
            "mirrors": mirrors,
            "folder": str(self._folder(output_dir) / out.parent),
            # A browser's extension passes on the name that the server chose.
            "name": out.name and visible_name(out.name, "download"),
            "headers": self._headers(url),
            "checksum": self.checksum,
            "limit_rate": self.max_download_limit,
            "refresh": True,  # aria2 fetches a finished URL again.
            "overwrite": self.allow_overwrite,
            "keep_both": self.auto_file_renaming and not self.allow_overwrite,
        }
        return {key: value for key, value in body.items() if value}

    def _folder(self, output_dir: Path) -> Path:
        folder = output_dir / (self.dir or "")
        if not folder.is_relative_to(output_dir):
            raise InputError(f"dir must be inside the output folder, {output_dir}")
        return folder.relative_to(output_dir)

    def _headers(self, url: str) -> dict[str, str]:
        login = base64.b64encode(
            f"{self.http_user}:{self.http_passwd or ''}".encode(errors="replace")
        )
        own = {
            "Referer": url if self.referer == "*" else self.referer,
            "User-Agent": self.user_agent,
            "Authorization": self.http_user and f"Basic {login.decode()}",
        }
        headers = parse_headers({name: value for name, value in own.items() if value})
        lines = self.header.splitlines() if isinstance(self.header, str) else self.header or []
        for line in lines:
            with suppress(InputError):  # Extensions also copy those that we manage, such as Range.
                [(name, value)] = parse_headers([line]).items()
                name = name.title()
                if name == "Cookie" and value and name in headers:
                    value = f"{headers[name]}; {value}"
                headers |= {name: value} if value else {}
        return headers

"""A request for downloads, which may also name whole folders."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from app.core.errors import InputError
from app.core.file_names import name_from_url
from app.core.patterns import Patterns
from app.core.settings import Settings
from app.core.urls import parse_http_url, without_query
from app.files.folders.kind import FOLDER, Copy
from app.files.models import Options
from app.files.request import DownloadRequest
from app.files.sources import local_path
from app.jobs.batch import Batch, dedupe_key
from app.jobs.models import Job, Status
from app.jobs.request import Step, Url

_SORT_ORDER = re.compile(r"\?(C|O|sort|order)=")
_FOR_ONE_FILE = ("sha256", "checksum", "name", "mirrors")
_FOR_ARCHIVES = ("password", "passwords", "nested", "strip_components", "keep", "encoding")


class GetRequest(DownloadRequest, Patterns):
    """Download files or folders. Archives are extracted, except those in a folder."""

    urls: list[Url] = Field(
        [], description="http(s) URLs. With none, the files that `checksums` names.", repr=False
    )
    recursive: bool = Field(False, description="Copy the folder that each URL names.")
    delete: bool = Field(
        False, description="Delete a folder's files that the server has withdrawn."
    )

    @field_validator("urls", mode="wrap")
    @classmethod
    def _may_be_empty(cls, urls: Any, validate: Any) -> Any:
        return [] if urls in (None, [], ()) else validate(urls)

    def steps(self, settings: Settings) -> Iterable[Step]:
        if not (self.urls or self.checksums):
            raise InputError("No URL was given")
        if self.urls and not self.recursive:
            if self.delete or self.include or self.exclude:
                raise InputError("Only a recursive copy can delete, include or exclude files")
            return super().steps(settings)
        for option in (*_FOR_ONE_FILE, *_FOR_ARCHIVES):
            if getattr(self, option):
                raise InputError(f"A folder's files are saved as they are: leave out {option}")
        if any(not isinstance(own, str | None) for own in self.url_options or ()):
            raise InputError("A folder's line in a list can have no options of its own")
        return [self._step(url) for url in self.urls or [self.checksums or ""]]

    def _step(self, given: str) -> Step:
        url, credentials = parse_http_url(given, ftp=self.trusted)
        address = without_query(url)
        if self.urls and urlsplit(url).query and not _SORT_ORDER.search(url):
            raise InputError(f"{address} has a query, and a folder's address has none")
        is_a_list = not self.urls and urlsplit(url).path
        base = f"{address.rpartition('/')[0] if is_a_list else address.rstrip('/')}/"
        spec = self.spec()
        copy = Copy(
            include=self.include,
            exclude=self.exclude,
            delete=self.delete,
            sums=self._list_of_sums() if self.urls else url,
            reads_folders=bool(self.urls),
            options=Options(**spec.stored_options | {"refresh": True}),
        )
        access = spec.access.for_url(url, credentials).with_cookies_for(url)
        secrets = {"access": access.stored(), "copy": copy.model_dump(exclude_defaults=True)}
        identity = spec.folder, self.trusted, base, copy.model_dump(exclude={"options"})
        name = name_from_url(base[:-1]) or urlsplit(base).hostname
        job = {"name": name, "url": base, "trusted": self.trusted, "target_directory": spec.folder}
        return partial(_submit, dedupe_key(FOLDER, *identity), job, secrets)

    def _list_of_sums(self) -> str | None:
        if self.checksums is None:
            return None
        if self.trusted and (path := local_path(self.checksums)):
            if not path.is_file():
                raise InputError(f"The list of checksums {self.checksums[:200]!r} is not a file")
            return str(path)
        parse_http_url(self.checksums, ftp=self.trusted)
        return self.checksums


def _submit(key: str, fields: dict[str, Any], secrets: dict[str, Any], batch: Batch) -> list[Job]:
    """A repeat joins the copy that is under way, and has it read the listing again."""
    job = batch.find(key)
    if job is None or not job.status.is_live:
        return [batch.add(FOLDER, key, secrets=secrets, **fields)]
    if job.status is Status.PENDING and not job.paused:
        batch.requeue(job, "Asked for again")
    batch.set_secrets(job, secrets)
    return [job]

"""The download and extraction requests. Options that jobs read are in `Choices`."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field, field_validator

from app.core.errors import InputError
from app.core.file_names import storable
from app.core.settings import Settings
from app.files.models import Choices, Options
from app.files.plan import DownloadSpec, plan_sources
from app.files.sources import Source, parse_source
from app.files.submit import in_steps, submit_extract
from app.files.sums import read_sums, with_sums
from app.files.url_options import UrlOptions
from app.follows.source import Description
from app.jobs.request import OPERATOR_ONLY, LinksRequest, Password, SavingRequest, Step, Url
from app.net.download.checksums import Checksums, combined, parse_checksum

MAX_DOWNLOADS = 100_000
MAX_PASSWORDS = 1000


class PasswordsRequest(SavingRequest):
    password: Password = None
    passwords: list[str] | None = Field(None, description="Passwords to try in turn.", repr=False)

    def all_passwords(self) -> list[str]:
        passwords = list(dict.fromkeys(filter(None, [self.password, *(self.passwords or [])])))
        if len(passwords) > MAX_PASSWORDS:
            raise InputError(f"At most {MAX_PASSWORDS} passwords are tried, not {len(passwords)}")
        return passwords


class FilesRequest(Choices, PasswordsRequest):
    extract: bool = Field(True, description="False saves archives as they are.")
    keep: bool = Field(False, description="Keep an archive's parts after extracting it.")

    def spec(self) -> DownloadSpec:
        folder = self.target()
        choices = {name: getattr(self, name) for name in Choices.model_fields}
        return DownloadSpec(
            folder,
            self.access(),
            Options(**choices, keep_in=str(folder) if self.keep else None),
            trusted=self.trusted,
            unpack=None if self.extract else False,
            passwords=self.all_passwords(),
        )


class DownloadRequest(FilesRequest, LinksRequest):
    """Download files. Archives are extracted, and their volumes are grouped by name."""

    most_urls: ClassVar[int] = MAX_DOWNLOADS

    sha256: list[str] | str | None = Field(
        None, description="The checksums, one for each URL, in order."
    )
    checksum: list[str] | str | None = Field(
        None, description="ALGO:HEX, with md5, sha1, sha256 or sha512; one for each URL, in order."
    )
    checksums: str | None = Field(
        None, description="A list of sums, such as SHA256SUMS.", repr=False
    )
    name: str | None = Field(None, max_length=1000, description="What to call one URL's file.")
    mirrors: list[Url] | None = Field(None, description="Other URLs of one URL's file.", repr=False)
    # A string is short for `UrlOptions(where=...)`: it only names the URL's line in a list.
    url_options: Annotated[list[UrlOptions | str | None] | None, OPERATOR_ONLY] = Field(
        None, repr=False
    )

    @field_validator("checksums", mode="before")
    @classmethod
    def _path_or_url(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @field_validator("mirrors", mode="before")
    @classmethod
    def _one_needs_no_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    def steps(self, settings: Settings) -> Iterable[Step]:
        return self._steps(self.spec(), settings)

    def item_steps(self, description: Description, settings: Settings) -> Iterable[Step]:
        """For a followed feed's entry."""
        spec, about = self.spec(), {"title": description.title, "show": description.show}
        return self._steps(replace(spec, options=spec.options.model_copy(update=about)), settings)

    def _steps(self, spec: DownloadSpec, settings: Settings) -> Iterable[Step]:
        options = self.url_options or [None] * len(self.urls)
        if len(options) != len(self.urls):
            raise InputError("Give url_options one entry for each URL")
        sources = list(map(self._source, self.urls, self._stated(), options))
        if self.checksums is not None:
            sources = with_sums(sources, *read_sums(self.checksums, sources, spec, settings))
        by_folder: dict[Path, list[Source]] = defaultdict(list)
        for source, own in zip(sources, options, strict=True):
            folder = own.folder(spec.folder) if isinstance(own, UrlOptions) else spec.folder
            by_folder[folder].append(source)
        planned = [plan_sources(some, spec.into(folder)) for folder, some in by_folder.items()]
        return in_steps(list(chain.from_iterable(planned)))

    def _source(self, url: str, stated: Checksums, own: UrlOptions | str | None) -> Source:
        if isinstance(own, str):
            with suppress(InputError):  # Parsed again below, so that the error names its line.
                return self._source(url, stated, None)
            own = UrlOptions(where=own)
        if self.name is None and not self.mirrors:
            return (
                own.source(url, self.trusted, stated)
                if own
                else parse_source(url, self.trusted, stated)
            )
        if len(self.urls) > 1:
            raise InputError(f"A name or a mirror is for one URL, and there are {len(self.urls)}")
        source = own.source(url, self.trusted, stated) if own else None
        if source and (source.is_named or source.mirrors or source.headers):
            raise InputError("Give the name and the mirrors in the list or beside it, not both")
        stated = source.checksums if source else stated
        return parse_source(url, self.trusted, stated, None, self.mirrors or (), self.name)

    def _stated(self) -> list[Checksums]:
        """The checksums that were given for each URL. One URL may have several."""
        stated: list[Checksums] = [{}] * len(self.urls)
        for field, algorithm in (("sha256", "sha256"), ("checksum", None)):
            given = getattr(self, field)
            texts = [given] if isinstance(given, str) else given or []
            parsed = [parse_checksum(text, algorithm) for text in texts]
            if len(self.urls) == 1:
                parsed = [combined("The file", *parsed)]
            if texts and len(parsed) != len(self.urls):
                counts = f"{len(self.urls)} URL(s) and {len(texts)} checksum(s)"
                raise InputError(f"Give one {field} for each URL, in order: there are {counts}")
            if texts:
                stated = list(map(partial(combined, "A file"), stated, parsed))
        return stated


class LocalArchiveRequest(FilesRequest):
    """Extract an archive on disk, and the volumes beside it, once some downloads have finished."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    release_id: str | None
    asset_id: str | None
    job_id: str
    archive_path: Path
    download_job_ids: list[str]

    def steps(self, settings: Settings) -> Iterable[Step]:
        spec = replace(self.spec(), release_id=self.release_id, asset_id=self.asset_id)
        archive, part_ids = storable(self.archive_path), self.download_job_ids
        return [lambda batch: [submit_extract(batch, self.job_id, archive, part_ids, spec)]]

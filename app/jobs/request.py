"""What every lane's request has in common.

A request model is the one list of a lane's options: Python passes its keywords in, the command
line its flags, and the API exposes every field that is not marked `OPERATOR_ONLY`. Forms that
only Python needs are accepted by `field_validator`s, which the API's copy of a model leaves out.
"""

import re
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from app.core.errors import InputError
from app.core.file_names import safe_name, storable
from app.core.settings import Settings
from app.jobs import submission
from app.jobs.models import MOST_PRIORITY
from app.net.http.access import Access, build_access, parse_headers
from app.net.http.cookies import EncryptedCookies, parse_cookies
from app.results.policy import ConflictOptions
from app.results.publish import check_writable

Step = submission.Step

OPERATOR_ONLY = "operator only"


@dataclass(frozen=True)
class ApiName:
    """The key under which the API takes a field, where that is not the field's name."""

    key: str


def _whole(value: object) -> object:
    """To JSON Schema, 720.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Whole = BeforeValidator(_whole)
Url = Annotated[str, Field(json_schema_extra={"format": "uri"})]
Priority = Annotated[
    int,
    Field(ge=-MOST_PRIORITY, le=MOST_PRIORITY, description="Higher goes first; 0 is usual."),
    Whole,
]
Password = Annotated[str | None, Field(description="The archives' password.", repr=False)]
Encoding = Annotated[
    str | None, Field(description="The encoding of names in old archives, such as cp932.")
]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    # False marks URLs as untrusted: http(s) only, and public addresses only.
    trusted: Annotated[bool, OPERATOR_ONLY] = True
    priority: Priority = 0
    exec: Annotated[str | None, OPERATOR_ONLY] = Field(
        None, description="Run this at the end, with the saved paths on its input.", repr=False
    )

    @model_validator(mode="after")
    def _only_the_operator_runs_commands(self) -> Self:
        if self.exec is not None and not self.trusted:
            raise InputError("Only the operator can have a command run")
        return self

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """Raises `InputError`, with only the field and the rule: a value may be a password."""
        try:
            return cls(**fields)
        except ValidationError as error:
            first = error.errors()[0]
            name = next(iter(first["loc"]), "request")
            if first["type"] == "extra_forbidden":
                raise InputError(f"There is no option {name!r}") from None
            reason = first["msg"].removeprefix("Value error, ")
            raise InputError(f"The {name} is not valid: {reason}") from None

    @abstractmethod
    def steps(self, settings: Settings) -> Iterable[Step]:
        """Bad input ends here, before any step runs."""

    def output_folder(self) -> Path | None:
        """The folder that the submitter has chosen, which the workers must see too."""
        return None

    def for_storing(self, settings: Settings) -> Self:
        """The request in the form whose jobs may be stored."""
        return self


class LinksRequest(Request):
    most_urls: ClassVar[int] = 2000

    urls: list[Url] = Field(
        min_length=1,
        description="http(s) URLs, on public addresses or the operator's allowed networks.",
        repr=False,
    )

    @field_validator("urls", mode="before")
    @classmethod
    def _one_or_many(cls, urls: Any) -> list[str]:
        texts = [str(url) for url in ([urls] if isinstance(urls, str | Path) else urls)]
        check_url_count(len(texts), cls.most_urls)
        return texts


class SavingRequest(Request):
    """For work that fetches with the submitter's credentials and leaves files."""

    output_dir: Annotated[Path | None, OPERATOR_ONLY] = Field(
        None, description="Where results go; this folder by default."
    )
    folder: str | None = Field(None, max_length=1000, description="Below the output folder.")
    headers: dict[str, str] | None = Field(None, description="Extra request headers.", repr=False)
    cookies: Annotated[Path | None, OPERATOR_ONLY] = Field(
        None, description="A Netscape cookies file."
    )
    cookies_text: Annotated[str | None, ApiName("cookies")] = Field(
        None, description="The text of a Netscape cookies file.", repr=False
    )

    _access: Access | None = PrivateAttr(None)

    @field_validator("headers", mode="before")
    @classmethod
    def _mapping_or_lines(cls, headers: Any) -> dict[str, str]:
        return parse_headers(headers or {})

    @field_validator("cookies", mode="before")
    @classmethod
    def _blank_as_none(cls, path: Any) -> Any:
        return path or None

    def target(self) -> Path:
        """The absolute folder for the results, known to be writable."""
        folder = storable(Path(self.output_dir or ".", *_folder_names(self.folder or "")))
        check_writable(folder)
        return folder

    def output_folder(self) -> Path | None:
        return self.target()

    def with_access(self, access: Access) -> Self:
        """On behalf of a submitter whose login and proxies were gathered earlier."""
        request = self.model_copy()
        request._access = access
        return request

    def for_storing(self, settings: Settings) -> Self:
        """Cookies that cannot be read again from a file are encrypted; see `Access`."""
        access = self.access().model_copy()
        if access.cookies and not access.cookies_file:
            key_file = settings.cookie_key_file()
            access.encrypted_cookies = EncryptedCookies.of(access.cookies, key_file)
        return self.with_access(access)

    def access(self) -> Access:
        if self._access:
            return self._access
        access = build_access(self.headers, self.cookies)
        access.cookies += parse_cookies(self.cookies_text or "", "the cookies")
        # A path such as /dev/stdin names another file in each process.
        if self.cookies and not self.cookies_text and (path := storable(self.cookies)).is_file():
            access.cookies_file = None if re.match("/dev/(fd|std)|/proc/", str(path)) else str(path)
        return access


class Changes(ConflictOptions, SavingRequest):
    """What to change before a job runs again. Its kind refuses what it has no use for."""

    url: str | None = Field(None, description="A fresh link to the same file.", repr=False)
    password: Password = None
    encoding: Encoding = None

    def steps(self, settings: Settings) -> Iterable[Step]:
        return []

    def options(self) -> dict[str, Any]:
        """The stored options that change. Either answer to a conflict replaces the other."""
        given = self.model_fields_set & {"overwrite", "keep_both", "encoding"}
        if self.overwrite or self.keep_both:
            given |= {"overwrite", "keep_both"}
        return self.model_dump(include=given)


def check_url_count(count: int, most: int) -> None:
    if not count:
        raise InputError("No URL was given")
    if count > most:
        raise InputError(f"At most {most} URLs can be submitted at once, not {count}")


def _folder_names(text: str) -> list[str]:
    path = PurePosixPath(text.strip().replace("\\", "/"))
    if path.is_absolute() or re.match(r"[A-Za-z]:/", str(path)) or ".." in path.parts:
        raise InputError(f"The folder {text[:80]!r} must be a path below the output folder")
    if any(name.startswith(".") for name in path.parts):
        raise InputError(f"The folder {text[:80]!r} would be hidden: leave out its leading dot")
    return [safe_name(name, "folder") for name in path.parts]

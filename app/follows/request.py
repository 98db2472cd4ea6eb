"""What can be asked of a follow."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field
from pydantic.fields import FieldInfo

from app.core.errors import InputError
from app.core.settings import Settings
from app.core.units import format_duration
from app.core.urls import parse_http_url
from app.follows.filters import as_seconds
from app.follows.records import Plan
from app.follows.source import source_of
from app.jobs.command import parse_command
from app.jobs.lane import Registry, load
from app.jobs.request import OPERATOR_ONLY, Request, SavingRequest, Step, Url, Whole

_OWN_OPTIONS = {"release", "keep_last", "keep_days"}
_FILE_URL = re.compile(r"//[^?#]*/[^/?#]*\.\w{2,5}($|[?#])")
_LONGEST = timedelta(days=366)
# They describe one version of one file, or the follow sets them itself.
_NOT_FOR_FOLLOWS = {"urls", "url_options", "sha256", "checksum", "checksums", "mirrors", "refresh"}


def _seconds(value: object) -> object:
    value = as_seconds(value)
    if isinstance(value, int | float) and not 1 <= value <= _LONGEST.total_seconds():
        raise ValueError("it must be from a second to a year")
    return value


Interval = Annotated[
    float | None, BeforeValidator(_seconds, json_schema_input_type=float | str | None)
]
Count = Annotated[int, Field(ge=1, le=100_000), Whole]


class FollowRequest(SavingRequest):
    """Follow a playlist, a feed, a file, a manifest or a fic. This only records it."""

    url: Url = Field(repr=False)
    every: Interval = Field(None, description="Time between checks, such as 30m; 6h by default.")
    from_now: bool = Field(False, description="Skip what is already there.")
    type: str | None = Field(
        None, description="playlist, feed, file, folder or manifest; else detected."
    )
    release: str | None = Field(
        None, max_length=200, description="The only release that a manifest may name."
    )
    keep_last: Count | None = Field(
        None, description="Keep the newest so many items, and delete older ones."
    )
    keep_days: Count | None = Field(
        None, description="Keep the items of so many days, and delete older ones."
    )
    reset: bool = Field(False, description="On a repeat, drop the options that are not given.")
    options: dict[str, Any] = Field(
        {}, description="Those of the lanes' requests, such as max_height.", repr=False
    )

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """The lanes' options may stand beside the follow's own."""
        loose = {name: fields.pop(name) for name in fields.keys() - cls.model_fields.keys()}
        if loose:
            fields["options"] = {**(fields.get("options") or {}), **loose}
        return super().of(**fields)

    def steps(self, settings: Settings) -> Iterable[Step]:
        raise InputError("A follow is not submitted: pass its fields to `follow`")

    def plan(self, registry: Registry, settings: Settings) -> Plan:
        url, credentials = parse_http_url(self.url, ftp=self.trusted and self._is_folder)
        wants_a_file = self.folder or (self.trusted and self.output_dir) or _FILE_URL.search(url)
        name, url = self._type_and_address(registry, settings, url)
        source = source_of(registry, name)
        if self.every is not None and self.every < source.least_every_s:
            least = format_duration(source.least_every_s)
            raise InputError(f"A {name} is not checked more often than every {least}")
        if source.is_shared and wants_a_file:
            raise InputError(
                f"A followed {name} is only announced, and no file is saved. "
                "Follow its page with no folder, or download the file with `get`"
            )
        if name and not source.has_episodes and (self.keep_last or self.keep_days):
            raise InputError(f"A {name} has no older items to delete: only a feed or playlist has")
        given = self.model_fields_set
        options, hidden = self._checked_options(registry, name, url)
        if self.exec is not None:
            hidden["exec"] = parse_command(self.exec)
        access = self.access().for_url(url, credentials).with_cookies_for(url)
        return Plan(
            url=url,
            type=name,
            folder="" if source.is_shared else str(self.target()),
            trusted=self.trusted,
            every_s=self.every,
            from_now=self.from_now if "from_now" in given else None,
            priority=self.priority if "priority" in given else None,
            options=options | self.model_dump(include=given & _OWN_OPTIONS),
            resets=self.reset,
            secrets={"access": access.stored(), "options": hidden},
        )

    @property
    def _is_folder(self) -> bool:
        return self.type == "folder" or bool(self.options.get("recursive"))

    def _type_and_address(
        self, registry: Registry, settings: Settings, url: str
    ) -> tuple[str | None, str]:
        if self._is_folder:
            if self.from_now or self.type not in (None, "folder"):
                raise InputError("A recursive follow copies a whole folder, as it is now and later")
            return "folder", url
        if self.options.get("delete"):
            raise InputError("Only a recursive follow can delete what the server has withdrawn")
        if self.type is not None and self.type not in registry.follows:
            raise InputError(f"The type must be one of {', '.join(registry.follows)}")
        for name in registry.follows:
            if address := source_of(registry, name).address(url, settings):
                if self.type not in (None, name):
                    raise InputError(f"That address is a {name}, not a {self.type}")
                return name, address
        if self.type and not registry.follows[self.type].recognise:
            raise InputError(f"That address is not a {self.type}")
        return self.type, url

    def _checked_options(
        self, registry: Registry, type_: str | None, url: str
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Those that may be shown, and the secret ones. Some lane must accept each."""
        shown: dict[str, Any] = {}
        hidden: dict[str, Any] = {}
        entries = [registry.follows[type_]] if type_ else registry.follows.values()
        names = dict.fromkeys(name for entry in entries for name in entry.requests)
        models: list[Any] = [load(registry.requests[name]) for name in names]
        for name, value in self.options.items():
            error = InputError(f"A follow of a {type_ or 'URL'} has no option {name[:80]!r}")
            for model in models:
                if field := lane_options(model, self.trusted).get(name):
                    try:
                        request = model.of(urls=[url], **{name: value})
                    except InputError as refusal:
                        error = refusal
                        continue
                    stored = request.model_dump(mode="json", include={name}, exclude_defaults=True)
                    (shown if field.repr else hidden)[name] = stored.get(name)
                    break
            else:
                raise error
        if shown.get("overwrite") and shown.get("keep_both"):
            raise InputError("Choose between overwriting and keeping both")
        if shown.get("name") and shown.get("layout"):
            raise InputError("Choose between a name and a layout")
        return shown, hidden


def lane_options(model: type[Request], trusted: bool = True) -> Mapping[str, FieldInfo]:
    """The fields of a lane's request that a follow passes on to it."""
    return {
        name: field
        for name, field in model.model_fields.items()
        if name not in _NOT_FOR_FOLLOWS and name not in SavingRequest.model_fields
        if trusted or OPERATOR_ONLY not in field.metadata
    }

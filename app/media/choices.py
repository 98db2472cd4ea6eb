"""The options that a request hands on to its jobs, and a playlist to its entries."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from app.core.errors import PermanentError
from app.core.templates import check_template
from app.follows.filters import Filters
from app.jobs.request import Whole
from app.media.streams.languages import same_language
from app.results.policy import ConflictOptions

if TYPE_CHECKING:
    from app.jobs.running.context import JobContext

DEFAULT_LIMIT = 5000
MOST_ENTRIES = 20_000

_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,12}){0,3}")


def _language(text: str) -> str:
    if not _LANGUAGE.fullmatch(text.strip()):
        raise ValueError(f"{text[:40]!r} is not a language code, such as en or pt-BR")
    return text.strip().lower().replace("_", "-")


def _languages(given: Any) -> Any:
    texts = [given] if isinstance(given, str) else given or []
    if not (isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)):
        return given
    return sorted({_language(word) for text in texts for word in re.findall(r"[^\s,;]+", text)})


Height = Annotated[int, Field(ge=1, le=100_000), Whole]
Limit = Annotated[int, Field(ge=1, le=MOST_ENTRIES), Whole]
Language = Annotated[str, AfterValidator(_language)]
Languages = Annotated[
    list[str], BeforeValidator(_languages, json_schema_input_type=list[str] | str | None)
]
Template = Annotated[str, Field(max_length=500), AfterValidator(check_template)]


class Choices(Filters, ConflictOptions):
    """Only the values that differ from the defaults are stored, so each option needs one."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    max_height: Height | None = Field(None, description="The tallest version to take, in pixels.")
    audio_only: bool = Field(False, description="Save only the audio.")
    audio_language: Language | None = Field(
        None, description="Language of the audio track, such as de."
    )
    subtitles: Languages = Field([], description="Save subtitles too: en,de or all.")
    name: Template | None = Field(
        None,
        description="The file's path, from {title}, {id}, {account}, {date}, {site}, {playlist}, "
        "{index}, {year} and {episode}.",
    )
    layout: Literal["tv"] | None = Field(
        None, description="Name and describe videos as Jellyfin and Kodi expect."
    )
    limit: Limit | None = Field(
        None, description=f"Take a playlist's first N ({DEFAULT_LIMIT}), or a follow's newest N."
    )
    strict: bool = Field(False, description="Fail instead of completing with a warning.")

    def wants_subtitles(self, language: str) -> bool:
        return any(wanted == "all" or same_language(wanted, language) for wanted in self.subtitles)

    def warn(self, context: "JobContext", code: str, message: str) -> None:
        """Add a warning to the job's result, or fail the job if `strict` is set."""
        if self.strict:
            raise PermanentError(code, message)
        context.warn(code, message)

    def chosen(self, exclude: Iterable[str] = ()) -> dict[str, Any]:
        return self.model_dump(include=Choices.model_fields.keys() - exclude, exclude_defaults=True)

"""`--include` and `--exclude`: globs that choose files by their path, or entries by their title."""

import unicodedata
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given or []


Glob = Annotated[str, Field(min_length=1, max_length=500)]
Globs = Annotated[
    list[Glob],
    Field(max_length=200),
    BeforeValidator(_listed, json_schema_input_type=list[Glob] | Glob | None),
]


class Patterns(BaseModel):
    """A request model inherits these two options. `*` also matches `/`, and case is ignored."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    include: Globs = Field([], description="Take only what matches one of these globs.")
    exclude: Globs = Field([], description="Leave out what matches one of these globs.")

    def matches(self, name: str) -> bool:
        def fits(globs: list[str]) -> bool:
            return any(fnmatchcase(_folded(name), _folded(glob)) for glob in globs)

        return (not self.include or fits(self.include)) and not fits(self.exclude)

    def excludes_all_below(self, folder: str) -> bool:
        globs = (glob for glob in self.exclude if glob.endswith("*"))
        return any(fnmatchcase(_folded(folder), _folded(glob)) for glob in globs)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()

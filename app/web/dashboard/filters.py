"""What a page asks to see."""

from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.lanes import REGISTRY
from app.web.dashboard.card_summary import Subject

LAST_PAGE = 5000


class Filter(BaseModel):
    """The page's query string."""

    model_config = ConfigDict(frozen=True)

    view: Literal["jobs", "following", "installed", "library"] = "jobs"
    show: Literal["all", "live", "completed", "failed", "cancelled"] = "all"
    lane: str | None = None
    release: str | None = None
    parent: str | None = None
    # In the library, or of a release whose id is in several.
    folder: str | None = Field(None, max_length=4096, pattern=r"^/[^\x00]*$")
    q: str = Field("", max_length=500)
    order: Literal["newest", "oldest"] = "newest"
    page: int = Field(1, ge=1, le=LAST_PAGE)
    # Leaves out what finished later (in microseconds), so that later pages hold still.
    until: int | None = Field(None, ge=0, lt=10**17)

    # For the library.
    group: Literal["collection", "folder"] | None = None
    collection: str | None = Field(None, max_length=1000)
    before: int | None = Field(None, ge=0, lt=2**53)

    @field_validator("lane")
    @classmethod
    def _registered(cls, lane: str | None) -> str | None:
        if lane is not None and lane not in REGISTRY.lanes:
            raise ValueError(f"must be one of {', '.join(REGISTRY.lanes)}")
        return lane

    @property
    def opened(self) -> Subject | None:
        """The card whose jobs are listed one by one."""
        if self.parent is not None:
            return Subject("job", self.parent)
        return None if self.release is None else Subject("release", self.release, self.folder)

    def query(self, **changes: Any) -> str:
        """From its first page, unless the changes say otherwise."""
        changed = self.model_copy(update={"page": 1, "until": None, "before": None} | changes)
        return urlencode(changed.model_dump(exclude_defaults=True))

    def link(self, **changes: Any) -> str:
        """Relative, like every address on the page, so that it works under any sub-path."""
        return f"./?{self.query(**changes)}".removesuffix("?")

    def library(self, **choices: Any) -> str:
        return Filter(view="library").link(**choices)


Wanted = Annotated[Filter, Query()]

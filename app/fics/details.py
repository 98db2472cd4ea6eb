"""What is known of a fic: what its site says, and what members enter by hand."""

from collections.abc import Collection
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from app.core.units import counted
from app.fics.links import Link, LinkType, link_of

Rating = Literal["Not Rated", "General Audiences", "Teen And Up Audiences", "Mature", "Explicit"]
RATINGS: tuple[str, ...] = get_args(Rating)

TAG_GROUPS = ("warnings", "categories", "fandoms", "relationships", "characters", "freeforms")


def maturity(rating: str | None) -> int:
    """A fic with no rating counts as explicit, as AO3 warns of one as adult content."""
    return RATINGS.index(rating if rating in RATINGS[1:] else RATINGS[-1])


def highest_of(ratings: Collection[str | None]) -> str | None:
    return next((rating for rating in reversed(RATINGS) if rating in ratings), None)


class Manual(BaseModel):
    """The details that a member or a mod can enter by hand."""

    title: str | None = None
    authors: list[str] | None = None
    summary: str | None = None
    rating: Rating | None = None
    words: int | None = Field(default=None, ge=0, le=10**9)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class MemberInput(BaseModel):
    """What a member gave besides the link. None leaves the note or the tags as they are."""

    note: str | None = None
    tags: list[str] | None = None
    manual: Manual = Manual()
    by_mod: bool = False

    @property
    def is_empty(self) -> bool:
        return self == MemberInput()


class SeriesPart(BaseModel):
    id: int
    title: str
    part: int


class Fic(BaseModel):
    """A fic job's result: a work, a series, or a page of another site.

    Text is plain, never HTML, and dates are ISO. Until a fic has been read, it has only its `type`
    and `url`.
    """

    type: LinkType = "page"
    url: str = ""
    id: int | None = None  # Only what was read from AO3 has one.
    title: str = ""
    authors: list[str] = []
    # For a work imported from another archive, `authors` is the archivist and these wrote it.
    original_authors: list[str] = []
    anonymous: bool = False
    summary: str = ""
    site: str | None = None  # A page's.
    restricted: bool = False
    rating: str | None = None
    warnings: list[str] = []
    content_warnings: list[str] = []  # The community's, from an import.
    categories: list[str] = []
    fandoms: list[str] = []
    relationships: list[str] = []
    characters: list[str] = []
    freeforms: list[str] = []
    language: str | None = None
    published: str | None = None  # None when AO3 showed only its adult-content notice.
    updated: str | None = None
    chapters_posted: int | None = None
    chapters_total: int | None = None  # None while the author has not said.
    complete: bool | None = None
    words: int | None = None
    kudos: int | None = None
    hits: int | None = None
    bookmarks: int | None = None
    comments: int | None = None
    series: list[SeriesPart] = []

    # These are a series'.
    work_count: int | None = None  # Includes unrevealed works, which `works` leaves out.
    work_ids: list[int] = []
    works: list["Fic"] = []  # What its listing tells of each.
    parts: list[int | None] = []  # Each work's number. A gap shows where one is hidden.

    @model_serializer(mode="wrap")
    def _only_its_own_fields(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A work's document has no `works`, and a page's has no `kudos`."""
        return {k: v for k, v in serialize(self).items() if k in self.model_fields_set}

    def flattened(self) -> Self:
        """As it is shown. A series has all its works' tags, and the highest of their ratings."""
        values: dict[str, Any] = {"authors": self.original_authors or self.authors}
        if self.works:
            values["rating"] = highest_of({work.rating for work in self.works})
            for group in TAG_GROUPS:
                tags = (tag for work in self.works for tag in getattr(work, group))
                values[group] = list(dict.fromkeys(tags))
        return self.model_copy(update=values)

    @property
    def link(self) -> Link:
        return link_of({"type": self.type, "url": self.url})

    @property
    def length(self) -> str:
        """Such as `5,652 words, 3/? chapters, in progress`."""
        parts = []
        if self.words is not None:
            parts.append(counted(self.words, "word"))
        if self.chapters_posted is not None:
            parts.append(f"{self.chapters_posted}/{self.chapters_total or '?'} chapters")
        if self.work_count is not None:
            parts.append(counted(self.work_count, "work"))
        if self.complete is not None:
            parts.append("complete" if self.complete else "in progress")
        return ", ".join(parts)

    @property
    def popularity(self) -> str:
        counts = self.model_dump(include={"kudos", "hits", "bookmarks", "comments"})
        return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)

    @property
    def places_in_series(self) -> list[str]:
        return [f"Part {series.part} of {series.title}" for series in self.series]

    @property
    def numbered_works(self) -> "list[tuple[int, Fic]]":
        parts = dict(enumerate(self.parts, 1))
        return [(parts.get(place) or place, work) for place, work in enumerate(self.works, 1)]

    @property
    def tags(self) -> list[str]:
        return [tag for group in TAG_GROUPS for tag in getattr(self, group)] + self.content_warnings

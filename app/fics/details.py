"""One flat view of a fic, whether it is a work, a series, a page or a member's own entry."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from app.fics.metadata import Blurb, SeriesPart

Rating = Literal["Not Rated", "General Audiences", "Teen And Up Audiences", "Mature", "Explicit"]
RATINGS: tuple[str, ...] = get_args(Rating)

TAG_GROUPS = ("warnings", "categories", "fandoms", "relationships", "characters", "freeforms")


def maturity(rating: str | None) -> int:
    """A fic with no rating counts as explicit, as AO3 warns of one as adult content."""
    return RATINGS.index(rating if rating in RATINGS[1:] else RATINGS[-1])


class Manual(BaseModel):
    """The details that a member or a mod can enter by hand."""

    title: str | None = None
    authors: list[str] | None = None
    summary: str | None = None
    rating: Rating | None = None
    words: int | None = Field(default=None, ge=0, le=10**9)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Details(BaseModel):
    type: str = "page"
    id: int | None = None
    url: str = ""
    title: str = ""
    authors: list[str] = []
    summary: str = ""
    site: str | None = None
    rating: str | None = None
    warnings: list[str] = []
    content_warnings: list[str] = []  # The community's, from an import.
    categories: list[str] = []
    fandoms: list[str] = []
    relationships: list[str] = []
    characters: list[str] = []
    freeforms: list[str] = []
    language: str | None = None
    words: int | None = None
    chapters_posted: int | None = None
    chapters_total: int | None = None
    work_count: int | None = None
    complete: bool | None = None
    published: str | None = None
    updated: str | None = None
    kudos: int | None = None
    hits: int | None = None
    bookmarks: int | None = None
    comments: int | None = None
    series: list[SeriesPart] = []
    works: list[Blurb] = []
    parts: list[int | None] = []
    restricted: bool = False

    @classmethod
    def of(cls, result: dict[str, Any]) -> "Details":
        """A series has all its works' tags, and the highest of their ratings."""
        values = dict(result)
        if works := result.get("works"):
            for group in TAG_GROUPS:
                values[group] = list(dict.fromkeys(tag for work in works for tag in work[group]))
            ratings = {work["rating"] for work in works}
            values["rating"] = next((r for r in reversed(RATINGS) if r in ratings), None)
        values["authors"] = result.get("original_authors") or result.get("authors", [])
        return cls.model_validate(values)

    @property
    def length(self) -> str:
        """Such as `5,652 words, 3/? chapters, in progress`."""
        parts = []
        if self.words is not None:
            parts.append(f"{self.words:,} word{'s' * (self.words != 1)}")
        if self.chapters_posted is not None:
            parts.append(f"{self.chapters_posted}/{self.chapters_total or '?'} chapters")
        if self.work_count is not None:
            parts.append(f"{self.work_count:,} work{'s' * (self.work_count != 1)}")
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
    def numbered_works(self) -> list[tuple[int, Blurb]]:
        parts = dict(enumerate(self.parts, 1))
        return [(parts.get(place) or place, work) for place, work in enumerate(self.works, 1)]

    @property
    def tags(self) -> list[str]:
        return [tag for group in TAG_GROUPS for tag in getattr(self, group)] + self.content_warnings

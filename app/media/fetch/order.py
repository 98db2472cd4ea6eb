"""What making a file is given, and what comes of it."""

from dataclasses import dataclass, field
from pathlib import Path

from app.media.fetch.preferences import Wishes
from app.media.mp4.tags import Tags
from app.media.mp4.verdict import Doubt, Expected


@dataclass(frozen=True)
class Order:
    target: Path  # Its suffix gives way to the one that suits the content.
    wishes: Wishes = field(default_factory=Wishes)
    tags: Tags = field(default_factory=Tags)
    expected: Expected = field(default_factory=Expected)
    language: str | None = None  # The sound's, as its manifest gives it.
    languages: tuple[str, ...] = ()  # Of all the sounds in the manifest.


@dataclass(frozen=True)
class Saved:
    path: Path
    has_picture: bool
    doubts: list[Doubt]
    subtitles: dict[str, Path] = field(default_factory=dict)  # By language.
    source_type: str = "direct"

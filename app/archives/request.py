"""What goes into an extraction and what comes out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Volume:
    name: str  # As the user knows it; the file on disk may be called something else.
    path: Path


@dataclass(frozen=True, kw_only=True)
class ExtractRequest:
    volumes: list[Volume]  # In any order, unless the names carry none. Never modified.
    destination: Path  # An empty folder.
    scratch: Path  # Another, which the caller removes afterwards.
    max_bytes: int
    max_entries: int
    passwords: Sequence[str] = field(default=(), repr=False)  # Tried in order.
    keep_links: bool = False  # Even those that lead out of the destination.
    nested: bool = False  # Archives in the archive are unpacked in their place.
    strip_components: int = 0
    encoding: str | None = None  # Of names that the archive does not mark as Unicode.
    seven_zip: str | None = None  # A program; None to search PATH; "none" to do without.

    @property
    def log_file(self) -> Path:
        return self.scratch / "extractor.log"


@dataclass(frozen=True)
class Extracted:
    format: str
    engine: str
    files: int  # Links included, folders not.
    size: int
    encoding: str | None  # None when no name needed one.
    encoding_guessed: bool
    warnings: list[tuple[str, str]] = field(default_factory=list)  # Code and message

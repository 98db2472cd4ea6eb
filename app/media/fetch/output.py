"""The file to make of one video, the result, and the progress towards it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.formats import Protocol
from app.media.mp4.tags import Tags
from app.media.mp4.verdict import Expected, MediaWarning


@dataclass(frozen=True)
class OutputSpec:
    target: Path  # Its suffix is replaced by the one that suits the content.
    choices: Choices = field(default_factory=Choices)
    tags: Tags = field(default_factory=Tags)
    expected: Expected = field(default_factory=Expected)


@dataclass(frozen=True)
class Assembled:
    path: Path
    has_video: bool
    warnings: list[MediaWarning]
    subtitles: dict[str, Path] = field(default_factory=dict)  # By language.
    length_s: float | None = None
    protocol: Protocol = "direct"


class VideoWatcher:
    """A download's `Watcher`. A post's videos share the job's progress from 50 to 100."""

    def __init__(self, context: JobContext, index: int, count: int) -> None:
        self.context, self._index, self._count = context, index, count

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def progress(self, done: int, total: int | None, *, note: str | None = None) -> None:
        fraction = (self._index + (done / total if total else 0)) / self._count
        # A stream's size is an estimate, which must not make the bar run backwards.
        percent = max(50 + 50 * fraction, self.context.latest.percent)
        self.context.progress(done, total, percent=percent, note=note)

"""The file to make of one video, the result, and the progress towards it."""

from dataclasses import dataclass, field
from pathlib import Path

from app.core.settings import Settings
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.media.mp4.tags import Tags
from app.media.mp4.verdict import Expected, MediaWarning


@dataclass(frozen=True)
class OutputSpec:
    target: Path  # Its suffix is replaced by the one that suits the content.
    choices: Choices = field(default_factory=Choices)
    tags: Tags = field(default_factory=Tags)
    expected: Expected = field(default_factory=Expected)
    language: str | None = None  # The audio's, as its manifest gives it.
    languages: tuple[str, ...] = ()  # Of all the audio tracks in the manifest.


@dataclass(frozen=True)
class Assembled:
    path: Path
    has_video: bool
    warnings: list[MediaWarning]
    subtitles: dict[str, Path] = field(default_factory=dict)  # By language.
    length_s: float | None = None
    source_type: str = "direct"


@dataclass(frozen=True)
class VideoWatcher:
    """The videos divide the job's progress from 50 to 100. This is a download's `Watcher`."""

    context: JobContext
    index: int
    count: int

    @property
    def settings(self) -> Settings:
        return self.context.settings

    @property
    def speed_limit(self) -> int | None:
        return self.context.speed_limit

    def check(self) -> None:
        self.context.check()

    def alive(self) -> None:
        self.context.alive()

    def sleep(self, seconds: float) -> None:
        self.context.sleep(seconds)

    def reserve(self, path: Path | str, size: int) -> None:
        self.context.reserve(path, size)

    def progress(self, done: int, total: int | None, *, note: str | None = None) -> None:
        fraction = (self.index + (done / total if total else 0)) / self.count
        # A stream's size is an estimate, which must not make the bar run backwards.
        percent = max(50 + 50 * fraction, self.context.latest.percent)
        self.context.progress(done, total, percent=percent, note=note)

"""One video's part of a job's context."""

from dataclasses import dataclass
from pathlib import Path

from app.core.settings import Settings
from app.jobs.running.context import JobContext


@dataclass(frozen=True)
class Share:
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

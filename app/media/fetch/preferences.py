"""What the user asked of a video, beyond its link."""

from dataclasses import dataclass

from app.core.errors import PermanentError
from app.jobs.running.context import JobContext
from app.media.streams.languages import same_language

__all__ = ["Wishes", "same_language", "warn"]


@dataclass(frozen=True)
class Wishes:
    max_height: int | None = None
    audio_only: bool = False
    audio_language: str | None = None
    subtitles: tuple[str, ...] = ()  # Languages, or "all".
    strict: bool = False

    def wants_subtitles(self, language: str) -> bool:
        return any(wish == "all" or same_language(wish, language) for wish in self.subtitles)


def warn(context: JobContext, wishes: Wishes, code: str, message: str) -> None:
    """Add a warning to the result, or fail the job if it is strict."""
    if wishes.strict:
        raise PermanentError(code, message)
    context.warn(code, message)

"""What is new in a fic, and how soon to look again."""

from datetime import date, datetime, timedelta

from pydantic import BaseModel

from app.core.units import counted
from app.fics.details import Fic

COMPLETE = "It is complete"

_LONGEST_WAIT = timedelta(days=14)
_QUIET_DAYS_FOR_A_DAYS_WAIT = 7
_MOST_LINES = 10


class Progress(BaseModel):
    """A follow's state."""

    chapters: dict[int, int] | None = None  # By work. None until the fic has been read.
    restricted: bool = False
    unavailable: str | None = None  # As a rec's.

    def after(self, fic: Fic) -> "Progress":
        """A work that leaves a series' listing is remembered, or it would be new on its return."""
        posted = {work.id or 0: work.chapters_posted or 0 for work in _works(fic)}
        return Progress(chapters=(self.chapters or {}) | posted, restricted=fic.restricted)


def is_finished(fic: Fic) -> bool:
    """A series can be marked complete while its last work is still being posted."""
    return all(one.complete for one in (fic, *fic.works))


def news(before: Progress, fic: Fic) -> list[str]:
    if before.chapters is None:
        return []
    lines = []
    for work in _works(fic):
        if (known := before.chapters.get(work.id or 0)) is None:
            lines.append(f"New work: “{work.title}”")
        elif (gained := (work.chapters_posted or 0) - known) > 0:
            where = f" in “{work.title}”" if fic.type == "series" else ""
            count = f"{work.chapters_posted}/{work.chapters_total or '?'}"
            lines.append(f"{counted(gained, 'new chapter')}{where}, now {count}")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"And {len(lines) - _MOST_LINES + 1} more"]
    return [*lines, COMPLETE] if is_finished(fic) else lines


def wait(fic: Fic, news_at: datetime | None, now: datetime) -> timedelta:
    """The time until the next check. `news_at` counts, since authors can backdate a chapter."""
    changed = max(date.fromisoformat(fic.updated or ""), news_at.date() if news_at else date.min)
    return min((now.date() - changed) / _QUIET_DAYS_FOR_A_DAYS_WAIT, _LONGEST_WAIT)


def _works(fic: Fic) -> list[Fic]:
    return fic.works if fic.type == "series" else [fic]

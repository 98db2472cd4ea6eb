"""What the engine and the follows know of media jobs."""

from collections.abc import Mapping
from typing import ClassVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.follows import seen
from app.follows.models import Follow
from app.follows.source import EpisodeSource
from app.jobs.batch import Batch
from app.jobs.kind import Kind, Report
from app.jobs.models import Child, Job
from app.jobs.request import Changes
from app.jobs.views.documents import JobView
from app.media.find.sites import identity
from app.media.models import ListingResult, MediaDetail, MediaResult
from app.media.saving import is_in_place
from app.net.http.access import Access

_MOST_NESTED = 100


class MediaKind(Kind):
    amendable = ("overwrite", "keep_both", "headers", "cookies_text")  # None is in the job's key.
    playable: ClassVar[Mapping[str, str]] = {
        ".mp4": "video/mp4",
        ".m4a": "audio/mp4",
        ".mp3": "audio/mpeg",
        ".opus": "audio/ogg",
        ".ogg": "audio/ogg",
        ".flac": "audio/flac",
        ".wav": "audio/wav",
        ".jpg": "image/jpeg",
        ".png": "image/png",
        ".webp": "image/webp",
        ".vtt": "text/vtt",
    }

    def stall_limit_s(self, settings: Settings) -> float:
        # Finding reports no progress, and has a limit and an error of its own.
        return settings.stall_limit_s + settings.extraction_timeout_ms / 1000

    def results_exist(self, session: Session, job: Job) -> bool:
        return is_in_place(MediaResult.of(job.result), job.warnings or ())

    def amend(self, batch: Batch, job: Job, changes: Changes) -> None:
        detail = batch.session.get_one(MediaDetail, job.id)
        detail.options = (detail.options or {}) | changes.options()
        access = Access.from_secrets(batch.secrets(job), job.url).amended_by(changes.access())
        batch.set_secrets(job, {"access": access.stored()})

    def files(self, session: Session, job: Job) -> list[str]:
        result = MediaResult.of(job.result)
        return [*result.files, *result.subtitles, *filter(None, [result.thumbnail]), *result.extras]

    def report(self, job: JobView) -> Report:
        result = MediaResult.of(job.result)
        if result.left_out:
            return Report(remarks=[f"{job.name} was left out: {result.left_out}."])
        return Report([*result.files, *result.subtitles])


class ListingKind(Kind):
    """A media job whose link turned out to be a playlist. Its children save the videos."""

    def results_exist(self, session: Session, job: Job) -> bool:
        return False  # The playlist may have grown, and its videos' files may be gone.

    def report(self, job: JobView) -> Report:
        count = ListingResult.of(job.result).entries
        return Report(remarks=[f"{job.name} lists {count} {'video' if count == 1 else 'videos'}."])


class PlaylistSource(EpisodeSource):
    def on_saved(self, session: Session, follow: Follow, job: Job) -> None:
        """An entry that turned out to be a playlist, such as a channel's tab, is followed too."""
        nested = follow.state.get("nested", [])
        if "entries" not in job.result or len(nested) >= _MOST_NESTED:
            return
        follow.state = follow.state | {"nested": list(dict.fromkeys([*nested, job.url]))}
        videos = select(Job.url).join(Child, Child.child_id == Job.id)
        urls = session.scalars(videos.where(Child.parent_id == job.id))
        seen.skip_items(session, follow, [identity(url or "") for url in urls], job.updated_at)

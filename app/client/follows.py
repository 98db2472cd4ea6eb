"""Following playlists, feeds, files, manifests and fics."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from app.client.connection import PathLike
from app.client.reading import JobReading
from app.core.errors import NotFoundError
from app.core.textfiles import read_text
from app.follows import operations
from app.follows.views import FollowRef, FollowView
from app.jobs.views.documents import JobView


class Following(JobReading):
    def follow(self, url: str, output_dir: PathLike | None = None, **options: Any) -> FollowView:
        """Only record it. `options` are `every`, `from_now`, `type` and those of its lane."""
        return operations.follow(self.store, {"url": url, "output_dir": output_dir, **options})

    def import_opml(
        self,
        opml: PathLike | None = None,
        output_dir: PathLike | None = None,
        *,
        text: str = "",
        **options: Any,
    ) -> list[FollowView]:
        """Follow every feed in an OPML file, or in its `text`, with the same options."""
        if opml is not None:
            text = read_text(Path(opml), "OPML file")
        return operations.import_opml(self.store, text, {"output_dir": output_dir, **options})

    def export_opml(self) -> str:
        return operations.export_opml(self.store)

    def follows(
        self, follow: FollowRef | None = None, *, limit: int | None = None
    ) -> list[FollowView]:
        """Newest first, or only the one that is named."""
        return operations.follows(self.store, follow, limit)

    def pause_follow(self, follow: FollowRef) -> FollowView:
        return operations.set_paused(self.store, follow, True)

    def resume_follow(self, follow: FollowRef) -> FollowView:
        return operations.set_paused(self.store, follow, False)

    def unfollow(self, follow: FollowRef) -> FollowView:
        """Its files stay. So does the follow, for any Discord members who share it."""
        return operations.unfollow(self.store, follow)

    def check(self, follow: FollowRef | None = None, *, due: bool = False) -> list[JobView]:
        """Queue a check of one follow, or of all. `wait` then also waits for what they find."""
        return self._describe(operations.check(self.store, self.transact, follow, due))

    def follow_named(self, name: object) -> FollowView | None:
        """The follow that `pause` and `resume` would take `name` for. A job's id comes first."""
        if isinstance(name, str):
            with suppress(NotFoundError):
                [follow] = self.follows(name)
                with suppress(NotFoundError):
                    self.job(name)
                    return None
                return follow
        return name if isinstance(name, FollowView) else None

"""The releases that are installed."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from app.client.connection import PathLike
from app.client.submitting import Submitting
from app.jobs.lane import load
from app.jobs.views.documents import JobView

if TYPE_CHECKING:
    from app.files.releases.management import Releases
    from app.files.releases.views import InstalledView, RemovedView, VerifyView


class Installed(Submitting):
    def releases(self, output_dir: PathLike | None = None) -> "list[InstalledView]":
        """The installed releases, or only those below `output_dir`."""
        return self._releases.below(output_dir)

    def verify(self, release_id: str, output_dir: PathLike | None = None) -> "VerifyView":
        """Here and below, `output_dir` is needed only for an id that is in several folders."""
        return self._releases.verify(release_id, output_dir)

    def repair(
        self, release_id: str, output_dir: PathLike | None = None, **options: Any
    ) -> list[JobView]:
        """Queue the job that fetches what is missing or changed again."""
        return self._submit("repair", release_id=release_id, output_dir=output_dir, **options)

    def rollback(
        self, release_id: str, output_dir: PathLike | None = None, **options: Any
    ) -> list[JobView]:
        """Queue the job that puts the previous version back."""
        return self._submit("rollback", release_id=release_id, output_dir=output_dir, **options)

    def enable(
        self,
        release_id: str,
        roots: Mapping[str, PathLike] | None = None,
        output_dir: PathLike | None = None,
    ) -> "InstalledView":
        return self._releases.enable(release_id, roots or {}, output_dir)

    def disable(self, release_id: str, output_dir: PathLike | None = None) -> "InstalledView":
        return self._releases.disable(release_id, output_dir)

    def remove(
        self, release_id: str, output_dir: PathLike | None = None, *, trusted: bool = True
    ) -> "RemovedView":
        return self._releases.remove(release_id, output_dir, trusted=trusted)

    @cached_property
    def _releases(self) -> "Releases":
        releases: Releases = load("app.files.releases.management:Releases")(self.store)
        return releases

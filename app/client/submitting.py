"""Queueing work."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from app.client.connection import PathLike
from app.client.reading import JobReading, JobRef, ids_of
from app.jobs.batch import Terms
from app.jobs.command import add_command, parse_command
from app.jobs.limits import folders
from app.jobs.models import Job
from app.jobs.submission import Submission
from app.jobs.views.documents import JobView
from app.lanes import request_model

if TYPE_CHECKING:
    from app.files.releases.manifest import Manifest
    from app.jobs.request import Request

Urls = PathLike | Iterable[PathLike]


class Submitting(JobReading):
    def submit(self, request: "Request", *, paused: bool = False) -> list[JobView]:
        """All of the request is queued, or none of it."""
        return self.views(self.enqueue(request, paused=paused))

    def enqueue(self, request: "Request", *, paused: bool = False) -> list[JobRef]:
        """As `submit`, but most jobs of a long list are returned as ids, which saves memory."""
        terms = Terms(priority=request.priority, paused=paused)
        if folder := request.output_folder():
            folders.register(self.store, folder)
        submission = Submission(self.store, terms)
        command = None if request.exec is None else parse_command(request.exec)
        steps = request.for_storing(self.settings).steps(self.settings)
        if command:
            steps = chain(steps, [lambda batch: [add_command(batch, command, [*submission.jobs])]])
        submission.record(steps, partial(self.transact, terms=terms))
        views = self._describe([job for job in submission.jobs.values() if isinstance(job, Job)])
        described = {view.id: view for view in views}
        return [described.get(job_id, job_id) for job_id in submission.jobs]

    def submit_downloads(
        self,
        urls: Urls = (),
        output_dir: PathLike | None = None,
        *,
        sha256: str | Sequence[str] | None = None,
        **options: Any,
    ) -> list[JobView]:
        return self._submit("downloads", urls=urls, output_dir=output_dir, sha256=sha256, **options)

    def submit_release(
        self,
        manifest: "Manifest | Mapping[str, Any] | PathLike",
        output_dir: PathLike | None = None,
        **options: Any,
    ) -> list[JobView]:
        """The manifest is a document, a path, or an http(s) URL."""
        if isinstance(manifest, str) and manifest.lower().startswith(("http://", "https://")):
            return self._submit("release_url", url=manifest, output_dir=output_dir, **options)
        return self._submit("releases", manifest=manifest, output_dir=output_dir, **options)

    def submit_extract(
        self,
        release_id: str,
        asset_id: str,
        job_id: str,
        archive_path: PathLike,
        target_directory: PathLike,
        download_job_ids: Iterable[JobRef] = (),
        **options: Any,
    ) -> JobView:
        """Extract `archive_path`, and the volumes beside it, once the downloads have finished."""
        return self._submit(
            "extraction",
            release_id=release_id,
            asset_id=asset_id,
            job_id=str(job_id),
            archive_path=archive_path,
            output_dir=target_directory,
            download_job_ids=ids_of(download_job_ids),
            **options,
        )[0]

    def submit_media(
        self, urls: Urls, output_dir: PathLike | None = None, **options: Any
    ) -> list[JobView]:
        return self._submit("media", urls=urls, output_dir=output_dir, **options)

    def submit_fics(self, urls: Urls, **options: Any) -> list[JobView]:
        return self._submit("fics", urls=urls, **options)

    def _submit(self, model: str, /, **fields: Any) -> list[JobView]:
        return self.submit(request_model(model).of(**fields))

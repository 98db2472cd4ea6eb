"""The same six routes for a job, for the submission that it came in, and for a release."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query

from app.client import Client
from app.jobs.request import Changes
from app.web.api.submission import optional_body
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import JobsDocument, Priority

router = APIRouter(responses=documented(401, 404, 409, 422, 503))

_CHANGES = ("priority", "password", "encoding", "overwrite", "keep_both")
_UNTRUSTED_CHANGES = ("url", "headers", "cookies_text")
RetryBody: Any = optional_body(Changes, *_CHANGES, *_UNTRUSTED_CHANGES)
DeleteFiles = Annotated[bool, Query(description="Also delete the results from the disk.")]


def _add_routes(
    noun: str, meaning: str, select: Callable[[Client, str], dict[str, Any]], records: str = ""
) -> None:
    path = f"/{noun}s/{{id}}"
    named: Any = Path(description=meaning)

    @router.post(f"{path}/cancel", name=f"cancel_{noun}")
    def cancel(client: TheClient, id: str = named) -> JobsDocument:
        """Answers with the job, then any that were cancelled with it; for a release, with all."""
        if noun == "release":
            return JobsDocument(jobs=client.cancel_release(id))
        return JobsDocument(jobs=client.cancel(**select(client, id)))

    @router.post(f"{path}/retry", name=f"retry_{noun}")
    def retry(client: TheClient, id: str = named, body: RetryBody | None = None) -> JobsDocument:
        """Run what failed, was cancelled or is delayed now, with any changes in the body."""
        changes = body.model_dump(exclude_none=True) if body else {}
        # Whoever submitted the job, a link or a login from the API makes it untrusted.
        changes["trusted"] = changes.keys().isdisjoint(_UNTRUSTED_CHANGES)
        return JobsDocument(jobs=client.retry(**select(client, id), **changes))

    @router.post(f"{path}/pause", name=f"pause_{noun}")
    def pause(client: TheClient, id: str = named) -> JobsDocument:
        """A running job stops, and keeps the bytes that it has."""
        return JobsDocument(jobs=client.pause(**select(client, id)))

    @router.post(f"{path}/resume", name=f"resume_{noun}")
    def resume(client: TheClient, id: str = named) -> JobsDocument:
        return JobsDocument(jobs=client.resume(**select(client, id)))

    @router.post(f"{path}/priority", name=f"prioritise_{noun}")
    def prioritise(client: TheClient, body: Priority, id: str = named) -> JobsDocument:
        chosen = {"job": None} | select(client, id)
        return JobsDocument(jobs=client.priority(priority=body.priority, **chosen))

    @router.delete(path + records, name=f"forget_{noun}")
    def forget(
        client: TheClient, id: str = named, delete_files: DeleteFiles = False
    ) -> JobsDocument:
        """Remove the records of finished jobs. Answers with them as they were."""
        jobs = client.forget(**select(client, id), delete_files=delete_files, trusted=False)
        return JobsDocument(jobs=jobs)


_add_routes(
    "job",
    "The id, or its first four or more characters.",
    lambda client, id: {"job": client.job(id)},  # As text, it could also name a queue.
)
_add_routes("group", "The id of any job of the submission.", lambda _, id: {"group": id})
_add_routes("release", "The release's id.", lambda _, id: {"release": id}, records="/jobs")

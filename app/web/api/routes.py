"""The routes under /api. Their docstrings are the OpenAPI description."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from app.core.errors import NotFoundError
from app.files.releases.status import summarise
from app.jobs.lane import LIMIT_RATE
from app.jobs.models import Status
from app.jobs.views.documents import StatusView
from app.lanes import REGISTRY
from app.results.listing import PAGE_SIZE
from app.web.api.changes import JobChanges
from app.web.api.results import Results
from app.web.dependencies import TheClient, TheFeed
from app.web.errors import documented
from app.web.schemas import (
    MAX_PAGE,
    FilesDocument,
    HistoryDocument,
    JobsDocument,
    JobsPage,
    LoginRequest,
    LoginsDocument,
    NoticesDocument,
    ReleaseDocument,
    SavedFilesDocument,
    SpeedLimit,
    one_of,
)

router = APIRouter(responses=documented(401, 422, 503))

JobId = Annotated[str, Path(description="The id, or its first four or more characters.")]
Queue = Annotated[str, Path(json_schema_extra=one_of(REGISTRY.queues))]

_BYTES = {"type": "string", "format": "binary"}

_NO_NUL = r"^[^\x00]*$"

Site = Annotated[str, Path(description="A host name, such as x.com.")]


@router.get("/jobs", responses=documented(404))
def list_jobs(
    client: TheClient,
    kind: Annotated[str | None, Query(json_schema_extra=one_of(REGISTRY.kinds))] = None,
    status: Annotated[str | None, Query(json_schema_extra={"enum": [*map(str, Status)]})] = None,
    release: Annotated[str | None, Query(description="A release's id.")] = None,
    release_id: Annotated[str | None, Query(description="The same as `release`.")] = None,
    group: Annotated[str | None, Query(description="Any job of one submission.")] = None,
    q: Annotated[str, Query(max_length=500, description="Words of a name, title or URL.")] = "",
    before: Annotated[str | None, Query(description="The previous page's `next`.")] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
) -> JobsPage:
    """Newest first."""
    wanted = release_id if release is None else release
    jobs = client.jobs(
        wanted,
        kind=kind,
        status=status,
        group=group,
        search=q.strip() or None,
        before=before,
        limit=limit + 1,
    )
    return JobsPage(jobs=jobs[:limit], next=jobs[limit - 1].id if len(jobs) > limit else None)


@router.get("/jobs/{id}", responses=documented(404))
def get_job(client: TheClient, id: JobId) -> JobsDocument:
    return JobsDocument(jobs=[client.job(id)])


@router.get("/jobs/{id}/history", responses=documented(404))
def get_history(client: TheClient, id: JobId) -> HistoryDocument:
    """Oldest first."""
    return HistoryDocument(events=client.history(id))


@router.get("/jobs/{id}/files", responses=documented(404))
def list_files(client: TheClient, id: JobId) -> FilesDocument:
    """The job's results that are still on disk."""
    return FilesDocument(files=list(Results.of(client, id).on_disk()))


@router.get(
    "/jobs/{id}/files/{name:path}",
    response_class=Response,
    responses={
        200: {"description": "The file.", "content": {"*/*": {"schema": _BYTES}}},
        206: {"description": "The range that was asked for."},
        **documented(404, 416),
    },
)
def get_file(client: TheClient, id: JobId, name: str) -> Response:
    """One of the job's results, by its name in the list. Ranges work."""
    return Results.of(client, id).file(name)


@router.get(
    "/jobs/{id}/zip",
    response_class=Response,
    responses={
        200: {"description": "The zip.", "content": {"application/zip": {"schema": _BYTES}}},
        **documented(404),
    },
)
def get_zip(client: TheClient, id: JobId) -> Response:
    """All of the job's results that are still on disk, streamed."""
    return Results.of(client, id).zip()


@router.get("/releases/{id}", responses=documented(404))
def get_release(client: TheClient, id: str) -> ReleaseDocument:
    """The overall status and progress, and the newest 1000 jobs."""
    with client.store.db.read() as session:
        release = summarise(session, id)
    return ReleaseDocument(release=release, jobs=client.jobs(id, limit=MAX_PAGE))


@router.get("/queues")
def get_queues(client: TheClient) -> StatusView:
    """Depths, pauses, the cooldown, and the processes that are alive."""
    return client.status()


@router.post("/queues/{name}/pause", responses=documented(404))
def pause_queue(client: TheClient, name: Queue) -> StatusView:
    """Running jobs finish; no new one starts."""
    client.pause(name)
    return client.status()


@router.post("/queues/{name}/resume", responses=documented(404))
def resume_queue(client: TheClient, name: Queue) -> StatusView:
    client.resume(name)
    return client.status()


@router.post("/hosts/{name}/resume", responses=documented(404))
def resume_host(client: TheClient, name: str) -> StatusView:
    """Stop waiting for a host that asked us to."""
    if name not in [held.host for held in client.status().hosts]:
        raise NotFoundError(f"The host {name[:100]!r} is not held")
    client.resume(name)
    return client.status()


@router.get("/files")
def list_saved_files(
    client: TheClient,
    folder: Annotated[
        str | None,
        Query(
            max_length=4096, pattern=_NO_NUL, description="Absolute, or below the output folder."
        ),
    ] = None,
    search: Annotated[str | None, Query(max_length=1000)] = None,
    before: Annotated[
        int | None, Query(ge=0, lt=2**53, description="The last `id` of the page before.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=PAGE_SIZE)] = 100,
) -> SavedFilesDocument:
    """Newest first, whatever became of their jobs."""
    below = None if folder is None else client.settings.output_dir / folder
    return SavedFilesDocument(files=client.files(below, search=search, before=before, limit=limit))


@router.get("/logins")
def list_logins(client: TheClient) -> LoginsDocument:
    """No answer has a login's cookies."""
    return LoginsDocument(logins=client.logins())


@router.put("/logins/{site}", responses=documented(413))
def login(client: TheClient, site: Site, body: LoginRequest) -> LoginsDocument:
    """Keep the site's own cookies, in place of any earlier login."""
    return LoginsDocument(logins=[client.login(site, cookies_text=body.cookies)])


@router.delete("/logins/{site}", responses=documented(404))
def logout(client: TheClient, site: Site) -> LoginsDocument:
    return LoginsDocument(logins=[client.logout(site)])


@router.get("/notices")
def get_notices(client: TheClient) -> NoticesDocument:
    """Each of TUGLINE_NOTIFY_URLS, with the error that holds its notices up."""
    return NoticesDocument(urls=client.notices())


@router.post("/notices/test")
def test_notices(client: TheClient) -> NoticesDocument:
    """Send a test notice to each URL. Those that did not accept it have an `error`."""
    return NoticesDocument(urls=client.notices(test=True))


@router.get("/limit_rate")
def get_limit_rate(client: TheClient) -> SpeedLimit:
    return SpeedLimit(limit_rate=client.config(LIMIT_RATE.name) or 0)


@router.post("/limit_rate")
def set_limit_rate(client: TheClient, body: SpeedLimit) -> SpeedLimit:
    """For all of each machine's transfers, at once."""
    return SpeedLimit(limit_rate=client.config(LIMIT_RATE.name, body.limit_rate) or 0)


@router.get("/events", response_class=EventSourceResponse)
async def follow_jobs(client: TheClient, feed: TheFeed) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events, each a `jobs` document: the newest 100 jobs, then those that change."""
    async with aclosing(feed.follow(JobChanges, partial(JobChanges, client))) as documents:
        async for document in documents:
            if document:
                yield ServerSentEvent(raw_data=document)

"""The routes for releases on record. One that the operator installed can only be looked at."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query

from app.files.releases.records import find_release
from app.files.releases.request import RepairRequest
from app.files.releases.views import RemovedView, VerifyView
from app.results.policy import ConflictOptions
from app.web.api.submission import given, optional_body
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import JobsDocument, ReleasesDocument

router = APIRouter(prefix="/releases", responses=documented(401, 422, 503))

# A release's secrets are not kept once it is installed.
Repair: Any = optional_body(RepairRequest, "password", "headers", "cookies_text")

_WHICH = "Only for an id that is in several folders: as listed, or below the output folder."


def _root(
    client: TheClient,
    id: str,
    folder: Annotated[
        str | None, Query(max_length=4096, pattern=r"^[^\x00]*$", description=_WHICH)
    ] = None,
) -> Path:
    with client.store.db.read() as session:
        within = None if folder is None else client.settings.output_dir / folder
        return find_release(session, id, within).root


# The folder of the release that a request names.
Root = Annotated[Path, Depends(_root)]


@router.get("")
def list_releases(client: TheClient) -> ReleasesDocument:
    """Those on record, whatever became of their jobs."""
    return ReleasesDocument(releases=client.releases())


@router.post("/{id}/verify", responses=documented(404))
def verify_release(client: TheClient, root: Root) -> VerifyView:
    """Answers once every file has been read."""
    return client.verify(root.name, root.parent)


@router.post("/{id}/repair", status_code=202, responses=documented(404, 409))
def repair_release(client: TheClient, root: Root, body: Repair | None = None) -> JobsDocument:
    """Fetch again the assets whose files are missing or changed."""
    access = given(body) if body else {}
    return JobsDocument(jobs=client.repair(root.name, root.parent, **access, trusted=False))


@router.post("/{id}/rollback", status_code=202, responses=documented(404, 409))
def roll_back_release(
    client: TheClient, root: Root, body: ConflictOptions | None = None
) -> JobsDocument:
    """Put back the previous version, with no network."""
    options = body.model_dump() if body else {}
    return JobsDocument(jobs=client.rollback(root.name, root.parent, **options, trusted=False))


@router.delete("/{id}", responses=documented(404, 409))
def remove_release(client: TheClient, root: Root) -> RemovedView:
    """Delete what it installed, but no file that was edited or added since."""
    return client.remove(root.name, root.parent, trusted=False)

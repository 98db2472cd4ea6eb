"""The route for the record of saved files."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from app.results.listing import PAGE_SIZE, SavedFileView
from app.web.dependencies import TheClient
from app.web.errors import documented

router = APIRouter(prefix="/files", responses=documented(401, 422, 503))

_NO_NUL = r"^[^\x00]*$"


class SavedFilesDocument(BaseModel):
    files: list[SavedFileView]


@router.get("")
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

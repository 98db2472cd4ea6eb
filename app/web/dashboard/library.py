"""The Library view: the record of saved files, to search, play, save and delete."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Self

from fastapi import APIRouter, Response
from fastapi import Path as PathParameter
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.client import Client
from app.core.errors import ConflictError, NotFoundError
from app.jobs.kind import kind_of
from app.jobs.views.queries import matching
from app.results import record
from app.results.deleting import delete_file
from app.results.listing import list_files, showable
from app.results.models import SavedFile, SavedSource
from app.web.api.results import file_response, stat_below
from app.web.dashboard.filters import Filter
from app.web.dashboard.rendering import Row, html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui/library/{id}")

FILES_PER_PAGE = 30
MOST_GROUPS = 200

FileId = Annotated[int, PathParameter(ge=0, lt=2**53)]


@dataclass(frozen=True)
class LibraryFile:
    id: int
    path: Path
    folder: Path  # The output folder.
    content_type: str | None  # Only for what a lane has decoded, which a browser may show.
    is_installed: bool
    companions: dict[int, Path]  # A video's thumbnail, subtitles and NFO file.

    @classmethod
    def load(cls, client: Client, session: Session, file_id: int) -> Self:
        found = select(SavedFile.path, SavedSource).join_from(SavedFile, SavedSource)
        if (row := session.execute(found.where(SavedFile.id == file_id)).first()) is None:
            raise NotFoundError("That file is no longer in the library")
        path, source = Path(row[0]), row[1]
        kind = source.key.partition(":")[0]
        playable = (
            kind_of(client.store, kind).playable if kind in client.store.registry.kinds else {}
        )
        content_type, companions = playable.get(path.suffix), {}
        if content_type and content_type.startswith(("video/", "audio/")):
            others = select(SavedFile.id, SavedFile.path).filter_by(source_id=source.id)
            stem = str(path.with_suffix(""))
            companions = {
                id_: Path(other)
                for id_, other in session.execute(others)
                if other.startswith((f"{stem}.", f"{stem}-thumb.")) and id_ != file_id
            }
        return cls(file_id, path, Path(source.folder), content_type, not source.job_id, companions)

    @property
    def thumbnail_id(self) -> int | None:
        return next((id_ for id_, path in self.companions.items() if path.suffix == ".jpg"), None)


def draw(client: Client, session: Session, wanted: Filter) -> Iterator[Row]:
    field = wanted.group or (wanted.folder and "folder")
    if field and (names := (_collections if field == "collection" else _folders)(session, wanted)):
        yield Row("groups", "groups.html", {"field": field, "names": names, "most": MOST_GROUPS})
    if wanted.group:
        return
    words = wanted.q if record.words_in(wanted.q) else None
    found = list_files(
        client.store.db,
        wanted.folder,
        search=words,
        collection=wanted.collection,
        before=wanted.before,
        limit=FILES_PER_PAGE + 1,
    )
    page = [(view, LibraryFile.load(client, session, view.id)) for view in found[:FILES_PER_PAGE]]
    thumbnails = {file.thumbnail_id for _, file in page}
    for view, file in page:
        if view.id not in thumbnails:
            yield Row(f"file-{view.id}", "file.html", {"view": view, "file": file})
    if len(found) > FILES_PER_PAGE:
        older = wanted.link(before=page[-1][0].id)
        yield Row("older", "more.html", {"link": older, "text": "Older"})


def _collections(session: Session, wanted: Filter) -> list[str]:
    """Accounts, shows and releases."""
    has_files = exists().where(SavedFile.source_id == SavedSource.id)
    name = SavedSource.collection
    names = select(name).where(name.is_not(None), matching(wanted.q, name), has_files)
    found = session.scalars(names.group_by(name).order_by(func.lower(name)).limit(MOST_GROUPS))
    return list(filter(None, found))


def _folders(session: Session, wanted: Filter) -> list[str]:
    """The output folders, or the chosen folder's own that hold a saved file."""

    def has_files(folder: str) -> bool:
        return bool(session.scalar(select(exists().where(record.is_below(saved, folder)))))

    saved, names = SavedFile.path.expression, list[str]()
    if wanted.folder is None:
        names += session.scalars(select(SavedSource.folder).distinct())
    elif has_files(wanted.folder):
        with suppress(OSError), os.scandir(wanted.folder) as entries:
            names += (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
    return [showable(name) for name in islice(filter(has_files, sorted(names)), MOST_GROUPS)]


def _file(client: Client, file_id: int) -> LibraryFile:
    with client.store.db.read() as session:
        return LibraryFile.load(client, session, file_id)


@router.get("/file")
def serve_file(client: TheClient, id: FileId) -> Response:
    file = _file(client, id)
    folder = os.path.realpath(file.folder)
    name = os.path.relpath(file.path, file.folder)
    if not (found := stat_below(folder, name)):
        raise NotFoundError(f"{file.path.name[:200]!r} is no longer on disk")
    return file_response(Path(folder, name), found, file.content_type)


@router.get("/remove")
def ask_before_deleting(client: TheClient, id: FileId) -> Response:
    return html("dialogs/delete.html", file=_file(client, id))


@router.post("/remove")
def delete_from_disk(client: TheClient, id: FileId) -> dict[str, str]:
    file = _file(client, id)
    if not delete_file(client.store.db, str(file.path)):
        reason = "It is part of a release, was there before Tugline saved it, or has been edited"
        raise ConflictError(f"{reason}, so it stays")
    for companion in file.companions.values():
        delete_file(client.store.db, str(companion))
    return {"message": f"Deleted {showable(file.path.name)}"}

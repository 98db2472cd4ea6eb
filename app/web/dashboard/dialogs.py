"""The dialogs for a job's history and files, and the side panel's buttons."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

from app.web.api.results import Results
from app.web.dashboard.rendering import html
from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui")

ENTRIES_PER_PAGE = 200


class Place(BaseModel):
    folder: str = ""  # Empty, or ending in a slash.
    q: str = Field("", max_length=500)
    page: int = Field(1, ge=1, le=10**6)

    def query(self, **changes: object) -> str:
        return urlencode(self.model_dump() | {"page": 1} | changes, errors="replace")

    @property
    def steps(self) -> list[tuple[str, str]]:
        """The name and the path of each folder on the way here."""
        return [(step[1], self.folder[: step.end()]) for step in re.finditer("(.*?)/", self.folder)]


@dataclass(frozen=True)
class FileRow:
    name: str
    path: str
    file_count: int | None = None  # Set for a folder.
    size: int | None = None
    absence: str | None = None  # Why there is neither.


def contents(results: Results, place: Place) -> tuple[list[FileRow], bool]:
    """A search lists the files that match from every folder below.

    Only the files on the page shown are looked for on disk.
    """
    start, words = len(place.folder), place.q.casefold().split()
    below = [name[start:] for name in results.names if name.startswith(place.folder)]
    folders: Counter[str] = Counter()
    if words:
        files = [name for name in below if all(word in name.casefold() for word in words)]
    else:
        files = [name for name in below if "/" not in name]
        folders.update(name.partition("/")[0] + "/" for name in below if "/" in name)
    names = [*sorted(folders, key=_naturally), *sorted(files, key=_naturally)]
    end = place.page * ENTRIES_PER_PAGE
    shown = {place.folder + name: name for name in names[end - ENTRIES_PER_PAGE : end]}
    sizes = {file.name: file.size for file in results.on_disk(shown)}
    entries = [
        FileRow(name, path, folders.get(name), sizes.get(path))
        if name in folders or path in sizes
        else FileRow(name, path, absence=results.absence(path))
        for path, name in shown.items()
    ]
    return entries, len(names) > end


def _naturally(name: str) -> str:
    """So that page 2 comes before page 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


@router.get("/jobs/{id}/details")
def show_details(client: TheClient, id: str) -> Response:
    job = client.job(id)
    return html("dialogs/details.html", job=job, events=client.history(job))


@router.get("/jobs/{id}/browse")
def browse_files(client: TheClient, id: str, place: Annotated[Place, Query()]) -> Response:
    results = Results.of(client, id)
    entries, has_more = contents(results, place)
    values = {"job": results.job, "count": len(results.names), "place": place}
    return html("dialogs/files.html", entries=entries, has_more=has_more, **values)


@router.post("/saved-logins")
def save_login(
    client: TheClient, site: Annotated[str, Body()], cookies: Annotated[str, Body()]
) -> dict[str, str]:
    return {"message": f"Saved the login for {client.login(site, cookies_text=cookies).site}"}


@router.post("/saved-logins/{site}/remove")
def drop_login(client: TheClient, site: str) -> dict[str, str]:
    return {"message": f"Dropped the login for {client.logout(site).site}"}


@router.post("/test-notice")
def send_test_notice(client: TheClient) -> dict[str, str]:
    failed = [f"URL {url.number}: {url.error}" for url in client.notices(test=True) if url.error]
    return {"message": "; ".join(failed) or "The test notice was sent"}

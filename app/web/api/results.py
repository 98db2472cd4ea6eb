"""Serves the files that a job produced: no others, and none as active content."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from fastapi import HTTPException
from fastapi.responses import FileResponse, StreamingResponse
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from app.client import Client
from app.core.errors import InputError, NotFoundError
from app.core.file_names import safe_name
from app.files.releases.inventory import installed_files
from app.files.releases.records import release_of
from app.jobs.kind import kind_of
from app.jobs.models import Job, Status
from app.jobs.views.queries import children_of, find_job, load_jobs
from app.web.api.zipping import zip_stream
from app.web.schemas import ResultFile

_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'none'; media-src 'self'; sandbox",
}


class _ResultResponse(FileResponse):
    """Starlette refuses a bad range in plain text. Raising gives the refusal our shape."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_refusal(message: Message) -> None:
            if message.get("status") == 400:
                raise InputError("The Range header is not valid")
            if message.get("status") == 416:
                size = {"Content-Range": Headers(scope=message)["Content-Range"]}
                raise HTTPException(416, "The range is outside the file", size)
            await send(message)

        await super().__call__(scope, receive, send_unless_refusal)


@dataclass(frozen=True)
class Results:
    """What a job recorded that it saved, together with the jobs that it found."""

    job: Job
    folder: str  # Its symbolic links are resolved.
    names: list[str]
    playable: Mapping[str, str]

    @classmethod
    def of(cls, client: Client, job_id: str) -> "Results":
        with client.store.db.read() as session:
            job = find_job(session, job_id)
            folder, names, jobs = folder_of(job), list[str | None](), [job]
            if job.kind == "install" and job.output:  # Its files are on the release's record.
                names += installed_files(session, release_of(session, job))
            seen = {job.id}
            while jobs := [each for each in jobs if each.status is Status.COMPLETED]:
                for each in jobs:
                    paths = kind_of(client.store, each.kind).files(session, each)
                    names += (name_of(folder, path) for path in paths)
                found = chain(*children_of(session, [each.id for each in jobs]).values())
                jobs = load_jobs(session, [child for child in found if child not in seen])
                seen.update(each.id for each in jobs)
        # Folders may be recorded too. Only an empty one says more than its files do.
        folders = {name.rpartition("/")[0] for name in names if name}
        listed = [name for name in dict.fromkeys(names) if name and name not in folders]
        return cls(job, os.path.realpath(folder), listed, kind_of(client.store, job.kind).playable)

    def on_disk(self, names: Iterable[str] | None = None) -> Iterator[ResultFile]:
        for name in self.names if names is None else names:
            if _is_text(name) and (found := stat_below(self.folder, name)):
                yield ResultFile(name=name, size=found.st_size)

    def file(self, name: str) -> FileResponse:
        """Only a file that its lane has decoded gets a content type. Others are downloads."""
        if name not in self.names:
            raise NotFoundError(f"Job {self.job.id} has no file {name[:200]!r}")
        if not (found := stat_below(self.folder, name)):
            raise NotFoundError(f"{name[:200]!r} is no longer on disk")
        path = Path(self.folder, name)
        return file_response(path, found, self.playable.get(path.suffix))

    def zip(self) -> StreamingResponse:
        present = (
            name
            for name in self.names
            if stat_below(self.folder, name) or stat_below(self.folder, name, stat.S_ISDIR)
        )
        if (first := next(present, None)) is None:
            lack = "are no longer on disk" if self.names else "do not exist: it has saved none"
            raise NotFoundError(f"The files of job {self.job.id} {lack}")
        files = ((_as_text(name), Path(self.folder, name)) for name in chain([first], present))
        title = Path(self.folder).name if self.job.output == folder_of(self.job) else self.job.name
        saved_as = quote(safe_name(f"{_as_text(title)}.zip", "files.zip"), safe="")
        offer = {"Content-Disposition": f"attachment; filename*=utf-8''{saved_as}"}
        headers = _HEADERS | offer | {"X-Accel-Buffering": "no"}
        return StreamingResponse(zip_stream(files), 200, headers, "application/zip")

    def absence(self, name: str) -> str:
        """Why a recorded name cannot be downloaded."""
        if stat_below(self.folder, name, stat.S_ISDIR):
            return "Empty folder"
        return "A link" if os.path.lexists(os.path.join(self.folder, name)) else "No longer on disk"


def stat_below(
    folder: str, name: str, is_wanted: Callable[[int], bool] = stat.S_ISREG
) -> os.stat_result | None:
    """None if the path has a symbolic link, which could lead outside the folder."""
    path = os.path.join(folder, name)
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found if is_wanted(found.st_mode) and os.path.realpath(path) == path else None


def file_response(path: Path, found: os.stat_result, playable: str | None) -> FileResponse:
    return _ResultResponse(
        path,
        headers=_HEADERS,
        media_type=playable or "application/octet-stream",
        filename=_as_text(path.name),
        content_disposition_type="inline" if playable else "attachment",
        stat_result=found,
    )


def folder_of(job: Job) -> str:
    """The folder that a job's files are named from."""
    return job.output if job.output and os.path.isdir(job.output) else job.target_directory or ""


def name_of(folder: str, path: str) -> str | None:
    """None for a path that is not inside the folder, such as a part that awaits its extraction."""
    inside = os.path.join(folder, "")
    return path.removeprefix(inside) if folder and path.startswith(inside) else None


def _as_text(name: str) -> str:
    return name.encode(errors="backslashreplace").decode().replace("\\udc", "%")


def _is_text(name: str) -> bool:
    """A name whose bytes are not UTF-8 can be neither listed in JSON nor asked for."""
    return _as_text(name) == name

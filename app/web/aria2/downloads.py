"""Download jobs as aria2 describes them. A part is complete once its archive is extracted."""

import heapq
import os
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, Select, func, select
from sqlalchemy.orm import Session, aliased

from app.core.errors import NotFoundError
from app.files.models import Download
from app.jobs.models import LIVE, Dependency, Job, Status
from app.jobs.views.queries import IN_TURN

MOST_STOPPED = 1000  # aria2 also lists only its latest results.

Found = Row[*tuple[Any, ...]]

FINISHED = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)
_NAMES = {
    Status.IN_PROGRESS: "active",
    Status.PENDING: "waiting",
    Status.COMPLETED: "complete",
    Status.FAILED: "error",
    Status.CANCELLED: "removed",
}
# Clients show their own words for these numbers, and the message only for 1, "unknown".
_ERROR_NUMBERS = {
    "NOT_FOUND": "3",
    "DISK_TOO_SMALL": "9",
    "FILE_EXISTS": "13",
    "TOO_MANY_REDIRECTS": "23",
    "ACCESS_DENIED": "24",
    "CHECKSUM_MISMATCH": "32",
}

_extraction = aliased(Job)
_FOUND = (
    select(
        *(Job.id, Job.seq, Job.status, Job.paused, Job.priority, Job.name, Job.url, Job.output),
        *(Job.target_directory, Job.bytes_done, Job.bytes_total, Job.bytes_per_second),
        *(Job.error_code, Job.error_message, Job.finished_at),
        _extraction.id.label("extraction_id"),
        _extraction.status.label("extraction_status"),
        _extraction.output.label("extraction_output"),
        _extraction.error_code.label("extraction_code"),
        _extraction.error_message.label("extraction_message"),
    )
    .outerjoin(Download, Download.job_id == Job.id)
    .outerjoin(_extraction, _extraction.id == Download.extract_job_id)
)
_IS_DOWNLOAD = Job.kind == "download"
_FEEDS_LIVE_WORK = Job.id.in_(
    select(Dependency.download_job_id).where(
        Dependency.extract_job_id.in_(
            select(Job.id).where(Job.kind == "extract", Job.status.in_(LIVE)).correlate(None)
        )
    )
)


def find(session: Session, gid: str) -> Found:
    found = session.execute(_FOUND.where(Job.id == gid, _IS_DOWNLOAD)).first()
    if found is None:
        raise NotFoundError(f"GID {gid[:100]} is not found")
    return found


def active(session: Session) -> list[Found]:
    running = session.execute(_having(Status.IN_PROGRESS)).all()
    fed = session.execute(_FOUND.where(_FEEDS_LIVE_WORK)).all()
    held = [row for row in fed if row.status is Status.COMPLETED]
    return sorted([*running, *held], key=lambda row: row.seq)


def waiting(session: Session, offset: int, count: int) -> list[Found]:
    """A negative offset counts from the end, and lists backwards."""
    order = IN_TURN if offset >= 0 else (Job.priority, Job.seq.desc())
    line = ids_with(Status.PENDING).order_by(*order)
    some = line.offset(max(offset, -offset - 1)).limit(count).correlate(None)
    return list(session.execute(_FOUND.where(Job.id.in_(some)).order_by(*order)))


def stopped(session: Session, offset: int, count: int) -> list[Found]:
    newest_first = (Job.finished_at.desc(), Job.seq.desc())
    lists = [
        session.execute(_having(status).order_by(*newest_first).limit(MOST_STOPPED)).all()
        for status in FINISHED
    ]
    merged = heapq.merge(*lists, key=lambda row: (row.finished_at, row.seq), reverse=True)
    latest = [row for row in merged if state(row) != "active"][:MOST_STOPPED]
    return (latest[::-1][offset:] if offset >= 0 else latest[-offset - 1 :])[:count]


def counts(session: Session) -> dict[Status, int]:
    query = select(Job.status, func.count()).where(_IS_DOWNLOAD).group_by(Job.status)
    return dict.fromkeys(Status, 0) | dict(session.execute(query).all())


def ids_with(*statuses: Status) -> Select[str]:
    return select(Job.id).where(_IS_DOWNLOAD, Job.status.in_(statuses))


def state(row: Found) -> str:
    if row.status is Status.COMPLETED and row.extraction_id:
        return "active" if row.extraction_status.is_live else _NAMES[row.extraction_status]
    return "paused" if row.paused and row.status.is_live else _NAMES[row.status]


def describe(row: Found, keys: Sequence[str] = ()) -> dict[str, Any]:
    """The whole file is one piece, since which of its ranges are done is not in SQL."""
    status, is_fetched = state(row), row.status is Status.COMPLETED
    done, total = row.bytes_done, row.bytes_total or (row.bytes_done if is_fetched else 0)
    path = os.path.join(row.target_directory or "", row.name)
    if status == "complete":
        path = row.extraction_output or row.output or path
    is_running = row.status is Status.IN_PROGRESS
    uri = {"status": "waiting" if row.status is Status.PENDING else "used", "uri": row.url}
    lengths = {"completedLength": str(done), "length": str(total)}
    described = {
        "gid": row.id,
        "status": status,
        "totalLength": str(total),
        "completedLength": str(done),
        "uploadLength": "0",
        "downloadSpeed": str(row.bytes_per_second or 0) if is_running else "0",
        "uploadSpeed": "0",
        "connections": str(int(is_running)),
        "dir": os.path.dirname(path),
        "numPieces": str(int(total > 0)),
        "pieceLength": str(total or 2**20),
        "files": [{"index": "1", "path": path, **lengths, "selected": "true", "uris": [uri]}],
    }
    if total:
        described["bitfield"] = "80" if is_fetched else "00"
    if status == "error":
        code = row.error_code or row.extraction_code
        message = row.error_message or row.extraction_message
        described |= {"errorCode": _ERROR_NUMBERS.get(code, "1"), "errorMessage": message}
    elif status in ("complete", "removed"):
        described |= {"errorCode": "0" if status == "complete" else "31", "errorMessage": ""}
    return {key: described[key] for key in keys if key in described} if keys else described


def _having(status: Status) -> Select[*tuple[Any, ...]]:
    return _FOUND.where(_IS_DOWNLOAD, Job.status == status)

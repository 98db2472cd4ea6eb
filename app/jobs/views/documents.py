"""Jobs and their history as the CLI, the API and Python callers see them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.jobs.models import Job, Status


class View(BaseModel):
    # Built on first use, because most commands need few of these.
    model_config = ConfigDict(frozen=True, defer_build=True)


class ErrorView(View):
    code: str
    message: str


class WarningView(View):
    code: str
    message: str


class WaitingView(View):
    reason: str
    until: datetime | None
    is_routine: bool = Field(False, exclude=True)  # It only waits its turn.


class EventView(View):
    type: str
    message: str
    at: datetime


class JobView(View):
    id: str
    kind: str
    status: Status
    name: str
    url: str | None
    release_id: str | None
    asset_id: str | None
    queue: str
    trace_id: str  # Its group: the submission that added it.
    parent_id: str | None  # The job that found it.
    priority: int
    paused: bool
    attempt: int
    max_attempts: int
    progress_percent: int
    bytes_done: int
    bytes_total: int | None
    bytes_per_second: int | None
    note: str | None  # What a running job is doing, when bytes do not tell.
    waiting: WaitingView | None  # Set while PENDING.
    parts: list[str]  # The download jobs that feed an extraction.
    children: list[str]  # The jobs that it added or joined when it completed.
    output: str | None
    error: ErrorView | None
    warnings: list[WarningView]
    result: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(
        cls, job: Job, waiting: WaitingView | None, parts: list[str], children: list[str]
    ) -> "JobView":
        derived = {
            "asset_id": job.release_asset_id,
            "note": job.note if job.status is Status.IN_PROGRESS else None,
            "waiting": waiting,
            "parts": parts,
            "children": children,
            "error": job.error_code and {"code": job.error_code, "message": job.error_message},
        }
        return cls.model_validate(vars(job) | derived)


class WorkerView(View):
    role: str
    host: str
    pid: int
    queues: list[str]
    concurrency: int
    private: bool
    started_at: datetime
    seen_at: datetime


class QueueView(View):
    name: str
    pending: int
    running: int
    oldest_waiting_s: float | None
    oldest_waiting_job: str | None
    workers: int  # Not counting those that a single command started for itself.
    paused: bool
    cooldown_until: datetime | None


class HostView(View):
    """A host that asked us to wait or to slow down."""

    host: str
    reason: str
    held_until: datetime | None
    gap_s: float  # Between two starts.


class DriveView(View):
    mount: str
    problem: str | None  # Set while it is missing or read-only.


class NoticeUrlView(View):
    """One of TUGLINE_NOTIFY_URLS. The URL is a secret, so it is named by its place in the list."""

    number: int
    waiting: int  # Notices that it has yet to accept.
    error: str | None


class StatusView(View):
    broker: Literal["up", "down", "none"]
    queues: list[QueueView]
    workers: list[WorkerView]
    reconcilers: int
    hosts: list[HostView] = Field(default_factory=list)
    failing_notices: list[NoticeUrlView] = Field(default_factory=list)
    speed_limit: int | None = None  # Bytes a second, for each machine's transfers.
    unwritable: str | None = None  # Why nothing can be written, if that is so.
    warnings: list[str]

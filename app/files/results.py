"""What the lane's completed jobs keep in `Job.result`. Only the fields that were set are stored."""

from typing import Any

from pydantic import Field

from app.jobs.result import Result

SHARE_THE_PARTS = "Workers on several machines must share TUGLINE_PARTS_DIR, at the same path"


class DownloadResult(Result):
    size: int = 0
    validators: dict[str, Any] | None = None  # The server's ETag and date, to ask about changes.
    digest: str | None = None  # Of an archive's part.
    fingerprint: str | None = None  # Of a saved file.
    wanted_name: str | None = None  # If another file took that name.
    changed: bool | None = None  # False if it is what the last download of its URL got.
    held: bool = False  # For an extraction, which is `next_job_id` if it was not planned.
    next_job_id: str | None = None
    staged: bool = False  # It waits for its release's `install` job.


class ExtractResult(Result):
    """Most of the fields are those of `Extracted`."""

    format: str = ""
    engine: str = ""
    files: int = 0
    size: int = 0
    encoding: str | None = None
    encoding_guessed: bool = False
    changed: bool = True
    staged: bool = False


class InstallResult(Result):
    added: int = 0
    replaced: int = 0
    removed: int = 0
    changed: bool = False
    is_rollback: bool = False
    # The assets that it queued downloads for, instead of installing.
    fetching: list[str] = Field(default_factory=list)

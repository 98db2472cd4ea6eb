"""What the lane's completed jobs keep in `Job.result`. Only the fields that were set are stored."""

from typing import Any

from pydantic import BaseModel, ConfigDict

SHARE_THE_PARTS = "Workers on several machines must share TUGLINE_PARTS_DIR, at the same path"


class _Result(BaseModel):
    model_config = ConfigDict(defer_build=True)

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class InstallResult(_Result):
    added: int = 0
    replaced: int = 0
    removed: int = 0
    changed: bool = False
    is_rollback: bool = False
    fetching: list[str] = []  # The assets that it queued downloads for, instead of installing.

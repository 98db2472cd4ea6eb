"""Installed releases as the CLI, the API and Python callers see them."""

from datetime import datetime
from typing import Literal

from app.jobs.views.documents import View

# Incomplete: no version has been there whole. Failed: an update, repair or rollback has stopped.
State = Literal["installed", "incomplete", "updating", "failed", "removing"]


class InstalledView(View):
    id: str
    folder: str
    state: State
    error: str | None  # Why it is incomplete or has failed.
    version: str | None
    enabled: bool
    links: list[str]
    assets: list[str]
    files: int
    size: int
    previous_size: int | None  # Of the files kept for a rollback. None with no previous version.
    missing_dependencies: list[str]
    mission_scripts: list[str]  # Tugline does not load them.
    trusted: bool
    installed_at: datetime | None
    updated_at: datetime


class DifferenceView(View):
    path: str  # Relative to the release's folder; absolute for a link that enables it.
    problem: Literal["missing", "changed"]
    asset_id: str | None


class VerifyView(View):
    id: str
    folder: str
    checked: int
    differences: list[DifferenceView]
    ok: bool
    is_settled: bool  # False while an update, a repair or a removal is unfinished.


class RemovedView(View):
    id: str
    folder: str
    removed: int
    kept: list[str]  # Edited since they were installed.
    unfollowed: list[str]  # The URLs of the follows that kept it up to date.

"""Installed releases as the CLI, the API and Python callers see them."""

from datetime import datetime
from typing import Literal

from app.jobs.views.documents import View

# Incomplete: no version has been there whole. Updating: another is under way, or has failed.
State = Literal["installed", "incomplete", "updating", "removing"]


class InstalledView(View):
    id: str
    folder: str
    state: State
    enabled: bool
    links: list[str]
    assets: list[str]
    files: int
    size: int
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


class RemovedView(View):
    id: str
    folder: str
    removed: int
    kept: list[str]  # Edited since they were installed.

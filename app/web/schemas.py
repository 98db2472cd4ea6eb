"""The bodies of requests and responses."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.files.releases.status import ReleaseView
from app.files.releases.views import InstalledView
from app.follows.views import FollowView
from app.jobs import request
from app.jobs.request import Whole
from app.jobs.views.documents import ErrorView, EventView, JobView, NoticeUrlView
from app.net.saved_logins import LoginView
from app.results.listing import SavedFileView

MAX_URLS = 1000
MAX_PAGE = 1000

# A misspelt option that was ignored would look as if it had been obeyed.
EXACTLY = ConfigDict(extra="forbid", strict=True)


def one_of(names: Iterable[str]) -> Callable[[dict[str, Any]], None]:
    """Lists a registry's names when the schema is made, so that a lane added later is in it."""
    return lambda schema: schema.update(enum=[*names])


class Priority(BaseModel):
    model_config = EXACTLY

    priority: request.Priority


class SpeedLimit(BaseModel):
    model_config = EXACTLY

    limit_rate: Annotated[int, Whole] | str = Field(
        description="Bytes a second, or such as 2M. 0 is no limit."
    )


class JobsDocument(BaseModel):
    jobs: list[JobView]


class JobsPage(JobsDocument):
    next: str | None = Field(description="Pass it as `before` for the next page; null on the last.")


class HistoryDocument(BaseModel):
    events: list[EventView]


class ReleaseDocument(JobsDocument):
    release: ReleaseView


class ReleasesDocument(BaseModel):
    releases: list[InstalledView]


class FollowsDocument(BaseModel):
    follows: list[FollowView]


class ResultFile(BaseModel):
    name: str
    size: int


class FilesDocument(BaseModel):
    files: list[ResultFile]


class SavedFilesDocument(BaseModel):
    files: list[SavedFileView]


class LoginRequest(BaseModel):
    model_config = EXACTLY

    cookies: str = Field(description="The text of a Netscape cookies file.", repr=False)


class LoginsDocument(BaseModel):
    logins: list[LoginView]


class NoticesDocument(BaseModel):
    urls: list[NoticeUrlView]


class HealthDocument(BaseModel):
    status: Literal["ok"]
    warnings: list[str]


class ErrorDocument(BaseModel):
    error: ErrorView

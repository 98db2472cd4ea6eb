"""The peers of the backlog benchmark: Celery tasks that keep no record in SQL."""

import os
import tempfile
from pathlib import Path

import urllib3
from celery import Celery

from app.core.settings import load_settings
from app.net.download.options import DownloadOptions
from app.net.download.whole_file import download
from app.net.http.access import Access
from app.net.http.client import Http

app = Celery("bare", broker=os.environ.get("BARE_BROKER_URL"), set_as_current=False)
app.conf.task_ignore_result = True

_settings = load_settings()


class _Unwatched:
    settings = _settings
    speed_limit: int | None = None

    def reserve(self, path: Path, size: int) -> None:
        pass

    def check(self) -> None:
        pass

    def alive(self) -> None:
        pass

    def sleep(self, seconds: float) -> None:
        pass

    def progress(self, done: int, total: int | None, *, note: str | None = None) -> None:
        pass


@app.task(name="same")
def same_fetch(url: str, path: str) -> None:
    """Tugline's own downloader, so that the difference is the queue alone."""
    with (
        tempfile.TemporaryDirectory(dir=_settings.home) as folder,
        Http(Access(), None, _settings.http_timeout_s, _settings.host_connections) as http,
    ):
        fetched = download(http, url, Path(folder), DownloadOptions(_settings), _Unwatched())
        fetched.path.rename(path)


@app.task(name="least")
def least_fetch(url: str, path: str) -> None:
    """A GET on an open connection and a write: no resuming, checking, flushing or renaming."""
    Path(path).write_bytes(urllib3.request("GET", url).data)

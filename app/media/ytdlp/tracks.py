"""Fetches tracks with yt-dlp's own downloaders, under the job's progress and limits."""

import json
import shutil
import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from yt_dlp.downloader import HttpFD, get_suitable_downloader

from app.media.errors import BrokenMedia
from app.media.formats import digest
from app.media.ytdlp.messages import download_failure, run_ytdlp
from app.media.ytdlp.session import Info, YtdlpSession
from app.net.http.responses import NetworkError
from app.net.limits import throttle

_RESERVE_STEP = 64 * 1024 * 1024
_MOST_CHANGES = 2


class _Changed(BaseException):
    """The file changed at the server. Not an `Exception`, which yt-dlp would retry."""


class TrackDownload:
    """A `Format.download`. It resumes from what a killed worker left in the folder."""

    def __init__(self, session: YtdlpSession, formats: Sequence[Info], are_subtitles: bool) -> None:
        self._session = session
        self._formats = formats
        self._are_subtitles = are_subtitles
        self._sizes = [fmt.get("filesize") or fmt.get("filesize_approx") for fmt in formats]
        self._done = [0] * len(formats)
        self._reserved = 0
        self._lock = threading.Lock()

    def __call__(self, folder: Path, watcher: Any) -> list[Path]:
        session, context = self._session, self._session.context
        self._folder, self._watcher = folder, watcher
        wait_s = max(fmt.get("available_at") or 0 for fmt in self._formats) - time.time()
        if wait_s > 0:
            context.note("Waiting, as the site asks")
            context.sleep(wait_s)
        session.on_read, session.on_progress = self._count_bytes, self._report
        try:
            return [self._fetch(index) for index in range(len(self._formats))]
        finally:
            session.stop_watching()

    def _fetch(self, index: int) -> Path:
        fmt = self._formats[index] | {"available_at": None}
        self._index = index
        # URLs are signed afresh for each attempt, so they cannot tell one track from another.
        marks = [fmt.get(key) for key in ("id", "format_id", "height", "language", "filesize")]
        folder = self._folder / digest(ascii(marks))
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / "track"
        if self._are_subtitles and isinstance(text := fmt.get("data"), str):
            path.write_text(text, "utf-8", errors="replace")
        elif not path.exists():
            self._download_with_retries(fmt, path)
        for fragment in folder.glob("*-Frag*"):
            fragment.unlink()
        self._done[index] = self._sizes[index] = path.stat().st_size
        return path

    def _download_with_retries(self, fmt: Info, path: Path) -> None:
        """A dropped connection costs no attempt, as long as each try gets further."""
        folder, furthest, changes = path.parent, _bytes_in(path.parent), 0
        while True:
            try:
                # Mirrors may each have their own ETag, so in the end only the size counts.
                return self._download(fmt, path, trusts_validator=changes < 2)
            except _Changed:
                if (changes := changes + 1) > _MOST_CHANGES:
                    raise NetworkError("NETWORK", "The video keeps changing at the site") from None
                shutil.rmtree(folder)
                folder.mkdir()
                furthest = 0
            except NetworkError as error:
                if error.code != "NETWORK" or (reached := _bytes_in(folder)) <= furthest:
                    raise
                furthest = reached

    def _download(self, fmt: Info, path: Path, trusts_validator: bool) -> None:
        session = self._session
        session.last_failure = None
        session.on_response = lambda response: None
        if get_suitable_downloader(dict(fmt), session.params) is HttpFD:
            self._watch_for_change(path.with_name("version"), trusts_validator)
        else:
            # Joined anew from the kept fragments: yt-dlp's resume file can be one behind after
            # a kill, and it loses count of an encrypted playlist's sequence numbers.
            for suffix in (".part", ".ytdl"):
                path.with_suffix(suffix).unlink(missing_ok=True)

        download = partial(session.dl, str(path), fmt, subtitle=self._are_subtitles)
        is_done, _ = run_ytdlp(download, session.context.check, partial(download_failure, session))
        if not is_done:
            raise BrokenMedia("yt-dlp's downloader gave up on it")

    def _watch_for_change(self, record: Path, trusts_validator: bool) -> None:
        """yt-dlp resumes without asking whether the file is still the same."""

        def compare(response: Any) -> None:
            headers = response.headers
            size = (headers.get("Content-Range") or headers.get("Content-Length") or "").split("/")
            validator = trusts_validator and (headers.get("ETag") or headers.get("Last-Modified"))
            version = [size[-1].strip("*"), validator]
            before = json.loads((record.exists() and record.read_text()) or "[]")
            if any(old and new and old != new for old, new in zip(before, version, strict=False)):
                response.close()
                raise _Changed
            record.write_text(json.dumps(version))

        self._session.on_response = compare

    def _count_bytes(self, size: int) -> None:
        context = self._session.context
        throttle(context, size)
        with self._lock:
            self._reserved -= size
            if self._reserved < 0:
                left = sum(filter(None, self._sizes)) - sum(self._done)
                self._reserved = _RESERVE_STEP
                # The tracks are joined into a copy.
                context.reserve(self._folder, int(max(left, size) + sum(self._done)))

    def _report(self, status: Info) -> None:
        index = self._index
        self._done[index] = status.get("downloaded_bytes") or self._done[index]
        total = status.get("total_bytes") or status.get("total_bytes_estimate")
        self._sizes[index] = total or self._sizes[index]
        if self._watcher:
            done = sum(self._done)
            # An audio track of unknown size is small beside its video.
            total = self._sizes[0] and max(int(sum(filter(None, self._sizes))), done)
            self._watcher.progress(done, total or None)


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("track*"))

"""Publishes a post's videos and photos, with their subtitles, thumbnails and NFO files."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from app.core.errors import PermanentError, Snooze
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import Saving, confirm
from app.media.choices import Choices
from app.media.models import MediaResult
from app.results import record
from app.results.policy import OnConflict
from app.results.record import Source, source_key


class PostSaving(Saving):
    """Adds each file to the job's `result` too."""

    def __init__(
        self, context: JobContext, source: Source, choices: Choices, result: MediaResult
    ) -> None:
        # A post is fetched again only when something of it is missing or was incomplete.
        super().__init__(context, source, choices.on_conflict, is_update=True)
        self._context, self._result = context, result
        result.files, result.sizes, result.subtitles, result.extras = [], [], [], []
        result.thumbnail = None
        self._shared: dict[Path, Saving] = {}

    def add_media(self, file: Path, subtitles: Mapping[str, Path], stem: Path) -> Path:
        """Return where the video or photo will be."""
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
        place = self.add_file(file, Path(f"{stem}{file.suffix}"))
        self._result.files.append(str(place))
        self._result.sizes.append(file.stat().st_size)
        for language, text in subtitles.items():
            beside = place.with_suffix(f".{language}{text.suffix}")
            self._result.subtitles.append(str(self.add_file(text, beside)))
        return place

    def add_extra(self, content: bytes | None, place: Path) -> None:
        """A thumbnail or NFO file is not worth a failure: if its name is taken, that file stays."""
        with suppress(OSError, PermanentError):
            if content:
                path = str(self.add_file(self._staged(content), place))
                if path.endswith(".jpg") and not self._result.thumbnail:
                    self._result.thumbnail = path
                else:
                    self._result.extras.append(path)

    def add_shared(self, make: Callable[[], bytes | None], place: Path) -> None:
        """A show's file, if it is missing. It has its own record, so it outlasts any episode."""
        if place in self._shared or os.path.lexists(place) or not (content := make()):
            return
        folder, show = self.source.folder, place.parent.name
        source = Source(source_key("show", show, place.name), folder, title=show, collection=show)
        saving = Saving(self._context, source, OnConflict.FAIL, is_update=False)
        source.job_id = None
        with suppress(OSError, PermanentError):
            saving.add_file(self._staged(content), place)
            saving.prepare()
            self._shared[place] = saving

    def commit(self, session: Session) -> None:
        super().commit(session)
        for saving in self._shared.values():
            with suppress(Snooze):  # Another episode's job has just written it.
                saving.commit(session)

    def outcome(self) -> Outcome:
        """The record keeps the result for later jobs, without the URL, which may hold a token."""
        result = self._result.stored()
        kept = result | {"source_url": None}
        self.source.details |= {"result": kept, "warnings": self._context.job.warnings}
        self.prepare()
        return Outcome(Path(self._result.files[0]), result, self._result.title, self.commit)

    def _staged(self, content: bytes) -> Path:
        path = self.staging() / f"extra-{os.urandom(4).hex()}"
        path.write_bytes(content)
        return path


def saved_before(context: JobContext, key: str) -> Outcome | None:
    """The outcome for a post whose files are in the folder already."""
    job = context.job
    with context.db.engine.connect() as connection:
        source = record.find_source(connection, key, job.target_directory or "")
    if source is None:
        return None
    result, warnings = MediaResult.of(source.details["result"]), source.details["warnings"]
    if not is_in_place(result, warnings):
        return None
    for warning in warnings:
        context.warn(warning["code"], warning["message"])
    result.source_url = job.url
    publish = partial(confirm, job, source, [])
    return Outcome(Path(result.files[0]), result.stored(), source.title, publish)


def is_in_place(result: MediaResult, warnings: Sequence[Mapping[str, str]]) -> bool:
    if any(warning["code"] == "PREVIEW_ONLY" for warning in warnings):
        return False  # With a login, or later, the site may give the whole video.
    if not (result.files and all(map(os.path.isfile, (*result.files, *result.subtitles)))):
        return False
    return list(map(os.path.getsize, result.files)) == result.sizes

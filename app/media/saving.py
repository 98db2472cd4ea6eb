"""Gives fetched videos, their subtitles and their thumbnail a place in the output folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from app.core.errors import PermanentError
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import Saving, confirm
from app.media.choices import Choices
from app.results import record
from app.results.record import Source


class PostSaving(Saving):
    def __init__(self, context: JobContext, source: Source, choices: Choices) -> None:
        # A post is fetched again only when something of it is missing or was incomplete.
        super().__init__(context, source, choices.on_conflict, is_update=True)
        self.files: list[Path] = []
        self.sizes: list[int] = []
        self.subtitles: list[Path] = []
        self.thumbnail: Path | None = None

    def plan_video(self, video: Path, subtitles: Mapping[str, Path], stem: Path) -> None:
        with video.open("rb") as file:
            os.fsync(file.fileno())
        place = self.add_file(video, Path(f"{stem}{video.suffix}"))
        self.files.append(place)
        self.sizes.append(video.stat().st_size)
        for language, text in subtitles.items():
            beside = place.with_suffix(f".{language}{text.suffix}")
            self.subtitles.append(self.add_file(text, beside))

    def plan_thumbnail(self, image: bytes) -> None:
        """A thumbnail is never worth a failure: if its name is taken, that file stays."""
        draft, place = self.staging() / "thumbnail.jpg", self.files[0].with_suffix(".jpg")
        with suppress(OSError, PermanentError):
            draft.write_bytes(image)
            self.thumbnail = self.add_file(draft, place)

    def remember(self, result: Mapping[str, Any]) -> None:
        """Keep what a later job reports if it finds the post saved. A URL may hold a token."""
        kept = {**result, "source_url": None}
        self.source.details = {"result": kept, "warnings": self._job.warnings}


def saved_before(context: JobContext, key: str) -> Outcome | None:
    """The outcome for a post whose files are in the folder already."""
    job = context.job
    with context.db.engine.connect() as connection:
        source = record.find_source(connection, key, job.target_directory or "")
    if source is None or not is_in_place(result := source.details["result"]):
        return None
    for warning in source.details["warnings"]:
        context.warn(warning["code"], warning["message"])
    result = result | {"source_url": job.url}
    return Outcome(
        Path(result["files"][0]), result, source.title, partial(confirm, job, source, [])
    )


def is_in_place(result: Mapping[str, Any]) -> bool:
    files = [Path(file) for file in result["files"]]
    if not (files and all(map(os.path.isfile, (*files, *result["subtitles"])))):
        return False
    return bool([file.stat().st_size for file in files] == result["sizes"])

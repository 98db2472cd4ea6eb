"""Gives fetched videos, their subtitles and their thumbnail a place in the output folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from app.core.errors import PermanentError
from app.jobs.running.context import JobContext
from app.media.choices import Choices
from app.results.publish import Publication

_BLOCK = 1024 * 1024


@dataclass
class Saving:
    context: JobContext
    choices: Choices
    files: list[Path] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    subtitles: list[Path] = field(default_factory=list)
    thumbnail: Path | None = None
    _publications: list[Publication] = field(default_factory=list)

    def plan_video(self, video: Path, subtitles: Mapping[str, Path], stem: Path) -> None:
        with video.open("rb") as file:
            os.fsync(file.fileno())
        place = self._plan(video, Path(f"{stem}{video.suffix}"), self.choices.keep_both)
        self.files.append(place)
        self.sizes.append(video.stat().st_size)
        for language, text in subtitles.items():
            beside = place.with_suffix(f".{language}{text.suffix}")
            self.subtitles.append(self._plan(text, beside, self.choices.keep_both))

    def plan_thumbnail(self, image: bytes) -> None:
        """A thumbnail is never worth a failure: if its name is taken, that file stays."""
        draft, place = self.context.staging / "thumbnail.jpg", self.files[0].with_suffix(".jpg")
        with suppress(OSError, PermanentError):
            draft.write_bytes(image)
            self.thumbnail = self._plan(draft, place, keep_both=False)

    def apply(self) -> None:
        for publication in self._publications:
            publication.apply()

    def _plan(self, source: Path, place: Path, keep_both: bool) -> Path:
        """Where the file will be."""

        def staging() -> Path:
            folder = self.context.staging / f"for-{os.urandom(4).hex()}"
            folder.mkdir()
            return folder

        overwrite = self.choices.overwrite or self._is_cut_copy(place, source)
        publication = Publication(overwrite, self.context.alive, keep_both and not overwrite)
        publication.plan_file(source, place, staging)
        self._publications.append(publication)
        return publication.renamed.get(place, place)

    def _is_cut_copy(self, existing: Path, whole: Path) -> bool:
        """Replacing a file that is only the start of the new one loses nothing."""
        if existing.is_symlink() or not existing.is_file():
            return False
        if existing.stat().st_size >= whole.stat().st_size:
            return False
        with existing.open("rb") as start, whole.open("rb") as reference:
            while block := start.read(_BLOCK):
                self.context.alive()
                if block != reference.read(len(block)):
                    return False
        return True

"""What an engine is given to work with, and how it describes itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from app.archives.budget import Budget
from app.archives.entries import ArchiveMember
from app.archives.formats import Format
from app.archives.names import NameDecoder
from app.archives.request import ExtractRequest, Volume
from app.archives.streams import JoinedFile
from app.archives.tree import Tree
from app.archives.volumes import archive_stem, set_name

FULL_SEVEN_ZIP = (
    "install the full 7-Zip (apt install 7zip 7zip-rar, from non-free on Debian 13 or multiverse "
    "on Ubuntu 24.04; conda install -c conda-forge 7zip; or 7-zip.org) and put it on PATH or in "
    "TUGLINE_SEVEN_ZIP"
)
ANY_SEVEN_ZIP = "install 7-Zip (apt install 7zip, or brew install sevenzip)"
LIBARCHIVE = "install libarchive (apt install libarchive13, or brew install libarchive)"


@dataclass
class Unpacking:
    """One archive that is being unpacked."""

    request: ExtractRequest
    volumes: list[Volume]  # In order.
    file: JoinedFile
    format: Format
    tree: Tree
    names: NameDecoder
    password: str | None = field(default=None, repr=False)
    holds_tar: bool = False
    _declared: tuple[int, int] | None = None  # Bytes written before it, and its own size.

    @cached_property
    def name(self) -> str:
        return set_name([volume.name for volume in self.volumes])

    @cached_property
    def stem(self) -> str:
        """The name for content that has none of its own."""
        name = self.name.rpartition("/")[2]
        return archive_stem(name) or name.strip(".") or "data"

    @cached_property
    def archive_paths(self) -> list[Path]:
        """The volumes without a self-extractor's program, which 7-Zip might open in their place."""
        first, *others = (volume.path for volume in self.volumes)
        if self.file.skipped:
            first, size = self.request.scratch / "payload", self.file.sizes[0] - self.file.skipped
            self.budget.take_room(size)
            with first.open("wb") as copy:
                copy.writelines(self.file.chunks(0, size))
        return [first, *others]

    @property
    def budget(self) -> Budget:
        return self.tree.budget

    def add(self, entry: ArchiveMember, data: Iterable[bytes] = ()) -> None:
        self.tree.add(entry, data, default_name=self.stem)

    def declare(self, size: int, entries: int) -> None:
        self.budget.expect(size, entries)
        self._declared = self.budget.bytes_written, size

    def progress(self) -> tuple[int, int]:
        """Bytes written or, for a stream that declares no size, bytes read."""
        if self._declared:
            before, size = self._declared
            return min(self.budget.bytes_written - before, size), size
        is_stream = self.format not in (Format.SEVEN_ZIP, Format.ZIP, Format.RAR)
        return min(self.file.tell(), self.file.size) if is_stream else 0, self.file.size


@dataclass(frozen=True)
class EngineReport:
    name: str
    available: bool
    detail: str
    remedy: str | None = None

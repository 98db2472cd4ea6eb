"""What a caller gives to a download, and what it gets back."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from app.core.hashing import FileHashes
from app.core.settings import Settings
from app.net.download.partial import Remote
from app.net.limits import RateLimit, Throttled


class Watcher(Throttled, Protocol):
    def check(self) -> None: ...

    def alive(self) -> None: ...

    def progress(self, done: int, total: int | None, *, note: str | None = None) -> None: ...

    def reserve(self, path: Path, size: int) -> None: ...


class Downloaded(NamedTuple):
    path: Path
    remote: Remote
    digests: Mapping[str, str] = {}  # Hex by algorithm: at least those in `hashes`.


class DownloadOptions(NamedTuple):
    settings: Settings
    checksums: Mapping[str, str] = {}
    size: int | None = None
    hashes: Collection[str] = ()  # Algorithms whose digests the caller wants as well.
    rate: RateLimit | None = None
    # Tells this link's bytes in the folder from those of a mirror, or of a link that expired.
    link: str = ""
    inherit_from: Path | None = None  # Another job's folder, whose bytes may be of this file.
    # If the folder does not exist yet, a file stays here until there is progress to record.
    spool: Path | None = None
    will_be_read: bool = True  # If not, a huge file is kept out of the system's file cache.
    revalidate: bool = False  # Ask again about a whole file that an earlier attempt left.
    # Called for a file that no checksum has verified. It may raise a more specific error.
    inspect: Callable[[Downloaded], None] | None = None
    # Either may raise to end the transfer.
    on_answer: Callable[[Remote], None] | None = None
    while_waiting: Callable[[], None] | None = None  # Each second without a connection.
    flush_later: Callable[[int], None] | None = None  # Takes over flushing the open file.

    def new_hashes(self, remote: Remote) -> FileHashes:
        return FileHashes({*self.hashes, *(self.checksums or remote.digests)})

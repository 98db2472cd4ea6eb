"""A file that is being downloaded, and the record of which of its bytes are in."""

import json
import os
import secrets
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from app.core.errors import Interrupted
from app.core.hashing import FileHashes
from app.core.machine import machine_id

Span = tuple[int, int]  # Half open.

_STATE = "download.json"
_MOST_HASHED_AT_ONCE = 256 * 1024 * 1024  # Catching up after a resume must not delay the flushes.
_NEW = os.O_CREAT | os.O_EXCL


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(result[-1][1], end))
        elif end > start:
            result.append((start, end))
    return result


def gaps(spans: Iterable[Span], size: int) -> list[Span]:
    covered = merged(spans)
    starts = [0, *(end for _, end in covered)]
    ends = [*(start for start, _ in covered), size]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if end > start]


@dataclass
class Remote:
    """What the server said of the version that is being fetched."""

    size: int | None
    etag: str | None
    modified: str | None
    name: str | None
    url_name: str | None
    content_type: str
    splits: bool  # Whether several ranges may be fetched at once.
    digests: dict[str, str] = field(default_factory=dict)
    link: str = ""  # Which link it came by, where the caller tells them apart.
    is_mixed: bool = False  # Some of the bytes came by another link.
    encoding: str = ""  # The Content-Encoding.

    @property
    def has_validator(self) -> bool:
        return bool(self.etag or self.modified)


class PartialFile:
    """Holds one version of the remote file. A new version gets a new file, so whatever a stale
    worker still writes through its open descriptor is the right byte in the right place.
    """

    def __init__(self, folder: Path, path: Path, remote: Remote, flags: int = 0) -> None:
        self.folder = folder  # Holds the record, and the file unless that is still a spool file.
        self.path = path
        self.remote = remote
        self.written: list[Span] = []
        self.done = 0
        self.hashes: FileHashes | None = None
        self._synced: list[Span] = []
        self._lock = threading.Lock()
        self._descriptor: int | None = os.open(path, os.O_RDWR | flags, 0o666)

    @classmethod
    def create(cls, folder: Path, remote: Remote, spool: Path | None = None) -> "PartialFile":
        """Making and removing a folder costs more than writing a small file, hence the `spool`."""
        if spool:
            with suppress(FileExistsError, FileNotFoundError):
                return cls(folder, spool, remote, _NEW)
        return cls(folder, _new_path_in(folder), remote, _NEW)

    @classmethod
    def resume(cls, folder: Path) -> "PartialFile | None":
        try:
            state = json.loads((folder / _STATE).read_bytes())
            # Unflushed bytes survive a kill, but not a power cut or a move to another machine.
            trusted = state["written" if state["machine"] == machine_id() else "synced"]
            written = merged(map(tuple, trusted))
            path = folder / state["file"]
            if not written or path.stat().st_size < written[-1][1]:
                return None
            synced, file = state["synced"], cls(folder, path, Remote(**state["remote"]))
            file._synced = synced
            file._add(written)
            return file
        except (OSError, ValueError, KeyError, TypeError):
            return None

    @property
    def is_complete(self) -> bool:
        return self.done == self.remote.size

    @property
    def _leading_bytes(self) -> int:
        return self.written[0][1] if self.written and self.written[0][0] == 0 else 0

    def write(self, offset: int, data: bytes) -> None:
        with self._lock:
            if self._descriptor is None:
                raise Interrupted
            if offset < self._leading_bytes:
                self.hashes = None  # They may have read what this replaces.
            view, position = memoryview(data), offset
            while view:
                count = os.pwrite(self._descriptor, view, position)
                view, position = view[count:], position + count
            self._add([(offset, position)])

    def _add(self, spans: list[Span]) -> None:
        self.written = merged([*self.written, *spans])
        self.done = sum(end - start for start, end in self.written)

    def continue_as(self, remote: Remote, folder: Path) -> None:
        """Another link, perhaps another job's, takes the bytes over."""
        self.folder, self.remote, remote.is_mixed = folder, remote, True
        self.move_to_folder()

    def move_to_folder(self) -> None:
        with self._lock:
            if self.path.parent != self.folder:
                self.path = self.path.rename(_new_path_in(self.folder))

    def read(self, offset: int, size: int) -> bytes:
        with self._lock, self.path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def sync_with(self, flush_later: Callable[[int], None]) -> None:
        if self._descriptor is not None:
            flush_later(self._descriptor)

    def sync(self, *, keep_cached: bool = True) -> None:
        """Also hashes the leading bytes, while they are still in memory."""
        with self._lock:
            if self._descriptor is None:
                return
            written, descriptor = self.written, os.dup(self._descriptor)
            hashes, leading = self.hashes, self._leading_bytes
        try:
            os.fsync(descriptor)
            self._synced = written
            if hashes and leading:
                end = min(leading, hashes.position + _MOST_HASHED_AT_ONCE)
                hashes.extend(descriptor, end)
                if not keep_cached and hasattr(os, "posix_fadvise"):
                    os.posix_fadvise(descriptor, 0, end, os.POSIX_FADV_DONTNEED)
        finally:
            os.close(descriptor)

    def save(self) -> None:
        # On a full disk the last record still holds: it only knows of fewer bytes.
        with suppress(OSError):
            self.move_to_folder()
            state = {
                "file": self.path.name,
                "remote": vars(self.remote),
                "machine": machine_id(),
                "written": self.written,
                "synced": self._synced,
            }
            draft = self.folder / f"{_STATE}.new"
            draft.write_text(json.dumps(state))
            draft.replace(self.folder / _STATE)

    def close(self) -> None:
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None

    def discard(self) -> None:
        self.close()
        (self.folder / _STATE).unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def _new_path_in(folder: Path) -> Path:
    """Also removes any earlier version."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in os.listdir(folder):
        if name == _STATE or name.endswith(".partial"):
            os.unlink(folder / name)
    return folder / f"{secrets.token_hex(4)}.partial"

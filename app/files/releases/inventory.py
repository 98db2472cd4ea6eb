"""What a release put in its folder, and what is there now. No link is ever followed."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from app.results.publish import FOLDER, Check, fingerprint

_BLOCK = 1024 * 1024


class Entry(NamedTuple):
    stamp: str  # Its `fingerprint`, which spares reading a file that was not touched.
    digest: str | None = None  # None for a folder, and for a file recorded by an older Tugline.

    @property
    def is_folder(self) -> bool:
        return self.stamp == FOLDER

    @property
    def size(self) -> int:
        return 0 if self.is_folder else int(self.stamp.partition("-")[0])


# By path, relative to the release's folder. Every folder on the way to an entry is listed too.
Inventory = dict[str, Entry]


def encode(inventory: Inventory) -> str:
    """Escaped, since a file's name need not be valid UTF-8."""
    return json.dumps(inventory, separators=(",", ":"))


def decode(text: str) -> Inventory:
    return {path: Entry(*entry) for path, entry in json.loads(text).items()}


def parents_of(path: str) -> Iterable[str]:
    while path := os.path.dirname(path):
        yield path


def digest_of(path: str, check: Check) -> str | None:
    """None for what is neither a link nor a regular file."""
    if os.path.islink(path):
        return f"link:{os.readlink(path)}"
    if not os.path.isfile(path):
        return None
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_BLOCK):
            check()
            digest.update(block)
    return digest.hexdigest()


def stamps_below(folder: Path, check: Check = lambda: None) -> dict[str, str]:
    """The fingerprint of everything in a folder, parents first. What cannot be read is left out."""
    stamps, skip = {}, len(os.path.join(folder, ""))
    for parent, folders, files in os.walk(folder):
        check()
        for name in (*folders, *files):
            path = os.path.join(parent, name)
            stamps[path[skip:]] = fingerprint(path)
    return stamps


class Survey:
    """A release's folder, as it was found."""

    def __init__(self, root: Path, check: Check = lambda: None, *, thorough: bool = False) -> None:
        """A `thorough` one reads even a file whose size and time are as they were."""
        self.root = root
        self.stamps = stamps_below(root, check)
        self._check = check
        self._thorough = thorough
        self._digests: dict[str, str | None] = {}

    def holds(self, path: str, entry: Entry) -> bool:
        stamp = self.stamps.get(path)
        if stamp is None or FOLDER in (stamp, entry.stamp):
            return stamp == entry.stamp
        if entry.digest is None:  # By size and time. A move to another disk changes the inode.
            return stamp.rpartition("-")[0] == entry.stamp.rpartition("-")[0]
        if stamp == entry.stamp and not self._thorough:
            return True
        return stamp.startswith(f"{entry.size}-") and self._digest(path) == entry.digest

    def _digest(self, path: str) -> str | None:
        if path not in self._digests:
            try:
                self._digests[path] = digest_of(os.path.join(self.root, path), self._check)
            except (FileNotFoundError, PermissionError):
                self._digests[path] = None
        return self._digests[path]

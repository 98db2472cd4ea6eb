"""What has become of the files that an earlier job saved."""

import hashlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from app.core.errors import PermanentError
from app.files.models import History
from app.results.publish import fingerprint

_LARGEST_DIGESTED = 8 * 1024 * 1024


def digest_of(path: Path | str, size: int) -> str | None:
    """Tells a small file's edit from a mere touch. For a large one, the pass would be felt."""
    if size > _LARGEST_DIGESTED:
        return None
    with open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()[:32]


def is_untouched(history: History) -> bool | None:
    """Whether a saved file is as it was saved. None if it is gone, or there is no telling."""
    if not (history.output and os.path.isfile(history.output)):
        return None
    if fingerprint(history.output) == history.result.get("fingerprint"):
        return True
    if (size := os.path.getsize(history.output)) != history.result.get("size"):
        return False
    known = history.result.get("digest")
    return None if known is None else digest_of(history.output, size) == known


def refuse_edited_tree(folder: str, published: Mapping[str, str]) -> None:
    """Fail before fetching an archive again that would only run into an edited file."""
    for name, stamp in published.items():
        size, path = stamp.partition("-")[0], os.path.join(folder, name)
        try:
            found = os.lstat(path)
        except OSError:
            continue
        if size.isdecimal() and stat.S_ISREG(found.st_mode) and found.st_size != int(size):
            raise edited(path)


def edited(path: Path | str) -> PermanentError:
    message = f"{path} was changed after it was saved, so nothing was fetched; move it away"
    return PermanentError("FILE_EXISTS", f"{message}, overwrite it, or keep both")

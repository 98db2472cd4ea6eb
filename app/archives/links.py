"""Symbolic links, and the rule that keeps them inside the folder."""

import os
from collections.abc import Container, Iterable

from app.archives.entries import Parts
from app.archives.failures import Damaged

_LONGEST_LINK = 4096


def stays_inside(link: Parts, target: str, folders: Container[Parts]) -> bool:
    """A link may climb only out of its own tree's real folders.

    Going down cannot leave the tree while every link obeys that, so chains need no
    resolving, and the rule still holds after other archives are merged into the same folder.
    """
    if target.startswith("/"):
        return False
    place = link[:-1]
    for step in target.split("/"):
        if step == "..":
            if not place or place not in folders:
                return False
            place = place[:-1]
        elif step not in ("", "."):
            place = (*place, step)
    return True


def link_text(data: Iterable[bytes]) -> str:
    text = b""
    for chunk in data:
        text += chunk
        if len(text) > _LONGEST_LINK:
            raise Damaged("the target of a link is too long")
    return os.fsdecode(text)

"""Works out a release's links, and refuses the lot if any one cannot be made."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from app.core.errors import InputError, TuglineError
from app.files.releases.manifest import SymbolicLink
from app.files.releases.models import Link, Release
from app.files.releases.recipe import Recipe


def plan_links(
    release: Release, recipe: Recipe, roots: Mapping[str, str], before: Sequence[Link]
) -> list[Link]:
    """`before` are the release's links on record, which may make way."""
    standing = {link.path for link in before if link.is_in_place}
    made = standing | {folder for link in before for folder in link.folders}
    _check_roots({link.dest_root for link in recipe.links}, roots)
    targets: dict[Path, Path] = {}
    for link in recipe.links:
        path = Path(roots[link.dest_root], link.dest)
        target = _source(release, recipe, link)
        if targets.setdefault(path, target) != target:
            raise InputError(f"The manifest has two different links at {path}")
        _check_way(Path(roots[link.dest_root]), path, standing)
    planned = []
    for path, target in targets.items():
        if above := next((parent for parent in path.parents if parent in targets), None):
            raise InputError(f"The manifest's link {path} would lie inside its link {above}")
        if os.path.lexists(path) and str(path) not in standing:
            if path.is_symlink() and os.readlink(path) == str(target):
                continue  # The user's own, which serves as well and stays theirs.
            raise _in_the_way(path, "already exists and is not this release's")
        folders = [f for f in map(str, path.parents) if f in made or not os.path.lexists(f)]
        planned.append(
            Link(path=str(path), release_seq=release.seq, target=str(target), folders=folders)
        )
    return planned


def _check_roots(names: set[str], roots: Mapping[str, str]) -> None:
    if unknown := sorted(names - roots.keys()):
        raise InputError(f"Say which folder is {' and which is '.join(unknown)}", "MISSING_ROOT")
    for name in sorted(names):
        if not os.path.isdir(roots[name]):
            raise InputError(f"{roots[name]}, given as {name}, is not a folder")


def _source(release: Release, recipe: Recipe, link: SymbolicLink) -> Path:
    """In the release's folder, or else in an asset's, where the later listed wins."""
    folders = dict.fromkeys([".", *(asset.folder for asset in reversed(recipe.assets))])
    for path in (release.root / folder / link.src for folder in folders):
        if path.exists():
            if not path.resolve().is_relative_to(release.root.resolve()):
                raise TuglineError("UNSAFE_LINK", f"{path} leads out of the release's folder")
            return path
    message = f"The manifest links to {link.src!r}, which is not in {release.folder}"
    raise TuglineError("MISSING_SOURCE", message)


def _check_way(root: Path, path: Path, standing: set[str]) -> None:
    for name in path.parent.relative_to(root).parts:
        root /= name
        if str(root) in standing:
            return  # It goes first.
        if root.is_symlink():
            raise _in_the_way(root, "is a link, and nothing is made through one")
        if root.exists() and not root.is_dir():
            raise _in_the_way(root, "is a file where a folder is needed")


def _in_the_way(path: Path, what: str) -> TuglineError:
    return TuglineError("FILE_EXISTS", f"No link was made: {path} {what}")

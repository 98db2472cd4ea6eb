"""Works out a release's links, and refuses the lot if any one cannot be made."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from app.core.errors import InputError, TuglineError
from app.files.releases.manifest import SymbolicLink
from app.files.releases.models import Link, Release
from app.files.releases.recipe import Recipe
from app.files.releases.spelling import on_disk


def plan_links(
    release: Release, recipe: Recipe, roots: Mapping[str, str], before: Sequence[Link]
) -> list[Link]:
    """`before` are the release's links on record, which may make way."""
    standing = {link.path for link in before if link.is_in_place}
    made = standing | {folder for link in before for folder in link.folders}
    _check_roots({link.dest_root for link in recipe.links}, roots)
    spellers = {name: on_disk(Path(roots[name])) for name in roots}
    targets: dict[Path, Path] = {}
    for link in recipe.links:
        root, speller = Path(roots[link.dest_root]), spellers[link.dest_root]
        for dest, target in _merged(link.dest, _sources(release, recipe, link)):
            path = root / speller.spell(dest)
            if not target.resolve().is_relative_to(release.root.resolve()):
                raise TuglineError("UNSAFE_LINK", f"{target} leads out of the release's folder")
            if targets.setdefault(path, target) != target:
                raise InputError(f"The manifest has two different links at {path}")
            _check_way(root, path, standing)
    planned = []
    for path, target in targets.items():
        if above := next((parent for parent in path.parents if parent in targets), None):
            raise InputError(f"The manifest's link {path} would lie inside its link {above}")
        if not _is_free(path, standing, made):
            if path.is_symlink() and os.readlink(path) == str(target):
                continue  # The user's own, which serves as well and stays theirs.
            raise _in_the_way(path, "already exists and is not this release's")
        folders = [
            f for f in map(str, path.parents) if f in made or _is_free(Path(f), standing, made)
        ]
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


def _sources(release: Release, recipe: Recipe, link: SymbolicLink) -> list[Path]:
    """In the release's folder, or else in its assets' folders, the later listed first."""
    speller = on_disk(release.root)
    for folders in (["."], dict.fromkeys(asset.folder for asset in reversed(recipe.assets))):
        paths = (release.root / speller.spell(str(Path(folder, link.src))) for folder in folders)
        if found := [path for path in paths if path.exists()]:
            return found
    message = f"The manifest links to {link.src!r}, which is not in {release.folder}"
    raise TuglineError("MISSING_SOURCE", message)


def _merged(dest: str, sources: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """A folder that several assets share becomes a real one, with links to all that is in them."""
    folders = list(takewhile(lambda path: path.is_dir() and not path.is_symlink(), sources))
    if len(folders) < 2:
        yield dest, sources[0]
        return
    by_name: dict[str, list[Path]] = defaultdict(list)
    for folder in folders:
        for path in sorted(folder.iterdir()):
            by_name[path.name.casefold()].append(path)
    for paths in by_name.values():
        yield from _merged(f"{dest}/{paths[-1].name}", paths)


def _is_free(path: Path, standing: set[str], made: set[str]) -> bool:
    """Whether nothing is at the path once the release's present links have made way."""
    if not os.path.lexists(path) or not standing.isdisjoint(map(str, (path, *path.parents))):
        return True
    is_our_folder = str(path) in made and path.is_dir() and not path.is_symlink()
    return is_our_folder and all(_is_free(each, standing, made) for each in path.iterdir())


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

"""Makes and removes a manifest's symbolic links, all of them or none.

A link is ours if it is on record and still leads where the record says. It is recorded before it
is made and forgotten after it is gone, so `enable` and `disable` both work after a crash.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from sqlalchemy import delete, select

from app.core.errors import InputError, TuglineError, from_os_error
from app.files.releases import records
from app.files.releases.manifest import SymbolicLink
from app.files.releases.models import Link, Release
from app.files.releases.recipe import Recipe
from app.files.releases.spelling import Speller
from app.jobs.store import JobStore
from app.results.publish import is_real_dir


def make_links(store: JobStore, release: Release, recipe: Recipe, roots: Mapping[str, str]) -> None:
    before = recorded(store, release)
    in_place = [link for link in before if link.is_in_place]
    wanted = _plan(release, recipe, roots, before)
    outdated = [old for old in before if not any(_is_same(old, link) for link in wanted)]
    fresh = [link for link in wanted if not any(_is_same(old, link) for old in in_place)]
    _store_state(store, release, is_enabled=release.is_enabled, roots=roots)
    try:
        _remove(store, outdated)
        _make(store, fresh)
    except OSError as error:
        _remove(store, fresh)
        _make(store, [link for link in outdated if link in in_place])
        _store_state(store, release, is_enabled=release.is_enabled, roots=release.roots)
        failure = from_os_error(error)
        raise TuglineError(failure.code, f"No link was made: {failure.message}") from None
    _store_state(store, release, is_enabled=True, roots=roots)


def remove_links(store: JobStore, release: Release) -> None:
    _store_state(store, release, is_enabled=False, roots=release.roots)
    try:
        _remove(store, recorded(store, release))
    except OSError as error:
        raise from_os_error(error) from None


def _make(store: JobStore, links: Sequence[Link]) -> None:
    with store.db.write(durable=True) as session:
        for link in links:
            session.merge(link)
    for link in links:
        os.makedirs(os.path.dirname(link.path), exist_ok=True)
        if not link.is_in_place:
            os.symlink(link.target, link.path)


def _remove(store: JobStore, links: Sequence[Link]) -> None:
    for link in links:
        if link.is_in_place:
            os.unlink(link.path)
    for folder in sorted({folder for link in links for folder in link.folders}, reverse=True):
        with suppress(OSError):  # Someone else has put a file in it.
            os.rmdir(folder)
    with store.db.write() as session:
        for link in links:
            session.execute(delete(Link).filter_by(path=link.path, release_seq=link.release_seq))


def _is_same(one: Link, other: Link) -> bool:
    return (one.path, one.target) == (other.path, other.target)


def recorded(store: JobStore, release: Release) -> Sequence[Link]:
    with store.db.read() as session:
        return session.scalars(select(Link).filter_by(release_seq=release.seq)).all()


def _store_state(
    store: JobStore, release: Release, *, is_enabled: bool, roots: Mapping[str, str]
) -> None:
    with store.db.write(durable=True) as session:
        locked = records.lock(session, release.seq)
        locked.is_enabled, locked.roots = is_enabled, dict(roots)


def _plan(
    release: Release, recipe: Recipe, roots: Mapping[str, str], before: Sequence[Link]
) -> list[Link]:
    """Raises if any link cannot be made. The release's present links, `before`, may be replaced."""
    in_place = {link.path for link in before if link.is_in_place}
    made = in_place | {folder for link in before for folder in link.folders}
    _check_roots({link.dest_root for link in recipe.links}, roots)
    spellers = {name: Speller(Path(roots[name])) for name in roots}
    targets: dict[Path, Path] = {}
    for link in recipe.links:
        root, speller = Path(roots[link.dest_root]), spellers[link.dest_root]
        for dest, target in _merged(link.dest, _sources(release, recipe, link)):
            path = root / speller.spell(dest)
            if not target.resolve().is_relative_to(release.root.resolve()):
                raise TuglineError("UNSAFE_LINK", f"{target} leads out of the release's folder")
            if targets.setdefault(path, target) != target:
                raise InputError(f"The manifest has two different links at {path}")
            _check_parents(root, path, in_place)
    planned = []
    for path, target in targets.items():
        if above := next((parent for parent in path.parents if parent in targets), None):
            raise InputError(f"The manifest's link {path} would lie inside its link {above}")
        if not _is_free(path, in_place, made):
            if path.is_symlink() and os.readlink(path) == str(target):
                continue  # The user made the same link, and it stays theirs.
            raise _in_the_way(path, "already exists and is not this release's")
        folders = [
            f for f in map(str, path.parents) if f in made or _is_free(Path(f), in_place, made)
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
    """Look for `src` in the release's folder, or else in its assets' folders, the last first."""
    speller = Speller(release.root)
    for folders in (["."], dict.fromkeys(asset.folder for asset in reversed(recipe.assets))):
        paths = (release.root / speller.spell(str(Path(folder, link.src))) for folder in folders)
        if found := [path for path in paths if path.exists()]:
            return found
    message = f"The manifest links to {link.src!r}, which is not in {release.folder}"
    raise TuglineError("MISSING_SOURCE", message)


def _merged(dest: str, sources: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """A folder that several assets share becomes a real one, with links to all that is in them."""
    folders = list(takewhile(is_real_dir, sources))
    if len(folders) < 2:
        yield dest, sources[0]
        return
    by_name: dict[str, list[Path]] = defaultdict(list)
    for folder in folders:
        for path in sorted(folder.iterdir()):
            by_name[path.name.casefold()].append(path)
    for paths in by_name.values():
        yield from _merged(f"{dest}/{paths[-1].name}", paths)


def _is_free(path: Path, in_place: set[str], made: set[str]) -> bool:
    """Whether nothing is at the path once the release's present links are removed."""
    if not os.path.lexists(path) or not in_place.isdisjoint(map(str, (path, *path.parents))):
        return True
    is_our_folder = str(path) in made and is_real_dir(path)
    return is_our_folder and all(_is_free(each, in_place, made) for each in path.iterdir())


def _check_parents(root: Path, path: Path, in_place: set[str]) -> None:
    for name in path.parent.relative_to(root).parts:
        root /= name
        if str(root) in in_place:
            return  # That link is ours, and is removed first.
        if root.is_symlink():
            raise _in_the_way(root, "is a link, and nothing is made through one")
        if root.exists() and not root.is_dir():
            raise _in_the_way(root, "is a file where a folder is needed")


def _in_the_way(path: Path, what: str) -> TuglineError:
    return TuglineError("FILE_EXISTS", f"No link was made: {path} {what}")

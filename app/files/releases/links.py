"""Enabling and disabling: the manifest's symbolic links, all of them or none.

A link is ours if it is on record and still leads where the record says. It is recorded before it
is made and forgotten after it is gone, so whatever a crash leaves, either command finishes it.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, select

from app.core.errors import ConflictError, InputError, TuglineError, from_os_error
from app.core.file_names import storable
from app.files.releases import records
from app.files.releases.link_plan import plan_links
from app.files.releases.listing import describe
from app.files.releases.models import Link, Release
from app.files.releases.recipe import Recipe
from app.files.releases.views import InstalledView
from app.jobs.store import JobStore


def enable(
    store: JobStore,
    release_id: str,
    roots: Mapping[str, Path | str] | None = None,
    output_dir: records.Folder = None,
) -> InstalledView:
    """`roots` gives each `destRoot` its folder. One that was given before need not be again."""
    with store.db.read() as session:
        release = records.find_release(session, release_id, output_dir)
    recipe = Recipe(**release.recipe)
    if release.installed_at is None or release.is_removing:
        raise ConflictError(f"The release {release_id!r} is not whole; submit its manifest again")
    if not recipe.links:
        raise InputError(
            f"The release {release_id!r} has no symbolicLinks on record. "
            "If its manifest lists some, submit it again"
        )
    given = {name: str(storable(folder)) for name, folder in (roots or {}).items()}
    make_links(store, release, recipe, release.roots | given)
    return _described(store, release)


def disable(store: JobStore, release_id: str, output_dir: records.Folder = None) -> InstalledView:
    with store.db.read() as session:
        release = records.find_release(session, release_id, output_dir)
    remove_links(store, release)
    return _described(store, release)


def make_links(store: JobStore, release: Release, recipe: Recipe, roots: Mapping[str, str]) -> None:
    before = _recorded(store, release)
    standing = [link for link in before if link.is_in_place]
    wanted = plan_links(release, recipe, roots, before)
    outdated = [old for old in before if not any(_is_same(old, link) for link in wanted)]
    fresh = [link for link in wanted if not any(_is_same(old, link) for old in standing)]
    _mark(store, release, is_enabled=release.is_enabled, roots=roots)
    try:
        _take_away(store, outdated)
        _make(store, fresh)
    except OSError as error:
        _take_away(store, fresh)
        _make(store, [link for link in outdated if link in standing])
        _mark(store, release, is_enabled=release.is_enabled, roots=release.roots)
        failure = from_os_error(error)
        raise TuglineError(failure.code, f"No link was made: {failure.message}") from None
    _mark(store, release, is_enabled=True, roots=roots)


def remove_links(store: JobStore, release: Release) -> None:
    _mark(store, release, is_enabled=False, roots=release.roots)
    try:
        _take_away(store, _recorded(store, release))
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


def _take_away(store: JobStore, links: Sequence[Link]) -> None:
    for link in links:
        if link.is_in_place:
            os.unlink(link.path)
    for folder in sorted({folder for link in links for folder in link.folders}, reverse=True):
        with suppress(OSError):  # Something else has come to be in it.
            os.rmdir(folder)
    with store.db.write() as session:
        for link in links:
            session.execute(delete(Link).filter_by(path=link.path, release_seq=link.release_seq))


def _is_same(one: Link, other: Link) -> bool:
    return (one.path, one.target) == (other.path, other.target)


def _recorded(store: JobStore, release: Release) -> Sequence[Link]:
    with store.db.read() as session:
        return session.scalars(select(Link).filter_by(release_seq=release.seq)).all()


def _mark(store: JobStore, release: Release, *, is_enabled: bool, roots: Mapping[str, str]) -> None:
    with store.db.write(durable=True) as session:
        locked = records.lock(session, release.seq)
        locked.is_enabled, locked.roots = is_enabled, dict(roots)


def _described(store: JobStore, release: Release) -> InstalledView:
    with store.db.read() as session:
        return describe(session, session.get_one(Release, release.seq))

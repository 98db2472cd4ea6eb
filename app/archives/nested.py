"""Finds the archives inside an unpacked tree, and puts their content in their place."""

import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from app.archives.formats import is_wanted_archive, sniff
from app.archives.request import Volume
from app.archives.tree import Tree
from app.archives.volumes import group_volumes, set_stem


def inner_archives(tree: Tree) -> Iterator[list[Volume]]:
    """Those that both name and content show to be archives. The tree has no links yet."""
    listings = [(Path(folder), sorted(names)) for folder, _, names in os.walk(tree.root)]
    for folder, names in sorted(listings):
        for group in group_volumes(names):
            volumes = [Volume(names[index], folder / names[index]) for index in group]
            first = volumes[0]
            if set_stem([volume.name for volume in volumes]) and (
                is_wanted_archive(first.path, first.name) or any(sniff(v.path) for v in volumes[:2])
            ):
                yield volumes


def replace(tree: Tree, volumes: list[Volume], inner: Tree, is_one_file: bool) -> None:
    """a.zip becomes the folder a, and a.txt.gz the file a.txt. Nothing else is overwritten."""
    for volume in volumes:
        tree.files -= 1
        tree.size -= volume.path.stat().st_size
        volume.path.unlink()
    content = next(inner.root.iterdir()) if is_one_file else inner.root
    stem = content.name if is_one_file else set_stem([volume.name for volume in volumes])
    names = itertools.chain([f"{stem}"], (f"{stem} ({number})" for number in itertools.count(2)))
    paths = map(volumes[0].path.with_name, names)
    shutil.move(content, next(path for path in paths if not tree.is_taken(path)))
    tree.files += inner.files
    tree.size += inner.size
    tree.notes.absorb(inner.notes)

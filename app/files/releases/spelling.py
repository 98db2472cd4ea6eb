"""Mods are made on Windows, so names that differ only in letter case are the same name."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from app.results.policy import FileState
from app.results.publish import writable


class Speller:
    """Gives each relative path the spelling that it already has below a folder, or had first."""

    def __init__(self, root: Path, most_names: int | None = None) -> None:
        """At most `most_names` are read of each folder, and none through a link."""
        self._root, self._most_names = root, most_names
        self._folders: dict[str, dict[str, str]] = {}

    def spell(self, path: str) -> str:
        folder, name = os.path.split(path)
        folder = folder and self.spell(folder)
        if folder not in self._folders:
            names = sorted(self._names_in(folder))
            # The keys with a slash match exactly, for a folder that has both spellings.
            self._folders[folder] = {n.casefold(): n for n in names} | {f"/{n}": n for n in names}
        known = self._folders[folder]
        return os.path.join(
            folder, known.get(f"/{name}") or known.setdefault(name.casefold(), name)
        )

    def spell_all(self, states: Mapping[str, FileState]) -> dict[str, str]:
        """For one archive's paths. If two of its files differ only in case, both are kept."""
        spelled, taken = {}, set()
        for path in sorted(states, key=lambda path: self.spell(path) != path):
            new = self.spell(path)
            if new in taken and not states[path].is_folder:
                new = os.path.join(os.path.dirname(new), os.path.basename(path))
            spelled[path] = new if states[path].is_folder or new not in taken else path
            taken.add(spelled[path])
        return spelled

    def _names_in(self, folder: str) -> list[str]:
        if not (folder and (self._root / folder).is_symlink()):
            with suppress(OSError), os.scandir(self._root / folder) as entries:
                return [entry.name for entry in islice(entries, self._most_names)]
        return []


def respell_tree(tree: Path, states: Mapping[str, FileState], spelled: Mapping[str, str]) -> None:
    """Rename the files and folders of an unpacked archive."""
    changed = {path: new for path, new in spelled.items() if new != path}
    with writable((tree / path).parent for path in changed):
        for path, new in changed.items():
            if states[path].is_folder:
                (tree / new).mkdir(parents=True, exist_ok=True)
            else:
                (tree / new).parent.mkdir(parents=True, exist_ok=True)
                os.rename(tree / path, tree / new)
        for path in sorted(changed.keys() - spelled.values(), reverse=True):
            with suppress(OSError):  # A file was renamed above; only folders remain.
                if not (tree / path).samefile(tree / changed[path]):
                    (tree / path).rmdir()

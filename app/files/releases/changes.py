"""Decides what has to happen to a folder for it to hold another version. It changes nothing."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from app.core.errors import PermanentError
from app.files.releases.inventory import Survey, parents_of
from app.files.releases.pieces import Layer, LayerFile
from app.files.releases.recorded import Recorded
from app.results.policy import FileState, is_unchanged
from app.results.publish import FOLDER, numbered_names


@dataclass(frozen=True)
class Policy:
    """What becomes of a file in the way that is not as we left it. By default, a failure."""

    is_thorough: bool = False  # Read even the files whose size and time are as they were.
    replace_edited: bool = False
    replace_others: bool = False
    keep_both: bool = False
    kept_in: str | None = None  # For a rollback: the folder with the previous version's files.


@dataclass
class Changes:
    """Paths are relative to the release's folder, and a source is where the piece is held."""

    delete: set[str] = field(default_factory=set)
    old_folders: set[str] = field(default_factory=set)  # To go, if that leaves them empty.
    new_folders: dict[str, str | None] = field(default_factory=dict)  # With their sources.
    put: dict[str, str] = field(default_factory=dict)  # With their sources.

    beside: dict[str, str] = field(default_factory=dict)  # Other names, for those that are taken.
    found: set[str] = field(default_factory=set)  # Not ours, but with the new version's bytes.
    edited: list[str] = field(default_factory=list)  # They stay as the user has them.
    abandoned: list[str] = field(default_factory=list)  # Edited, and not in the new version.
    lacking: set[Layer] = field(default_factory=set)  # Must be fetched before anything is done.

    @property
    def count(self) -> int:
        return len(self.delete) + len(self.old_folders) + len(self.new_folders) + len(self.put)


class Comparison:
    def __init__(
        self,
        survey: Survey,
        before: Mapping[str, LayerFile],
        ours: Iterable[tuple[str, FileState]],
        recorded: Recorded,
        policy: Policy,
    ) -> None:
        self._survey = survey
        self._before = before
        self._policy = policy
        self._ours: dict[str, set[FileState]] = {}
        self._recorded = recorded
        for path, entry in (*ours, *recorded.states):
            self._ours.setdefault(path, set()).add(entry)
        self._changes = Changes()
        self._conflicts: list[str] = []

    def changes_to(self, after: Mapping[str, LayerFile]) -> Changes:
        for path in self._ours.keys() - after.keys():
            self._drop(path)
        for path, top in after.items():
            if top.entry.is_folder:
                self._need_folder(path, top)
            else:
                self._need_file(path, top, after)
        if self._conflicts:
            first, *others = self._conflicts
            more = f" ({len(others)} more are in the way too)" if others else ""
            raise PermanentError("FILE_EXISTS", f"{first}{more}. The release was left as it was")
        return self._changes

    def _is_ours(self, path: str) -> bool:
        states = self._ours.get(path, ())
        return any(self._survey.holds(path, state, thorough=True) for state in states)

    def _drop(self, path: str) -> None:
        stamp = self._survey.stamps.get(path)
        if stamp != FOLDER and (path in self._recorded.found or path in self._recorded.shared):
            return
        if self._is_ours(path):
            (self._changes.old_folders if stamp == FOLDER else self._changes.delete).add(path)
        elif stamp is not None and path in self._before:
            self._changes.abandoned.append(path)

    def _need_folder(self, path: str, top: LayerFile) -> None:
        stamp = self._survey.stamps.get(path)
        if stamp == FOLDER:
            return
        if self._is_ours(path):
            self._changes.delete.add(path)
        elif stamp is not None:
            what = "link" if os.path.islink(self._survey.root / path) else "file"
            self._conflict(path, f"is a {what} where a folder is needed; move it away")
        self._changes.new_folders[path] = self._source(path, top)

    def _need_file(self, path: str, top: LayerFile, after: Mapping[str, LayerFile]) -> None:
        stamp, policy = self._survey.stamps.get(path), self._policy
        old = self._before.get(path)
        if self._survey.holds(path, top.entry, thorough=policy.is_thorough):
            if path not in self._ours:
                self._changes.found.add(path)
            if self._became_a_program(path, top):
                self._put(path, path, top)
        elif stamp == FOLDER:
            if not self._empties(path):
                self._conflict(path, "is a folder where a file is needed; move it away")
            self._changes.old_folders.add(path)
            self._put(path, path, top)
        elif (
            stamp is None
            or self._is_ours(path)
            or (policy.replace_edited if old else policy.replace_others)
        ):
            self._put(path, path, top)
        elif old and (old.layer is top.layer or old.entry.digest == top.entry.digest):
            self._changes.edited.append(path)
        elif policy.keep_both:
            self._put_beside(path, top, after)
        else:
            how = "was edited, and the new version changes it" if old else "is not the release's"
            self._conflict(path, f"{how}; move it away, or overwrite it")

    def _became_a_program(self, path: str, top: LayerFile) -> bool:
        """Or stopped being one, with the same content."""
        if (source := self._source(path, top)) is None:
            return False
        return bool((os.lstat(source).st_mode ^ os.lstat(self._survey.root / path).st_mode) & 0o100)

    def _empties(self, folder: str) -> bool:
        changes = self._changes
        return all(
            path in changes.delete or path in changes.old_folders
            for path in self._survey.stamps
            if folder in parents_of(path)
        )

    def _put_beside(self, path: str, top: LayerFile, after: Mapping[str, LayerFile]) -> None:
        folder, name = os.path.split(path)
        for other in (os.path.join(folder, numbered) for numbered in numbered_names(name)):
            is_free = other not in self._survey.stamps or other in self._changes.delete
            if other not in after and (
                is_free or self._survey.holds(other, top.entry, thorough=True)
            ):
                self._changes.beside[path] = other
                self._changes.delete.discard(other)
                self._put(other, path, top)
                return

    def _put(self, place: str, path: str, top: LayerFile) -> None:
        if source := self._source(path, top):
            self._changes.put[place] = source
        else:
            self._changes.lacking.add(top.layer)

    def _conflict(self, path: str, what: str) -> None:
        self._conflicts.append(f"{self._survey.root / path} {what}")

    def _source(self, path: str, top: LayerFile) -> str | None:
        """Where a good copy is waiting, if anywhere."""
        layer = top.layer
        places = ((layer.held_in, layer.held_as.get(path, path)), (self._policy.kept_in, path))
        copies = (os.path.join(folder, name) for folder, name in places if folder)
        return next((c for c in copies if is_unchanged(c, top.entry, thorough=False)), None)

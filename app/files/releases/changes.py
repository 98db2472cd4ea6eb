"""Works out what must change in a release's folder for it to hold another version, or none."""

import os
from collections.abc import Sequence

from app.core.errors import PermanentError
from app.files.releases.inventory import FolderScan, Installation, ReleaseFiles, parents_of
from app.files.releases.models import Artifact
from app.results.policy import OnConflict, is_unchanged
from app.results.publish import FOLDER, numbered_names


class Changes:
    """Creating one changes nothing on disk. It raises if something of the user's is in the way.

    Paths are relative to the release's folder. A repair reads every file and replaces the edited
    ones. `backup` is the folder with the previous version's files.
    """

    def __init__(
        self,
        scan: FolderScan,
        installed: Installation,
        wanted: ReleaseFiles,
        on_conflict: OnConflict = OnConflict.FAIL,
        is_repair: bool = False,
        backup: str | None = None,
    ) -> None:
        self.delete: set[str] = set()
        self.old_folders: set[str] = set()  # Removed only if they end up empty.
        self.new_folders: dict[str, str | None] = {}  # Each with the folder whose mode it gets.
        self.put: dict[str, str] = {}  # Each with the file to copy there.
        self.renamed: dict[str, str] = {}  # By `KEEP_BOTH`.
        self.found: set[str] = set()  # Not ours, but they have the new version's bytes.
        self.edited: list[str] = []  # They stay as the user has them.
        self.abandoned: list[str] = []  # Edited, and not in the new version.
        self.to_fetch: set[Artifact] = set()  # A needed file of theirs is nowhere on disk.

        self._scan, self._installed, self._wanted = scan, installed, wanted
        self._on_conflict, self._is_repair, self._backup = on_conflict, is_repair, backup
        self._own = installed.own_states()
        self._conflicts: list[str] = []
        for path in self._own.keys() - wanted.keys():
            self._drop(path)
        for path, file in wanted.items():
            if file.state.is_folder:
                self._need_folder(path)
            else:
                self._need_file(path)
        if self._conflicts:
            first, *others = self._conflicts
            more = f" ({len(others)} more are in the way too)" if others else ""
            message = f"{scan.root}/{first}{more}. The release was left as it was"
            raise PermanentError("FILE_EXISTS", message)

    @property
    def paths(self) -> Sequence[str]:
        return (*self.delete, *self.old_folders, *self.new_folders, *self.put)

    def _is_ours(self, path: str) -> bool:
        return any(self._scan.holds(path, state) for state in self._own.get(path, ()))

    def _drop(self, path: str) -> None:
        stamp, installed = self._scan.stamps.get(path), self._installed
        if stamp != FOLDER and (path in installed.found or path in installed.shared):
            return
        if self._is_ours(path):
            (self.old_folders if stamp == FOLDER else self.delete).add(path)
        elif stamp is not None and (path in installed.files or path in installed.saved):
            self.abandoned.append(path)

    def _need_folder(self, path: str) -> None:
        stamp = self._scan.stamps.get(path)
        if stamp == FOLDER:
            return
        if self._is_ours(path):
            self.delete.add(path)
        elif stamp is not None:
            what = "link" if os.path.islink(self._scan.root / path) else "file"
            self._conflicts.append(f"{path} is a {what} where a folder is needed; move it away")
        self.new_folders[path] = self._copy_of(path)

    def _need_file(self, path: str) -> None:
        stamp, new = self._scan.stamps.get(path), self._wanted[path]
        old = self._installed.files.get(path)
        # After a restore, only the record of saved files may know what was installed here.
        old_states = [old.state] if old else self._installed.saved.get(path, ())
        may_overwrite = self._on_conflict is OnConflict.OVERWRITE or (
            self._is_repair and old_states
        )
        if self._scan.holds(path, new.state, thorough=self._is_repair):
            if path not in self._own:
                self.found.add(path)
            if self._differs_in_execute_bit(path):
                self._put(path, at=path)
        elif stamp == FOLDER:
            if not self._ends_up_empty(path):
                self._conflicts.append(f"{path} is a folder where a file is needed; move it away")
            self.old_folders.add(path)
            self._put(path, at=path)
        elif stamp is None or may_overwrite or self._is_ours(path):
            self._put(path, at=path)
        elif any(state.digest == new.state.digest for state in old_states):
            self.edited.append(path)
        elif self._on_conflict is OnConflict.KEEP_BOTH:
            self._put_beside(path)
        else:
            how = "was edited, and the new version changes it"
            how = how if old_states else "is not the release's"
            self._conflicts.append(f"{path} {how}; move it away, or overwrite it")

    def _differs_in_execute_bit(self, path: str) -> bool:
        if (copy := self._copy_of(path)) is None:
            return False
        return bool((os.lstat(copy).st_mode ^ os.lstat(self._scan.root / path).st_mode) & 0o100)

    def _ends_up_empty(self, folder: str) -> bool:
        inside = (path for path in self._scan.stamps if folder in parents_of(path))
        return all(path in self.delete or path in self.old_folders for path in inside)

    def _put_beside(self, path: str) -> None:
        folder, name = os.path.split(path)
        state = self._wanted[path].state
        for other in (os.path.join(folder, numbered) for numbered in numbered_names(name)):
            is_free = other not in self._scan.stamps or other in self.delete
            if other not in self._wanted and (is_free or self._scan.holds(other, state)):
                self.renamed[path] = other
                self.delete.discard(other)
                self._put(path, at=other)
                return

    def _put(self, path: str, at: str) -> None:
        if copy := self._copy_of(path):
            self.put[at] = copy
        else:
            self.to_fetch.add(self._wanted[path].artifact)

    def _copy_of(self, path: str) -> str | None:
        """An intact copy of the wanted file, among what was fetched or in the backup."""
        state, artifact = self._wanted[path]
        places = ((artifact.held_in, artifact.held_as.get(path, path)), (self._backup, path))
        copies = (os.path.join(folder, name) for folder, name in places if folder)
        return next((copy for copy in copies if is_unchanged(copy, state, thorough=False)), None)

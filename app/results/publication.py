"""Makes one source's files visible by rename, and records them.

Publishing has two steps. `add_file`, `add_tree` and `prepare` do the slow part: hashing, copying
across file systems and comparing with what is already there. `apply` only renames, so it can run in
the transaction that completes the job. After a crash, both steps are safe to repeat.
"""

import errno
import os
import stat
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from sqlalchemy import Connection

from app.core.db import Database
from app.core.errors import PermanentError, Snooze
from app.core.hashing import XXH3
from app.results import intents, record
from app.results.deleting import deletable, unlink_all
from app.results.policy import FileState, OnConflict, is_unchanged, state_of
from app.results.publish import (
    ABSENT,
    FOLDER,
    Check,
    can_rename,
    conflict,
    copy_file,
    fingerprint,
    flush_folders,
    is_real_dir,
    make_writable,
    numbered_names,
    take_group,
    writable,
)
from app.results.record import Saved, Source


@dataclass
class Publication:
    db: Database
    source: Source
    staging: Callable[[], Path]  # Gives a folder on the destination's file system.
    # Lists what is about to be renamed, so that a crash cannot turn our file into a found one.
    intent_file: str
    on_conflict: OnConflict = OnConflict.FAIL
    is_update: bool = False  # The source's own unchanged files may be replaced.
    check: Check = lambda: None  # Called during slow steps; raises to stop them.
    algorithm: str = XXH3
    # Whether ours wins over a different file that related work put there. None for anyone else's.
    outranks: Callable[[Path], bool | None] = lambda path: None

    states: dict[str, FileState] = field(default_factory=dict)  # Of the source's files, by path.
    renamed: dict[Path, Path] = field(default_factory=dict)  # By `KEEP_BOTH`.

    _there: set[str] = field(default_factory=set)  # Paths that need no change.
    _found: set[str] = field(default_factory=set)  # Those of them that are not ours.
    _deleted: list[str] = field(default_factory=list)
    _replaced: dict[str, str] = field(default_factory=dict)  # With the stamps that were seen.
    _moves: deque[tuple[Path, Path]] = field(default_factory=deque)
    _read_only: list[Path] = field(default_factory=list)
    _outdated: list[str] = field(default_factory=list)

    @property
    def steps_left(self) -> int:
        return len(self._moves) + len(self._outdated)

    def add_file(self, staged: Path, destination: Path, state: FileState | None = None) -> Path:
        """Return where the file will be."""
        state = state or state_of(staged, self.check, self.algorithm)
        if place := self._place(staged, destination, state):
            if not can_rename(staged, place):
                copy = self.staging() / f"copy-{len(self._moves)}"
                copy_file(staged, copy, self.check)
                staged = copy
                self.states[str(place)] = state._replace(stamp=fingerprint(copy))
            self._plan_move(staged, place)
        return self.renamed.get(destination, destination)

    def add_tree(self, staged: Path, destination: Path, states: Mapping[str, FileState]) -> None:
        """Merge a staged folder into one that others may share. `states` has its relative paths."""
        self.states[str(destination)] = FileState(FOLDER)
        self.states |= {f"{destination}/{path}": state for path, state in states.items()}
        self._add_folder(staged, destination)

    def delete_outdated(self, below: Path) -> None:
        """Also take away what only the source's earlier version had."""
        if self._earlier and self._replaces_own:
            with self.db.engine.connect() as connection:
                before = record.current_files(connection, self._earlier)
                inside = (file for file in before if file.path.startswith(f"{below}/"))
                gone = [file for file in inside if file.path not in self.states]
                doomed = deletable(connection, gone, {self._earlier.id}, self.check)
            self._outdated = [file.path for file in doomed]

    def prepare(self) -> None:
        new = (state for path, state in self.states.items() if path not in self._there)
        ours = {state.stamp: state.digest for state in new if not state.is_folder}
        if self._moves:
            intents.add(self.intent_file, ours)

    def apply(
        self, most: int | None = None, flush: Callable[[set[Path]], None] = flush_folders
    ) -> None:
        """Rename the files into place, or only the next `most` of them."""
        count = len(self._moves) if most is None else min(most, len(self._moves))
        moves = [self._moves.popleft() for _ in range(count)]
        changed_folders = {_make_parent(destination) for _, destination in moves}
        with writable(self._read_only):
            for staged, destination in moves:
                self._move(staged, destination)
        if not self._moves:
            unlink_all(self._outdated[:most])
            self._deleted += self._outdated[:most]
            del self._outdated[:most]
        flush({folder for folders in changed_folders for folder in folders})

    @cached_property
    def _earlier(self) -> Source | None:
        with self.db.engine.connect() as connection:
            return record.find_source(connection, self.source.key, self.source.folder)

    @cached_property
    def _intended(self) -> dict[str, str | None]:
        return intents.read(self.intent_file)

    @property
    def _replaces_own(self) -> bool:
        return self.is_update and self.on_conflict is not OnConflict.KEEP_BOTH

    def _rows_at(self, path: Path) -> list[Saved]:
        with self.db.engine.connect() as connection:
            return record.rows_at(connection, [str(path)])[str(path)]

    def _add_folder(self, staged: Path, destination: Path) -> None:
        if not os.path.lexists(destination):
            return self._plan_move(staged, destination)
        if not destination.is_dir():
            raise conflict(destination, "a file where a folder is needed")
        self._keep(destination, FileState(FOLDER))
        mode = make_writable(staged)
        if not mode & stat.S_IWUSR and mode == stat.S_IMODE(destination.stat().st_mode):
            self._read_only.append(destination)  # As an archive made it, not the user.
        for name in os.listdir(staged):
            self.check()
            entry, existing = staged / name, destination / name
            if not is_real_dir(entry):
                if place := self._place(entry, existing, self.states.pop(str(existing))):
                    self._plan_move(entry, place)
            elif existing.is_symlink():
                # Following it could lead out of the target.
                raise conflict(existing, "a link where a folder is needed")
            else:
                self._add_folder(entry, existing)
        return None

    def _plan_move(self, staged: Path, destination: Path) -> None:
        take_group(staged, destination.parent)
        self._moves.append((staged, destination))

    def _place(self, staged: Path, destination: Path, state: FileState) -> Path | None:
        """Where the file is to be moved; None if it is there already, or gives way."""
        seen = fingerprint(destination)
        if seen != ABSENT:
            if staged == destination or is_unchanged(destination, state, self.check):
                self._keep(destination, state._replace(stamp=seen))
                return None
            wins = None if seen == FOLDER else self._wins(destination)
            if wins is None:
                return self._beside(staged, destination, state)
            if not wins:
                return None
            self._replaced[str(destination)] = seen
        self.states[str(destination)] = state
        return destination

    def _keep(self, path: Path, state: FileState) -> None:
        """The path has the right content. Finding that never demotes a file that is ours."""
        self.states[str(path)] = state
        self._there.add(str(path))
        if state.stamp not in self._intended and not any(r.is_ours for r in self._rows_at(path)):
            self._found.add(str(path))

    def _wins(self, path: Path) -> bool | None:
        """True to replace the different file at `path`, False to leave it, None for a conflict."""
        if (rank := self.outranks(path)) is not None:
            return rank
        if self.on_conflict is OnConflict.OVERWRITE:
            return True
        own: list[FileState] = []
        if (stamp := fingerprint(path)) in self._intended:
            own.append(FileState(stamp, self._intended[stamp]))
        if self._replaces_own and self._earlier:
            rows = self._rows_at(path)
            own += (r.state for r in rows if r.source_id == self._earlier.id and r.is_current)
        return any(is_unchanged(path, state, self.check) for state in own) or None

    def _beside(self, staged: Path, destination: Path, state: FileState) -> Path | None:
        if self.on_conflict is not OnConflict.KEEP_BOTH:
            if is_real_dir(destination):
                raise conflict(destination, "a folder where a file is needed")
            raise in_the_way(destination)
        self.renamed[destination] = other = next(
            other
            for other in map(destination.with_name, numbered_names(destination.name))
            # The same archive may bring a file of that name.
            if not os.path.lexists(staged.with_name(other.name))
            and (not os.path.lexists(other) or is_unchanged(other, state, self.check))
        )
        return self._place(staged, other, state)

    def _move(self, staged: Path, destination: Path) -> None:
        if is_real_dir(staged):
            is_moved = _move_new_folder(staged, destination)
        elif seen := self._replaced.get(str(destination)):
            if is_moved := fingerprint(destination) == seen:
                os.replace(staged, destination)
        else:
            is_moved = _move_new_file(staged, destination)
        if not is_moved:
            # The next attempt's plan will know whose it is.
            raise Snooze("FILE_EXISTS", f"{destination} changed while it was being saved", 0)


def record_publications(
    connection: Connection, applied: Sequence[Publication]
) -> list[Source | None]:
    """After `apply`. Return what was recorded of each one's source before."""
    if len({each.source.identity for each in applied}) < len(applied):
        # Two share a source, so the second must see the first one's row.
        return [record_publications(connection, [each])[0] for each in applied]
    changed: list[str] = []
    for each in applied:
        each.source.file_count = len(each.states)
        changed += [*(each.states.keys() - each._there), *each._deleted]
    record.drop_paths(connection, changed)
    before = record.store_sources(connection, [each.source for each in applied])
    for each, earlier in zip(applied, before, strict=True):
        if earlier:
            record.retire_files(connection, each.source, but=list(each.states))
    rows = (record.file_rows(p.source, p.states, p._found, p.db.now()) for p in applied)
    record.insert_files(connection, chain.from_iterable(rows))
    return before


def in_the_way(path: Path) -> PermanentError:
    message = f"{path} already exists and is different; move it away, overwrite it, or keep both"
    return PermanentError("FILE_EXISTS", message)


def _make_parent(path: Path) -> Iterable[Path]:
    """Return the folders whose entries change when the path is created."""
    changed = [path.parent]
    while not changed[-1].is_dir():
        changed.append(changed[-1].parent)
    if len(changed) > 1:
        path.parent.mkdir(parents=True, exist_ok=True)
    return tuple(changed)


def _move_new_folder(staged: Path, destination: Path) -> bool:
    mode = make_writable(staged)  # Moving a folder rewrites its ".." entry.
    try:
        os.rename(staged, destination)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
            return False
        raise
    destination.chmod(mode)
    return True


def _move_new_file(staged: Path, destination: Path) -> bool:
    """Unlike a rename, a link refuses a name that was taken since the plan was made."""
    try:
        os.link(staged, destination, follow_symlinks=False)
    except (OSError, NotImplementedError):
        if os.path.lexists(destination):
            return False
        os.rename(staged, destination)  # This file system has no hard links.
    return True

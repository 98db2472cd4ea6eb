"""One extraction from start to finish, inside the child process."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from app.archives.budget import Budget
from app.archives.engine import Unpacking
from app.archives.engines import Attempts, StartOver
from app.archives.failures import Damaged, Truncated, VolumeMissing
from app.archives.formats import STREAMS, is_wanted_archive, sniff
from app.archives.names import NameDecoder
from app.archives.request import Extracted, ExtractRequest, Volume
from app.archives.sets import as_pieces, identify, split_into_archives
from app.archives.streams import JoinedFile
from app.archives.tree import Tree
from app.archives.volumes import (
    check_complete,
    group_volumes,
    join_cut_volumes,
    missing_volume,
    set_name,
    set_stem,
)
from app.core.errors import JobError, PermanentError, RetryableError

_DEEPEST_NESTING = 8  # An archive can be made to hold itself.
_MAY_BE_CUT = ("CORRUPT_ARCHIVE", "MISSING_VOLUME", "NOT_AN_ARCHIVE")
# An inner archive that we cannot open is still a file that the outer one holds.
_LEFT_PACKED = {
    "PASSWORD_REQUIRED": "it needs a password",
    "WRONG_PASSWORD": "it needs another password",
    "UNSUPPORTED_FORMAT": "nothing here can read it",
    "NOT_AN_ARCHIVE": "it is of no known format",
}


class _Method(NamedTuple):
    """How one archive was read."""

    format: str
    engine: str
    encoding: str | None


class Unpacker:
    def __init__(self, request: ExtractRequest, reserve: Callable[[int], None]) -> None:
        self._request = request
        self._budget = Budget(request, reserve)
        self._job: Unpacking | None = None

    def progress(self) -> tuple[int, int | None]:
        return self._job.progress() if self._job else (0, None)

    def run(self) -> Extracted:
        request = self._request
        if not request.volumes:
            raise PermanentError("NOT_AN_ARCHIVE", "There is no file to extract")
        tree, done = self._build_tree(request.volumes, request.destination, depth=0)
        if tree.stripped and not tree.files:
            count = request.strip_components
            message = f"Stripping {count} leading folder(s) from every name leaves no file"
            raise PermanentError("NOTHING_LEFT", message)
        formats, engines, encodings = (
            ", ".join(dict.fromkeys(filter(None, values))) for values in zip(*done, strict=True)
        )
        return Extracted(
            format=formats,
            engine=engines,
            files=tree.files,
            size=tree.size,
            encoding=encodings or None,
            encoding_guessed=bool(encodings) and not request.encoding,
            warnings=tree.warning_messages(),
        )

    def _build_tree(
        self, volumes: list[Volume], root: Path, depth: int
    ) -> tuple[Tree, list[_Method]]:
        request, budget = self._request, self._budget
        check_complete([volume.name for volume in volumes])
        volumes = self._with_cut_volumes_joined(volumes)
        archives = [(each, Attempts(request)) for each in split_into_archives(volumes)]
        before = budget.entries, budget.bytes_written
        while True:
            tree = Tree(root, budget, request.keep_links, 0 if depth else request.strip_components)
            done = []
            try:
                for each, attempts in archives:
                    done.append(self._unpack(each, attempts, tree))
                break
            except StartOver:
                pass
            except JobError as error:
                # Only its content can show that set-00.tar.gz is the start of a split file.
                is_cut = not done and len(archives) > 1 and error.code in _MAY_BE_CUT
                if not (is_cut and (pieces := as_pieces(volumes))):
                    raise
                archives = [(pieces, Attempts(request))]
            budget.entries, budget.bytes_written = before
            for path in root.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        if request.nested:
            for inner in _inner_archives(tree):
                self._unpack_inner(inner, tree, depth + 1)
        tree.finish()
        return tree, done

    def _with_cut_volumes_joined(self, volumes: list[Volume]) -> list[Volume]:
        """The readers of RAR and zip sets need each volume as one file."""
        names = [volume.name for volume in volumes]
        files = join_cut_volumes(names)
        if len(files) in (len(volumes), len(group_volumes(names))):
            return volumes
        folder = Path(tempfile.mkdtemp(dir=self._request.scratch))
        joined = [Volume(name, folder / str(number)) for number, (name, _) in enumerate(files)]
        for volume, (_, indexes) in zip(joined, files, strict=True):
            with volume.path.open("wb") as whole:
                for piece in (volumes[index].path for index in indexes):
                    self._budget.take_room(piece.stat().st_size)
                    with piece.open("rb") as reader:
                        shutil.copyfileobj(reader, whole)
        return joined

    def _unpack(self, volumes: list[Volume], attempts: Attempts, tree: Tree) -> _Method:
        names, volume_names = (
            NameDecoder(self._request.encoding),
            [volume.name for volume in volumes],
        )
        with JoinedFile([volume.path for volume in volumes]) as file:
            try:
                found = identify(file, volume_names)
                self._job = job = Unpacking(self._request, volumes, file, found, tree, names)
                engine = attempts.run(job)
            except (Damaged, VolumeMissing) as failure:
                raise _explain(failure, volume_names, file.sizes) from failure
        formats = f"tar+{found}" if job.holds_tar and found != "tar" else found.value
        return _Method(formats, engine, names.encoding_used)

    def _unpack_inner(self, volumes: list[Volume], tree: Tree, depth: int) -> None:
        name = str(volumes[0].path.relative_to(tree.root))
        if depth > _DEEPEST_NESTING:
            message = f"{name} is an archive inside more than {_DEEPEST_NESTING} others"
            raise PermanentError("LIMIT_EXCEEDED", message)
        root = Path(tempfile.mkdtemp(dir=self._request.scratch), "inner")
        root.mkdir()
        try:
            inner, done = self._build_tree(volumes, root, depth)
        except (PermanentError, RetryableError) as error:
            if error.code in _LEFT_PACKED:
                tree.warn("NESTED_LEFT_PACKED", f"{name!r} ({_LEFT_PACKED[error.code]})")
                return
            if error.code == "CORRUPT_ARCHIVE":  # The outer one is sound: no retry would help.
                raise PermanentError(error.code, f"Inside the archive, {error.message}") from None
            raise
        _put_in_place(tree, volumes, inner, is_one_file=done[0].format in STREAMS)


def _explain(failure: Damaged | VolumeMissing, names: list[str], sizes: list[int]) -> JobError:
    name = set_name(names)
    if isinstance(failure, VolumeMissing):
        return missing_volume(names, failure.position)
    problem = str(failure)
    if isinstance(failure, Truncated) and (name != names[0] or len(names) > 1):
        # Every piece but the last has the same size, so a full one is not the last.
        if len(set(sizes)) == 1:
            return missing_volume(names)
        short = next(index for index, size in enumerate(sizes) if size < max(sizes))
        problem = f"{names[short]} ends too early"
    return RetryableError("CORRUPT_ARCHIVE", f"{name} is damaged: {problem}")


def _inner_archives(tree: Tree) -> Iterator[list[Volume]]:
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


def _put_in_place(tree: Tree, volumes: list[Volume], inner: Tree, is_one_file: bool) -> None:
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
    for code, items in inner.warnings.items():
        tree.warnings[code] += items

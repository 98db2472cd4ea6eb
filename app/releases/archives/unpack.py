"""One extraction from start to finish, inside the child process."""

import shutil

from app.errors import JobError, PermanentError, RetryableError
from app.releases.archives.engine import ANY_SEVEN_ZIP, FULL_SEVEN_ZIP, LIBARCHIVE, Unpacking
from app.releases.archives.engines import ENGINES
from app.releases.archives.failures import BadPassword, Damaged, Declined, Truncated, VolumeMissing
from app.releases.archives.formats import Format
from app.releases.archives.names import Names
from app.releases.archives.request import Extracted, ExtractRequest, Volume
from app.releases.archives.sets import identify, split_into_archives
from app.releases.archives.streams import JoinedFile
from app.releases.archives.tree import Tree
from app.releases.volumes import joined_name, missing_volume


class _StartOver(Exception):
    """An engine gave up after it had begun to write."""


class Unpacker:
    def __init__(self, request: ExtractRequest) -> None:
        self._request = request
        self._job: Unpacking | None = None
        # Why an engine, by its place in ENGINES, left an archive, by its first volume.
        self._declined: dict[tuple[Volume, int], str] = {}

    def progress(self) -> tuple[int, int | None]:
        return self._job.progress() if self._job else (0, None)

    def run(self) -> Extracted:
        if not self._request.volumes:
            raise PermanentError("NOT_AN_ARCHIVE", "There is no file to extract")
        archives = split_into_archives(self._request.volumes)
        while True:
            try:
                return self._unpack_all(archives)
            except _StartOver:
                for path in self._request.destination.iterdir():
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _unpack_all(self, archives: list[list[Volume]]) -> Extracted:
        request = self._request
        tree = Tree(request.destination, request.max_bytes, request.max_entries)
        formats, engines, encodings = [], [], []
        for volumes in archives:
            names = Names(request.encoding)
            with JoinedFile([volume.path for volume in volumes]) as file:
                try:
                    found = identify(file, volumes[0].name)
                    self._job = job = Unpacking(request, volumes, file, found, tree, names)
                    engines.append(self._offer_to_engines(job))
                except (Damaged, VolumeMissing, BadPassword) as failure:
                    raise self._explain(failure, volumes, file.sizes) from failure
            formats.append(f"tar+{found}" if job.holds_tar and found != "tar" else found.value)
            encodings.append(names.encoding_used)
        tree.finish()
        encoding = _distinct(encodings) or None
        return Extracted(
            format=_distinct(formats),
            engine=_distinct(engines),
            files=tree.files,
            size=tree.size,
            encoding=encoding,
            encoding_guessed=bool(encoding) and not request.encoding,
        )

    def _offer_to_engines(self, job: Unpacking) -> str:
        first = job.volumes[0]
        for place, engine in enumerate(ENGINES):
            if job.format not in engine.formats or (first, place) in self._declined:
                continue
            entries_before = job.tree.entries
            try:
                engine.unpack(job)
            except Declined as declined:
                self._declined[first, place] = str(declined)
                if job.tree.entries > entries_before:
                    raise _StartOver from None
            else:
                return engine.name
        needs = [need for (volume, _), need in self._declined.items() if need and volume == first]
        if job.format is not Format.RAR:
            remedy = FULL_SEVEN_ZIP if len(needs) > 1 else ANY_SEVEN_ZIP
        else:
            remedy = FULL_SEVEN_ZIP if needs else f"{LIBARCHIVE}, or {FULL_SEVEN_ZIP}"
        need = needs[-1] if needs else f"the {job.format.name} format"
        raise PermanentError(
            "UNSUPPORTED_FORMAT", f"{first.name} uses {need}, which nothing here can read; {remedy}"
        )

    def _explain(self, failure: Exception, volumes: list[Volume], sizes: list[int]) -> JobError:
        names = [volume.name for volume in volumes]
        name = joined_name(names[0])
        if isinstance(failure, VolumeMissing):
            return missing_volume(names, failure.position)
        if isinstance(failure, BadPassword):
            if not self._request.password:
                message = f"{name} is encrypted; give its password with --password"
                return PermanentError("PASSWORD_REQUIRED", message)
            doubt = "" if failure.certain else ", or else the archive is damaged"
            return PermanentError("WRONG_PASSWORD", f"The password for {name} is wrong{doubt}")
        problem = str(failure)
        if isinstance(failure, Truncated) and (name != names[0] or len(names) > 1):
            # Every piece but the last has the same size, so a full one is not the last.
            if len(set(sizes)) == 1:
                return missing_volume(names)
            short = next(index for index, size in enumerate(sizes) if size < max(sizes))
            problem = f"{names[short]} ends too early"
        return RetryableError("CORRUPT_ARCHIVE", f"{name} is damaged: {problem}")


def _distinct(values: list[str] | list[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, values)))

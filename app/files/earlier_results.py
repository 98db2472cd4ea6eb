"""What the record of saved files knows of a download or an archive from earlier jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from app.core.bulk import among
from app.core.errors import PermanentError
from app.files.models import Download, Options, Role
from app.files.naming import HAS_RIVAL
from app.files.results import DownloadResult
from app.jobs.models import Job
from app.results import record
from app.results.policy import OnConflict
from app.results.publish import Check
from app.results.record import Saved, Source, source_key

# What a download's source keeps of its result.
_REMEMBERED = {"size", "digest", "validators", "wanted_name"}
_DETAILS = select(Download.__table__, HAS_RIVAL).where(among(Download.job_id, bindparam("jobs")))
_COLUMNS = Download.__table__.c.keys()


@dataclass(frozen=True)
class SavedBefore:
    """A source and its current files."""

    source: Source
    files: list[Saved]

    @classmethod
    def load(cls, connection: Connection, source: Source | None) -> "SavedBefore | None":
        return cls(source, record.current_files(connection, source)) if source else None

    def is_enough_for(self, options: Options, check: Check) -> bool:
        """Whether all of its files are unchanged, and were unpacked as these options ask."""
        has_shape = options.has_shape(self.source.details.get("shape", {}))
        return has_shape and record.is_intact(self.source, self.files, check)

    def edit_in_the_way(self, options: Options, check: Check) -> PermanentError | None:
        """The error to raise at once, if saving the same bytes again would hit an edited file."""
        may_fail = options.on_conflict is OnConflict.FAIL
        if path := may_fail and record.first_edited(self.files, check):
            message = f"{path} was changed after it was saved, so nothing was fetched; move it away"
            return PermanentError("FILE_EXISTS", f"{message}, overwrite it, or keep both")
        return None


def download_key(kind: str, url: str | None, given_name: str | None) -> str:
    """`kind` is "file" for one that is saved as it is, and "part" for an archive's volume."""
    return source_key(kind, url, given_name)


def key_of(kind: str, job: Job, detail: Download) -> str:
    return download_key(kind, job.url, job.name if detail.is_named else None)


def download_source(
    kind: str, job: Job, detail: Download, name: str, result: DownloadResult, **more: Any
) -> Source:
    details = result.model_dump(include=_REMEMBERED, exclude_unset=True)
    details["checksums"] = stated_checksums(detail, result.wanted_name or name)
    key, folder = key_of(kind, job, detail), job.target_directory or ""
    title, show = detail.options.get("title"), detail.options.get("show")
    return Source(key, folder, name, job.url, title, show, details | more)


def remembered_result(source: Source) -> DownloadResult:
    return DownloadResult(**source.details, changed=False)  # It ignores the other details.


def wanted_name(source: Source) -> str:
    """The name that it would have had if no other file had taken it."""
    return str(source.details.get("wanted_name", source.name))


def stated_checksums(detail: Download, name: str) -> dict[str, str]:
    return detail.checksums or (detail.sums or {}).get(name, {})


def archive_of(connection: Connection, part: Source | None) -> SavedBefore | None:
    if part is None:
        return None
    archive = record.find_source(connection, part.details["archive"], part.folder)
    return SavedBefore.load(connection, archive)


class Known(NamedTuple):
    """What the database says of a download before it starts."""

    detail: Download
    has_rival: bool  # Another download of its submission wants the same name.
    earlier: Source | None  # This URL's record.
    saved: SavedBefore | None  # What was saved from it: the file, or its archive's files.


def look_up(connection: Connection, jobs: Sequence[Job]) -> dict[str, Known]:
    known = {}
    for *row, has_rival in connection.execute(_DETAILS, {"jobs": [job.id for job in jobs]}):
        detail = Download()
        vars(detail).update(zip(_COLUMNS, row, strict=True))  # With no changes to track.
        known[detail.job_id] = Known(detail, has_rival, None, None)
    wanted = {job.id: _identities(job, known[job.id].detail) for job in jobs if job.id in known}
    recorded = record.sources_by_identity(connection, chain.from_iterable(wanted.values()))
    for job_id, (detail, has_rival, _, _) in known.items():
        sources = [recorded[each] for each in wanted[job_id] if each in recorded]
        known[job_id] = Known(detail, has_rival, *_saved_before(connection, detail, sources))
    return known


def _identities(job: Job, detail: Download) -> list[tuple[str, str]]:
    """The sources under which this URL may be recorded, the preferred one first."""
    if job.release_id:
        return []  # The release says what is to be fetched.
    kinds = ["part", "file"] if detail.role == Role.UNDECIDED else [detail.role]
    return [(key_of(kind, job, detail), job.target_directory or "") for kind in kinds]


def _saved_before(
    connection: Connection, detail: Download, sources: Sequence[Source]
) -> tuple[Source | None, SavedBefore | None]:
    for source in sources:
        if "archive" in source.details:
            return source, archive_of(connection, source)
        if detail.role == Role.FILE or not source.details.get("is_left_packed"):
            return source, SavedBefore.load(connection, source)
    return None, None

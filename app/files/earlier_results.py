"""What the record of saved files knows of a download or an archive from earlier jobs."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.core.errors import PermanentError
from app.files.models import Download, Options
from app.files.results import DownloadResult
from app.jobs.models import Job
from app.results import record
from app.results.policy import OnConflict
from app.results.publish import Check
from app.results.record import Saved, Source, source_key

# What a download's source keeps of its result.
_REMEMBERED = {"size", "digest", "validators", "wanted_name"}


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

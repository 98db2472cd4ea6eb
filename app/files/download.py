"""The `download` job: one URL or local file, verified, then saved or held for its extraction."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from app.archives.formats import is_volume, is_wanted_archive
from app.archives.self_extractors import is_plain_self_extractor
from app.archives.volumes import archive_stem, program_stem
from app.core.errors import JobError, PermanentError, RetryableError
from app.core.hashing import SHA256, XXH3
from app.files.earlier_results import (
    download_source,
    look_up,
    remembered_result,
    stated_checksums,
    wanted_name,
)
from app.files.fetch import access_of, fetch, has_changed
from app.files.models import History, Options, Role
from app.files.naming import claim_name
from app.files.releases.receive import save_file
from app.files.results import DownloadResult
from app.files.sources import is_file_name, local_path
from app.files.sums import not_listed
from app.files.volume_sets import extraction_for
from app.files.web_pages import refuse_web_page
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running import workspace
from app.jobs.running.context import JobContext
from app.jobs.saving import Saving, confirm
from app.net.download.options import Downloaded, DownloadOptions
from app.net.download.partial import Remote
from app.net.download.versions import validators_of
from app.net.download.whole_file import verify
from app.net.limits import RateLimit
from app.results.policy import FileState, OnConflict, state_of
from app.results.publication import in_the_way
from app.results.publish import can_rename, copy_file, fingerprint
from app.results.record import Source

_WORTH_A_LOOK_AHEAD = 1024 * 1024


def run(context: JobContext) -> Outcome:
    return _Attempt(context).run()


class _Attempt:
    def __init__(self, context: JobContext) -> None:
        self.context, self.job = context, context.job
        self.detail, self.has_rival, self.earlier, self.saved = context.read_for_batch(look_up)
        self.folder = Path(self.job.target_directory or "")
        self.options = Options(**self.detail.options)
        self.history = History(**self.detail.history or {})
        self.original = local_path(self.job.url or "")
        self.digests: Mapping[str, str] = {}  # Of the file, once it is fetched.

    def run(self) -> Outcome:
        if not self.original and (settled := self._as_before() or self._already_there()):
            return settled
        result = DownloadResult()
        if self.original:
            path, name = self._verified(self.original), self.job.name
        else:
            fetched = fetch(self.context, self._download_options(), self.history)
            path, name, self.digests = fetched.path, self._name(fetched.remote), fetched.digests
            result.validators = validators_of(fetched.remote)
            self._verify_by_name(path, name)
        result.size = path.stat().st_size
        if self._is_for_extraction(path, name):
            result.digest = self._state_of(path, XXH3).digest
            result.changed = not self.earlier or self.earlier.details.get("digest") != result.digest
            return self._hold(path, name, result)
        return self._save(path, name, result)

    def _state_of(self, path: Path, algorithm: str) -> FileState:
        return state_of(path, self.context.alive, algorithm, self.digests)

    def _as_before(self) -> Outcome | None:
        """Complete or fail without a download, where the record already shows how it would end."""
        earlier, saved, options, alive = self.earlier, self.saved, self.options, self.context.alive
        if not (earlier and saved and self.history.may_stand):
            return None
        stated = stated_checksums(self.detail, wanted_name(earlier))
        if not stated.items() <= earlier.details["checksums"].items():
            return None
        is_enough = saved.is_enough_for(options, alive)
        refusal = None if is_enough else saved.edit_in_the_way(options, alive)
        asks_the_server = options.refresh or options.overwrite
        if not (is_enough or refusal) or (asks_the_server and self._has_changed(earlier)):
            return None
        if refusal:
            raise refusal
        self.context.progress(0, 0)
        result = remembered_result(earlier)
        if "archive" in earlier.details:
            return self._hold(None, earlier.name or self.job.name, result)
        output = Path(saved.files[0].path)
        result.fingerprint = fingerprint(output)
        return Outcome(
            output, result.stored(), earlier.name, partial(confirm, self.job, earlier, saved.files)
        )

    def _has_changed(self, earlier: Source) -> bool:
        context, validators = self.context, earlier.details.get("validators", {})
        try:
            return has_changed(context, self.job.url or "", access_of(context), validators)
        except JobError:
            if not context.secrets.get("mirrors"):
                raise
            return True

    def _already_there(self) -> Outcome | None:
        """A file that has the right checksum needs no download, whoever put it there."""
        job, detail, earlier = self.job, self.detail, self.earlier
        if not detail.checksums or detail.role == Role.PART or job.release_id:
            return None
        if earlier and "archive" in earlier.details:
            return None
        wanted = wanted_name(earlier) if earlier else job.name
        is_named = earlier or detail.is_named or is_file_name(wanted)
        if not (is_named and (self.folder / wanted).is_file()):
            return None
        path = self.folder / self._claim(wanted)
        try:
            verify(path, detail.checksums, detail.size, self.context)
        except (RetryableError, FileNotFoundError):
            return None
        size = path.stat().st_size
        self.context.progress(size, size)
        return self._save(path, wanted, DownloadResult(size=size))

    def _download_options(self) -> DownloadOptions:
        settings, limit = self.context.settings, self.options.limit_rate
        shared_by = self.detail.submission or self.job.trace_id
        is_part = self.detail.role == Role.PART
        return DownloadOptions(
            settings,
            self.detail.checksums or {},
            self.detail.size,
            hashes=[SHA256 if self.job.release_id and not is_part else XXH3],
            rate=RateLimit(settings, shared_by, limit) if limit else None,
            will_be_read=is_part,
            revalidate=self.options.refresh or self.options.overwrite,
            inspect=self._refuse_web_page,
            on_answer=self._refuse_if_in_the_way,
            flush_later=self.context.flush_later,
        )

    def _refuse_web_page(self, fetched: Downloaded) -> None:
        listed, is_labelled = self.history.listed, fetched.remote.content_type == "text/html"
        if listed and (not is_labelled or listed["size"] == fetched.remote.size):
            return  # A folder may hold pages under any name.
        name, is_part = self._name(fetched.remote), self.detail.role == Role.PART
        refuse_web_page(self.job.url or "", self.job.name, name, fetched, is_part)

    def _refuse_if_in_the_way(self, remote: Remote) -> None:
        """A file of another size is known to differ before any of this one is fetched."""
        may_fail = self.options.on_conflict is OnConflict.FAIL and not self.job.release_id
        if not may_fail or self.earlier or (remote.size or 0) < _WORTH_A_LOOK_AHEAD:
            return
        wanted = self._name(remote)
        if self._is_surely_a_file(wanted) and (self.folder / wanted).is_file():
            path = self.folder / self._claim(wanted)
            if path.is_file() and path.stat().st_size != remote.size:
                raise in_the_way(path)

    def _verified(self, original: Path) -> Path:
        if not original.is_file():
            raise PermanentError("NOT_FOUND", f"{original} does not exist")
        try:
            verify(original, self.detail.checksums or {}, self.detail.size, self.context)
        except RetryableError as error:
            raise PermanentError(error.code, error.message) from None  # It would read the same.
        size = original.stat().st_size
        self.context.progress(size, size)
        return original

    def _verify_by_name(self, path: Path, name: str) -> None:
        if self.detail.sums is None:
            return
        if name not in self.detail.sums:
            self.context.warn(*not_listed(name))
            return
        try:
            verify(path, self.detail.sums[name], None, self.context)
        except RetryableError:
            path.unlink()
            raise

    def _name(self, remote: Remote) -> str:
        own, is_part = self.job.name, self.detail.role == Role.PART
        if self.detail.is_named or (remote.name, remote.url_name) == (None, own):
            return own
        if archive_stem(own) or (is_part and is_file_name(own)):
            return own  # Its set was grouped by this name.
        from_urls = (name for name in (own, remote.url_name) if name and is_file_name(name))
        return remote.name or next(from_urls, own)

    def _claim(self, wanted: str) -> str:
        return claim_name(
            self.context.db, self.job, self.detail, wanted, self.has_rival, self.earlier
        )

    def _is_surely_a_file(self, name: str) -> bool:
        is_as_asked = name == self.job.name and is_file_name(name) and not self.original
        return self.detail.role == Role.FILE or (self.detail.role != Role.PART and is_as_asked)

    def _is_for_extraction(self, path: Path, name: str) -> bool:
        if self.detail.role == Role.UNDECIDED and program_stem(name) and not archive_stem(name):
            return is_plain_self_extractor(path)
        if self._is_surely_a_file(name):
            return False
        return (
            self.detail.role == Role.PART or is_volume(path, name) or is_wanted_archive(path, name)
        )

    def _save(self, path: Path, wanted: str, result: DownloadResult) -> Outcome:
        context, options = self.context, self.options
        name = self._claim(wanted)
        output = self.folder / name
        if name != wanted:
            result.wanted_name = wanted
            context.warn("RENAMED", f"Another file of this submission is {wanted}; this is {name}")
        if self.original and not self.job.release_id and output.exists() and output.samefile(path):
            path = output
        elif self.original:
            context.reserve(self.folder, result.size)
            path = context.staging / name
            copy_file(self.original, path, context.alive)
        elif result.size > _WORTH_A_LOOK_AHEAD and not can_rename(path, output):
            context.reserve(self.folder, result.size)
        if self.job.release_id:
            return save_file(context, path, self._state_of(path, SHA256), output, options, result)
        self._refuse_empty_answer(result.size)
        more: dict[str, Any] = {"is_left_packed": True} if self.detail.role == Role.FILE else {}
        if self.history.listed:
            more["listed"] = self.history.listed
        source = download_source("file", self.job, self.detail, name, result, **more)
        # A follow's check has asked the server already, and then nothing may stand.
        is_update = options.refresh or not self.history.may_stand
        saving = Saving(context, source, options.on_conflict, is_update)
        output = saving.add_file(path, output, self._state_of(path, XXH3))
        result.fingerprint, result.changed = saving.states[str(output)].stamp, saving.steps_left > 0
        saving.prepare()
        return Outcome(output, result.stored(), name, saving=saving)

    def _refuse_empty_answer(self, size: int) -> None:
        """A server that is rewriting a file may briefly serve it empty."""
        is_meant = self.options.overwrite or self.detail.checksums or self.original
        is_listed_so = self.history.listed and self.history.listed["size"] == 0
        if size or is_meant or is_listed_so or self.saved is None:
            return
        if any(file.state.size and os.path.exists(file.path) for file in self.saved.files):
            workspace.remove_partial_files(self.job)
            message = f"{self.job.name} is now empty on the server, so the saved copy was kept"
            raise RetryableError("EMPTY_ANSWER", f"{message}; overwrite it if that is meant")

    def _hold(self, path: Path | None, name: str, result: DownloadResult) -> Outcome:
        """A local part is read where it lies, and so is never copied or deleted."""
        output = path and (self.original or workspace.kept_dir(self.job) / name)

        def keep(session: Session) -> None:
            if path and output and not self.original:
                output.parent.mkdir(parents=True, exist_ok=True)
                os.replace(path, output)

        result.held = True
        if self.detail.role == Role.PART:
            return Outcome(output, result.stored(), name, keep)
        stem = archive_stem(name) or program_stem(name)
        if stem is None:
            is_crowded = self.options.keep_in or self.original  # By the archive itself.
            wanted = f"{name}-files" if is_crowded else name
            stem = self._claim(wanted)

        def find_extraction(batch: Batch) -> Job:
            extraction = extraction_for(batch, self.job, self.context.secrets, stem)
            result.next_job_id = extraction.id
            batch.session.get_one(Job, self.job.seq).result = result.stored()
            return extraction

        return Outcome(output, result.stored(), name, keep, find_extraction)

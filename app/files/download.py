"""The `download` job: one URL or local file, verified, then saved or held for its extraction."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.archives.formats import is_wanted_archive
from app.archives.self_extractors import is_plain_self_extractor
from app.archives.volumes import archive_stem, program_stem
from app.core.errors import JobError, PermanentError, RetryableError
from app.files.earlier_results import digest_of, edited, is_untouched, refuse_edited_tree
from app.files.fetch import access_of, fetch, has_changed
from app.files.models import Download, Extract, History, Options, Role
from app.files.naming import HAS_RIVAL, claim_name
from app.files.releases.receive import save_file
from app.files.sources import is_file_name, local_path
from app.files.sums import not_listed
from app.files.volume_sets import extraction_for, is_volume
from app.files.web_pages import refuse_web_page
from app.jobs.batch import Batch
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running import workspace
from app.jobs.running.context import JobContext
from app.net.download.partial import Remote
from app.net.download.versions import validators_of
from app.net.download.whole_file import Downloaded, DownloadOptions, verify
from app.net.limits import RateLimit
from app.results.publish import Publication, can_rename, copy_file, fingerprint

_DETAIL = select(Download.__table__, HAS_RIVAL).where(Download.job_id == bindparam("job"))
_COLUMNS = Download.__table__.c.keys()
_WORTH_A_LOOK_AHEAD = 1024 * 1024


def run(context: JobContext) -> Outcome:
    return _Attempt(context).run()


class _Attempt:
    def __init__(self, context: JobContext) -> None:
        self.context, self.job = context, context.job
        with context.db.engine.connect() as connection:
            *row, self.has_rival = connection.execute(_DETAIL, {"job": self.job.id}).one()
        self.detail = Download()
        vars(self.detail).update(zip(_COLUMNS, row, strict=True))  # With no changes to track.
        self.options = Options(**self.detail.options)
        self.history = History(**self.detail.history or {})
        self.folder = Path(self.job.target_directory or "")
        self.original = local_path(self.job.url or "")
        self.is_ours = is_untouched(self.history)  # The file that an earlier job saved.
        self.may_fail_early = not (
            self.options.overwrite or self.options.keep_both or self.job.release_id
        )

    def run(self) -> Outcome:
        if settled := self._without_fetching():
            return settled
        result: dict[str, Any] = {}
        if self.original:
            path, name = self._verified(self.original), self.job.name
        else:
            fetched = fetch(self.context, self._download_options(), self.history)
            path, name = fetched.path, self._name(fetched.remote)
            result = {"validators": validators_of(fetched.remote)}
            self._verify_by_name(path, name)
        size = path.stat().st_size
        result |= {"size": size, "digest": digest_of(path, size)}
        if self._is_for_extraction(path, name):
            is_same = result["digest"] and result["digest"] == self.history.result.get("digest")
            return self._hold(
                path, name, result | {"changed": not (is_same and self.history.may_stand)}
            )
        return self._save(path, name, result)

    def _without_fetching(self) -> Outcome | None:
        history, job = self.history, self.job
        if self.may_fail_early:
            self._refuse_if_edited()
        if self.original:
            return None
        if history.may_stand and (history.extraction or self.is_ours) and not self._has_changed():
            result = history.result | {"changed": False}
            self.context.progress(0, 0)
            if history.extraction:
                return self._hold(None, history.name or job.name, result)
            result["fingerprint"] = fingerprint(history.output or "")
            return Outcome(Path(history.output or ""), result, history.name)
        return self._already_there()

    def _refuse_if_edited(self) -> None:
        if self.is_ours is False and not self.detail.checksums:
            raise edited(self.history.output or "")
        if self.history.extraction:
            earlier = select(Job.output, Extract.published).join_from(Job, Extract)
            with self.context.db.read() as session:
                found = session.execute(earlier.where(Job.id == self.history.extraction)).all()
            for folder, published in found:
                refuse_edited_tree(folder or "", published)

    def _has_changed(self) -> bool:
        context, validators = self.context, self.history.result.get("validators", {})
        try:
            return has_changed(context, self.job.url or "", access_of(context), validators)
        except JobError:
            if not context.secrets.get("mirrors"):
                raise
            return True

    def _already_there(self) -> Outcome | None:
        """A file that has the right checksum needs no download, whoever put it there."""
        job, detail = self.job, self.detail
        wanted = self.history.result.get("wanted_name") or self.history.name or job.name
        is_named = detail.is_named or is_file_name(wanted) or self.history.output
        if not (detail.checksums and is_named) or detail.role == Role.PART or job.release_id:
            return None
        if self.history.extraction or not (self.folder / wanted).is_file():
            return None
        name = self._claim(wanted)
        with suppress(RetryableError, FileNotFoundError):
            verify(self.folder / name, detail.checksums, detail.size, self.context)
            size = (self.folder / name).stat().st_size
            self.context.progress(size, size)
            result = {"size": size, "fingerprint": fingerprint(self.folder / name)}
            renamed = {"wanted_name": wanted} if name != wanted else {}
            return Outcome(self.folder / name, result | renamed | {"changed": False}, name)
        if self.is_ours is False and self.may_fail_early:
            raise edited(self.history.output or "")
        return None

    def _download_options(self) -> DownloadOptions:
        settings, limit = self.context.settings, self.options.limit_rate
        shared_by = self.detail.submission or self.job.trace_id
        return DownloadOptions(
            settings,
            self.detail.checksums or {},
            self.detail.size,
            RateLimit(settings.home / "locks" / f"rate-{shared_by}", limit) if limit else None,
            revalidate=self.options.refresh or self.options.overwrite,
            inspect=self._refuse_web_page,
            on_answer=self._refuse_if_in_the_way,
        )

    def _refuse_web_page(self, fetched: Downloaded) -> None:
        name = self._name(fetched.remote)
        is_part = self.detail.role == Role.PART or archive_stem(name) is not None
        refuse_web_page(self.job.url or "", self.job.name, name, fetched, is_part)

    def _refuse_if_in_the_way(self, remote: Remote) -> None:
        """A file of another size is known to differ before any of this one is fetched."""
        if not self.may_fail_early or self.is_ours or (remote.size or 0) < _WORTH_A_LOOK_AHEAD:
            return
        wanted = self._name(remote)
        if self._is_surely_a_file(wanted) and (self.folder / wanted).is_file():
            path = self.folder / self._claim(wanted)
            if path.is_file() and path.stat().st_size != remote.size:
                message = f"{path} already exists and is different; move it away"
                raise PermanentError("FILE_EXISTS", f"{message}, overwrite it, or keep both")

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
        if self.detail.is_named or archive_stem(own) or (is_part and is_file_name(own)):
            return own  # Its set was grouped by this name.
        from_urls = (name for name in (own, remote.url_name) if name and is_file_name(name))
        return remote.name or next(from_urls, own)

    def _claim(self, wanted: str) -> str:
        return claim_name(self.context.db, self.job, self.detail, wanted, self.has_rival)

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

    def _save(self, path: Path, wanted: str, result: dict[str, Any]) -> Outcome:
        context, options = self.context, self.options
        name = self._claim(wanted)
        output = self.folder / name
        if name != wanted:
            result["wanted_name"] = wanted
            context.warn("RENAMED", f"Another file of this submission is {wanted}; this is {name}")
        if self.original and not self.job.release_id and output.exists() and output.samefile(path):
            return Outcome(output, result | {"fingerprint": fingerprint(output), "changed": False})
        if self.original or (result["size"] > _WORTH_A_LOOK_AHEAD and not can_rename(path, output)):
            context.reserve(self.folder, result["size"])
        if self.original:
            path = context.staging / name
            copy_file(self.original, path, context.alive)
        if self.job.release_id:
            return save_file(context, path, output, options, result)
        is_update = bool(self.is_ours) and str(output) == self.history.output
        replaces = options.overwrite or (is_update and not options.keep_both)
        publication = Publication(replaces, context.alive, options.keep_both)
        stamp = publication.plan_file(path, output, lambda: context.staging)
        output = publication.renamed.get(output, output)
        result |= {"fingerprint": stamp, "changed": stamp != fingerprint(output)}
        return Outcome(output, result, name, lambda session: publication.apply())

    def _hold(self, path: Path | None, name: str, result: dict[str, Any]) -> Outcome:
        """A local part is read where it lies, and so is never copied or deleted."""
        output = path and (self.original or workspace.kept_dir(self.job) / name)

        def keep(session: Session) -> None:
            if path and output and not self.original:
                output.parent.mkdir(exist_ok=True)
                os.replace(path, output)

        result = result | {"held": True}
        if self.detail.role == Role.PART:
            return Outcome(output, result, name, keep)
        stem = archive_stem(name) or program_stem(name)
        if stem is None:
            is_crowded = self.options.keep_in or self.original  # By the archive itself.
            wanted = f"{name}-files" if is_crowded else name
            stem = self._claim(wanted)

        def find_extraction(batch: Batch) -> Job:
            extraction = extraction_for(batch, self.job, self.context.secrets, stem)
            part = batch.session.get_one(Job, self.job.seq)
            part.result = result | {"next_job_id": extraction.id}
            return extraction

        return Outcome(output, result, name, keep, find_extraction)

"""The `folder` job: lists a folder, queues a download for each changed file, and waits for them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from sqlalchemy import delete, select, update

from app.core.bulk import among, chunks, insert_many
from app.core.errors import PermanentError
from app.core.textfiles import MAX_TEXT_BYTES, decode, read_text
from app.core.urls import parse_http_url, without_query
from app.files.earlier_results import download_key
from app.files.fetch import access_of, client_for
from app.files.folders.kind import Copy, FolderResult, copy_id, downloads_of, saved_sources
from app.files.folders.listing import ListedFile, Listing
from app.files.models import Download, Listed, Role
from app.files.plan import DownloadSpec, PlannedItem
from app.files.sources import Source, local_path
from app.files.submit import submit_items
from app.files.sums import Sums, parse_sums
from app.jobs.awaiting import Awaiting
from app.jobs.batch import Batch, Terms, commit
from app.jobs.models import Child, Job, Status
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import lock_held
from app.jobs.store import sharing_the_lock
from app.net.download.versions import is_gone, is_unreplaced
from app.net.http.client import Http
from app.net.http.responses import http_date
from app.net.limits import HostSlots
from app.results import record
from app.results.deleting import delete_sources
from app.results.models import SavedSource

T = TypeVar("T")

_DATE_PRECISION_S = 60
_MOST_CONNECTIONS = 4
_NAMED_FAILURES = 3


def run(context: JobContext) -> Outcome:
    job = context.job
    if job.result:
        result = FolderResult.of(job.result)
        with context.db.read() as session:
            if downloads_of(session, job).queued == result.fetched:
                return _conclude(context, result)
        # Some downloads were pruned, so only the record of saved files knows how they ended.
    copy = Copy(**context.secrets["copy"])
    with (
        client_for(context, job.url or "", access_of(context)) as http,
        closing(Listing(context, job.url or "", copy)) as listing,
    ):
        result = _Update(context, copy, http, listing).run()
    if not result.fetched:
        return _conclude(context, result)
    with context.db.write(durable=True) as session:
        lock_held(session, job)
        found = {"result": result.stored(), "warnings": job.warnings}
        session.connection().execute(update(Job).filter_by(id=job.id), found)
    raise Awaiting(f"Fetching {result.fetched:,} files")


def _conclude(context: JobContext, result: FolderResult) -> Outcome:
    job, problems, code = context.job, list(result.failures), "LISTING_FAILED"
    lost = select(Job).join(Child, Child.child_id == Job.id).where(Child.parent_id == job.id)
    lost = lost.where(Job.status != Status.COMPLETED).order_by(Job.seq).limit(_NAMED_FAILURES)
    with context.db.read() as session:
        downloads, examples = downloads_of(session, job), session.scalars(lost).all()
    if downloads.finished < downloads.queued:
        raise Awaiting("Fetching the files that were retried")
    if examples:
        count = f"{downloads.queued - downloads.completed:,} of {downloads.queued:,}"
        named = "; ".join(f"{e.name}: {e.error_message or 'cancelled'}" for e in examples)
        problems.insert(0, f"{count} files were not saved. {named}")
        code = examples[0].error_code or "CANCELLED"
    if problems:
        raise PermanentError(code, ". ".join(problems))
    context.progress(downloads.bytes_done, downloads.bytes_done)
    result.is_quiet = bool(job.parent_id) and not downloads.queued
    return Outcome(Path(job.target_directory or ""), result.model_dump())


class _Update:
    def __init__(self, context: JobContext, copy: Copy, http: Http, listing: Listing) -> None:
        self.context, self.copy, self.http, self.listing = context, copy, http, listing
        self.job, self.db, self.copy_id = context.job, context.db, copy_id(context.job)
        self.folder = Path(self.job.target_directory or "")
        access = access_of(context)
        self.spec = DownloadSpec(self.folder, access, copy.options, self.job.trusted, unpack=False)
        self.counts = Counter[str]()

    def run(self) -> FolderResult:
        copy, listing, counts = self.copy, self.listing, self.counts
        if copy.reads_folders:
            listing.read_folders(self.http, self._sums())
        else:
            listing.read_sums(self._sums())
        if self.job.fence > 1:
            with self.db.write() as session:
                lock_held(session, self.job)
                session.execute(delete(Child).filter_by(parent_id=self.job.id))
        if copy.delete:  # First, since a withdrawn file may have the name of a new folder.
            self._delete_withdrawn()
        for files in sharing_the_lock(self.context.store, listing.slices()):
            self.context.note(f"Comparing: {counts['fetched'] + counts['unchanged']:,} files")
            self._update(files)
        if counts["unlisted"]:
            message = f"{counts['unlisted']:,} files are not in the list of checksums"
            self.context.warn("NOT_VERIFIED", f"{message}, so they were not verified")
        return FolderResult(
            fetched=counts["fetched"],
            unchanged=counts["unchanged"],
            deleted=counts["deleted"],
            bytes=None if counts["unsized"] else counts["bytes"],
            failures=listing.failures,
            patterns=copy.model_dump(include={"include", "exclude"}),
        )

    def _sums(self) -> Sums:
        if (source := self.copy.sums) is None:
            return {}
        if path := local_path(source):
            return parse_sums(read_text(path, "list of checksums"), source)
        url, credentials = parse_http_url(source, ftp=True)
        access = self.spec.access.for_url(url, credentials)
        with client_for(self.context, url, access) as http, http.open(url) as response:
            response.raise_for_status()
            text = decode(response.read_all(MAX_TEXT_BYTES), errors="replace")
        return parse_sums(text, without_query(url))

    def _update(self, files: list[ListedFile]) -> None:
        keys = [download_key("file", file.url, file.path) for file in files]
        with self.db.engine.connect() as connection:
            known = {s.key: s for s in record.find_sources(connection, keys, self.folder)}
            rows = record.rows_at(connection, [f"{self.folder}/{s.name}" for s in known.values()])
            saved = {r.source_id: [r] for some in rows.values() for r in some if r.is_current}
            for elsewhere in (each for each in known.values() if each.id not in saved):
                saved[elsewhere.id] = record.current_files(connection, elsewhere)
        pairs = [(file, known.get(key)) for file, key in zip(files, keys, strict=True)]
        same = {file.url for file, source in pairs if source and self._is_as_listed(file, source)}
        doubtful = [(file, source) for file, source in pairs if source and file.url not in same]
        confirmed = list(self._those_where(self._is_unreplaced, doubtful))
        self._remember(confirmed)
        same |= {file.url for file, _ in confirmed}
        wanted, replacing = [], replace(self.spec, afresh=True)
        for file, source in pairs:
            self.counts["unlisted"] += bool(self.copy.sums) and not file.checksums
            if not (source and file.url in same):
                wanted.append((file, replacing if source else self.spec))
            elif not record.is_intact(source, saved[source.id], self.context.alive):
                wanted.append((file, self.spec))
        self.counts["unchanged"] += len(files) - len(wanted)
        self.counts["fetched"] += len(wanted)
        self.counts["bytes"] += sum(file.size or 0 for file, _ in wanted)
        self.counts["unsized"] += sum(file.size is None for file, _ in wanted)
        if wanted:
            commit(self.context.store, partial(self._queue, wanted), Terms.below(self.job))

    def _is_as_listed(self, file: ListedFile, source: record.Source) -> bool:
        """A file that was fresh when it was listed can have changed again under the same date."""
        before = source.details.get("listed", {})
        is_same = (before.get("by"), before.get("version")) == (self.copy_id, file.version)
        if not (is_same and file.version and _has_checksums(file, source)):
            return False
        if before["at"] is None:
            return True
        modified = http_date(source.details.get("validators", {}).get("modified") or "")
        return modified is not None and bool(modified + _DATE_PRECISION_S < before["at"])

    def _is_unreplaced(self, pair: tuple[ListedFile, record.Source]) -> bool:
        file, source = pair
        if file.listed_at is None or not _has_checksums(file, source):
            return False
        return is_unreplaced(self.http, file.url, source.details.get("validators", {}))

    def _remember(self, confirmed: Sequence[tuple[ListedFile, record.Source]]) -> None:
        """So that the next run need not ask the server about these files."""
        rows = [
            {"id": source.id, "details": source.details | {"listed": self._listed(file)}}
            for file, source in confirmed
            if file.version or source.details.get("listed", {}).get("by") != self.copy_id
        ]
        if rows:
            with self.db.write() as session:
                lock_held(session, self.job)
                session.execute(update(SavedSource), rows)

    def _listed(self, file: ListedFile) -> Listed:
        return Listed(by=self.copy_id, version=file.version, at=file.listed_at, size=file.size)

    def _queue(self, wanted: Sequence[tuple[ListedFile, DownloadSpec]], batch: Batch) -> None:
        session = batch.session
        lock_held(session, self.job)
        planned = [
            PlannedItem(
                [Source(file.url, file.path, file.checksums, is_named=True)], Role.FILE, spec
            )
            for file, spec in wanted
        ]
        jobs = submit_items(batch, planned)
        session.flush()
        listed = {job.id: self._listed(file) for job, (file, _) in zip(jobs, wanted, strict=True)}
        histories = select(Download.job_id, Download.history).where(among(Download.job_id, listed))
        rows = [
            {"job_id": job_id, "history": (history or {}) | {"listed": listed[job_id]}}
            for job_id, history in session.execute(histories).all()
        ]
        session.execute(update(Download), rows)
        children = [{"child_id": job_id} for job_id in listed]
        insert_many(session.connection(), Child, children, parent_id=self.job.id)

    def _delete_withdrawn(self) -> None:
        """A listing can be cut with no sign of it, so the server is also asked for each file."""
        listing = self.listing
        with self.db.engine.connect() as connection:
            sources = saved_sources(connection, self.job)
            ids = [s.id for s in sources if listing.lacks(s.url or "", s.name or "")]
        for some in chunks(ids):
            with self.db.engine.connect() as connection:
                missing = record.sources_where(connection, SavedSource.id.in_(some))
            gone = list(self._those_where(lambda s: is_gone(self.http, s.url or ""), missing))
            self.context.alive()
            self.counts["deleted"] += len(delete_sources(self.db, gone))

    def _those_where(self, ask: Callable[[T], bool], items: Sequence[T]) -> Iterator[T]:
        """Asks the server about several at once, as far as the host has connections to spare."""
        if not items:
            return
        settings, url = self.context.settings, self.job.url or ""
        host = HostSlots(settings, url)
        with ExitStack() as stack:
            slots = [slot for _ in items[:_MOST_CONNECTIONS] if (slot := host.acquire())]
            for slot in slots:
                stack.callback(slot.release)
            pool = ThreadPoolExecutor(len(slots) or 1)
            stack.callback(pool.shutdown, cancel_futures=True)
            for item, answer in zip(items, pool.map(ask, items), strict=True):
                self.context.alive()
                for slot in slots:
                    slot.keep_alive()
                if answer:
                    yield item


def _has_checksums(file: ListedFile, source: record.Source) -> bool:
    return bool(file.checksums.items() <= source.details["checksums"].items())

"""The one way in: the CLI, the web, the bot and Python callers all use this class."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError, OperationalError

from app.db import chunks
from app.errors import ConflictError, InputError, NotFoundError
from app.jobs import config, holds, queries, transitions
from app.jobs.batch import Batch, new_id
from app.jobs.dispatch import BrokerUnavailable, plan_deliveries
from app.jobs.models import LIVE, Job, Status
from app.jobs.prune import Pruned, prune
from app.jobs.status import read_status
from app.jobs.store import JobStore
from app.jobs.tidy import tidy
from app.jobs.view import EventView, JobView, StatusView
from app.runtime import doorbell
from app.runtime.connection import BrokerLink
from app.runtime.private import PrivateRuntime
from app.runtime.waiting import OnChange, Waiter, is_served
from app.runtime.wiring import Wiring
from app.settings import QUEUES, absolute
from app.units import parse_size

if TYPE_CHECKING:
    from app.releases.manifest import Manifest
    from app.releases.plan import Order, Work

log = logging.getLogger(__name__)

MAX_DOWNLOADS = 100_000
MAX_LINKS = 2000  # Media or fic links, which are checked and queued in one transaction.

PathLike = Path | str
Urls = PathLike | Iterable[PathLike]
Headers = Mapping[str, str] | Iterable[str]
JobRef = JobView | str


class Client:
    """Safe to share between threads. Submitting returns at once; `wait` sees jobs through.

    `trusted=False` marks URLs as a stranger's: http(s) only, and public addresses only.
    """

    def __init__(self, store: JobStore, wiring: Wiring) -> None:
        self.store = store
        self.settings = store.settings
        # A short-lived process saves Celery's import by leaving messages to a local reconciler.
        self.delegates_sending = False
        self._wiring = wiring
        self._link = BrokerLink(store.settings, wiring.dispatcher)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._link.close()
        self.store.db.close()

    def submit_downloads(
        self,
        urls: Urls,
        output_dir: PathLike | None = None,
        *,
        sha256: str | Sequence[str] | None = None,
        **options: Any,
    ) -> list[JobView]:
        """`sha256` has one checksum for each URL. `options` are those of `submit_release`."""
        from app.releases.plan import plan_sources
        from app.releases.sources import parse_source

        texts = _url_list(urls)
        digests = [sha256] if isinstance(sha256, str) else list(sha256 or [])
        if digests and len(digests) != len(texts):
            counts = f"{len(texts)} URL(s) and {len(digests)} checksum(s)"
            raise InputError(f"Give one sha256 for each URL, in order: there are {counts}")
        order = self._order(output_dir, **options)
        sources = [
            parse_source(text, order.trusted, digests[index] if digests else None)
            for index, text in enumerate(texts)
        ]
        return self._submit_work(plan_sources(sources, order))

    def submit_release(
        self,
        manifest: "Manifest | Mapping[str, Any] | PathLike",
        output_dir: PathLike | None = None,
        **options: Any,
    ) -> list[JobView]:
        """Options: `password`, `encoding`, `extract`, `keep`, `overwrite`, `headers`, `cookies`,
        `limit_rate` and `trusted`.
        """
        from app.releases.manifest import load_manifest
        from app.releases.plan import plan_release

        loaded = load_manifest(manifest)
        _url_list(file.url for asset in loaded.assets for file in asset.files)
        order = self._order(output_dir, **options)
        return self._submit_work(plan_release(loaded, order))

    def submit_extract(
        self,
        release_id: str,
        asset_id: str,
        job_id: str,
        archive_path: PathLike,
        target_directory: PathLike,
        download_job_ids: Iterable[JobRef] = (),
        **options: Any,
    ) -> JobView:
        """Extract `archive_path`, and the volumes beside it, once the downloads have finished."""
        from app.releases.submit import submit_extract

        order = self._order(target_directory, **options)
        order = replace(order, release_id=release_id, asset_id=asset_id)
        archive, part_ids = absolute(archive_path), _ids(download_job_ids)
        return self.submit(lambda b: [submit_extract(b, job_id, archive, part_ids, order)])[0]

    def submit_media(
        self,
        urls: Urls,
        output_dir: PathLike | None = None,
        *,
        cookies: PathLike | None = None,
        headers: Headers | None = None,
        max_height: int | None = None,
        overwrite: bool = False,
        trusted: bool = True,
    ) -> list[JobView]:
        from app.media.submit import submit_media
        from app.transfer.access import build_access

        texts, folder = _url_list(urls, MAX_LINKS), self._folder(output_dir)
        access = build_access(headers, cookies)
        return self.submit(
            lambda batch: submit_media(
                batch,
                texts,
                folder,
                access=access,
                trusted=trusted,
                overwrite=overwrite,
                max_height=max_height,
            )
        )

    def submit_fics(
        self, urls: Urls, *, refresh: bool = False, trusted: bool = True
    ) -> list[JobView]:
        from app.fics.submit import submit_fics

        texts = _url_list(urls, MAX_LINKS)
        return self.submit(lambda b: submit_fics(b, texts, trusted=trusted, refresh=refresh))

    def submit(
        self, build: Callable[[Batch], Sequence[Job]], trace_id: str | None = None
    ) -> list[JobView]:
        """Commit the jobs that `build` makes or finds, then send their messages."""
        delegated = self.delegates_sending and doorbell.is_answered(self.settings)
        dispatcher = None if delegated else self._link.dispatcher()
        for tries_left in (3, 2, 1, 0):
            try:
                with self.store.db.write(durable=True) as session:
                    batch = Batch(self.store, session, trace_id)
                    jobs = list({job.id: job for job in build(batch)}.values())
                    session.flush()
                    queued = [job.id for job in batch.queued] if dispatcher else []
                    deliveries = plan_deliveries(session, queued, batch.now)
                break
            except (IntegrityError, OperationalError) as error:
                # Another process added the same work first, or locked it in another order.
                is_race = isinstance(error, IntegrityError) or "deadlock" in str(error.orig)
                if not (is_race and tries_left):
                    raise
        if delegated:
            doorbell.ring(self.settings)
        try:
            if dispatcher and deliveries:
                dispatcher.send(deliveries)
        except BrokerUnavailable as error:
            log.info("Queued, and waiting for the broker: %s", error)
        return self._describe(jobs)

    def job(self, job: JobRef) -> JobView:
        """By its id, or the first four or more characters of it."""
        with self.store.db.read() as session:
            return self._describe([queries.find_job(session, *_ids(job))])[0]

    def jobs(
        self,
        release_id: str | None = None,
        *,
        kind: str | None = None,
        status: Status | str | None = None,
        before: str | None = None,
        limit: int | Literal["default"] | None = "default",
    ) -> list[JobView]:
        """Newest first: all of a release's jobs, or else 100. `limit=None` lists every one."""
        if kind is not None and kind not in self.store.kind_names:
            raise InputError(f"The kind must be one of {', '.join(self.store.kind_names)}")
        if status is not None and status.upper() not in Status.__members__:
            raise InputError(f"The status must be one of {', '.join(Status)}")
        if limit == "default":
            limit = 100 if release_id is None else None
        with self.store.db.read() as session:
            found = queries.list_jobs(
                session,
                kind=kind,
                status=Status(status.upper()) if status else None,
                release_id=release_id,
                before=before,
                limit=limit,
            )
        return self._describe(found)

    def history(self, job: JobRef) -> list[EventView]:
        with self.store.db.read() as session:
            return queries.history(session, queries.find_job(session, *_ids(job)).id)

    def wait(
        self,
        jobs: JobRef | Iterable[JobRef],
        timeout: float | None = None,
        *,
        on_change: OnChange | None = None,
        runtime: PrivateRuntime | None = None,
    ) -> list[JobView]:
        """Return the jobs once all have finished, or raise `TimeoutError`.

        With no service running, this starts a broker and workers and stops them afterwards.
        """
        refs = [jobs] if isinstance(jobs, JobRef) else list(jobs)
        ids = [ref.id if isinstance(ref, JobView) else self.job(ref).id for ref in refs]
        runtime = runtime or PrivateRuntime(self.settings, self._wiring.command)
        return Waiter(self.store, self._link, runtime).wait(ids, timeout, on_change)

    def is_served(self, queues: Iterable[str]) -> bool:
        """Whether jobs on these queues run without anyone calling `wait`."""
        return is_served(self.store, set(queues))

    def cancel(self, job: JobRef) -> list[JobView]:
        """Return the job, then any that were cancelled with it."""
        found = self.job(job)
        if found.status in (Status.COMPLETED, Status.FAILED):
            raise ConflictError(f"Job {found.id} has already {found.status.lower()}")
        others = [view for view in self._cancel([found.id]) if view.id != found.id]
        return [self.job(found), *others]

    def cancel_release(self, release_id: str) -> list[JobView]:
        """Cancel a release's unfinished jobs, and return all of its jobs."""
        with self.store.db.read() as session:
            ids = session.scalars(select(Job.id).where(Job.release_id == release_id)).all()
        if not ids:
            raise NotFoundError(f"There is no release {release_id[:100]!r}")
        self._cancel(ids)
        return self.jobs(release_id)

    def retry(self, job: JobRef) -> list[JobView]:
        """Run a failed, cancelled or waiting job now. Return it, then any requeued with it."""

        def requeue(batch: Batch) -> list[Job]:
            found = queries.find_job(batch.session, *_ids(job))
            if found.status is Status.COMPLETED:
                raise ConflictError(f"Job {found.id} has already completed")
            if found.status is Status.PENDING and found.next_attempt_after:
                batch.requeue(found)
            elif not found.status.is_live:
                self.store.kind(found.kind).retry(batch, found)
            return [found, *batch.queued]

        return self.submit(requeue)

    def status(self) -> StatusView:
        broker: Literal["up", "down", "none"] = "none"
        if dispatcher := self._link.dispatcher():
            try:
                dispatcher.oldest_stamp(QUEUES[0])
                broker = "up"
            except BrokerUnavailable:
                broker = "down"
        with self.store.db.read() as session:
            return read_status(session, self.store.db.now(), broker)

    def pause(self, queue: str) -> None:
        """Running jobs finish; no new one starts, on any machine, until `resume`."""
        with self.store.db.write(durable=True) as session:
            holds.pause(session, _queue(queue), self.store.db.now())

    def resume(self, queue: str) -> None:
        with self.store.db.write(durable=True) as session:
            holds.resume(session, _queue(queue), self.store.db.now())

    def prune(self, older_than: timedelta) -> Pruned:
        return prune(self.store, older_than)

    def config(self, key: str, value: str | int | None = None) -> int | None:
        """Return a config value, after setting it if `value` is given."""
        with self.store.db.write(durable=value is not None) as session:
            if value is not None:
                config.set_config(session, key, str(value))
            return config.get_config(session, key)

    def _submit_work(self, planned: Sequence["Work"]) -> list[JobView]:
        """In slices, so that a long list never keeps workers from SQLite's write lock."""
        from app.releases.submit import submit_work

        trace_id = new_id()
        return [
            job
            for some in chunks(planned)
            for job in self.submit(partial(submit_work, planned=some), trace_id)
        ]

    def _cancel(self, job_ids: Sequence[str]) -> list[JobView]:
        with self.store.db.write(durable=True) as session:
            live = [job for job in queries.load_jobs(session, job_ids) if job.status in LIVE]
            along = [o for job in live for o in self.store.kind(job.kind).cancel_with(session, job)]
            ids = dict.fromkeys(job.id for job in (*live, *along))
            cancelled = [
                job for id_ in ids if (job := transitions.cancel(self.store, session, id_))
            ]
        for job in cancelled:
            tidy(self.store, job)
        return self._describe(cancelled)

    def _describe(self, jobs: Sequence[Job]) -> list[JobView]:
        with self.store.db.read() as session:
            return queries.describe(session, jobs, self.store.db.now())

    def _folder(self, output_dir: PathLike | None) -> Path:
        from app.transfer.publish import check_writable

        folder = absolute("." if output_dir is None else output_dir)
        check_writable(folder)
        return folder

    def _order(
        self,
        output_dir: PathLike | None,
        *,
        password: str | None = None,
        encoding: str | None = None,
        extract: bool = True,
        keep: bool = False,
        overwrite: bool = False,
        headers: Headers | None = None,
        cookies: PathLike | None = None,
        limit_rate: int | str | None = None,
        trusted: bool = True,
    ) -> "Order":
        from app.releases.models import Options
        from app.releases.plan import Order
        from app.transfer.access import build_access

        folder = self._folder(output_dir)
        try:
            rate = parse_size(str(limit_rate or 0)) or None
        except ValueError as error:
            raise InputError(f"The rate limit {error}") from None
        return Order(
            folder,
            build_access(headers, cookies),
            Options(overwrite, rate, encoding, keep_in=str(folder) if keep else None),
            trusted=trusted,
            unpack=None if extract else False,
            password=password,
        )


def _url_list(urls: Urls, most: int = MAX_DOWNLOADS) -> list[str]:
    texts = [str(url) for url in ([urls] if isinstance(urls, PathLike) else urls)]
    if not texts:
        raise InputError("No URL was given")
    if len(texts) > most:
        raise InputError(f"At most {most} URLs can be submitted at once, not {len(texts)}")
    return texts


def _ids(jobs: JobRef | Iterable[JobRef]) -> list[str]:
    refs = [jobs] if isinstance(jobs, JobRef) else jobs
    return [ref.id if isinstance(ref, JobView) else str(ref).strip() for ref in refs]


def _queue(name: str) -> str:
    if name not in QUEUES:
        raise NotFoundError(f"There is no queue {name[:100]!r}; the queues are {', '.join(QUEUES)}")
    return name

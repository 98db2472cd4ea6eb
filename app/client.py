"""The one way in: the CLI, the web, the bot and Python callers all use this class."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from sqlalchemy.exc import DBAPIError

from app.core.db import chunks
from app.core.errors import InputError, NotFoundError
from app.core.textfiles import read_bytes, read_text
from app.follows import operations
from app.follows.views import FollowRef, FollowView
from app.jobs import config
from app.jobs.batch import Batch, Terms, commit
from app.jobs.command import add_command, parse_command
from app.jobs.kind import Report, kind_of
from app.jobs.lane import load
from app.jobs.limits import folders, holds, hosts
from app.jobs.models import Job, Status
from app.jobs.sending.admission import Admission
from app.jobs.sending.deliveries import BrokerUnavailable, Message
from app.jobs.steering import Steering
from app.jobs.store import JobStore
from app.jobs.submission import Submission
from app.jobs.upkeep.prune import Pruned, prune
from app.jobs.views import queries
from app.jobs.views.documents import DriveView, EventView, JobView, NoticeUrlView, StatusView
from app.jobs.views.status import read_status, why_unwritable
from app.lanes import REGISTRY, request_model
from app.net.http.cookies import parse_cookies, read_cookies
from app.net.saved_logins import LoginView, drop_login, list_logins, save_login
from app.results.listing import PAGE_SIZE, SavedFileView, list_files
from app.runtime.backups import back_up
from app.runtime.connection import BrokerLink
from app.runtime.private import PrivateRuntime
from app.runtime.waiting import OnChange, Waiter, is_served
from app.runtime.wiring import Wiring

if TYPE_CHECKING:
    from app.fics.recs.importing import ImportReport
    from app.files.releases.management import Releases
    from app.files.releases.manifest import Manifest
    from app.files.releases.views import InstalledView, RemovedView, VerifyView
    from app.jobs.request import Request


log = logging.getLogger(__name__)

T = TypeVar("T")
PathLike = Path | str
Urls = PathLike | Iterable[PathLike]
JobRef = JobView | str
# One job, whose status must fit what is asked; or many, of which those that do not are skipped.
Jobs = JobRef | Iterable[JobRef]


class Client:
    """Safe to share between threads. Submitting returns at once; `wait` sees jobs through."""

    def __init__(self, store: JobStore, wiring: Wiring) -> None:
        self.store = store
        self.settings = store.settings
        self._wiring = wiring
        self._link = BrokerLink(store.settings, wiring.dispatcher)
        self._admission = Admission(store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._link.close()
        self.store.db.close()

    def submit(self, request: "Request", *, paused: bool = False) -> list[JobView]:
        """All of the request is queued, or none of it."""
        return self.views(self.enqueue(request, paused=paused))

    def enqueue(self, request: "Request", *, paused: bool = False) -> list[JobRef]:
        """As `submit`, but most jobs of a long list are returned as ids, which saves memory."""
        terms = Terms(priority=request.priority, paused=paused)
        if folder := request.output_folder():
            folders.register(self.store, folder)
        submission = Submission(self.store, terms)
        command = None if request.exec is None else parse_command(request.exec)
        steps = request.for_storing(self.settings).steps(self.settings)
        if command:
            steps = chain(steps, [lambda batch: [add_command(batch, command, [*submission.jobs])]])
        submission.record(steps, partial(self.transact, terms=terms))
        views = self._describe([job for job in submission.jobs.values() if isinstance(job, Job)])
        described = {view.id: view for view in views}
        return [described.get(job_id, job_id) for job_id in submission.jobs]

    def submit_downloads(
        self,
        urls: Urls = (),
        output_dir: PathLike | None = None,
        *,
        sha256: str | Sequence[str] | None = None,
        **options: Any,
    ) -> list[JobView]:
        return self._submit("downloads", urls=urls, output_dir=output_dir, sha256=sha256, **options)

    def submit_release(
        self,
        manifest: "Manifest | Mapping[str, Any] | PathLike",
        output_dir: PathLike | None = None,
        **options: Any,
    ) -> list[JobView]:
        """The manifest is a document, a path, or an http(s) URL."""
        if isinstance(manifest, str) and manifest.lower().startswith(("http://", "https://")):
            return self._submit("release_url", url=manifest, output_dir=output_dir, **options)
        return self._submit("releases", manifest=manifest, output_dir=output_dir, **options)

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
        return self._submit(
            "extraction",
            release_id=release_id,
            asset_id=asset_id,
            job_id=str(job_id),
            archive_path=archive_path,
            output_dir=target_directory,
            download_job_ids=ids_of(download_job_ids),
            **options,
        )[0]

    def submit_media(
        self, urls: Urls, output_dir: PathLike | None = None, **options: Any
    ) -> list[JobView]:
        return self._submit("media", urls=urls, output_dir=output_dir, **options)

    def submit_fics(self, urls: Urls, **options: Any) -> list[JobView]:
        return self._submit("fics", urls=urls, **options)

    def follow(self, url: str, output_dir: PathLike | None = None, **options: Any) -> FollowView:
        """Only record it. `options` are `every`, `from_now`, `type` and those of its lane."""
        return operations.follow(self.store, {"url": url, "output_dir": output_dir, **options})

    def import_opml(
        self,
        opml: PathLike | None = None,
        output_dir: PathLike | None = None,
        *,
        text: str = "",
        **options: Any,
    ) -> list[FollowView]:
        """Follow every feed in an OPML file, or in its `text`, with the same options."""
        if opml is not None:
            text = read_text(Path(opml), "OPML file")
        return operations.import_opml(self.store, text, {"output_dir": output_dir, **options})

    def export_opml(self) -> str:
        return operations.export_opml(self.store)

    def pause_follow(self, follow: FollowRef) -> FollowView:
        return operations.set_paused(self.store, follow, True)

    def resume_follow(self, follow: FollowRef) -> FollowView:
        return operations.set_paused(self.store, follow, False)

    def login(
        self, site: str, cookies: PathLike | None = None, *, cookies_text: str = ""
    ) -> LoginView:
        """Keep a site's cookies, from a Netscape cookies file or its text, for that site's jobs."""
        jar = read_cookies(Path(cookies)) if cookies else parse_cookies(cookies_text, "the cookies")
        return save_login(self.store.db, site, jar)

    def logins(self) -> list[LoginView]:
        return list_logins(self.store.db)

    def logout(self, site: str) -> LoginView:
        return drop_login(self.store.db, site)

    def follows(
        self, follow: FollowRef | None = None, *, limit: int | None = None
    ) -> list[FollowView]:
        """Newest first, or only the one that is named."""
        return operations.follows(self.store, follow, limit)

    def unfollow(self, follow: FollowRef) -> FollowView:
        """Its files stay. So does the follow, for any Discord members who share it."""
        return operations.unfollow(self.store, follow)

    def check(self, follow: FollowRef | None = None, *, due: bool = False) -> list[JobView]:
        """Queue a check of one follow, or of all. `wait` then also waits for what they find."""
        return self._describe(operations.check(self.store, self.transact, follow, due))

    def files(
        self,
        folder: PathLike | None = None,
        *,
        search: str | None = None,
        before: int | None = None,
        limit: int | None = PAGE_SIZE,
    ) -> list[SavedFileView]:
        """What was saved, newest first. `before` is the last `id` of the page before."""
        return list_files(self.store.db, folder, search=search, before=before, limit=limit)

    def releases(self, output_dir: PathLike | None = None) -> "list[InstalledView]":
        """Those on record, or those of them that are below a folder."""
        return _releases(self.store).below(output_dir)

    def verify(self, release_id: str, output_dir: PathLike | None = None) -> "VerifyView":
        """Here and below, `output_dir` is needed only for an id that is in several folders."""
        return _releases(self.store).verify(release_id, output_dir)

    def repair(
        self, release_id: str, output_dir: PathLike | None = None, **options: Any
    ) -> list[JobView]:
        """Queue the job that fetches what is missing or changed again."""
        return self._submit("repair", release_id=release_id, output_dir=output_dir, **options)

    def rollback(
        self, release_id: str, output_dir: PathLike | None = None, **options: Any
    ) -> list[JobView]:
        """Queue the job that puts the previous version back."""
        return self._submit("rollback", release_id=release_id, output_dir=output_dir, **options)

    def enable(
        self,
        release_id: str,
        roots: Mapping[str, PathLike] | None = None,
        output_dir: PathLike | None = None,
    ) -> "InstalledView":
        return _releases(self.store).enable(release_id, roots or {}, output_dir)

    def disable(self, release_id: str, output_dir: PathLike | None = None) -> "InstalledView":
        return _releases(self.store).disable(release_id, output_dir)

    def remove(
        self, release_id: str, output_dir: PathLike | None = None, *, trusted: bool = True
    ) -> "RemovedView":
        return _releases(self.store).remove(release_id, output_dir, trusted=trusted)

    def import_recs(
        self, file: PathLike, *, server: int, encoding: str | None = None
    ) -> "ImportReport":
        """Add a spreadsheet or a list of links to a Discord server's library."""
        data = read_bytes(Path(file), "file of recs", load("app.fics.recs.sheets:MOST_BYTES"))
        run = load("app.fics.recs.importing:import_recs")
        report: ImportReport = run(self.store, self.transact, data, server, encoding)
        return report

    def forget_recs(self, member: int | None = None, *, server: int) -> int:
        """Erase a Discord member, or else the server. Returns how many recommendations or recs."""
        erased: int = load("app.fics.recs.erasing:erase")(self.transact, server, member)
        return erased

    def transact(self, work: Callable[[Batch], T], terms: Terms | None = None) -> T:
        """Commit what `work` does, then send the messages of the jobs that it queued."""
        with self.committed(work, terms) as (answer, messages):
            _send(messages)
        return answer

    @contextmanager
    def committed(
        self, work: Callable[[Batch], T], terms: Terms | None = None
    ) -> Iterator[tuple[T, Iterable[Message]]]:
        """Commit what `work` does, and leave the sending to the block, which no outage can fail."""
        queues: set[str] = set()

        def record(batch: Batch) -> T:
            answer = work(batch)
            queues.update(batch.queues)
            return answer

        answer = commit(self.store, record, terms)
        with self._messages(queues) as messages:
            yield answer, messages

    def job(self, job: JobRef) -> JobView:
        """By its id, or the first four or more characters of it."""
        with self.store.db.read() as session:
            return self._describe([queries.find_job(session, *ids_of(job))])[0]

    def jobs(
        self,
        release_id: str | None = None,
        *,
        kind: str | None = None,
        status: Status | str | None = None,
        group: JobRef | None = None,
        search: str | None = None,
        before: str | None = None,
        limit: int | Literal["default"] | None = "default",
    ) -> list[JobView]:
        """Newest first: all of a release's jobs, or else 100. `limit=None` lists every one."""
        if limit == "default":
            limit = 100 if release_id is None else None
        filters = {"kind": kind, "status": status, "search": search, "before": before}
        return self.views(self.job_ids(release_id=release_id, group=group, limit=limit, **filters))

    def job_ids(
        self,
        *,
        kind: str | None = None,
        status: str | None = None,
        group: JobRef | None = None,
        **filters: Any,
    ) -> Sequence[str]:
        """The ids that `jobs` would list, for `iter_views`. There is no limit by default."""
        if kind is not None and kind not in self.store.registry.kinds:
            raise InputError(f"The kind must be one of {', '.join(self.store.registry.kinds)}")
        if status is not None and status.upper() not in Status.__members__:
            raise InputError(f"The status must be one of {', '.join(Status)}")
        with self.store.db.read() as session:
            return queries.list_ids(
                session,
                kind=kind,
                status=Status(status.upper()) if status else None,
                group=(group and ids_of(group)[0]) or None,
                **filters,
            )

    def views(self, jobs: Iterable[JobRef]) -> list[JobView]:
        """The jobs with these whole ids, in order. One that is gone is left out."""
        return list(self.iter_views(jobs))

    def iter_views(self, jobs: Iterable[JobRef]) -> Iterator[JobView]:
        """As `views`, read a few hundred at a time."""
        distinct = {job.id if isinstance(job, JobView) else job: job for job in jobs}
        for ids in chunks(list(distinct)):
            views = {id_: job for id_ in ids if isinstance(job := distinct[id_], JobView)}
            with self.store.db.read() as session:
                found = queries.read_jobs(session, [id_ for id_ in ids if id_ not in views])
                views |= {v.id: v for v in queries.describe(session, found, self.store.db.now())}
            yield from (views[id_] for id_ in ids if id_ in views)

    def children(self, job: JobRef) -> list[JobView]:
        """The jobs that a completed job stands for, such as a playlist's videos."""
        return self.views(self.job(job).children)

    def report(self, job: JobView) -> Report:
        """What there is to tell a person of a completed job."""
        return kind_of(self.store, job.kind).report(job)

    def history(self, job: JobRef) -> list[EventView]:
        with self.store.db.read() as session:
            return queries.history(session, queries.find_job(session, *ids_of(job)).id)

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
        views = [ref if isinstance(ref, JobView) else self.job(ref) for ref in refs]
        runtime = runtime or PrivateRuntime(self.settings, self._wiring.command)
        finished = Waiter(self.store, self._link, runtime).wait(views, timeout, on_change)
        if self.settings.notify_urls:
            load("app.notices.sending:send_unless_served")(self.store)
        return finished

    def is_served(self, queues: Iterable[str]) -> bool:
        """Whether jobs on these queues run without anyone calling `wait`."""
        return is_served(self.store, set(queues))

    def cancel(
        self, job: Jobs | None = None, *, group: JobRef | None = None, release: str | None = None
    ) -> list[JobView]:
        """Return the job, then any cancelled with it. A failed job only loses its partial files."""
        return self.views(self.steering(job, group, release).cancel())

    def cancel_release(self, release_id: str) -> list[JobView]:
        """Cancel a release's unfinished jobs, and return all of its jobs."""
        self.steering(None, None, release_id).cancel()
        return self.jobs(release_id)

    def retry(
        self,
        job: Jobs | None = None,
        *,
        group: JobRef | None = None,
        release: str | None = None,
        priority: int | None = None,
        trusted: bool = True,
        **changes: Any,
    ) -> list[JobView]:
        """Run a failed, cancelled or waiting job now. Return it, then any requeued with it.

        `changes` are options of its request, such as `password` or `overwrite`. With
        `trusted=False` they are untrusted, and so is the job from then on.
        """
        return self.views(self.steering(job, group, release).retry(changes, priority, trusted))

    def pause(
        self, job: Jobs | None = None, *, group: JobRef | None = None, release: str | None = None
    ) -> list[JobView]:
        """A job stops and keeps its bytes. Given a queue's name, its running jobs finish."""
        if follow := self.follow_named(job):
            self.pause_follow(follow)
            return []
        if isinstance(job, str) and job in REGISTRY.queues:
            self.transact(lambda batch: holds.pause(batch.session, job, batch.now))
            return []
        return self.views(self.steering(job, group, release, or_queue=True).pause())

    def resume(
        self, job: Jobs | None = None, *, group: JobRef | None = None, release: str | None = None
    ) -> list[JobView]:
        """Undo a pause. Given the name of a host that asked us to wait, ask it again now."""
        if follow := self.follow_named(job):
            self.resume_follow(follow)
        elif isinstance(job, str) and job in REGISTRY.queues:
            self.transact(lambda batch: holds.resume(batch.session, job, batch.now))
        elif not (isinstance(job, str) and self.transact(lambda b: hosts.release(b.session, job))):
            return self.views(self.steering(job, group, release, or_queue=True).resume())
        with self._messages(REGISTRY.queues) as messages:
            _send(messages)
        return []

    def follow_named(self, name: object) -> FollowView | None:
        """The follow that `pause` and `resume` would take `name` for. A job's id comes first."""
        if isinstance(name, str):
            with suppress(NotFoundError):
                [follow] = self.follows(name)
                with suppress(NotFoundError):
                    self.job(name)
                    return None
                return follow
        return name if isinstance(name, FollowView) else None

    def priority(
        self,
        job: Jobs | None,
        priority: int,
        *,
        group: JobRef | None = None,
        release: str | None = None,
    ) -> list[JobView]:
        """Higher goes first, from the next free slot."""
        return self.views(self.steering(job, group, release).prioritise(priority))

    def forget(
        self,
        job: Jobs | None = None,
        *,
        group: JobRef | None = None,
        release: str | None = None,
        delete_files: bool = False,
        trusted: bool = True,
    ) -> list[JobView]:
        """Remove finished jobs' records and partial files, and return the jobs as they were."""
        steering = self.steering(job, group, release)
        jobs = steering.forgettable()
        if release and delete_files:  # Its files belong to its record, and not to its jobs.
            with suppress(NotFoundError):
                self.remove(release, trusted=trusted)
        views = {view.id: view for view in self._describe(jobs)}
        return [views[job_id] for job_id in steering.forget(jobs, delete_files=delete_files)]

    def status(self, *, probe: bool = False) -> StatusView:
        """`probe` also tries whether anything can be written."""
        broker: Literal["up", "down", "none"] = "none"
        if dispatcher := self._link.dispatcher():
            try:
                dispatcher.send([])
                broker = "up"
            except BrokerUnavailable:
                broker = "down"
        with self.store.db.read() as session:
            status = read_status(session, REGISTRY.queues, self.store.db.now(), broker)
        status.failing_notices.extend(url for url in self.notices() if url.error)
        status.warnings.extend(
            f"URL {url.number} of TUGLINE_NOTIFY_URLS is failing: {url.error}."
            for url in status.failing_notices
        )
        return status.model_copy(update={"unwritable": why_unwritable(self.store)} if probe else {})

    def notices(self, *, test: bool = False) -> list[NoticeUrlView]:
        """Each notice URL, with its error if it is failing. `test` sends each a notice now."""
        if not (self.settings.notify_urls or test):
            return []
        return list(load("app.notices.sending:report")(self.store, test=test))

    def drives(self) -> list[DriveView]:
        """The mount points that this machine has saved below."""
        return folders.list_drives(self.store)

    def forget_drive(self, folder: PathLike) -> Path:
        """Say that a folder is no longer on its missing drive. Returns the drive's mount point."""
        return folders.forget_drive(self.store, folder)

    def prune(self, older_than: timedelta) -> Pruned:
        return prune(self.store, older_than)

    def backup(self, file: PathLike, *, overwrite: bool = False) -> Path:
        """Copy the SQLite database whole, also while the service runs."""
        return back_up(self.settings, file, overwrite)

    def config(self, key: str, value: str | int | None = None) -> int | None:
        """Return a config value, after setting it if `value` is given."""
        known = config.find_key(REGISTRY, key)
        with self.store.db.write(durable=value is not None) as session:
            if value is not None:
                config.set_config(session, known, str(value))
            return config.get_config(session, known)

    def _submit(self, model: str, /, **fields: Any) -> list[JobView]:
        return self.submit(request_model(model).of(**fields))

    def _describe(self, jobs: Sequence[Job]) -> list[JobView]:
        with self.store.db.read() as session:
            return queries.describe(session, jobs, self.store.db.now())

    def steering(
        self, job: Jobs | None, group: JobRef | None, release: str | None, *, or_queue: bool = False
    ) -> Steering:
        """Acts as `cancel`, `retry` and the rest do, but returns ids in place of views."""
        if sum(given is not None for given in (job, group, release)) != 1:
            raise InputError("Name a job, a group or a release, and only one of them")
        with self.store.db.read() as session:
            if job is None:
                member = None if group is None else ids_of(group)[0]
                ids = queries.select_ids(session, group=member, release=release)
            elif isinstance(job, JobRef):
                try:
                    ids = [queries.find_job(session, *ids_of(job)).id]
                except NotFoundError as error:
                    queues = f", nor such a queue; the queues are {', '.join(REGISTRY.queues)}"
                    raise NotFoundError(error.message + queues * or_queue) from None
            else:
                ids = ids_of(job)
        return Steering(self.store, self.transact, ids, is_strict=isinstance(job, JobRef))

    @contextmanager
    def _messages(self, queues: Collection[str]) -> Iterator[Iterable[Message]]:
        """Those that the queues have room for. What is not sent here, a reconciler sends."""
        with suppress(BrokerUnavailable), ExitStack() as stack:
            messages: Iterable[Message] = ()
            try:
                dispatcher = self._link.dispatcher() if queues else None
                if dispatcher and (deliveries := self._admission.admit(queues)):
                    messages = stack.enter_context(dispatcher.messages(deliveries))
            except (BrokerUnavailable, DBAPIError) as error:
                log.info("Queued, and left for the reconciler to send: %s", type(error).__name__)
            yield messages


def _releases(store: JobStore) -> "Releases":
    found: Releases = load("app.files.releases.management:Releases")(store)
    return found


def _send(messages: Iterable[Message]) -> None:
    for message in messages:
        message.delay()


def ids_of(jobs: JobRef | Iterable[JobRef]) -> list[str]:
    refs = [jobs] if isinstance(jobs, JobRef) else jobs
    return [ref.id if isinstance(ref, JobView) else str(ref).strip() for ref in refs]

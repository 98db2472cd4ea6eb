"""Fetches a download's file from its URL or, failing that, from its mirrors."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import exists, select

from app.core.errors import HostBusy, JobError, PermanentError, RetryableError, Snooze
from app.core.urls import parse_http_url
from app.files.models import History
from app.files.results import DownloadResult
from app.jobs.limits.readiness import IS_READY
from app.jobs.models import Job, Status
from app.jobs.running import workspace
from app.jobs.running.context import JobContext
from app.net.download.options import Downloaded, DownloadOptions
from app.net.download.versions import Validators, is_copy, is_current, remote_of
from app.net.download.whole_file import download, verify
from app.net.http.access import Access
from app.net.http.address import rule_for
from app.net.http.client import Http
from app.net.saved_logins import JobLogins

# These come from this machine, so a mirror would fare no better.
_LOCAL_ERRORS = ("DISK_FULL", "DISK_TOO_SMALL", "FILE_EXISTS", "NO_CONNECTION")
_CONNECTION_WAIT_S = 3


def access_of(context: JobContext) -> Access:
    return Access.from_secrets(context.secrets, context.job.url)


def has_changed(context: JobContext, url: str, access: Access, validators: Validators) -> bool:
    """True also when the server gives no way to tell."""
    with client_for(context, url, access) as http:
        return not is_current(http, url, validators)


def fetch(context: JobContext, options: DownloadOptions, history: History) -> Downloaded:
    if donor := _donor(context, history):
        if donor.status is Status.FAILED:
            options = options._replace(inherit_from=_newest_attempt(donor))
        elif taken := _take_whole(context, donor, options):
            return taken
    links = list(enumerate(_links(context)))
    first = history.refetches % len(links)
    spool = workspace.spool_file(context.job) if len(links) == 1 else None
    errors: dict[int, JobError] = {}
    for index, (url, access) in [*links[first:], *links[:first]]:
        # Without a checksum, a mirror's bytes are kept apart from the others'.
        folder = workspace.workdir(context.job) if spool else context.workdir
        if index and not options.checksums:
            folder /= f"mirror-{index}"
        link = hashlib.sha256(url.encode()).hexdigest()[:16]
        own = options._replace(link=link, spool=spool, while_waiting=lambda: _make_way(context))
        try:
            with client_for(context, url, access) as http:
                return download(http, url, folder, own, context)
        except JobError as error:
            if len(links) == 1 or error.code in _LOCAL_ERRORS:
                raise
            errors[index] = error
    raise _all_failed(errors)


@contextmanager
def client_for(context: JobContext, url: str, access: Access) -> Iterator[Http]:
    settings = context.settings
    rule = rule_for(context.job.trusted, settings, access)
    limits = settings.http_timeout_s, settings.host_connections
    with (
        JobLogins(context.db, context.job.queued_at) as logins,
        Http(logins.added_to(access, url), rule, *limits, keep_cookies=logins.keep) as http,
    ):
        yield http


def _links(context: JobContext) -> Iterator[tuple[str, Access]]:
    """Headers and credentials are meant for the first URL's origin. A mirror may bring its own."""
    own, access = context.job.url or "", access_of(context)
    yield own, access
    for url, credentials in map(parse_http_url, context.secrets.get("mirrors", ())):
        yield url, access.for_url(url, credentials)


def _all_failed(errors: dict[int, JobError]) -> JobError:
    """Final only if every source's refusal is."""
    main = errors.pop(0)
    others = "; ".join(error.message for _, error in sorted(errors.items()))
    message = f"{main.message}. No mirror served it either: {others}"
    if isinstance(main, HostBusy):
        return HostBusy(main.code, message, main.delay_s)
    if all(isinstance(error, PermanentError) for error in (main, *errors.values())):
        return PermanentError(main.code, message)
    if isinstance(main, PermanentError):
        for error in errors.values():
            if isinstance(error, Snooze) and error.delay_s is not None:
                return Snooze(error.code, message, error.delay_s or None)
    return RetryableError(main.code, message)


def _make_way(context: JobContext) -> None:
    """Give up the slot, if a job for another host could use it while this one only waits."""
    job = context.job
    elsewhere = exists().where(Job.queue == job.queue, Job.host != job.host, IS_READY)
    with context.db.read() as session:
        if not session.scalar(select(elsewhere), {"now": context.db.now()}):
            return
    job.snoozes = 0  # The wait ends when other downloads do, so it is no reason to back off.
    reason = "Waiting for a free connection to this host"
    raise Snooze("NO_CONNECTION", reason, _CONNECTION_WAIT_S, to_back=True)


def _donor(context: JobContext, history: History) -> Job | None:
    if history.donor is None:
        return None
    with context.db.read() as session:
        return session.scalar(select(Job).where(Job.id == history.donor))


def _newest_attempt(job: Job) -> Path | None:
    attempts = [path for path in Path(job.work_directory).glob("*") if path.name.isdigit()]
    return max(attempts, key=lambda path: int(path.name), default=None)


def _take_whole(context: JobContext, donor: Job, options: DownloadOptions) -> Downloaded | None:
    """A volume that came in before its set's links expired."""
    held, validators = (
        Path(donor.output or ""),
        DownloadResult.model_validate(donor.result).validators or {},
    )
    with (
        suppress(JobError, OSError),
        client_for(context, context.job.url or "", access_of(context)) as http,
    ):
        verify(held, options.checksums, options.size, context)
        if options.checksums or is_copy(http, context.job.url or "", validators, held):
            path = context.workdir / "taken"
            path.unlink(missing_ok=True)
            os.link(held, path)
            size = path.stat().st_size
            context.progress(size, size)
            return Downloaded(path, replace(remote_of(validators), size=size, name=donor.name))
    return None

"""Gives a retried job what it lacked: a fresh link, a password, or permission to overwrite."""

from collections.abc import Sequence

from app.core.errors import InputError
from app.core.urls import origin
from app.files.models import Download, Extract
from app.files.plan import check_encoding
from app.files.sources import local_path, parse_source
from app.files.volume_sets import extraction_of, extraction_secrets, parts_of
from app.jobs.batch import Batch
from app.jobs.limits.hosts import host_of
from app.jobs.models import Job
from app.jobs.request import Changes
from app.net.download.checksums import combined
from app.net.http.access import Access

AMENDABLE = {
    "overwrite",
    "keep_both",
    "encoding",
    "password",
    "url",
    "headers",
    "cookies",
    "cookies_text",
}


def amend(batch: Batch, job: Job, changes: Changes) -> None:
    """The change goes to an archive's parts and its extraction alike."""
    session = batch.session
    check_encoding(changes.encoding)
    job = session.get_one(Job, job.seq)
    extraction = extraction_of(session, job) if job.kind == "download" else job
    if extraction and job.kind == "download" and not extraction.status.is_live:
        extraction = None
    downloads = parts_of(session, extraction) if extraction else [job]
    waiting = [part for part in downloads if part.status.is_live]
    for part in downloads:
        download = session.get_one(Download, part.id)
        download.options = download.options | changes.options()
    if changes.url is not None:
        _relink(batch, [job] if job.kind == "download" else waiting, changes)
        for each in (*waiting, extraction or job):
            each.trusted &= job.trusted
    passwords = {"passwords": [changes.password]} if changes.password else {}
    given_access = changes.access()
    of_parts = {}
    for part in waiting:
        before = batch.secrets(part)
        access = Access.from_secrets(before, part.url).amended_by(given_access)
        of_parts[part.id] = before | passwords | {"access": access.stored()}
        batch.set_secrets(part, of_parts[part.id])
    if extraction:
        detail = session.get_one(Extract, extraction.id)
        detail.options = detail.options | changes.options()
        secrets = extraction_secrets(batch.secrets(extraction), passwords, of_parts)
        batch.set_secrets(extraction, secrets)


def _relink(batch: Batch, jobs: Sequence[Job], changes: Changes) -> None:
    """The job keeps its key, so the command that made it still finds it."""
    if len(jobs) != 1:
        raise InputError(f"A link replaces one download's, and {len(jobs)} are unfinished here")
    [job], source = jobs, parse_source(changes.url or "", trusted=False)
    if local_path(job.url or ""):
        raise InputError(f"{job.name} is a file on this machine, which has no link to replace")
    detail, secrets = batch.session.get_one(Download, job.id), batch.secrets(job)
    detail.checksums = combined(job.name, detail.checksums or {}, source.checksums)
    access = Access.from_secrets(secrets, job.url)
    if origin(source.url) != origin(job.url or ""):
        access = access.model_copy(update={"origin": None, "credentials": None, "headers": {}})
    access = access.for_url(source.url, source.credentials)
    access.named_by = None  # The new link came from whoever retries, not from a feed.
    batch.set_secrets(job, secrets | {"access": access.stored()})
    job.url, job.host = source.url, host_of(source.url)

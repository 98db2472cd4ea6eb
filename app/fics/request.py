"""Queues the fetch of a link, or joins the job that already has it."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import Protocol, TypeVar

from pydantic import Field
from sqlalchemy import delete

from app.core.bulk import chunks
from app.core.settings import Settings
from app.fics.lane import KIND
from app.fics.links import AO3_HOST, Link, clean_url, parse_link
from app.fics.models import DiscordOnlyJob
from app.jobs.batch import Batch, dedupe_key
from app.jobs.kind import reuse
from app.jobs.limits.pacing import insert_if_absent
from app.jobs.models import Job, Status
from app.jobs.request import LinksRequest, Step
from app.net.http.access import build_access

T = TypeVar("T")

# A fetch this recent, made for another server or at the CLI, is not made again for Discord.
FRESH_FOR = timedelta(hours=1)
_LINKS_AT_ONCE = 200


class FicRequest(LinksRequest):
    """Fetch the metadata of works or series."""

    refresh: bool = Field(False, description="Fetch again even if a result is stored.")

    def steps(self, settings: Settings) -> Iterable[Step]:
        for url in self.urls:
            parse_link(url, settings.ao3_base_url)
        return [partial(self._submit, urls) for urls in chunks(self.urls, _LINKS_AT_ONCE)]

    def _submit(self, urls: Sequence[str], batch: Batch) -> list[Job]:
        """One job for each different fic. Without `refresh`, a completed job is reported again."""
        jobs, priority = {}, batch.terms.priority
        for url in urls:
            job = _find_or_queue(batch, url, self.trusted, priority, lambda _: self.refresh)
            discord_only = delete(DiscordOnlyJob).where(DiscordOnlyJob.job_id == job.id)
            if batch.session.scalar(discord_only.returning(DiscordOnlyJob.job_id)):
                batch.set_priority(job, max(job.priority, priority))
            jobs[job.id] = job
        return list(jobs.values())


class Transact(Protocol):
    """Commits what `work` does, and sends the jobs that it queued."""

    def __call__(self, work: Callable[[Batch], T], /) -> T: ...


def queue_for_discord(batch: Batch, url: str, priority: int, refresh: bool = False) -> Job:
    def is_stale(job: Job) -> bool:
        return refresh or batch.now - (job.finished_at or batch.now) > FRESH_FOR

    job = _find_or_queue(batch, url, False, priority, is_stale)
    if job in batch.queued:
        insert_if_absent(batch.session, DiscordOnlyJob, job_id=job.id)
    batch.set_priority(job, max(job.priority, priority))
    return job


def _find_or_queue(
    batch: Batch, text: str, trusted: bool, priority: int, is_stale: Callable[[Job], bool]
) -> Job:
    link = parse_link(text, batch.settings.ao3_base_url)
    url, credentials = clean_url(text)
    key = job_key(link, trusted, credentials)
    job = reuse(batch, key)
    is_page = link.type == "page"
    if job is None or (job.status is Status.COMPLETED and is_stale(job)):
        # A link stays as it was typed, but without words around it or the name of its sharer.
        as_typed = text.strip() if url.endswith(text.strip()) else url
        where = {"url": link.url} if is_page else {"url": as_typed, "host": AO3_HOST}
        job = batch.add(KIND, key, name=link.url, trusted=trusted, priority=priority, **where)
    if job in batch.queued:
        batch.set_priority(job, priority)
    if trusted or job in batch.queued:
        access = build_access().for_url(url, credentials) if is_page else build_access()
        batch.set_secrets(job, {"access": access.model_dump(mode="json"), "for_operator": trusted})
    return job


def job_key(link: Link, trusted: bool, credentials: str | None = None) -> str:
    if link.type != "page":
        return f"{KIND}:{link.key}"
    # The operator may read pages that an untrusted caller may not, so the two never share a job.
    return dedupe_key(KIND, link.key, trusted, credentials)

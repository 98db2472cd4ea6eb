"""What can be asked of the lane, and the jobs that a request queues."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import insert

from app.core.bulk import chunks
from app.core.errors import InputError
from app.core.settings import Settings
from app.core.urls import parse_http_url, without_query
from app.follows.source import Description
from app.jobs.batch import Batch, NewJob, dedupe_key
from app.jobs.kind import reuse
from app.jobs.models import Job
from app.jobs.request import LinksRequest, SavingRequest, Step
from app.media.choices import Choices
from app.media.find.posts import Listed
from app.media.find.sites import identity
from app.media.models import MediaDetail
from app.net.http.access import Access


@dataclass(frozen=True)
class Submission:
    """What all the links of one submission share."""

    folder: Path
    trusted: bool
    choices: Choices

    def key(self, video: str, listed: Listed) -> str:
        """`video` is a URL's identity. A feed may give a new episode at an earlier one's URL."""
        basics = video, self.folder, self.choices.max_height, self.trusted
        episode = [listed.description.key] if listed.is_from_feed else []
        # Two requests that differ only in how they treat a conflict are the same job.
        options = self.choices.chosen(exclude={"max_height", "overwrite", "keep_both"})
        return dedupe_key("media", *basics, *sorted(options.items()), *episode)

    def without(self, *options: str) -> "Submission":
        defaults = {name: Choices.model_fields[name].default for name in options}
        return replace(self, choices=self.choices.model_copy(update=defaults))


@dataclass(frozen=True)
class Wanted:
    url: str
    access: Access
    listed: Listed


def submit_media(batch: Batch, submission: Submission, wanted: Sequence[Wanted]) -> list[Job]:
    """One job for each distinct post, in the order given."""
    distinct: dict[str, Wanted] = {}
    for link in wanted:
        distinct.setdefault(submission.key(identity(link.url), link.listed), link)
    jobs: dict[str, Job] = {}
    for keys in chunks(list(distinct)):
        for key in sorted(batch.known(keys)):
            if job := _repeat(batch, key, submission, distinct[key]):
                jobs[key] = job
        if new := {key: distinct[key] for key in keys if key not in jobs}:
            jobs |= zip(new, _add(batch, submission, new), strict=True)
    return [jobs[key] for key in distinct]


def _add(batch: Batch, submission: Submission, links: dict[str, Wanted]) -> list[Job]:
    drafts = [
        NewJob(
            "media",
            key,
            name=link.listed.description.title or without_query(link.url).partition("://")[2],
            url=link.url,
            trusted=submission.trusted,
            target_directory=submission.folder,
            secrets={"access": link.access.stored(link.url)},
        )
        for key, link in links.items()
    ]
    jobs = batch.add_all(drafts)
    details = [
        _detail(job, submission, link) for job, link in zip(jobs, links.values(), strict=True)
    ]
    batch.session.connection().execute(insert(MediaDetail), details)
    return jobs


def _repeat(batch: Batch, key: str, submission: Submission, link: Wanted) -> Job | None:
    queued = len(batch.queued)
    job = reuse(batch, key)
    if job is None or not job.status.is_live:
        return job
    if len(batch.queued) > queued or submission.choices.overwrite or submission.choices.keep_both:
        batch.session.merge(MediaDetail(**_detail(job, submission, link)))
    # What a repeat leaves out, a job that is waiting keeps.
    access = Access.from_secrets(batch.secrets(job), link.access.origin).updated_by(link.access)
    batch.set_secrets(job, {"access": access.stored(link.url)})
    return job


def _detail(job: Job, submission: Submission, link: Wanted) -> dict[str, Any]:
    listed = asdict(link.listed) if link.listed.item else None
    return {"job_id": job.id, "options": submission.choices.chosen(), "listed": listed}


class MediaRequest(Choices, SavingRequest, LinksRequest):
    """Save each page's video and a thumbnail, or each video of a playlist."""

    def steps(self, settings: Settings) -> Iterable[Step]:
        return self._steps(Listed())

    def item_steps(self, description: Description, is_enclosure: bool) -> Iterable[Step]:
        """For a followed feed's entry."""
        return self._steps(Listed(description.show, item=description, is_enclosure=is_enclosure))

    def submission(self) -> Submission:
        if self.name and self.layout:
            raise InputError("Choose between a name and a layout")
        return Submission(self.target(), self.trusted, Choices(**self.chosen()))

    def _steps(self, listed: Listed) -> Iterable[Step]:
        links, access = [parse_http_url(url) for url in self.urls], self.access()
        wanted = [Wanted(url, access.for_url(url, login), listed) for url, login in links]
        return [partial(submit_media, submission=self.submission(), wanted=wanted)]

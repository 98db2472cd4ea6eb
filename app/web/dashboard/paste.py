"""Reads what a person pasted into the dashboard, and queues it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field, PrivateAttr
from sqlalchemy import select

from app.client import Client
from app.core.errors import InputError
from app.core.file_names import name_from_url
from app.core.links import find_links
from app.core.settings import Settings
from app.core.units import counted
from app.core.urls import parse_http_url, redact
from app.files.models import Download
from app.files.releases.manifest import Manifest, load_manifest
from app.files.sources import is_file_name
from app.jobs.request import Request, SavingRequest
from app.jobs.views.queries import find_job
from app.net.http.access import parse_headers
from app.web.api import submission
from app.web.dashboard.choosing import find_pages, is_in_doubt, pick_lane
from app.web.dashboard.rendering import render
from app.web.dependencies import TheClient
from app.web.schemas import JobsDocument

router = APIRouter(prefix="/ui/paste")

MAX_LINKS_SHOWN = 30

_CODE_FENCE = re.compile(r"\A```\w*\s*|```\Z")
_OPENS_AN_OBJECT = re.compile(r"\{(?![^\s\"':{}]+\})")  # Chat may open with a {nickname}.


class Queued(JobsDocument):
    refused: list[str]  # Why each unusable link was left out.


class Paste(BaseModel):
    text: str
    lane: str = "auto"
    lanes: dict[str, str] = {}  # For single links, as the preview shows them.
    # Keys of the API's bodies. Each goes to the lanes that know it.
    options: dict[str, Any] = Field({}, repr=False)

    _refused: dict[str, InputError] = PrivateAttr({})

    @property
    def manifest(self) -> Manifest | None:
        text = _CODE_FENCE.sub("", self.text.strip().lstrip("\ufeff"))
        if not _OPENS_AN_OBJECT.match(text):
            return None
        try:
            return load_manifest(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise InputError(f"That looks like a manifest, but is not JSON: {error}") from None

    def chosen(self) -> dict[str, str]:
        """Each link's lane, or `auto`. Words around the links are ignored."""
        links = list(dict.fromkeys(find_links(self.text)))
        if not links:
            raise InputError("Paste at least one link")
        submission.check_count(len(links))
        for lane in {self.lane, *self.lanes.values()} - {"auto", *submission.link_requests()}:
            raise InputError(f"No lane named {lane[:80]!r} takes links")
        if not (links := self.usable(links, parse_http_url)):
            raise self.refusals()[0]
        usual = "files" if self.options.get("recursive") else self.lane
        return {link: self.lanes.get(redact(link), usual) for link in links}

    def usable(self, links: Iterable[str], check: Callable[[str], object]) -> list[str]:
        """The links that pass the check. The others are noted for `refusals`."""
        passed = []
        for link in links:
            try:
                check(link)
                passed.append(link)
            except InputError as error:
                self._refused[link] = error
        return passed

    def refusals(self) -> list[InputError]:
        return list(self._refused.values())

    def links(self, settings: Settings, pages: set[str] | None = None) -> dict[str, list[str]]:
        by_lane = defaultdict(list)
        for link, lane in self.chosen().items():
            guess = pick_lane(link, settings, is_page=link in (pages or ()))
            by_lane[guess if lane == "auto" else lane].append(link)
        return by_lane

    def request(self, name: str, settings: Settings, **subject: Any) -> Request:
        """With those of the options that it takes."""
        options = submission.validated(
            submission.options_model(name), with_parsed_headers(self.options)
        )
        return submission.untrusted_request(name, submission.given(options) | subject, settings)


def with_parsed_headers(form: dict[str, Any]) -> dict[str, Any]:
    """A form has them as lines."""
    if isinstance(lines := form.get("headers"), str):
        return form | {"headers": parse_headers(filter(str.strip, lines.splitlines()))}
    return form


def describe_paste(paste: Paste, settings: Settings) -> str:
    """Such as `3 files, 1 video`."""
    if manifest := paste.manifest:
        return f"Release {manifest.release_id}, {counted(len(manifest.assets), 'asset')}"
    counts = Counter({lane: len(links) for lane, links in paste.links(settings).items()})
    if paste.refusals():
        counts["unusable link"] = len(paste.refusals())
    return ", ".join(counted(count, lane.removesuffix("s")) for lane, count in counts.items())


@router.post("/preview")
def preview_paste(client: TheClient, paste: Paste) -> dict[str, str]:
    """Asks no server: another site can fill the box, and only Fetch may act on it."""
    settings = client.settings
    summary = describe_paste(paste, settings)
    chosen = {} if paste.manifest else paste.chosen()
    rows = [
        {
            "link": redact(link),
            "lane": pick_lane(link, settings) if lane == "auto" else lane,
            "in_doubt": lane == "auto" and is_in_doubt(link, settings),
        }
        for link, lane in list(chosen.items())[:MAX_LINKS_SHOWN]
    ]
    return {"summary": summary, "html": render("preview.html", rows=rows, count=len(chosen))}


@router.post("", status_code=202)
def queue_paste(client: TheClient, paste: Paste) -> Queued:
    if not (requests := _requests(client, paste)):
        raise paste.refusals()[0]
    jobs = [job for request in requests for job in client.submit(request)]
    return Queued(jobs=jobs, refused=[error.message for error in paste.refusals()])


@router.post("/instead-of/{id}")
def use_fresh_link(
    client: TheClient, id: str, url: Annotated[str, Body(embed=True)]
) -> dict[str, str]:
    """A link to the same file keeps the job and its bytes. One to something else is new work."""
    job, settings = client.job(id), client.settings
    with client.store.db.read() as session:
        folder = Path(find_job(session, job.id).target_directory or "")
        extraction = session.scalar(select(Download.extract_job_id).filter_by(job_id=job.id))
    head = client.job(extraction) if extraction else job
    name = name_from_url(url) or ""
    is_the_same = pick_lane(url, settings) == "files" and (
        name == job.name or not is_file_name(name)
    )
    is_tied = (
        job.release_id or len(head.parts) > 1 or not folder.is_relative_to(settings.output_dir)
    )
    if is_the_same or is_tied:
        client.retry(job, url=url, trusted=False)
    else:
        below = {"folder": str(folder.relative_to(settings.output_dir))}
        queue_paste(client, Paste(text=f"<{url}>", options=below))
        client.forget([head])
    return {}


def _requests(client: Client, paste: Paste) -> list[Request]:
    settings = client.settings
    if manifest := paste.manifest:
        return [paste.request("releases", settings, manifest=manifest)]
    names, pages = submission.link_requests(), set()
    chosen = paste.chosen().items()
    if doubtful := [
        link for link, lane in chosen if lane == "auto" and is_in_doubt(link, settings)
    ]:
        hinted = paste.request(names[pick_lane(doubtful[0], settings)], settings, urls=doubtful)
        if isinstance(hinted, SavingRequest):
            pages = find_pages(doubtful, hinted.access(), settings)
    by_lane = paste.links(settings, pages).items()
    requests = (_of_usable_links(paste, names[lane], links, settings) for lane, links in by_lane)
    return [request for request in requests if request]


def _of_usable_links(
    paste: Paste, name: str, links: list[str], settings: Settings
) -> Request | None:
    def checked(*urls: str) -> Request:
        request = paste.request(name, settings, urls=list(urls))
        request.steps(settings)
        return request

    # A bad option or folder refuses the whole paste.
    if isinstance(whole := paste.request(name, settings, urls=links), SavingRequest):
        whole.target()
    try:
        return checked(*links)
    except InputError:
        usable = paste.usable(links, checked)
        return checked(*usable) if usable else None

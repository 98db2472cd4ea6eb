"""Reads what a person pasted into the dashboard, and queues it."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.client import Client
from app.core.errors import InputError
from app.core.links import find_links
from app.core.settings import Settings
from app.core.urls import redact
from app.files.releases.manifest import Manifest, load_manifest
from app.jobs.request import Request, SavingRequest
from app.net.http.access import parse_headers
from app.web.api import submission
from app.web.dashboard.choosing import find_pages, is_in_doubt, pick_lane
from app.web.dashboard.rendering import counted, render
from app.web.dependencies import TheClient
from app.web.schemas import JobsDocument

router = APIRouter(prefix="/ui/paste")

MAX_LINKS_SHOWN = 30

_CODE_FENCE = re.compile(r"\A```\w*\s*|```\Z")
_OPENS_AN_OBJECT = re.compile(r"\{(?![^\s\"':{}]+\})")  # Chat may open with a {nickname}.


class Paste(BaseModel):
    text: str
    lane: str = "auto"
    lanes: dict[int, str] = {}  # For single links, by their place in the preview.
    # Keys of the API's bodies. Each goes to the lanes that know it.
    options: dict[str, Any] = Field({}, repr=False)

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
        return {link: self.lanes.get(place, self.lane) for place, link in enumerate(links)}

    def links(self, settings: Settings, pages: set[str] | None = None) -> dict[str, list[str]]:
        by_lane = defaultdict(list)
        for link, lane in self.chosen().items():
            guess = pick_lane(link, settings, is_page=link in (pages or ()))
            by_lane[guess if lane == "auto" else lane].append(link)
        return by_lane

    def request(self, name: str, settings: Settings, **subject: Any) -> Request:
        options = submission.fitting(name, with_parsed_headers(self.options))
        return submission.strangers_request(name, options | subject, settings)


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
def queue_paste(client: TheClient, paste: Paste) -> JobsDocument:
    requests = _requests(client, paste)
    if len(requests) > 1:
        for request in requests:  # So that one bad link queues none of the others.
            request.steps(client.settings)
    return JobsDocument(jobs=[job for request in requests for job in client.submit(request)])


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
    return [paste.request(names[lane], settings, urls=links) for lane, links in by_lane]

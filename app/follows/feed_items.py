"""Follows a feed: each enclosure goes to its lane, and an entry with none to the video lane."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from app.core import feed_limits
from app.core.errors import InputError
from app.core.file_names import name_from_url, visible_name
from app.core.urls import parse_http_url
from app.follows.check import Check
from app.follows.feeds import FeedEntry, Link, parse_feed
from app.follows.source import Findings, Item, Sample
from app.follows.versions import read_if_changed
from app.jobs.lane import Match, load
from app.jobs.submission import Step

_FILES, _VIDEOS = "downloads", "media"
_PLAYED = ("video/", "mpegurl", "dash+xml")


def recognise(sample: Sample) -> Match:
    is_declared = sample.content_type in ("application/rss+xml", "application/atom+xml")
    is_feed = feed_limits.starts_as_feed(sample.text) or (is_declared and not sample.is_refused)
    return Match.CERTAIN if is_feed else Match.NO


def read(check: Check) -> Findings:
    if (document := read_if_changed(check, feed_limits.MOST_BYTES)) is None:
        return Findings()
    feed = parse_feed(document)
    entries = feed.entries[: check.options.get("limit")]
    return Findings(list(_items(check, entries)), {"validators": document.validators}, feed.title)


def _items(check: Check, entries: list[FeedEntry]) -> Iterator[Item]:
    """An item is known by its entry's id or by its address, since feeds change either."""
    ids = Counter(entry.id for entry in entries)
    names = Counter(_name(link) for entry in entries for link in entry.links)
    for entry in entries:
        check.context.alive()
        for number, link in enumerate(entry.links):
            if (request := _request_for(check, entry, link)) is None:
                continue
            key = entry.id if entry.id and ids[entry.id] == 1 else link.url
            key += f"#{number}:{_name(link)}" if len(entry.links) > 1 else ""
            # Podcast hosts call every episode audio.mp3.
            name = _from_title(entry, link) if names[_name(link)] > 1 else None
            steps = partial(_steps, check, request, link, name)
            yield Item(key, entry.title or _name(link), steps, link.url, entry.published)


def _request_for(check: Check, entry: FeedEntry, link: Link) -> str | None:
    context = check.context
    try:
        url, _ = parse_http_url(link.url)
    except InputError:
        context.warn("ENTRY_SKIPPED", "Entries whose link is not http(s) were left out")
        return None
    lanes = context.store.registry.lanes.values()
    match, request = max(
        (load(lane.matcher)(url, context.settings), next(iter(lane.requests)))
        for lane in lanes
        if lane.matcher and lane.requests
    )
    if match >= Match.BY_HOST and request not in (_FILES, _VIDEOS):
        context.warn("ENTRY_SKIPPED", f"Entries that link to {request} were left out")
        return None
    if link.content_type is None:
        return _VIDEOS
    if match >= Match.BY_HOST:
        return request
    return _VIDEOS if any(word in link.content_type for word in _PLAYED) else _FILES


def _steps(check: Check, request: str, link: Link, name: str | None) -> Iterable[Step]:
    # Two entries may come to one name, and no one is there to choose between them.
    fields: dict[str, Any] = {"keep_both": not check.options.get("overwrite")}
    # The follow's own `name` is a template for videos, and its `limit` counts entries.
    fields |= {"name": name} if request == _FILES else {"limit": None}
    model = load(check.context.store.registry.requests[request])
    access = check.access.for_links_in(check.follow.url)
    access = access.with_cookies_for(check.follow.url, link.url)
    steps: Iterable[Step] = check.request(model, access, urls=[link.url], **fields).steps(
        check.context.settings
    )
    return steps


def _name(link: Link) -> str:
    try:
        return name_from_url(link.url) or ""
    except ValueError:
        return ""


def _from_title(entry: FeedEntry, link: Link) -> str | None:
    """Only for sound: an archive's name tells its set, and a script's suffix tells nothing."""
    suffix = PurePosixPath(_name(link)).suffix
    is_sound = (link.content_type or "").startswith("audio/")
    if not (entry.title and is_sound and re.fullmatch(r"\.(mp3|m4[ab]|aac|ogg|opus|flac)", suffix)):
        return None
    return visible_name(re.sub(r"[/\\]", " ", entry.title) + suffix, fallback="") or None

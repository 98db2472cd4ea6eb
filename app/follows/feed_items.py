"""Follows a feed through its moves and pages. Each item goes to the lane that suits it."""

import hashlib
import mimetypes
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from app.archives.volumes import archive_stem, group_volumes, is_numbered_volume
from app.core import feed_limits
from app.core.errors import InputError, JobError
from app.core.templates import fill
from app.core.urls import parse_http_url, without_query
from app.follows.check import Check
from app.follows.feeds import Feed, FeedEntry, Link, parse_feed
from app.follows.identity import identify, marks_of
from app.follows.source import Description, Findings, Item, Sample
from app.follows.versions import Document, read_document, read_if_changed
from app.jobs.lane import Match, load
from app.jobs.submission import Step

_FILES, _VIDEOS = "downloads", "media"
_EPISODE_NAME = "{playlist}/{date} {title}"
_MOST_PAGES = 500
_NEVER = datetime.min.replace(tzinfo=UTC)


def recognise(sample: Sample) -> Match:
    is_declared = sample.content_type in ("application/rss+xml", "application/atom+xml")
    is_feed = feed_limits.starts_as_feed(sample.text) or (is_declared and not sample.is_refused)
    return Match.CERTAIN if is_feed else Match.NO


def read(check: Check) -> Findings:
    if (document := read_if_changed(check, feed_limits.MOST_BYTES, or_moved=True)) is None:
        return Findings()
    digest = hashlib.sha256(document.body).hexdigest()  # Many hosts send no ETag, or a new one.
    if digest == check.follow.state.get("digest") and not (check.seen.pending or document.moved_to):
        return Findings(state={"validators": document.validators})
    feed = parse_feed(document)
    if _has_moved(check, document, feed):
        try:
            document, feed = _at_new_address(check, feed) or (document, feed)
        except JobError as error:
            check.context.warn("FEED_NOT_MOVED", f"The feed's new address does not work. {error}")
    entries, backlog, is_whole = _pages(check, feed)
    items = _items(check, entries, feed.is_oldest_first, backlog)
    # This page's ETag says nothing of a serial's last page, or of a new address.
    grows_elsewhere = (feed.next_url and feed.is_oldest_first) or _has_moved(check, document, feed)
    is_settled = is_whole and not grows_elsewhere
    state = {"validators": document.validators, "digest": digest, "is_whole": is_whole}
    if not is_settled:
        state |= {"validators": {}, "digest": None}
    moved_to = document.moved_to
    if moved_to and check.follow.url.startswith("https:") and moved_to.startswith("http:"):
        moved_to = None
    return Findings(items, state, feed.title, moved_to=moved_to)


def _has_moved(check: Check, document: Document, feed: Feed) -> bool:
    """Whether it names a new address. A subscriber's feed may name itself without its token."""
    own = check.follow.url
    return feed.new_url not in (None, own, without_query(own), document.url)


def _at_new_address(check: Check, old: Feed) -> tuple[Document, Feed] | None:
    """None while the new feed lacks the latest episodes, as a public one does for a subscriber."""
    url, own = old.new_url or "", check.follow.url
    document = read_document(check, url, feed_limits.MOST_BYTES)
    new = parse_feed(document)
    is_behind = old.dates and max(new.dates, default=_NEVER) < max(old.dates)
    if is_behind or not new.entries or new.new_url == own:
        return None
    return document._replace(moved_to=document.moved_to or parse_http_url(url)[0]), new


def _pages(check: Check, first: Feed) -> tuple[list[FeedEntry], int, bool]:
    """All pages' entries, the index where the backlog starts, and whether every page was read.

    The backlog is what was already in the feed at earlier checks, on pages that they did not read.
    """
    was_whole = check.follow.state.get("is_whole", False)
    may_stop = was_whole and not (check.seen.pending or first.is_oldest_first)
    page, entries, urls = first, list(first.entries), {check.follow.url}
    try:
        while page.entries and page.next_url and page.next_url not in urls:
            last = _items(check, page.entries[-2:], False, 0)
            if may_stop and last and identify(last, check.seen.rows)[-1]:
                break
            if len(urls) == _MOST_PAGES or len(entries) >= feed_limits.MOST_ENTRIES:
                message = f"The feed has more than {len(entries)} entries; only those were read"
                check.context.warn("LIMIT_REACHED", message)
                break
            urls.add(page.next_url)
            page = parse_feed(read_document(check, page.next_url, feed_limits.MOST_BYTES))
            entries += page.entries
    except JobError as error:
        check.context.warn("LISTING_CUT", f"Not all of the feed's pages could be read. {error}")
        return entries, len(entries if was_whole else first.entries), False
    return entries, len(entries if was_whole else first.entries), True


def _items(
    check: Check, entries: list[FeedEntry], is_oldest_first: bool, backlog: int
) -> list[Item]:
    ids = Counter(entry.id for entry in entries)
    # In a podcast, an entry with no enclosure is an episode whose audio has yet to be added.
    is_podcast = any(link.is_audio for entry in entries for link in entry.links)
    is_dated = all(entry.published for entry in entries)

    def newness(place: int) -> tuple[object, int]:
        return is_dated and entries[place].published, place if is_oldest_first else -place

    items: dict[str, Item] = {}
    limit, taken = check.options.get("limit") or len(entries), 0
    for rank, place in enumerate(sorted(range(len(entries)), key=newness, reverse=True)):
        check.context.alive()
        entry, before = entries[place], len(items)
        names = [link.name for link in entry.links]
        for volumes in [[0]] if len(names) == 1 else sorted(group_volumes(names)):
            links = [entry.links[number] for number in volumes]
            number, link = volumes[0], links[0]
            # Of entries that share an address, only the newest can be what is there now.
            if link.url in items or (is_podcast and link.content_type is None):
                continue
            if request := _request_for(check, link):
                key = entry.id if entry.id and ids[entry.id] == 1 else link.url
                key += f"#{number}:{link.name}" if len(entry.links) > 1 else ""
                items[link.url] = Item(
                    key,
                    entry.description.title or link.name,
                    partial(_steps, check, request, links),
                    link.url,
                    entry.published,
                    description=entry.description,
                    marks=_marks(entry, link, number),
                    length_s=entry.length_s,
                    entry=place,
                    recency=-rank,
                    is_backlog=place >= backlog,
                    is_beyond_limit=taken >= limit,
                )
        taken += len(items) > before
    return list(items.values())


def _marks(entry: FeedEntry, link: Link, number: int) -> dict[str, str]:
    """An entry's page and each of its enclosures are separate items."""
    part = "page" if link.content_type is None else number
    title = entry.description.title
    return marks_of(
        guid=entry.id and (entry.id, part),
        title=title and (title.casefold(), part),
        date=entry.published,
        address=link.url,
        path=link.url.partition("?")[0],
        name=link.name,
        length=link.size,
    )


def _request_for(check: Check, link: Link) -> str | None:
    context = check.context
    try:
        url, _ = parse_http_url(link.url)
    except InputError:
        context.warn("ENTRY_SKIPPED", "Entries whose link is not http(s) were left out")
        return None
    if link.is_media:
        return _VIDEOS
    lanes = context.store.registry.lanes.values()
    match, request = max(
        (load(lane.matcher)(url, context.settings), next(iter(lane.requests)))
        for lane in lanes
        if lane.matcher and lane.requests
    )
    if match >= Match.BY_HOST and request not in (_FILES, _VIDEOS):
        context.warn("ENTRY_SKIPPED", f"Entries that link to {request} were left out")
        return None
    return _VIDEOS if link.content_type is None or match is Match.CERTAIN else _FILES


def _steps(
    check: Check, request: str, links: list[Link], description: Description
) -> Iterable[Step]:
    """`links` are one enclosure, or the volumes of one archive."""
    options, urls = check.options, [link.url for link in links]
    model = load(check.context.store.registry.requests[request])
    access = check.access.for_links_in(check.follow.url)
    access = access.with_cookies_for(check.follow.url, *urls)
    # Two entries may come to one name, and no one is there to choose between them.
    fields: dict[str, Any] = {"urls": urls, "keep_both": not options.get("overwrite")}
    steps: Iterable[Step]
    if request == _FILES:
        fields |= {"refresh": True, **_file_name(links, description, options.get("name"))}
        download = check.request(model, access, **fields)
        steps = download.item_steps(description, check.context.settings)
    else:
        name = options.get("name") or (None if options.get("layout") else _EPISODE_NAME)
        episode = check.request(model, access, **fields, name=name, limit=None)
        steps = episode.item_steps(description, is_enclosure=links[0].is_file_of_media)
    return list(steps)


def _file_name(
    links: list[Link], description: Description, template: str | None
) -> dict[str, str | None]:
    """Volumes keep the names that tell them apart, and a set of them gets a folder."""
    link = links[0]
    if not template or (len(links) == 1 and is_numbered_volume(link.name)):
        return {"name": None}
    stem = archive_stem(link.name) or PurePosixPath(link.name).stem
    known = {"title": stem, "id": description.key[:8], "account": description.author}
    path = fill(template, known | {"site": urlsplit(link.url).hostname} | description.fields())
    if len(links) > 1:
        return {"folder": str(path), "name": None}
    suffix = link.name.removeprefix(stem) or mimetypes.guess_extension(link.content_type or "")
    return {"folder": str(path.parent), "name": path.name + (suffix or "")}

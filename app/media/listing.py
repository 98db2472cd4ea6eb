"""Turns a playlist, a channel or a profile into one job for each video."""

from functools import partial

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.core.errors import JobError
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.media.choices import DEFAULT_LIMIT, Choices
from app.media.errors import Reason, Unavailable, is_final
from app.media.find.posts import Listed, Listing, PlaylistEntry, one_line
from app.media.find.sites import identity
from app.media.models import ListingResult
from app.media.request import Submission, Wanted, submit_media
from app.net.http.access import Access

_MOST_DEPTH = 3  # A channel's playlists' videos. Playlists can list each other for ever.
_MOST_WAITS = 2
_MOST_COPIED_BYTES = 32 * 1024 * 1024


def list_videos(
    context: JobContext, listing: Listing, submission: Submission, listed: Listed
) -> Outcome:
    if listed.depth >= _MOST_DEPTH:
        raise Unavailable(Reason.NO_VIDEO, "its playlists lead only to more playlists")
    limit = listed.share or submission.choices.limit or DEFAULT_LIMIT
    entries = _first(context, listing, limit, submission.choices)
    if not entries:
        raise Unavailable(Reason.NO_VIDEO, "the playlist is empty")
    title, choices = one_line(listing.title) or None, submission.choices
    access = _inherited(context, entries)
    digits, share = max(len(str(len(entries))), 2), max(limit // len(entries), 1)
    wanted = []
    for n, entry in enumerate(entries, 1):
        item, index, depth = listing.describe(entry), f"{n:0{digits}}", listed.depth + 1
        if not choices.why_not(item.title, entry.date, entry.duration_s):
            child = Listed(title, index, entry.reference, entry.referer, depth, share, item)
            wanted.append(Wanted(entry.url, access, child))
    account, url = one_line(listing.account) or None, context.job.url
    result = ListingResult(title=title, account=account, source_url=url, entries=len(wanted))

    def become_listing(session: Session) -> None:
        session.execute(update(Job).filter_by(id=context.job.id).values(kind="listing"))

    children = partial(submit_media, submission=submission.without("limit"), wanted=wanted)
    return Outcome(None, result.stored(), title, become_listing, children=children)


def _first(
    context: JobContext, listing: Listing, limit: int, choices: Choices
) -> list[PlaylistEntry]:
    own = identity(context.job.url or "")
    entries: dict[str, PlaylistEntry] = {}
    try:
        for count, entry in enumerate(listing.entries):
            # Counting repeats too ends a listing whose last page is served again and again.
            if len(entries) == limit or count > 2 * limit + 1000:
                message = f"The playlist has more than {len(entries)} videos; only those were taken"
                break
            if (key := identity(entry.url)) != own:
                entries.setdefault(key, entry)
            if choices.limit and len(entries) == limit:
                return list(entries.values())
            context.note(f"Listing: {len(entries)} videos so far")
        else:
            return list(entries.values())
        code = "LIMIT_REACHED"
    except JobError as error:
        # If a site always rate-limits the same page, take the entries before it.
        is_stuck = error.code == "RATE_LIMITED" and context.job.snoozes >= _MOST_WAITS
        if not (entries and (is_stuck or is_final(error, context.job))):
            raise
        code = "LISTING_CUT"
        message = f"The playlist broke off after {len(entries)} videos. {error}"
    choices.warn(context, code, message)
    return list(entries.values())


def _inherited(context: JobContext, entries: list[PlaylistEntry]) -> Access:
    """Each child stores a copy, so a long playlist does without a large encrypted cookie jar."""
    access = Access.from_secrets(context.secrets, context.job.url)
    if (jar := access.encrypted_cookies) and len(jar.data) * len(entries) > _MOST_COPIED_BYTES:
        own = access.with_cookies_for(context.job.url or "", *(entry.url for entry in entries))
        return access.with_cookies(own.cookies)
    return access

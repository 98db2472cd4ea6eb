"""Finds out what an address is, by asking it."""

from app.core.errors import PermanentError
from app.core.textfiles import decode
from app.core.urls import without_query
from app.follows.check import Check
from app.follows.lane import CHECK
from app.follows.source import Sample
from app.jobs.lane import FollowEntry, Match, load

_SAMPLE_BYTES = 64 * 1024


def guess_type(check: Check) -> FollowEntry:
    url = check.follow.url
    with check.http() as http, http.open(url) as response:
        is_refused = response.status >= 300
        is_attachment = "attachment" in response.headers.get("Content-Disposition", "").lower()
        text = "" if is_refused else decode(response.read_start(_SAMPLE_BYTES), errors="replace")
    sample = Sample(
        check.context.settings, url, is_refused, response.content_type, is_attachment, text
    )
    matches: dict[FollowEntry, Match] = {}
    # The plain check's own types first, since asking the others loads their lanes.
    entries = check.context.store.registry.follows.values()
    for entry in sorted(entries, key=lambda entry: entry.kind != CHECK):
        if entry.recognise and max(matches.values(), default=Match.NO) < _wanted(entry):
            matches[entry] = load(entry.recognise)(sample)
    best = max(matches, key=matches.__getitem__)
    if matches[best] is Match.NO:
        response.raise_for_status()
        raise PermanentError(
            "NOT_FOLLOWABLE", f"{without_query(url)} is nothing that can be followed"
        )
    return best


def _wanted(entry: FollowEntry) -> Match:
    """How sure the others must be for this one not to be asked."""
    return Match.CERTAIN if entry.kind == CHECK else Match.BY_FILE_NAME

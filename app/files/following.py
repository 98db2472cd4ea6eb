"""Follows a file's URL: a conditional request, and a new version in place of the one we saved."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from app.core.file_names import name_from_url
from app.files.matching import match
from app.files.plan import DownloadSpec
from app.files.request import DownloadRequest
from app.follows.check import Check
from app.follows.source import Findings, Sample
from app.follows.versions import Validators, conditions, validators_of, version
from app.jobs.lane import Match
from app.jobs.request import Step
from app.net.http.responses import Response

_BLOCK = 256 * 1024


class _NewVersion(DownloadRequest):
    def spec(self) -> DownloadSpec:
        return replace(super().spec(), afresh=True)  # The check has asked the server already.


def recognise(sample: Sample) -> Match:
    if sample.is_refused:
        return Match.NO
    if sample.is_attachment:
        return Match.BY_FILE_NAME
    if sample.is_page:
        return Match.NO
    return max(match(sample.url, sample.settings), Match.HINTED)


def read(check: Check) -> Findings:
    if check.seen.busy:
        return Findings()  # A request now would only join the download of the version before.
    state = check.follow.state
    mark, validators = _ask_server(check, state.get("validators", {}))
    name = check.options.get("name") or name_from_url(check.follow.url) or "download"
    item, numbered = version(check, mark, name, partial(_steps, check))
    return Findings([item], numbered | {"validators": validators}, name)


def _ask_server(check: Check, known: Validators) -> tuple[str | None, Validators]:
    """Return an id of the server's version, or None if it is unchanged, and its validators."""
    with check.http() as http, http.open(check.follow.url, conditions(known)) as response:
        if not (known and response.status == 304):
            response.raise_for_status()
            validators = validators_of(response)
            if known and validators == known:
                return None, known
            # A version that was known by its content can only be compared by its content.
            was_by_content = not (check.is_first or check.follow.state.get("validators"))
            if was_by_content or not validators:
                return _digest(check, response), validators
            return json.dumps(validators), validators
    # A date says nothing of another file that a "latest" link now leads to.
    is_same_file = "etag" in known or known["name"] == name_from_url(response.url)
    return (None, known) if is_same_file else _ask_server(check, {})


def _digest(check: Check, response: Response) -> str:
    digest, done = hashlib.sha256(), 0
    while block := response.read(_BLOCK):
        digest.update(block)
        done += len(block)
        check.context.progress(done, response.length, note="Comparing")
    return digest.hexdigest()


def _steps(check: Check) -> Iterable[Step]:
    return check.request(_NewVersion, urls=[check.follow.url]).steps(check.context.settings)

"""Follows a file's URL: a conditional request, and a new version in place of the one we saved."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.core.file_names import name_from_url
from app.files.matching import match
from app.files.models import Download, Extract, History
from app.files.plan import Order
from app.files.request import DownloadRequest
from app.follows.check import Check
from app.follows.models import Follow
from app.follows.source import Findings, Sample, Source
from app.follows.versions import Validators, conditions, validators_of, version
from app.jobs.batch import Batch
from app.jobs.lane import Match
from app.jobs.models import Job
from app.jobs.request import Step
from app.net.http.responses import Response
from app.results.publish import fingerprint

_BLOCK = 256 * 1024


class FileSource(Source):
    def on_saved(self, session: Session, follow: Follow, job: Job) -> None:
        """Keep what tells our file from the user's, for when the job has been pruned."""
        saved: dict[str, Any] = {"job": job.id, "output": job.output}
        if job.kind == "extract":
            saved["published"] = session.get_one(Extract, job.id).published
        elif job.result.get("held"):
            return
        else:
            saved["history"] = {"name": job.name, "output": job.output, "result": job.result}
        follow.state = follow.state | {"saved": saved}


class _NewVersion(DownloadRequest):
    def order(self) -> Order:
        return replace(super().order(), afresh=True)  # The check has asked the server already.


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
    mark, validators = _look(check, state.get("validators", {}))
    name = check.options.get("name") or name_from_url(check.follow.url) or "download"
    item, numbered = version(check, mark, name, partial(_steps, check))
    return Findings([item], numbered | {"validators": validators}, name)


def _look(check: Check, known: Validators) -> tuple[str | None, Validators]:
    """What stands for the server's version, or None if that is the one that we know."""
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
    return (None, known) if is_same_file else _look(check, {})


def _digest(check: Check, response: Response) -> str:
    digest, done = hashlib.sha256(), 0
    while block := response.read(_BLOCK):
        digest.update(block)
        done += len(block)
        check.context.progress(done, response.length, note="Comparing")
    return digest.hexdigest()


def _steps(check: Check) -> Iterable[Step]:
    saved = check.follow.state.get("saved", {})
    fields: dict[str, Any] = {"overwrite": True} if _is_our_forgotten_tree(check, saved) else {}
    request = check.request(_NewVersion, urls=[check.follow.url], **fields)
    steps = request.steps(check.context.settings)
    return [partial(_with_history, step, saved.get("history")) for step in steps]


def _with_history(step: Step, history: dict[str, Any] | None, batch: Batch) -> list[Job]:
    jobs = list(step(batch))
    for job in jobs if history else ():
        if job.kind == "download" and job in batch.queued:
            detail = batch.session.get_one(Download, job.id)
            if not History(**detail.history or {}).output:
                detail.history = (detail.history or {}) | (history or {})
    return jobs


def _is_our_forgotten_tree(check: Check, saved: dict[str, Any]) -> bool:
    """Whether an archive's jobs are gone, and nothing that they unpacked has been edited."""
    if "published" not in saved or check.options.get("keep_both"):
        return False
    with check.context.db.read() as session:
        if session.scalar(select(Job.id).filter_by(id=saved["job"])):
            return False
    return all(
        fingerprint(os.path.join(saved["output"], path)) in (stamp, "absent")
        for path, stamp in saved["published"].items()
    )

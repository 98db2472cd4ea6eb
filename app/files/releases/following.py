"""Follows a manifest's URL, and updates its release.

Whoever writes the manifest is not the operator, so it reaches no file on this machine and no
release but its own.
"""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from sqlalchemy.orm import Session

from app.core.errors import InputError, PermanentError
from app.core.textfiles import MAX_TEXT_BYTES, decode
from app.core.urls import without_query
from app.files.releases import records
from app.files.releases.manifest import Manifest, parse_remote_manifest
from app.files.releases.request import ReleaseRequest
from app.follows.check import Check
from app.follows.models import Follow
from app.follows.source import Findings, Sample
from app.follows.versions import Document, read_if_changed, version
from app.jobs.batch import Batch
from app.jobs.lane import Match
from app.jobs.models import Job
from app.jobs.request import Step

# With its keys sorted, a long manifest has its id far from its start.
_KEYS = re.compile(r'"(release|mod)_?id"\s*:|^\W*"assets"\s*:\s*\[.*"urls"\s*:', re.I | re.DOTALL)


def recognise(sample: Sample) -> Match:
    is_object = sample.text.lstrip("\ufeff \t\r\n").startswith("{")
    return Match.CERTAIN if is_object and _KEYS.search(sample.text) else Match.NO


def read(check: Check) -> Findings:
    if (document := read_if_changed(check, MAX_TEXT_BYTES)) is None:
        return Findings()
    manifest = _manifest(document)
    request = check.request(
        ReleaseRequest, check.access.for_links_in(check.follow.url), manifest=manifest
    )
    digest, name = request.recipe().digest(), manifest.release_id
    state = {"validators": document.validators, "release": name}
    with check.context.db.read() as session:
        _refuse_other_releases(session, check.follow, request)
        release = records.release_at(session, Path(check.follow.folder, name))
    if release and release.rolled_back == digest:
        return Findings([], state, name)
    item, numbered = version(check, f"{name}:{digest}", name, partial(_steps, check, request))
    return Findings([item], numbered | state, name)


def _manifest(document: Document) -> Manifest:
    where = without_query(document.url)
    try:
        return parse_remote_manifest(decode(document.body), where)
    except UnicodeDecodeError:
        problem = f"The manifest {where} is not JSON that can be read"
    except InputError as error:
        problem = error.message
    raise PermanentError("BAD_MANIFEST", problem)


def _refuse_other_releases(session: Session, follow: Follow, request: ReleaseRequest) -> None:
    named = request.manifest.release_id
    ours = follow.options.get("release") or follow.state.get("release")
    is_taken = not ours and records.release_at(session, Path(follow.folder, named))
    if ours and named != ours:
        problem = f"The manifest names the release {named!r}, and this follow is of {ours!r}"
    elif is_taken and not request.is_installed(session):
        problem = f"The manifest names {named!r}, a release that came from elsewhere"
    else:
        return
    advice = "If that is meant, follow it again and name the release"
    raise PermanentError("OTHER_RELEASE", f"{problem}. {advice}")


def _steps(check: Check, request: ReleaseRequest) -> Iterable[Step]:
    def claim(batch: Batch) -> list[Job]:
        """Stored with the jobs, or after a crash the next check would refuse its own release."""
        follow = batch.session.get_one(Follow, check.follow.id)
        follow.state = follow.state | {"release": request.manifest.release_id}
        return []

    return [claim, *request.steps(check.context.settings)]

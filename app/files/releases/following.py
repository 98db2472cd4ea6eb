"""Follows a manifest's URL, and updates its release.

Whoever writes the manifest is not the operator, so it reaches no file on this machine and no
release but its own.
"""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from app.core.errors import InputError, PermanentError
from app.core.textfiles import MAX_TEXT_BYTES, decode
from app.core.urls import without_query
from app.files.releases import records
from app.files.releases.manifest import Manifest, parse_manifest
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
    _refuse_other_releases(check, request)
    mark, name = request.recipe().mark(), manifest.release_id
    with check.context.db.read() as session:
        release = records.release_at(session, Path(check.follow.folder, name))
    if release and release.rolled_back == mark:
        return Findings([], {"validators": document.validators, "release": name}, name)
    item, numbered = version(check, f"{name}:{mark}", name, partial(_steps, check, request))
    return Findings([item], numbered | {"validators": document.validators, "release": name}, name)


def _manifest(document: Document) -> Manifest:
    where = without_query(document.url)
    try:
        manifest = parse_manifest(decode(document.body), where)
        manifest.refuse_local_files()
        return manifest
    except UnicodeDecodeError:
        raise _bad(f"The manifest {where} is not JSON that can be read") from None
    except InputError as error:
        raise _bad(error.message) from None


def _refuse_other_releases(check: Check, request: ReleaseRequest) -> None:
    named, follow = request.manifest.release_id, check.follow
    if ours := follow.options.get("release") or follow.state.get("release"):
        if named != ours:
            raise _other(
                f"The manifest names the release {named!r}, and this follow is of {ours!r}"
            )
        return
    with check.context.db.read() as session:
        is_taken = records.release_at(session, Path(follow.folder, named)) is not None
        if is_taken and not request.is_installed(session):
            raise _other(f"The manifest names {named!r}, a release that came from elsewhere")


def _steps(check: Check, request: ReleaseRequest) -> Iterable[Step]:
    def claim(batch: Batch) -> list[Job]:
        """With its jobs, or a check that is killed now would find its own release in the way."""
        follow = batch.session.get_one(Follow, check.follow.id)
        follow.state = follow.state | {"release": request.manifest.release_id}
        return []

    return [claim, *request.steps(check.context.settings)]


def _bad(message: str) -> PermanentError:
    return PermanentError("BAD_MANIFEST", message)


def _other(message: str) -> PermanentError:
    advice = "If that is meant, follow it again and name the release"
    return PermanentError("OTHER_RELEASE", f"{message}. {advice}")

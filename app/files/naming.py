"""Gives each result of one submission a name of its own.

Of the files that want one name, the first listed gets it. Each other gets what tells its URL from
that one's: `2024/data.csv` becomes `data (2024).csv`, whatever else the list holds.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from sqlalchemy import Connection, bindparam, exists, select, update

from app.core.db import Database
from app.core.file_names import MAX_NAME_BYTES
from app.files.models import Download, History
from app.jobs.limits.pacing import lock_gate
from app.jobs.models import Job, Status

GATE = "places"  # Held while a name is claimed or a set of volumes is joined.

_FOLDS_CASE = sys.platform == "darwin"
_SUFFIX = re.compile(r"(?<=.)((\.tar)?\.[A-Za-z0-9]{1,8})?$")
_TELLING = re.compile(r"[\w.-]{1,20}")  # Anything longer may be a token.
_LONGEST_TAG = 40

_downloads, _jobs = Download.__table__.c, Job.__table__.c
_RIVALS = (
    select(_jobs.url)
    .join_from(Download.__table__, Job.__table__)
    .where(_downloads.place == bindparam("place"), _downloads.submission == bindparam("submission"))
    .where(_jobs.id != bindparam("job"))
)
_IS_DONE = _jobs.status == Status.COMPLETED
_ANY = _RIVALS.limit(1)
_IS_EARLIER = _jobs.seq < bindparam("seq")
_AHEAD = {
    False: _RIVALS.where(_IS_DONE | _downloads.has_claim | _IS_EARLIER).limit(1),
    True: _RIVALS.where(_IS_DONE | (_downloads.has_claim & _IS_EARLIER)).limit(1),
}
_other = Download.__table__.alias("other").c
# Nobody takes a place that is held, so a download that begins without a rival never gets one.
HAS_RIVAL = exists().where(
    _other.place == _downloads.place,
    _other.submission == _downloads.submission,
    _other.job_id != _downloads.job_id,
)


def place_of(
    folder: Path | str, trusted: bool, release_id: str | None, asset_id: str | None, name: str
) -> str:
    spelt = name.casefold() if _FOLDS_CASE else name
    where = f"{folder}\0{trusted}\0{release_id}\0{asset_id}\0{spelt}"
    return hashlib.sha256(where.encode()).hexdigest()[:24]


def place_for(job: Job, name: str) -> str:
    folder = job.target_directory or ""
    return place_of(folder, job.trusted, job.release_id, job.release_asset_id, name)


def claim_name(db: Database, job: Job, detail: Download, wanted: str, has_rival: bool) -> str:
    """The name under which the job is to save what would be called `wanted`."""
    if detail.submission is None:
        return wanted
    history = History(**detail.history or {})
    is_the_same = history.name and history.result.get("wanted_name") == wanted
    first = history.name if history.name and is_the_same else wanted
    if place_for(job, first) == detail.place:
        if not has_rival:
            return first
        with db.engine.connect() as connection:
            if _rival(connection, job, detail, first) is None:
                return first
    with db.write() as session:
        lock_gate(session, GATE)
        connection = session.connection()
        names = [first]
        if (rival := _rival(connection, job, detail, first)) is not None:
            names = [_tagged(wanted, tag) for tag in _tags(job, rival)]
        name = next(name for name in names if _rival(connection, job, detail, name) is None)
        detail.place, detail.has_claim = place_for(job, name), True
        claim = update(Download).where(Download.job_id == job.id)
        connection.execute(claim.values(place=detail.place, has_claim=True))
    return name


def _rival(connection: Connection, job: Job, detail: Download, name: str) -> str | None:
    """The URL of a job of the same submission that has the better right to the name."""
    place = place_for(job, name)
    query = _AHEAD[detail.has_claim] if place == detail.place else _ANY
    which = {"place": place, "submission": detail.submission, "job": job.id, "seq": job.seq}
    url: str | None = connection.scalar(query, which)
    return url


def _tags(job: Job, rival_url: str) -> Iterator[str]:
    theirs = set(_pieces(rival_url))
    differing = [piece for piece in _pieces(job.url or "") if piece not in theirs]
    telling = "-".join(dict.fromkeys(text for _, text in differing if _TELLING.fullmatch(text)))
    if 0 < len(telling) <= _LONGEST_TAG:
        yield telling
    yield hashlib.sha256((job.url or "").encode()).hexdigest()[:6]
    yield job.id


def _pieces(url: str) -> list[tuple[object, str]]:
    """Each with its role in the URL, since the 2 of /1/2/ is not that of /2/1/."""
    parts = urlsplit(url)
    folders = unquote(parts.path).split("/")
    from_the_end = list(zip(range(-len(folders), 0), folders, strict=True))
    return [("host", parts.hostname or ""), *from_the_end, *parse_qsl(parts.query)]


def _tagged(name: str, tag: str) -> str:
    suffix = match[0] if (match := _SUFFIX.search(name)) else ""
    ending = f" ({tag}){suffix}"
    start = name.removesuffix(suffix).encode()[: MAX_NAME_BYTES - len(ending.encode())]
    return start.decode(errors="ignore") + ending

"""Gives each result of one submission a name of its own.

Of the files that want one name, the first listed gets it. Each of the others is tagged with
the parts of its URL that differ: `2024/data.csv` becomes `data (2024).csv`. A download's `place` is
a hash of the folder and name that it wants, and a rival is another download with the same place.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from sqlalchemy import Connection, bindparam, exists, select, update
from sqlalchemy.orm import Session, aliased

from app.core.db import Database
from app.core.file_names import MAX_NAME_BYTES
from app.files.models import Download
from app.jobs.limits.pacing import lock_gate
from app.jobs.models import Job, Status
from app.results.models import SavedSource
from app.results.publish import suffix_of
from app.results.record import Source

GATE = "places"  # Held while a name is claimed or a set of volumes is joined.

_FOLDS_CASE = sys.platform == "darwin"
_TAG_WORD = re.compile(r"[\w.-]{1,20}")  # Anything longer may be a token.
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
# No job moves to a place that another has, so a download that starts with no rival gets none.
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


def claim_name(
    db: Database, job: Job, detail: Download, wanted: str, has_rival: bool, before: Source | None
) -> str:
    """The name under which the job is to save what would be called `wanted`."""
    if detail.submission is None:
        return wanted
    was_renamed = before and before.details.get("wanted_name") == wanted
    first = before.name if before and before.name and was_renamed else wanted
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
            names = [_tagged(wanted, tag, suffix_of(wanted)) for tag in _tags(job, rival)]
        name = next(name for name in names if _rival(connection, job, detail, name) is None)
        detail.place, detail.has_claim = place_for(job, name), True
        claim = update(Download).where(Download.job_id == job.id)
        connection.execute(claim.values(place=detail.place, has_claim=True))
    return name


def archive_folder_name(session: Session, job: Job, part: Job, detail: Download, key: str) -> str:
    """If a submission's archives want one folder, the one already in it wins, or else the first."""
    wanted, extraction = Path(job.target_directory or "").name, aliased(Job)
    namesakes = (
        select(Job.url, extraction.seq)
        .join_from(Download, Job, Job.id == Download.job_id)
        .join(extraction, extraction.id == Download.extract_job_id)
        .where(Download.place == (detail.place or ""), Download.submission == detail.submission)
        .where(extraction.id != job.id, extraction.target_directory == job.target_directory)
    )
    rival = session.execute(namesakes.order_by(extraction.seq, Job.seq).limit(1)).first()
    if rival is None:
        return wanted
    has_it = select(SavedSource.url).filter_by(folder=part.target_directory, name=wanted)
    holder = session.scalar(has_it.where(SavedSource.key != key).limit(1))
    if holder is None and rival.seq > job.seq:
        return wanted
    return _tagged(wanted, next(_tags(part, holder or rival.url)), suffix="")


def _rival(connection: Connection, job: Job, detail: Download, name: str) -> str | None:
    """The URL of a job of the same submission that has the better right to the name."""
    place = place_for(job, name)
    query = _AHEAD[detail.has_claim] if place == detail.place else _ANY
    which = {"place": place, "submission": detail.submission, "job": job.id, "seq": job.seq}
    url: str | None = connection.scalar(query, which)
    return url


def _tags(job: Job, rival_url: str) -> Iterator[str]:
    theirs = set(_url_parts(rival_url))
    differing = [part for part in _url_parts(job.url or "") if part not in theirs]
    tag = "-".join(dict.fromkeys(text for _, text in differing if _TAG_WORD.fullmatch(text)))
    if 0 < len(tag) <= _LONGEST_TAG:
        yield tag
    yield hashlib.sha256((job.url or "").encode()).hexdigest()[:6]
    yield job.id


def _url_parts(url: str) -> list[tuple[object, str]]:
    """Each with its position or key, so that /1/2/ differs from /2/1/."""
    parts = urlsplit(url)
    folders = unquote(parts.path).split("/")
    from_the_end = list(zip(range(-len(folders), 0), folders, strict=True))
    return [("host", parts.hostname or ""), *from_the_end, *parse_qsl(parts.query)]


def _tagged(name: str, tag: str, suffix: str) -> str:
    ending = f" ({tag}){suffix}"
    start = name.removesuffix(suffix).encode()[: MAX_NAME_BYTES - len(ending.encode())]
    return start.decode(errors="ignore") + ending

"""The Jobs view. It chooses its cards at a cost that does not grow with the jobs stored."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, islice, product
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Select, case, func, select
from sqlalchemy.orm import Session, aliased

from app.client import Client
from app.files.models import Download
from app.files.releases.records import is_job_of
from app.follows.records import check_key
from app.jobs.models import LIVE, Job, Status
from app.jobs.views.queries import IN_TURN, matching
from app.lanes import REGISTRY
from app.web.dashboard.card_summary import Subject, releases_sharing_an_id, statuses_of
from app.web.dashboard.cards import load_cards
from app.web.dashboard.filters import Filter
from app.web.dashboard.rendering import Row

T = TypeVar("T")

CARDS_PER_SECTION = 20

_ROWS_AT_ONCE = 100
_MANY_ROWS = 25  # A card with more is left out of later queries, instead of being read through.
_MOST_SKIPPED = 20
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_FINISHED = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)


def _has_news(job: type[Job]) -> ColumnElement[bool]:
    """A follow's check that found nothing gets no card. The Following view shows it."""
    is_check = job.dedupe_key.startswith(check_key(""))
    return case((is_check, job.result["is_quiet"].as_boolean())).is_not(True)


_HAS_NEWS = _has_news(Job)
_parent, _parent_as_part, _extraction = aliased(Job), aliased(Download), aliased(Job)
_WITH_HEADS = (
    select(
        *(Job.finished_at, Job.seq, Job.release_id, func.coalesce(_extraction.id, Job.id)),
        # A download that turned out to be an archive is the parent of its own extraction.
        func.coalesce(_parent_as_part.extract_job_id, _parent.id),
    )
    .outerjoin(Download, Download.job_id == Job.id)
    .outerjoin(_extraction, _extraction.id == Download.extract_job_id)
    .outerjoin(_parent, (_parent.id == Job.parent_id) & _has_news(_parent))
    .outerjoin(_parent_as_part, _parent_as_part.job_id == _parent.id)
)


def draw(client: Client, session: Session, wanted: Filter) -> Iterator[Row]:
    def cards(subjects: list[Subject]) -> list[Row]:
        return [Row(c.key, c.template, {"card": c}) for c in load_cards(client, session, subjects)]

    if wanted.opened:
        yield from (Row("set", "set.html", row.values) for row in cards([wanted.opened]))
    if wanted.show == "live":
        live, has_more = _page_of(under_way(session, wanted), wanted.page)
        yield from cards(live) + pager(wanted, has_more)
        return
    live, has_more = [], False
    if wanted.show == "all" and wanted.page == 1:
        live, has_more = _page_of(under_way(session, wanted), 1)
    if live:
        yield Row("under-way", "heading.html", {"text": "Under way", "has_buttons": False})
        yield from cards(live)
    if has_more:
        more = {"link": wanted.link(show="live", page=2), "text": "More that is waiting"}
        yield Row("more-waiting", "more.html", more)
    until = wanted.until or last_finish(session)
    page, has_more = _page_of((subject for subject, _ in finished(session, wanted)), wanted.page)
    if ended := [subject for subject in page if subject not in live]:
        yield Row("finished", "heading.html", {"text": "Finished", "has_buttons": True})
        yield from cards(ended)
    yield from pager(wanted, has_more, until)


def pager(wanted: Filter, has_more: bool, until: int | None = None) -> list[Row]:
    row = Row("pager", "pager.html", {"has_more": has_more, "until": until})
    return [row] if has_more or wanted.page > 1 else []


def rows_of_page(session: Session, query: Select[T], page: int) -> tuple[list[T], bool]:
    some = query.offset((page - 1) * CARDS_PER_SECTION).limit(CARDS_PER_SECTION + 1)
    return _page_of(session.scalars(some).all(), 1)


def _page_of(items: Iterable[T], page: int) -> tuple[list[T], bool]:
    """That page's items, and whether there are more."""
    found = list(islice(items, (page - 1) * CARDS_PER_SECTION, page * CARDS_PER_SECTION + 1))
    return found[:CARDS_PER_SECTION], len(found) > CARDS_PER_SECTION


def under_way(session: Session, wanted: Filter) -> Iterator[Subject]:
    """Running work, then what waits, by priority and age."""
    kinds = _kinds(wanted)
    of_lane = [Job.kind.in_(kinds)] if kinds else []
    scans = (
        _scan(session, wanted, [Job.status == status, *of_lane], IN_TURN)
        for status in (Status.IN_PROGRESS, Status.PENDING)
    )
    return _distinct(subject for _, subject in chain.from_iterable(scans))


def finished(session: Session, wanted: Filter) -> Iterator[tuple[Subject, Status]]:
    """By when they finished. One query for each status and kind, to read an index in order."""
    statuses = _FINISHED if wanted.show == "all" else (Status(wanted.show.upper()),)
    # A card with a failed job counts as failed even while its other jobs run.
    accepted = (*statuses, *LIVE) if wanted.show == "failed" else statuses
    newest = wanted.order == "newest"
    order = [column.desc() if newest else column for column in (Job.finished_at, Job.seq)]
    in_time = [] if wanted.until is None else [Job.finished_at <= _moment(wanted.until)]
    of_kinds = [[Job.kind == kind] for kind in _kinds(wanted)] or [[]]
    scans = [
        _scan(session, wanted, [Job.status == status, *of_kind, *in_time], order)
        for status, of_kind in product(statuses, of_kinds)
    ]
    subjects = _distinct(subject for _, subject in heapq.merge(*scans, reverse=newest))
    size = CARDS_PER_SECTION + 1
    while some := list(islice(subjects, size)):
        yield from (pair for pair in statuses_of(session, some).items() if pair[1] in accepted)
        size = min(size * 2, 400)


def matches(words: str) -> ColumnElement[bool]:
    """A release's card is named by its id, which is none of its jobs' names."""
    return matching(words, Job.name, Job.url, Job.result["title"].as_string(), Job.release_id)


def last_finish(session: Session) -> int:
    """A `Filter.until` that takes in all that has finished so far."""
    latest = (select(func.max(Job.finished_at)).filter_by(status=status) for status in _FINISHED)
    return (max(session.scalar(query) or _EPOCH for query in latest) - _EPOCH) // _MICROSECOND


def _moment(until: int) -> datetime:
    return _EPOCH + until * _MICROSECOND


def _kinds(wanted: Filter) -> list[str]:
    return [kind.name for kind in REGISTRY.lanes[wanted.lane].kinds] if wanted.lane else []


def _distinct(subjects: Iterable[Subject]) -> Iterator[Subject]:
    seen = set()
    for subject in subjects:
        if subject not in seen:
            seen.add(subject)
            yield subject


def _scan(
    session: Session, wanted: Filter, conditions: list[ColumnElement[bool]], order: Sequence[Any]
) -> Iterator[tuple[tuple[datetime, int], Subject]]:
    """Each subject at its first job, with when that finished."""
    if wanted.q.strip():
        conditions.append(matches(wanted.q))
    conditions.append(_HAS_NEWS)
    if wanted.opened:
        conditions.append(wanted.opened.jobs(session).is_member)

    is_whole = wanted.opened is None
    seen: set[Subject] = set()
    limit = _ROWS_AT_ONCE
    while True:
        # The joins are made only for the rows that are kept.
        first = select(Job.seq).where(*conditions).order_by(*order).limit(limit).correlate(None)
        rows = session.execute(_WITH_HEADS.where(Job.seq.in_(first)).order_by(*order)).all()
        counts: Counter[Subject] = Counter()
        folders = _release_folders(session, rows)
        for finished_at, seq, release_id, head_id, parent_id in rows:
            subject = Subject("job", (is_whole and parent_id) or head_id)
            if is_whole and release_id is not None:
                subject = Subject("release", release_id, folders.get(seq))
            counts[subject] += 1
            if subject not in seen:
                seen.add(subject)
                yield (finished_at or _EPOCH, seq), subject
        if len(rows) < limit:
            return
        for subject, count in counts.most_common(_MOST_SKIPPED):
            if is_whole and count > _MANY_ROWS:
                conditions.append(
                    subject.jobs(session).is_member.is_not(True)
                    if subject.type == "release"
                    else Job.parent_id.is_distinct_from(subject.id)
                )
        limit *= 3


def _release_folders(session: Session, rows: Sequence[Any]) -> dict[int, str]:
    """By `seq`, for the jobs of a release whose id is installed in several folders."""
    ids = {row.release_id for row in rows} - {None}
    return {
        seq: release.folder
        for release in (releases_sharing_an_id(session, ids) if ids else ())
        for seq in session.scalars(select(Job.seq).where(is_job_of(release)))
    }

"""The body of every check: have the lane read the address, then queue what is new.

An item is recorded in the transaction that adds its jobs, so a check that is killed at any point
has neither lost one nor will add it again. All else counts only when the check completes.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.core.db import chunks
from app.core.errors import Interrupted, PermanentError
from app.follows import records, schedule, seen
from app.follows.check import Check
from app.follows.guessing import guess_type
from app.follows.lane import CHECK
from app.follows.models import Follow, SeenItem
from app.follows.source import Findings, Item
from app.jobs import transitions
from app.jobs.batch import Batch, Terms, commit
from app.jobs.lane import FollowEntry, load
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.store import sharing_the_lock
from app.jobs.submission import Step
from app.jobs.views.queries import load_jobs

_ITEMS_IN_A_TRANSACTION = 25
_MOST_TITLES = 20
_TITLE_LENGTH = 200


class _Wanted(NamedTuple):
    key: str
    item: Item
    steps: list[Step] | None  # None skips it.


def run(context: JobContext) -> Outcome:
    with context.db.read() as session:
        follow = _present(session.get(Follow, records.checked_by(context.job) or ""))
        check = Check(context, follow, seen.load_seen(session, follow))
    context.secrets = {"access": check.access.stored()}  # Where lanes look for a login.
    if follow.type is None or (follow.is_guess and context.job.kind == CHECK):
        entry = guess_type(check)
        with context.db.write() as session:
            _held(context, session, follow).type = entry.name
    else:
        entry = context.store.registry.follows[follow.type]
    if entry.kind != context.job.kind:
        return _hand_over(check, entry)
    findings: Findings = load(entry.read)(check)
    job_ids, retried = _queue_items(check, findings.items)
    result = _result(check, findings, retried)
    title = " ".join((findings.title or "").split())[:_TITLE_LENGTH] or follow.title
    finish = partial(_finish, check, replace(findings, title=title), result, job_ids)
    return Outcome(None, result, title, children=finish)


def _hand_over(check: Check, entry: FollowEntry) -> Outcome:
    def add(batch: Batch) -> Job:
        return schedule.add_check(batch, check.follow, entry.kind, batch.terms.priority)

    return Outcome(None, {"follow_id": check.follow.id, "is_quiet": True}, children=add)


def _queue_items(check: Check, items: Sequence[Item]) -> tuple[list[str], int]:
    """Return the ids of their jobs, and how many of the items had failed before."""
    context, job_ids = check.context, list[str]()
    wanted = list(_wanted(check, items).items())
    terms = replace(Terms.below(context.job), priority=check.follow.priority)
    for start in sharing_the_lock(context.store, range(0, len(wanted), _ITEMS_IN_A_TRANSACTION)):
        context.note(f"Adding {len(wanted)} items", percent=100 * start / len(wanted))
        context.alive()
        some = [
            _Wanted(key, item, None if _is_old(check, item) else list(item.steps()))
            for key, item in wanted[start : start + _ITEMS_IN_A_TRANSACTION]
        ]
        job_ids += commit(context.store, partial(_add, check, some), terms)
    retried = len(check.seen.owed & dict(wanted).keys())
    for key in sharing_the_lock(context.store, sorted(check.seen.owed - dict(wanted).keys())):
        again = commit(context.store, partial(_retry, check, key), terms)
        job_ids, retried = job_ids + again, retried + bool(again)
    return job_ids, retried


def _wanted(check: Check, items: Sequence[Item]) -> dict[str, Item]:
    wanted: dict[str, Item] = {}
    aliases: set[str | None] = set()
    for item in items:
        key = check.seen.key_of(item)
        if key in check.seen.owed or (key is None and item.alias not in aliases):
            wanted.setdefault(key or seen.stored(item.key), item)
        aliases |= {item.alias} - {None}
    return wanted


def _is_old(check: Check, item: Item) -> bool:
    """The first check may come long after the follow was added, and a date can tell."""
    since, now = check.follow.created_at, check.context.db.now()
    is_later = item.published is not None and since < item.published <= now
    return check.follow.from_now and check.is_first and not is_later


def _add(check: Check, wanted: list[_Wanted], batch: Batch) -> list[str]:
    follow, job_ids = _held(check.context, batch.session, check.follow), list[str]()
    for key, item, steps in wanted:
        jobs = None if steps is None else [job for step in steps for job in step(batch)]
        seen.record(batch.session, follow, item, key, jobs)
        job_ids += [job.id for job in jobs or ()]
    _adopt_requeued(batch)
    return job_ids


def _retry(check: Check, key: str, batch: Batch) -> list[str]:
    follow = _held(check.context, batch.session, check.follow)
    jobs = seen.retry(batch, follow, key)
    _adopt_requeued(batch)
    return [job.id for job in jobs]


def _adopt_requeued(batch: Batch) -> None:
    """Or their end would have an earlier check announced again."""
    others = [job.seq for job in batch.queued if job.trace_id != batch.trace_id]
    for seqs in chunks(others):
        adopted = update(Job).where(Job.seq.in_(seqs)).values(trace_id=batch.trace_id)
        batch.session.connection().execute(adopted)


def _result(check: Check, findings: Findings, retried: int) -> dict[str, Any]:
    follow = check.follow
    ours = select(SeenItem.title, SeenItem.tries).filter_by(
        follow_id=follow.id, round=follow.rounds + 1
    )
    with check.context.db.read() as session:
        rows = session.execute(ours).all()
    new = [title for title, tries in rows if tries]
    return {
        "follow_id": follow.id,
        "new": len(new),
        "titles": [title for title in new if title][:_MOST_TITLES],
        "retried": retried,
        "skipped": len(rows) - len(new),
        "news": list(findings.news),
        "is_quiet": not (new or retried or findings.news),
    }


def _finish(
    check: Check, findings: Findings, result: dict[str, Any], job_ids: list[str], batch: Batch
) -> list[Job]:
    session = batch.session
    follow = _present(records.lock(session, check.follow.id))
    follow.title, follow.state = findings.title, follow.state | (findings.state or {})
    follow.is_guess, follow.rounds, follow.checked_at = False, follow.rounds + 1, batch.now
    follow.failures, follow.error_code, follow.error_message = 0, None, None
    if result["new"] or result["news"]:
        follow.news_at = batch.now
    then = schedule.next_time(batch.now, findings.every_s or follow.every_s)
    follow.ended, follow.next_check_at = findings.ended, None if findings.ended else then
    if findings.publish:
        findings.publish(batch, follow)
    batch.terms = replace(batch.terms, priority=follow.priority)  # Only the check is low.
    # An earlier attempt may have added some.
    added = session.scalars(select(Job.id).filter_by(parent_id=check.context.job.id))
    children = load_jobs(session, list(dict.fromkeys([*added, *job_ids])))
    batch.moved += children  # So that their messages go out at once.
    return children


def _held(context: JobContext, session: Session, follow: Follow) -> Follow:
    """The follow's row, for a check that has been neither rescued nor cancelled."""
    session.get(Job, context.job.seq, with_for_update={"key_share": True})
    if not transitions.is_held(session, context.job):
        raise Interrupted
    return _present(records.lock(session, follow.id))


def _present(follow: Follow | None) -> Follow:
    if follow is None:
        raise PermanentError("UNFOLLOWED", "The follow has been removed")
    return follow

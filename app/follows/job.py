"""The body of every check: have the lane read the address, then queue what is new.

New items are first recorded as waiting, and each is marked as queued in the transaction that adds
its jobs. So a check that is killed at any point neither loses an item nor adds one twice.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.core.errors import PermanentError
from app.follows import records, schedule, seen
from app.follows.check import Check, guess_type
from app.follows.lane import CHECK
from app.follows.models import Follow, ItemStatus, SeenItem
from app.follows.results import CheckResult
from app.follows.selection import Selection, day_numbers
from app.follows.source import Findings, Item, source_of
from app.jobs.batch import Batch, Terms, commit
from app.jobs.command import add_command
from app.jobs.lane import load
from app.jobs.limits import folders
from app.jobs.models import Job
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.saving import lock_held
from app.jobs.store import sharing_the_lock
from app.jobs.submission import Step
from app.jobs.views.queries import load_jobs

_ITEMS_IN_A_TRANSACTION = 25
_MOST_TITLES = 20
_TITLE_LENGTH = 200


def run(context: JobContext) -> Outcome:
    with context.db.read() as session:
        follow = _present(session.get(Follow, records.checked_by(context.job) or ""))
    if follow.folder:
        folders.require_drives(context.store, context.job, follow.folder)
    check = Check(context, follow, seen.Seen(context.db, follow))
    context.secrets = {"access": check.access.stored()}  # Where lanes look for a login.
    if follow.type is None or (follow.is_guess and context.job.kind == CHECK):
        entry = guess_type(check)
        with context.db.write() as session:
            _held(check, session).type = entry.name
    else:
        entry = context.store.registry.follows[follow.type]
    if entry.kind != context.job.kind:
        # Its lane's own queue does the reading, in a second job.
        second = partial(schedule.add_check, follow=follow, kind=entry.kind, priority=None)
        result = CheckResult(follow_id=follow.id, is_quiet=True)
        return Outcome(None, result.stored(), children=second)
    findings: Findings = load(entry.read)(check)
    job_ids, retried = _queue_items(check, findings.items)
    result = _result(check, findings, retried)
    title = " ".join((findings.title or "").split())[:_TITLE_LENGTH] or follow.title
    finish = partial(_finish, check, replace(findings, title=title), result, job_ids)
    return Outcome(None, result.stored(), title, children=finish)


def _queue_items(check: Check, items: Sequence[Item]) -> tuple[list[str], int]:
    """Return the ids of their jobs, and how many of the items had been tried before."""
    context, job_ids = check.context, list[str]()
    rows = check.seen.rows if items else []
    selection = Selection(check.follow, rows, context.db.now())
    selection.read(items)
    wanted = selection.wanted(check.seen.failed)
    retried = sum(bool(selection.listed[key][0].tries) for key in wanted)
    if items:
        with context.db.write(durable=True) as session:
            _held(check, session)
            if any(item.is_version for item in items):
                earlier = delete(SeenItem).filter_by(follow_id=check.follow.id)
                session.execute(earlier.where(SeenItem.key.not_in(selection.listed)))
            seen.store(session, [row for row, _ in selection.listed.values()])
    in_day = day_numbers(rows) if wanted else {}
    terms = replace(Terms.below(context.job), priority=check.follow.priority)
    for start in sharing_the_lock(context.store, range(0, len(wanted), _ITEMS_IN_A_TRANSACTION)):
        context.note(f"Adding {len(wanted)} items", percent=100 * start / len(wanted))
        context.alive()
        keys = wanted[start : start + _ITEMS_IN_A_TRANSACTION]
        some = {key: _steps(*selection.listed[key], in_day.get(key)) for key in keys}
        job_ids += commit(context.store, partial(_add, check, some), terms)
    for key in sharing_the_lock(
        context.store, sorted(check.seen.pending - selection.listed.keys())
    ):
        again = commit(context.store, partial(_retry, check, key), terms)
        job_ids, retried = job_ids + again, retried + bool(again)
    return job_ids, retried


def _steps(row: SeenItem, item: Item, in_day: int | None) -> list[Step]:
    if item.description is None:
        return list(item.steps())
    numbered = replace(item.description, key=row.key, number=row.number, number_in_day=in_day)
    return list(item.steps(numbered))


def _add(check: Check, wanted: dict[str, list[Step]], batch: Batch) -> list[str]:
    follow, job_ids = _held(check, batch.session), list[str]()
    for key, steps in wanted.items():
        jobs = [job for step in steps for job in step(batch)]
        seen.record(batch, follow, key, jobs)
        job_ids += [job.id for job in jobs]
    _adopt_requeued(batch)
    return job_ids


def _retry(check: Check, key: str, batch: Batch) -> list[str]:
    jobs = seen.retry_unlisted(batch, _held(check, batch.session), key)
    _adopt_requeued(batch)
    return [job.id for job in jobs]


def _adopt_requeued(batch: Batch) -> None:
    """Move retried jobs to this check, or their end would announce an earlier check again."""
    others = [job.seq for job in batch.queued if job.trace_id != batch.trace_id]
    adopted = update(Job).where(among(Job.seq, others)).values(trace_id=batch.trace_id)
    batch.session.connection().execute(adopted)


def _result(check: Check, findings: Findings, retried: int) -> CheckResult:
    follow = check.follow
    items = select(SeenItem.title, SeenItem.tries, SeenItem.status).filter_by(follow_id=follow.id)
    is_waiting = SeenItem.status == ItemStatus.WAITING
    with check.context.db.read() as session:
        rows = session.execute(items.where((SeenItem.round > follow.rounds) | is_waiting)).all()
    settled = [row for row in rows if row.status is not ItemStatus.WAITING]
    new = [row.title for row in settled if row.tries]
    return CheckResult(
        follow_id=follow.id,
        new=len(new),
        titles=[title for title in new if title][:_MOST_TITLES],
        retried=retried,
        skipped=len(settled) - len(new),
        upcoming=len(rows) - len(settled),
        delayed=len(check.seen.delayed),
        news=list(findings.news),
        is_quiet=not (new or retried or findings.news),
    )


def _finish(
    check: Check, findings: Findings, result: CheckResult, job_ids: list[str], batch: Batch
) -> list[Job]:
    session = batch.session
    follow = _present(records.lock(session, check.follow.id))
    follow.title, follow.state = findings.title, follow.state | (findings.state or {})
    follow.url = findings.moved_to or follow.url
    follow.is_guess, follow.rounds, follow.checked_at = False, follow.rounds + 1, batch.now
    follow.failures, follow.error_code, follow.error_message = 0, None, None
    if result.new or result.news:
        follow.news_at = batch.now
    then = schedule.next_time(batch.now, findings.every_s or follow.every_s)
    follow.ended, follow.next_check_at = findings.ended, None if findings.ended else then
    source_of(batch.store.registry, follow.type).ask_for_cleanup(follow)
    if findings.publish:
        findings.publish(batch, follow)
    batch.terms = replace(batch.terms, priority=follow.priority)  # The check's own is lower.
    job_ids = [*job_ids, *(job.id for step in findings.steps for job in step(batch))]
    # An earlier attempt may have added some.
    added = session.scalars(select(Job.id).filter_by(parent_id=check.context.job.id))
    children = load_jobs(session, list(dict.fromkeys([*added, *job_ids])))
    if children and check.trusted and (command := check.options.get("exec")):
        children.append(add_command(batch, command, [c.id for c in children], only_changes=True))
    batch.moved += children  # So that their messages go out at once.
    return children


def _held(check: Check, session: Session) -> Follow:
    """The follow's row, for a check that has been neither rescued nor cancelled."""
    lock_held(session, check.context.job)
    return _present(records.lock(session, check.follow.id))


def _present(follow: Follow | None) -> Follow:
    if follow is None:
        raise PermanentError("UNFOLLOWED", "The follow has been removed")
    return follow

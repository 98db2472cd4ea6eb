"""What a person is told of a finished submission or check."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.core.log import printable
from app.core.urls import redact
from app.fics.models import DiscordOnlyJob
from app.follows import records
from app.follows.models import OPERATOR, Follow
from app.follows.results import CheckResult
from app.jobs.models import Child, Dependency, Job, Status
from app.net.saved_logins import EXPIRED

_MOST_LINES = 10
_NAME_LENGTH = 100
_LINE_LENGTH = 300
_BODY_LENGTH = 1700  # With a title, within the 2,000 characters of the strictest common service.


class Notice(NamedTuple):
    title: str
    body: str
    type: Literal["info", "success", "warning", "failure"]


class _Results(NamedTuple):
    done: list[str]  # Names.
    failed: list[tuple[str, str]]  # Names and reasons.

    @property
    def lines(self) -> list[str]:
        failed = [f"Failed: {_cut(name)}: {reason}" for name, reason in self.failed]
        return [*_few(failed, "more failed"), *_few(self.done, "more")]


def notice_of(session: Session, trace_id: str) -> Notice | None:
    """None if there is nothing to tell, as when all was cancelled."""
    its_checks = select(Job).filter_by(trace_id=trace_id).where(records.IS_CHECK)
    if check := session.scalar(its_checks.order_by(Job.seq.desc()).limit(1)):
        return _of_check(session, check)
    done, failed = results = _results(session, trace_id, only_changes=False)
    if not (done or failed):
        return None
    if len(done) + len(failed) > 1:
        counts = _counts(finished=len(done), failed=len(failed))
        return _notice(", ".join(counts), results.lines, results)
    title = f"Failed: {_cut(failed[0][0])}" if failed else f"Finished: {_cut(done[0])}"
    return _notice(title, results.lines, results)


def _of_check(session: Session, check: Job) -> Notice | None:
    follow = session.get(Follow, records.checked_by(check))
    if follow is None or OPERATOR not in records.followers(session, follow.id):
        return None
    name = _cut(records.name_of(follow))
    if (check.error_message or "").startswith(EXPIRED):
        return None  # The login has a notice of its own.
    if check.status is Status.FAILED:
        repeated = f"It has failed {follow.failures} times in a row, and is tried less often."
        lines = [check.error_message or "", *([repeated] if follow.failures > 1 else [])]
        return Notice(_line(f"Could not check {name}"), _body(lines), "failure")
    done, failed = results = _results(session, check.trace_id, only_changes=True)
    found = CheckResult.of(check.result)
    news, is_first_try = found.news, found.new or follow.type == "folder"
    if not (news or done or (failed and is_first_try)):
        return None  # A repeated failure was already announced.
    counts = _counts(new=len(done), failed=len(failed))
    lines = [*_few(news, "more"), *results.lines]
    return _notice(f"{name}: {', '.join(counts) or 'news'}", lines, results)


def _results(session: Session, trace_id: str, only_changes: bool) -> _Results:
    """An archive's parts and a playlist's own job are left out, and a release counts once."""
    is_part = exists().where(Dependency.download_job_id == Job.id)
    is_covered = is_part | exists().where(Child.parent_id == Job.id)
    is_from_discord = exists().where(DiscordOnlyJob.job_id == Job.id)
    changed = Job.result["changed"].as_boolean().label("changed")
    columns = select(Job.id, Job.name, Job.release_id, Job.status, Job.error_message, changed)
    theirs = columns.filter_by(trace_id=trace_id).order_by(Job.seq)
    groups: dict[str, list[Any]] = {}
    for job in session.execute(theirs.where(~is_covered, ~is_from_discord, ~records.IS_CHECK)):
        if not (job.error_message or "").startswith(EXPIRED):
            groups.setdefault(job.release_id or job.id, []).append(job)
    results = _Results([], [])
    for jobs in groups.values():
        name = jobs[0].release_id or jobs[0].name
        if broken := next((job for job in jobs if job.status is Status.FAILED), None):
            part = f"{broken.name}: " if broken.name != name else ""
            results.failed.append((name, f"{part}{broken.error_message}"))
        elif all(job.status is Status.COMPLETED for job in jobs) and not (
            only_changes and all(job.changed is False for job in jobs)
        ):
            results.done.append(name)
    return results


def _notice(title: str, lines: Sequence[str], results: _Results) -> Notice:
    if results.failed:
        return Notice(_line(title), _body(lines), "warning" if results.done else "failure")
    return Notice(_line(title), _body(lines), "success" if results.done else "info")


def _counts(**by_word: int) -> list[str]:
    return [f"{count} {word}" for word, count in by_word.items() if count]


def _few(lines: Sequence[str], rest: str) -> list[str]:
    left = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"… and {left} {rest}"] if left > 0 else list(lines)


def _body(lines: Sequence[str]) -> str:
    return _cut("\n".join(map(_line, lines)), _BODY_LENGTH)


def _line(text: str) -> str:
    return _cut(printable(" ".join(redact(text).split())), _LINE_LENGTH)


def _cut(text: str, length: int = _NAME_LENGTH) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"

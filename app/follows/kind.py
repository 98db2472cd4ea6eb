"""What the engine knows of checks."""

from sqlalchemy.orm import Session

from app.core.settings import Settings
from app.follows import records, schedule
from app.follows.results import CheckResult
from app.jobs.kind import Kind, Report
from app.jobs.models import Job, Status
from app.jobs.store import JobStore
from app.jobs.views.documents import JobView


class CheckKind(Kind):
    def stall_limit_s(self, settings: Settings) -> float:
        # A site's extractor reports no progress, and has a limit and an error of its own.
        return settings.stall_limit_s + settings.extraction_timeout_ms / 1000

    def report(self, job: JobView) -> Report:
        result = CheckResult.of(job.result)
        if result.new is None:
            return Report()
        counts = {
            "new": result.new,
            "tried again": result.retried,
            "skipped": result.skipped,
            "not out yet": result.upcoming,
            "failed and waiting for another try": result.delayed,
        }
        summary = ", ".join(f"{count} {words}" for words, count in counts.items() if count)
        lines = list(filter(None, [summary, *result.news]))
        if not (lines or job.children):
            lines = ["nothing new"]
        return Report(remarks=[f"{job.name}: {line}" for line in lines])

    def on_finished(self, session: Session, job: Job) -> None:
        if job.status is not Status.FAILED:
            return
        if follow := records.lock(session, records.checked_by(job) or ""):
            follow.failures += 1
            follow.error_code, follow.error_message = job.error_code, job.error_message
            follow.checked_at = job.updated_at
            if follow.next_check_at:
                then = schedule.next_time(job.updated_at, follow.every_s, follow.failures)
                follow.next_check_at = then


class PlainCheck(CheckKind):
    """It also queues the due checks of every lane's follows."""

    def upkeep(self, store: JobStore) -> None:
        schedule.queue_due(store)

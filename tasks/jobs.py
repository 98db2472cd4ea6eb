"""The tasks. Each takes a job id and no more: a message is only a hint that a row may be ready.

    download ─┐
    download ─┼─ chord ─> extract          media          fic (rate-limited)
    download ─┘

Every task returns normally, whatever became of its job, so a chord's callback always fires.
"""

from typing import Any

from celery import shared_task

from tasks.worker import run

STAMP_HEADER = "tugline_stamp"


def _run(task: Any, job_id: str, how: str = "") -> str | None:
    return run(job_id, task.request.get(STAMP_HEADER), how)


@shared_task(name="tugline.download", bind=True)
def download(self: Any, job_id: str) -> str | None:
    return _run(self, job_id)


@shared_task(name="tugline.extract", bind=True)
def extract(self: Any, *arguments: Any) -> str | None:
    """`extract(job_id)`, or as a callback `extract(the parts' results, job_id)`."""
    *results, job_id = arguments
    how = f"as the chord callback of {len(results[0])} part(s)" if results else ""
    return _run(self, job_id, how)


@shared_task(name="tugline.media", bind=True)
def media(self: Any, job_id: str) -> str | None:
    return _run(self, job_id)


@shared_task(name="tugline.fic", bind=True)
def fic(self: Any, job_id: str) -> str | None:
    return _run(self, job_id)

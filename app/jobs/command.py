"""`--exec`: a job that waits for a submission's other jobs, then runs the operator's command."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.core.bulk import chunks
from app.core.errors import InputError, PermanentError
from app.core.file_names import storable
from app.jobs.awaiting import Awaiting
from app.jobs.batch import Batch, dedupe_key
from app.jobs.kind import Kind, Report, kind_of
from app.jobs.limits.readiness import ENDLESS
from app.jobs.models import Job, JobSecret, Status
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from app.jobs.transitions import Progress
from app.jobs.views.documents import JobView
from app.jobs.views.queries import children_of, read_jobs
from app.results import record

EXEC = "exec"

_WAITING = "Waiting for the other jobs"
_KEPT_OUTPUT = 1500


def parse_command(text: str) -> dict[str, Any]:
    """The program is looked up now, since a worker has another PATH and another folder."""
    try:
        program, *arguments = shlex.split(text)
    except ValueError:
        raise InputError("The command to run is empty, or has a quote that is not closed") from None
    if "\0" in text or not (found := shutil.which(program)):
        raise InputError(f"The command {program[:200]!r} was not found, or is not executable")
    return {"arguments": [os.path.abspath(found), *arguments], "folder": str(storable("."))}


def add_command(
    batch: Batch, command: dict[str, Any], job_ids: Sequence[str], *, only_changes: bool = False
) -> Job:
    """A repeated submission joins the command that is still waiting for the same jobs."""
    key = dedupe_key(EXEC, command, sorted(job_ids))
    if (job := batch.find(key)) and job.status.is_live:
        return job
    secrets = command | {"jobs": list(job_ids), "only_changes": only_changes}
    job = batch.add(EXEC, key, name=os.path.basename(command["arguments"][0]), secrets=secrets)
    waits = update(Job).filter_by(id=job.id)
    batch.session.execute(waits.values(next_attempt_after=batch.now + ENDLESS, note=_WAITING))
    return job


class CommandKind(Kind):
    def awaited(self, session: Session, job: Job) -> Progress | None:
        job_ids = session.get_one(JobSecret, job.id).data["jobs"]
        return Progress(0, 0, None, _WAITING) if _has_live_job(session, job_ids) else None

    def report(self, job: JobView) -> Report:
        return Report(remarks=job.result.get("printed", "").splitlines())


def run(context: JobContext) -> Outcome:
    command = context.secrets
    with context.db.read() as session:
        if _has_live_job(session, command["jobs"]):
            raise Awaiting(_WAITING)
        paths, is_complete = _saved(context, session)
    if command["only_changes"] and not paths:
        return Outcome(result={"is_quiet": True})
    if unlistable := next((path for path in paths if "\n" in path), None):
        context.warn("BAD_NAME", f"The command was not told of {unlistable!r}: it has a line break")
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.writelines(os.fsencode(f"{path}\n") for path in paths if "\n" not in path)
        given.seek(0)
        status = _call(context, Status.COMPLETED if is_complete else Status.FAILED, given, printed)
        printed.seek(max(printed.seek(0, os.SEEK_END) - _KEPT_OUTPUT, 0))
        output = printed.read().replace(b"\0", b"").decode(errors="replace").strip()
    if status:
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        raise PermanentError("EXEC_FAILED", f"The command {ending}{output and ': '}{output}")
    return Outcome(result={"printed": output, "changed": False})


def _call(context: JobContext, status: Status, given: IO[bytes], printed: IO[bytes]) -> int:
    folder = context.secrets["folder"]
    try:
        process = subprocess.Popen(
            context.secrets["arguments"],
            stdin=given,
            stdout=printed,
            stderr=printed,
            cwd=folder if os.path.isdir(folder) else None,
            env=os.environ | {"TUGLINE_STATUS": status.value},
            start_new_session=True,
        )
    except OSError as error:
        raise PermanentError("EXEC_FAILED", f"The command did not start: {error}") from None
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(0.1)
            context.alive()
    finally:
        if process.poll() is None:  # The job was cancelled, or its worker is stopping.
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _saved(context: JobContext, session: Session) -> tuple[dict[str, None], bool]:
    """The paths, and whether every job completed."""
    paths, is_complete = dict[str, None](), True
    for job_ids in _with_descendants(session, context.secrets["jobs"]):
        context.alive()
        jobs = [job for job in read_jobs(session, job_ids) if job.status is Status.COMPLETED]
        is_complete &= len(jobs) == len(job_ids)
        for job in jobs:
            if job.result.get("changed", True) or not context.secrets["only_changes"]:
                paths |= dict.fromkeys(filter(os.path.isfile, _files(context, session, job)))
    return paths, is_complete


def _files(context: JobContext, session: Session, job: Job) -> Sequence[str]:
    """An archive's part reports no path. A release's files belong to its record, not its jobs."""
    kind = kind_of(context.store, job.kind)
    reported = kind.report(JobView.of(job, None, [], [])).paths
    if reported and job.release_id and os.path.isdir(reported[0]):
        below = record.rows_below(session.connection(), Path(reported[0]))
        return [file.path for file in below if file.is_current]
    return reported and kind.files(session, job)


def _has_live_job(session: Session, job_ids: Sequence[str]) -> bool:
    live = select(Job.id).where(Job.finished_at.is_(None)).limit(1)
    slices = _with_descendants(session, job_ids[::-1])  # The last are the likeliest.
    return any(session.scalar(live.where(Job.id.in_(some))) for some in slices)


def _with_descendants(session: Session, job_ids: Sequence[str]) -> Iterator[Sequence[str]]:
    seen = set(job_ids)
    while job_ids:
        yield from chunks(job_ids)
        children = (id_ for ids in children_of(session, job_ids).values() for id_ in ids)
        job_ids = [id_ for id_ in dict.fromkeys(children) if id_ not in seen]
        seen.update(job_ids)

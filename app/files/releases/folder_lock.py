"""One folder has one writer at a time, from its first look at the folder to its commit."""

from pathlib import Path

from sqlalchemy import bindparam, delete, exists, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.core.bulk import among
from app.files.releases.models import FolderWriter
from app.jobs.models import Job
from app.jobs.running.context import JobContext

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.005, 0.25
_UNLOCK = delete(FolderWriter).where(among(FolderWriter.job_id, bindparam("jobs")))


def lock_folder(context: JobContext, folder: Path) -> None:
    context.leave_batch()  # The lock is held until the commit, which a batch would delay.
    wait_s = _FIRST_WAIT_S
    while not _try_lock(context, folder):
        context.sleep(wait_s)
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)


def unlock_folder(session: Session, *jobs: Job) -> None:
    session.connection().execute(_UNLOCK, {"jobs": [job.id for job in jobs]})


def _try_lock(context: JobContext, folder: Path) -> bool:
    job = context.job
    is_at_work = exists().where(
        Job.id == FolderWriter.job_id,
        Job.fence == FolderWriter.fence,
        Job.lease_expires_at > context.db.now(),
    )
    is_here = FolderWriter.folder == str(folder)
    try:
        with context.db.write() as session:
            session.connection().execute(delete(FolderWriter).where(is_here, ~is_at_work))
            if holder := session.scalar(select(FolderWriter.job_id).where(is_here)):
                return holder == job.id
            session.add(FolderWriter(folder=str(folder), job_id=job.id, fence=job.fence))
    except IntegrityError:
        return False
    return True

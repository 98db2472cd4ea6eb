"""Where a job keeps unfinished files.

parts/JOB/FENCE/    An attempt's partial files. Attempts never share a folder.
parts/JOB/done/     A finished file that another job has yet to use.
parts/JOB.spool     A first attempt's download, while it is too small to need a folder.
parts/JOB.intent    The files that the job was about to publish.
"""

import os
import re
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from app.jobs.models import Job

SPOOL, INTENT = ".spool", ".intent"


def workdir(job: Job) -> Path:
    return Path(f"{job.work_directory}/{job.fence}")


def spool_file(job: Job) -> Path | None:
    """None if an earlier attempt may have left something to continue."""
    return Path(job.work_directory + SPOOL) if job.fence == 1 else None


def adopt_workdir(job: Job) -> Path:
    """Take over the previous attempt's folder by renaming it, which breaks that worker's paths."""
    mine = workdir(job)
    for earlier in _attempts(job.work_directory, job.fence - 1):
        with suppress(OSError):
            os.rename(earlier, mine)
            return mine
    mine.mkdir(parents=True, exist_ok=True)
    return mine


def kept_dir(job: Job) -> Path:
    """Holds a finished file that another job has yet to use."""
    return Path(job.work_directory) / "done"


def create_staging(job: Job) -> Path:
    # The nearest folder that exists: a failed job must not leave an empty target behind.
    root = next(root for root in map(Path, staging_roots(job)) if root.parent.is_dir())
    remove_staging(job)
    staging = root / str(job.fence)
    staging.mkdir(parents=True)
    return staging


def remove_staging(job: Job) -> None:
    for root in staging_roots(job):
        _remove_attempts(root, job.fence)


def remove_partial_files(job: Job) -> None:
    _remove_loose_files(job.work_directory)
    _remove_attempts(job.work_directory, job.fence)


def remove_work_files(work_directory: str) -> bool:
    """Those of every attempt. False if there was no folder."""
    _remove_loose_files(work_directory)
    existed = os.path.isdir(work_directory)
    remove_tree(work_directory)
    return existed


def job_id_of(path: Path) -> str | None:
    """For an entry of the parts folder. None unless it looks like a job's."""
    if not re.fullmatch(r"[0-9a-f]{16}", path.stem) or path.suffix not in ("", SPOOL, INTENT):
        return None
    try:
        names = os.listdir(path.with_suffix(""))
    except FileNotFoundError:
        names = []
    except OSError:
        return None
    return path.stem if all(name.isdigit() or name == "done" for name in names) else None


def remove_kept(job: Job) -> None:
    if os.access(job.work_directory, os.F_OK):
        remove_tree(kept_dir(job))
        with suppress(OSError):
            os.rmdir(job.work_directory)


def remove_all(job: Job) -> bool:
    """Everything but its results. False if there was nothing."""
    _remove_loose_files(job.work_directory)
    folders = [root for root in (job.work_directory, *staging_roots(job)) if os.path.isdir(root)]
    for folder in folders:
        remove_tree(folder)
    return not all(map(os.path.isdir, folders))


def remove_tree(path: Path | str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path) and not os.path.islink(path):
        # Archives can carry read-only folders.
        for parent, folders, _ in os.walk(path):
            for folder in (os.path.join(parent, name) for name in folders):
                if not os.path.islink(folder):
                    with suppress(OSError):
                        os.chmod(folder, 0o700)
        shutil.rmtree(path, ignore_errors=True)


def staging_roots(job: Job) -> list[str]:
    name = f".tugline-{job.id}"
    return [folder + name for folder in _upwards(job.target_directory or "")]


@lru_cache(maxsize=16)
def _upwards(folder: str) -> tuple[str, ...]:
    """The folder and those above it, each with its closing slash."""
    start = Path(folder)
    return tuple(os.path.join(each, "") for each in (start, *start.parents)) if folder else ()


def _remove_loose_files(work_directory: str) -> None:
    for suffix in (SPOOL, INTENT):
        with suppress(OSError):
            os.unlink(work_directory + suffix)


def _attempts(root: str, up_to_fence: int) -> list[str]:
    """Newest first. A later fence belongs to a successor and is never touched."""
    try:
        names = os.listdir(root) if up_to_fence else []
    except OSError:
        return []
    fences = sorted((int(name) for name in names if name.isdigit()), reverse=True)
    return [os.path.join(root, str(fence)) for fence in fences if fence <= up_to_fence]


def _remove_attempts(root: str, up_to_fence: int) -> None:
    if os.access(root, os.F_OK):  # Most are absent, and this asks without an exception.
        for attempt in _attempts(root, up_to_fence):
            remove_tree(attempt)
        with suppress(OSError):
            os.rmdir(root)

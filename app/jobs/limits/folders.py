"""A job runs only where its output folder is mounted, writable, and the one that was meant.

A worker on another machine may have a different folder at the same path. Containers on one kernel
compare the folder's device and inode. Other machines read a marker file.
"""

import os
import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, update

from app.core.bulk import among
from app.core.drives import DriveUnavailable, about
from app.core.errors import FolderUnavailable, NotFoundError, PermanentError
from app.core.machine import host_and_boot, machine_id
from app.core.settings import absolute
from app.jobs.limits.pacing import insert_if_absent
from app.jobs.models import IS_QUEUED, Job, SharedFolder
from app.jobs.store import JobStore
from app.jobs.upkeep import heartbeats
from app.jobs.views.documents import DriveView
from app.results.publish import nearest_existing

_MARKER = ".tugline-folder"
_LEAVE_TO_OTHERS_S = 0.5
_NEAREST = (
    select(SharedFolder.__table__)
    .where(among(SharedFolder.path, bindparam("paths")))
    .order_by(func.length(SharedFolder.path).desc())
    .limit(1)
)


def register(store: JobStore, folder: Path) -> None:
    """Record a folder as this submitter sees it."""
    settings, drives = store.settings, store.db.drives
    drives.remember(folder)
    if (store.db.is_sqlite and not settings.broker_url) or drives.problem(folder):
        return
    # The output folder outlives those below it, which users delete and workers make again.
    anchor = settings.output_dir if folder.is_relative_to(settings.output_dir) else folder
    is_remote = any(host_and_boot(m)[1] != host_and_boot()[1] for m in _workers_machines(store))
    marker = _mark(anchor) if is_remote else None
    found = (anchor := nearest_existing(anchor)).stat()
    facts: dict[str, object] = {"machine": machine_id(), "anchor": str(anchor), "marker": marker}
    facts |= {"device": str(found.st_dev), "inode": str(found.st_ino), "verdicts": {}}
    with store.db.write() as session:
        insert_if_absent(session, SharedFolder, path=str(folder), **facts)
        session.execute(update(SharedFolder).filter_by(path=str(folder)).values(facts))


def require(store: JobStore, job: Job, folder: str | None) -> None:
    """Raise `FolderUnavailable` if the job has to wait, or fail it if no worker can do it."""
    require_drives(store, job, folder)
    if folder:
        _require_shared(store, job, Path(folder))


def require_drives(store: JobStore, job: Job, folder: str | None) -> None:
    """The folder's drive, and that of the job's partial files."""
    for each in filter(None, (folder, os.path.dirname(job.work_directory))):
        try:
            store.db.drives.require(each)
        except DriveUnavailable as error:
            _hold_back(store, job, error)
            store.db.drives.set_awaited(error.mount, each)
            raise
        store.db.drives.remember(each)


def list_drives(store: JobStore) -> list[DriveView]:
    drives = store.db.drives
    return [DriveView(mount=str(m), problem=drives.problem(m)) for m in drives.known()]


def forget_drive(store: JobStore, folder: Path | str) -> Path:
    """Forget the unmounted drive that the folder was on, and return its mount point."""
    try:
        store.db.drives.require(absolute(folder), to_write=False)
    except DriveUnavailable as error:
        store.db.drives.forget(error.mount)
        _wake(store, error.mount)
        return error.mount
    raise NotFoundError(f"{absolute(folder)} is not on a drive that is missing")


def wake_for_returned_drives(store: JobStore) -> None:
    drives = store.db.drives
    for mount, folder in drives.awaited().items():
        if not drives.problem(folder):
            _wake(store, mount)
            drives.set_awaited(mount, "")


def _hold_back(store: JobStore, job: Job, error: DriveUnavailable) -> None:
    """The folder's other jobs wait too, so that each need not start only to find out."""
    now = store.db.now()
    if job.target_directory:
        same = select(Job.seq).where(IS_QUEUED, Job.target_directory == job.target_directory)
        waiting = update(Job).where(Job.seq.in_(same.with_for_update(skip_locked=True)))
        until = now + timedelta(seconds=error.delay_s or 0)
        with store.db.write() as session:
            held = waiting.values(next_attempt_after=until, note=error.message, updated_at=now)
            session.connection().execute(held)


def _wake(store: JobStore, mount: Path) -> None:
    waits = Job.next_attempt_after.is_not(None), Job.note.startswith(about(mount), autoescape=True)
    due = update(Job).where(*waits)
    with store.db.write() as session:
        session.connection().execute(
            due.values(next_attempt_after=None, note=None, updated_at=store.db.now())
        )


def nearest_shared(connection: Connection, folder: Path) -> Row[*tuple[Any, ...]] | None:
    paths = [str(path) for path in (folder, *folder.parents)]
    return connection.execute(_NEAREST, {"paths": paths}).first()


def _require_shared(store: JobStore, job: Job, folder: Path) -> None:
    with store.db.engine.connect() as connection:
        row = nearest_shared(connection, folder)
    me = machine_id()
    if row is None or row.machine == me or row.verdicts.get(me):
        return
    with store.db.write() as session:
        shared = session.get_one(SharedFolder, row.path, with_for_update=True)
        verdicts = shared.verdicts = shared.verdicts | {me: _is_same(shared)}
    if verdicts[me]:
        return
    seen = f"{row.path} as {host_and_boot(row.machine)[0]} does"
    if any(verdicts.get(other, True) for other in _workers_machines(store, job.queue)):
        message = f"Left to another worker: the one on {host_and_boot()[0]} does not see {seen}"
        raise FolderUnavailable("FOLDER_NOT_SHARED", message, _LEAVE_TO_OTHERS_S)
    raise PermanentError(
        "FOLDER_NOT_SHARED",
        f"No {job.queue} worker sees {seen}. Choose a folder that the machines share, "
        "or mount this one at the same path on each, and submit it again",
    )


def _is_same(shared: SharedFolder) -> bool:
    (host, boot), (their_host, their_boot) = host_and_boot(), host_and_boot(shared.machine)
    with suppress(OSError):
        if shared.marker:
            return Path(shared.anchor, _MARKER).read_text() == shared.marker
        found = os.stat(shared.anchor)
        if boot == their_boot:
            return (str(found.st_dev), str(found.st_ino)) == (shared.device, shared.inode)
        # The same machine after a restart, or one that came too late to be left a marker.
        return host == their_host or str(found.st_ino) == shared.inode
    return False


def _mark(folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (folder / _MARKER).open("x") as marker:
        marker.write(secrets.token_hex(16))
    return (folder / _MARKER).read_text()


def _workers_machines(store: JobStore, queue: str | None = None) -> set[str]:
    with store.db.read() as session:
        alive = heartbeats.alive(session, store.db.now())
    workers = (w for w in alive if w.queues and not w.private and queue in (None, *w.queues))
    return {worker.process.rpartition("/")[0] for worker in workers}

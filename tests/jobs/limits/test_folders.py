"""Drives that come and go, and workers that see other folders than the submitter."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from app.core.drives import DriveUnavailable
from app.core.errors import NotFoundError, PermanentError
from app.core.machine import host_and_boot, machine_id
from app.jobs.limits.folders import wake_for_returned_drives
from app.jobs.upkeep.heartbeats import WORKER, HeartbeatThread
from tests.follows.following import Podcast, check
from tests.support.home import TUGLINE
from tests.support.samples import SplitArchive, tree, zipped
from tests.support.wait import wait_for


def need_mounts():
    can_mount = os.geteuid() == 0 and not subprocess.call(["unshare", "--mount", "true"])
    if not can_mount:
        pytest.skip("only root can mount a file system")


class Drive:
    """A folder that passes for a mount point, so that no root is needed."""

    def __init__(self, point, monkeypatch):
        self.point, self._aside, is_mount = point, point.with_name("aside"), os.path.ismount
        point.mkdir()
        monkeypatch.setattr(
            os.path, "ismount", lambda p: not self._aside.exists() if p == point else is_mount(p)
        )

    def unmount(self):
        self.point.rename(self._aside)
        self.point.mkdir()

    def mount(self):
        self.point.rmdir()  # Fails if anything was saved under the mount point.
        self._aside.rename(self.point)


@pytest.fixture
def drive(home, monkeypatch):
    return Drive(home.out, monkeypatch)


def test_work_waits_for_its_drive_and_downloads_nothing(any_home, client, drive, server):
    archive = SplitArchive(server)
    urls = [server.add("/a.bin", "a"), server.add("/b.bin", "b"), *archive.urls]
    assets = [{"id": "a", "urls": [server.add("/m.zip", zipped({"f": b"x"}))]}]
    jobs = client.submit_downloads(urls, drive.point / "new")
    jobs += client.submit_release({"releaseId": "mod", "assets": assets}, drive.point)
    drive.unmount()
    any_home.finish(jobs)
    wake_for_returned_drives(client.store)
    for job in client.views(job.id for job in jobs if job.kind == "download"):
        assert (job.status, job.attempt) == ("PENDING", 0)
        assert f"{drive.point} is not mounted" in job.waiting.reason
    assert (server.requests, "STARTED" in any_home.events(jobs[1])) == ([], False)
    drive.mount()
    wake_for_returned_drives(client.store)
    assert {job.status for job in any_home.finish(jobs)} == {"COMPLETED"}


def test_it_waits_however_long_that_takes(home, drive):
    [job] = home.client().submit_downloads("http://h.test/a.bin", drive.point)
    drive.unmount()
    home.sql("UPDATE jobs SET snoozes = 100")
    assert home.work(job).status == "PENDING"


def test_a_drive_that_goes_in_mid_job_is_not_blamed_on_the_file(home, drive):
    def body(context):
        drive.unmount()
        raise PermanentError("BROKEN_MEDIA", "It cannot be read")

    [job] = home.client().submit_downloads("http://h.test/a.bin", drive.point)
    assert "is not mounted" in home.work_as(job, body).waiting.reason


def test_a_follow_waits_for_its_drive(home, drive, server):
    client = home.client()
    client.follow(Podcast(server).lists("a"), drive.point / "show")
    drive.unmount()
    [waiting] = home.finish(client.check())
    assert ("is not mounted" in waiting.waiting.reason, server.requests) == (True, [])
    drive.mount()
    check(home)
    assert tree(drive.point)


def test_nothing_is_deleted_or_forgotten_while_its_drive_is_away(home, drive, server):
    client = home.client()
    assets = [{"id": "a", "urls": [server.add("/m.zip", zipped({"f": b"x"}))]}]
    home.finish(client.submit_release({"releaseId": "mod", "assets": assets}, drive.point))
    [job] = home.finish(client.submit_downloads(server.add("/a.bin", "a"), drive.point))
    drive.unmount()
    for refused in (client.remove, client.verify, lambda _: client.forget(job, delete_files=True)):
        with pytest.raises(DriveUnavailable, match="is not mounted"):
            refused("mod")
    drive.mount()
    assert (client.verify("mod").ok, client.verify("mod").is_settled) == (True, True)
    client.remove("mod")
    client.forget(job, delete_files=True)
    assert tree(drive.point) == {}


def test_a_new_home_learns_the_drives_of_saved_files(any_home, client, drive, server):
    [job] = any_home.finish(client.submit_downloads(server.add("/a.bin", "a"), drive.point))
    any_home.env["TUGLINE_DATABASE_URL"] = client.settings.database_url
    any_home.env["TUGLINE_HOME"] = str(any_home.folder / "new")
    moved = any_home.client()
    drive.unmount()
    with pytest.raises(DriveUnavailable):
        moved.forget(job, delete_files=True)


def test_the_operator_can_say_that_a_folder_is_no_longer_on_a_drive(home, drive, server):
    client = home.client()
    [job] = client.submit_downloads(server.add("/a.bin", "a"), drive.point / "new")
    with pytest.raises(NotFoundError):
        client.forget_drive(drive.point)
    drive.unmount()
    home.work(job)
    assert f"{drive.point} is not mounted" in home.run("drives").stdout
    assert home.run("drives", "--forget", drive.point / "new").returncode == 0
    assert home.work(job).status == "COMPLETED"


def test_work_waits_while_its_drive_is_read_only(home, server):
    [job] = home.client().submit_downloads(server.add("/a.bin", "a"), home.out)
    with mock.patch("os.statvfs", return_value=mock.Mock(f_flag=os.ST_RDONLY)):
        assert "is read-only" in home.work(job).waiting.reason
    wake_for_returned_drives(home.client().store)
    assert server.requests == []
    assert home.work(job).status == "COMPLETED"


def test_the_workers_go_on_when_a_real_drive_is_writable_again(home, server):
    need_mounts()
    home.out.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", home.out], check=True)
    try:
        [job] = home.client().submit_downloads(server.add("/a.bin", "a"), home.out)
        subprocess.run(["mount", "-o", "remount,ro", home.out], check=True)
        home.start_workers("downloads")
        wait_for(lambda: "SNOOZED" in home.events(job))
        subprocess.run(["mount", "-o", "remount,rw", home.out], check=True)
        home.wait_until(job, "COMPLETED")
    finally:
        subprocess.run(["umount", "-l", home.out], check=True)


@contextmanager
def elsewhere(home, machine, is_shared):
    """As a worker on another machine, which may have a folder of its own at the same path."""
    if not is_shared:
        aside = home.out.rename(home.folder / "aside")
        home.out.mkdir()
    with (
        mock.patch("app.jobs.limits.folders.machine_id", return_value=machine),
        mock.patch("app.core.machine.machine_id", return_value=machine),
    ):
        yield
    if not is_shared:
        home.out.rmdir()
        aside.rename(home.out)


def announce(home, machine):
    db = home.client().store.db
    with db.write() as session:
        worker = HeartbeatThread(db, f"{machine}/{os.getpid()}", WORKER, queues=["downloads"])
        worker.beat(session.connection())


@pytest.mark.parametrize(
    "other", ["nas/0.1", f"container/{host_and_boot()[1]}.1"], ids=["nas", "container"]
)
def test_a_worker_must_see_the_submitters_folder(any_home, server, other):
    home = any_home
    home.env["TUGLINE_BROKER_URL"] = home.start_broker().url
    home.out.mkdir()
    announce(home, other)

    def submit(name):
        return home.client().submit_downloads(server.add(f"/{name}", "x"), home.out)[0]

    job = submit("failed")
    with elsewhere(home, other, is_shared=False):
        assert home.work(job).error.code == "FOLDER_NOT_SHARED"
    job = submit("shared")
    with elsewhere(home, other, is_shared=True):
        assert home.work(job).status == "COMPLETED"
    announce(home, machine_id())
    job = submit("left")
    with elsewhere(home, other, is_shared=False):
        assert "Left to another worker" in home.work(job).waiting.reason
    home.end_waits()
    assert (home.work(job).status, home.client().job(job).attempt) == ("COMPLETED", 1)
    assert [seen.path for seen in server.requests] == ["/shared", "/left"]


@pytest.mark.parametrize("is_shared", [True, False], ids=["shared", "one has its own"])
def test_two_workers_with_separate_homes_on_one_postgresql(home, postgres, server, is_shared):
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_migrated_database()
    home.out.mkdir()
    home.start_workers("downloads")
    second = [*TUGLINE, "worker", "downloads"]
    if not is_shared:
        need_mounts()
        script = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
        apart = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
        second = [*apart, "sh", "-c", script, home.out, *second]
    home.execute(second, {"TUGLINE_HOME": str(home.folder / "second")})
    wait_for(lambda: len(home.client().status().workers) == 3)
    urls = [server.add(f"/{n}.bin", "x") for n in range(30)]
    done = home.run("get", *urls, "-o", home.out, env={"TUGLINE_HOME": str(home.folder / "third")})
    assert done.returncode == 0, done
    assert set(tree(home.out)) == {Path(url).name for url in urls}
    assert len(home.sql("SELECT DISTINCT worker FROM jobs")) > 1 or not is_shared

import os
from types import SimpleNamespace

import pytest

from app.core.errors import Snooze
from app.jobs.limits import disk
from app.jobs.outcome import Outcome
from app.jobs.running.context import JobContext
from tests.support.engine import claim, urls

MIB = 1024**2


@pytest.fixture
def usage(monkeypatch):
    """A disk of 100 MiB, whose reserve is therefore 5."""
    told = SimpleNamespace(f_frsize=MIB, f_blocks=100, f_flag=0, f_bavail=25)
    monkeypatch.setattr(os, "statvfs", lambda _: told)
    return told


def needing(size):
    return lambda context: context.reserve(context.workdir, size) or Outcome()


def is_awake(client, job):
    disk.wake_those_that_fit(client.store)
    return client.job(job).waiting.until is None


def test_work_leaves_the_reserve_and_wakes_when_there_is_room(any_home, client, usage):
    fits, waits = client.submit_downloads(urls("a", 2))
    assert any_home.work_as(fits, needing(20 * MIB)).status == "COMPLETED"
    waits = any_home.work_as(waits, needing(21 * MIB))
    assert (waits.status, waits.attempt) == ("PENDING", 0)
    assert "The disk is full: it needs 21.0 MiB" in waits.waiting.reason
    assert not is_awake(client, waits)
    usage.f_bavail += 1
    assert is_awake(client, waits)


def test_jobs_that_fit_one_at_a_time_go_in_turn(any_home, client, usage):
    first, *others = client.submit_downloads(urls("a", 3))
    running = JobContext(client.store, claim(client, first), {})
    running.reserve(any_home.path, 12 * MIB)
    for job in others:
        assert "Other jobs have" in any_home.work_as(job, needing(12 * MIB)).waiting.reason
    assert not is_awake(client, others[0])
    client.cancel(first)
    assert [is_awake(client, job) for job in others] == [True, False]


def test_bytes_that_are_written_count_once(any_home, client, usage):
    first, second = client.submit_downloads(urls("a", 2))
    JobContext(client.store, claim(client, first), {}).reserve(any_home.path, 12 * MIB)
    usage.f_bavail -= 10
    any_home.sql("UPDATE jobs SET bytes_done = :done WHERE id = :id", done=10 * MIB, id=first.id)
    late = JobContext(client.store, claim(client, second), {})
    with pytest.raises(Snooze):
        late.reserve(any_home.path, 9 * MIB)
    late.reserve(any_home.path, 8 * MIB)


def test_what_can_never_fit_fails_and_frees_what_it_took(any_home, client, usage):
    declared, endless = client.submit_downloads(urls("a", 2))
    failed = any_home.work_as(declared, needing(900 * 1024**4))
    assert (failed.error.code, failed.attempt) == ("DISK_TOO_SMALL", 1)
    assert "900.0 TiB" in failed.error.message

    usage.f_blocks, usage.f_bavail = 10, 8

    def grow(context):
        while True:
            context.reserve(context.workdir, MIB)
            (context.workdir / str(usage.f_bavail)).write_bytes(os.urandom(MIB))
            usage.f_bavail -= 1

    assert "still growing at 7.0 MiB" in any_home.work_as(endless, grow).error.message
    assert list((any_home.path / "parts").iterdir()) == []


def test_status_says_when_nothing_can_be_written(home):
    assert home.client().status(probe=True).unwritable is None
    home.env["TUGLINE_PARTS_DIR"] = "/proc/tugline"
    assert home.client().status(probe=True).unwritable.startswith("Cannot write to /proc")

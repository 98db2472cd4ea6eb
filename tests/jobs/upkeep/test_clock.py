"""Sleeps, and clocks that are put back."""

from datetime import timedelta

from app.core.errors import HostBusy
from app.follows.schedule import queue_due
from app.jobs import transitions
from app.jobs.upkeep.clock import end_waits_from_the_future
from tests.follows.following import Podcast, check
from tests.support.engine import claim, raising


def set_back(client, monkeypatch):
    earlier = client.store.db.now() - timedelta(days=30)
    monkeypatch.setattr(client.store.db, "now", lambda: earlier)


def test_a_rescue_costs_an_attempt_only_if_the_job_got_no_further(any_home, client):
    [job] = client.submit_downloads("http://h.test/a.bin", any_home.out)
    store, attempts = client.store, []
    for done in (10, 20, 30, 40, 40, 5, 40):
        held = claim(client, job)
        with store.db.write() as session:
            seen = transitions.renew(store, session, held, transitions.Progress(1, done, 99), None)
            attempts.append(transitions.rescue(store, session, seen).attempt)
    assert (attempts, client.job(job).status) == ([0, 0, 0, 0, 1, 2, 3], "FAILED")


def test_a_follow_is_checked_after_the_clock_is_put_back(any_home, client, server, monkeypatch):
    client.follow(Podcast(server).lists(), any_home.out)
    check(any_home)
    queue_due(client.store)
    assert not client.jobs(status="pending")
    set_back(client, monkeypatch)
    queue_due(client.store)
    assert len(client.jobs(status="pending")) == 1
    assert client.follows()[0].next_check_at < client.store.db.now() + timedelta(days=2)


def test_waits_end_after_the_clock_is_put_back(any_home, client, monkeypatch):
    [job] = client.submit_downloads("http://h.test/a.bin", any_home.out)
    any_home.work_as(job, raising(HostBusy("HTTP_429", "Later", 600)))
    end_waits_from_the_future(client.store.db)
    assert claim(client, job) is None
    set_back(client, monkeypatch)
    end_waits_from_the_future(client.store.db)
    assert claim(client, job)


def test_a_queued_job_runs_though_the_clock_has_jumped(home, server, monkeypatch):
    client, jobs = home.client(), []
    for days in (300, -300):
        with monkeypatch.context() as patch:
            then = client.store.db.now() + timedelta(days=days)
            patch.setattr(client.store.db, "now", lambda then=then: then)
            jobs += client.submit_downloads(server.add(f"/{days}.bin", "a"), home.out)
    home.start_workers("downloads")
    assert [job.status for job in client.wait(jobs, 30)] == ["COMPLETED"] * 2

"""One fault stays one fault."""

import os
import time
from datetime import timedelta

from app.core.machine import process_id
from app.jobs import transitions
from app.jobs.kind import kind_of
from app.jobs.limits import holds
from app.jobs.limits.pacing import lock_gate
from app.jobs.upkeep import reconciler
from app.jobs.upkeep.chore_errors import ChoreErrors
from app.jobs.upkeep.heartbeats import RECONCILER, HeartbeatThread
from app.jobs.upkeep.reconciler import Reconciler
from tests.support.engine import claim, urls
from tests.support.wait import wait_for


class Outbox(list):
    def send(self, deliveries):
        self.extend(ticket.job_id for delivery in deliveries for ticket in delivery.jobs)

    def queued_job_ids(self, queue):
        return set(self)


def broken(*arguments):
    raise ZeroDivisionError


def test_a_jobs_broken_hooks_stop_neither_its_end_nor_the_other_jobs(
    any_home, client, monkeypatch, caplog
):
    cursed, cancelled, healthy = client.submit_downloads(urls("a", 3))
    for job in (cursed, healthy):
        claim(client, job)
    any_home.sql("UPDATE jobs SET lease_expires_at = created_at WHERE status = 'IN_PROGRESS'")
    any_home.sql("UPDATE jobs SET attempt = max_attempts WHERE id = :id", id=cursed.id)

    def write_then_break(kind, session, job):
        holds.pause(session, "downloads", job.updated_at)
        session.flush()
        broken()

    rules = type(kind_of(client.store, "download"))
    monkeypatch.setattr(rules, "on_finished", write_then_break)
    monkeypatch.setattr(rules, "tidy", broken)
    client.cancel(cancelled)
    sent = Outbox()
    for _ in range(2):
        Reconciler(client.store, sent).run_once()
    assert [job.status for job in client.jobs()] == ["PENDING", "CANCELLED", "FAILED"]
    assert sent == [healthy.id]
    assert any_home.sql("SELECT id FROM jobs WHERE needs_tidy") == []
    assert "Could not announce the end of 0.bin" in caplog.text
    assert "Could not tidy up after 1.bin" in caplog.text


def test_a_broken_chore_is_logged_once_shown_by_status_and_stops_no_other(
    client, monkeypatch, caplog
):
    [job] = client.submit_downloads(urls("a", 1))
    chore_errors, sent = ChoreErrors(), Outbox()
    passes = Reconciler(client.store, sent, chore_errors=chore_errors)
    with monkeypatch.context() as patch:
        patch.setattr(reconciler, "wake_those_that_fit", broken)
        passes.run_once()
        passes.run_once()
    assert (sent, caplog.text.count("Could not find room")) == ([job.id], 1)
    heartbeat = HeartbeatThread(
        client.store.db, process_id(), RECONCILER, failing_chores=chore_errors.current
    )
    heartbeat.start()
    expected = "The reconciler keeps failing to find room (ZeroDivisionError); see its log."
    wait_for(lambda: expected in client.status().warnings)
    heartbeat.stop()
    passes.run_once()
    assert chore_errors.current() == []


def test_an_error_in_the_lease_thread_frees_the_slot(any_home, client, monkeypatch):
    [job] = client.submit_downloads(urls("a", 1))
    monkeypatch.setattr(transitions, "is_held", broken)
    job = any_home.work_as(job, lambda context: context.sleep(60))
    assert (job.status, job.attempt, any_home.events(job)[-1]) == ("PENDING", 1, "RETRY_SCHEDULED")
    assert "ZeroDivisionError" in any_home.sql("SELECT note FROM jobs")[0][0]


def test_prune_clears_old_holds_gates_and_locks_but_none_in_use(any_home, client):
    now = client.store.db.now()
    with client.store.db.write() as session:
        holds.cool_down(session, "ao3", now - timedelta(days=9), now - timedelta(days=8), "old")
        holds.pause(session, "media", now - timedelta(days=9))
        lock_gate(session, "old")
        lock_gate(session, "in use").quiet_since = now
    locks, long_ago = any_home.path / "locks", (time.time() - 7200,) * 2
    for name in ("old/0", "in use/0", "in use/1"):
        (locks / name).parent.mkdir(parents=True, exist_ok=True)
        (locks / name).touch()
    for name in ("old/0", "old", "in use/0", "in use"):
        os.utime(locks / name, long_ago)
    client.prune(timedelta(days=1))
    assert any_home.sql("SELECT queue FROM queue_holds") == [("media",)]
    assert any_home.sql("SELECT name FROM gates") == [("in use",)]
    assert [path.name for path in locks.iterdir()] == ["in use"]

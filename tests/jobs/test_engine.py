"""The protocol, on both databases."""

import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from app.core.errors import InputError, NotFoundError
from app.core.log import _Formatter
from app.core.machine import process_id
from app.files import download
from app.jobs import transitions
from app.jobs.limits import holds
from app.jobs.running import runner, workspace
from app.jobs.upkeep.reconciler import Reconciler
from tests.support.engine import claim
from tests.support.samples import SplitArchive, tree
from tests.support.wait import wait_for

URL = "http://h.test/a.bin"


def rescue(client):
    Reconciler(client.store, dispatcher=None).rescue()


def test_simultaneous_submissions_make_one_job_and_simultaneous_claims_one_winner(client):
    with ThreadPoolExecutor(8) as pool:
        jobs = [found for [found] in pool.map(client.submit_downloads, [URL] * 8)]
        assert len({job.id for job in jobs}) == len(client.jobs()) == 1
        assert sum(map(bool, pool.map(lambda job: claim(client, job), jobs))) == 1


def test_a_retry_waits_for_its_delay_and_says_why(any_home, server):
    any_home.env["TUGLINE_RETRY_DELAY_S"] = "30"
    client = any_home.client()
    [job] = client.submit_downloads(server.route("/a", lambda request: request.reply(500)))
    job = any_home.work(job)
    assert "Attempt 1 of 3 failed" in job.waiting.reason
    assert job.waiting.until - job.updated_at == timedelta(seconds=30)
    assert claim(client, job) is None


def test_the_attempt_limit_is_the_one_at_submission(any_home, server):
    any_home.env["TUGLINE_MAX_ATTEMPTS"] = "2"
    jobs = any_home.client().submit_downloads(server.route("/a", lambda r: r.reply(500)))
    any_home.env["TUGLINE_MAX_ATTEMPTS"] = "9"
    assert any_home.finish(jobs)[0].attempt == 2


def test_an_expired_lease_is_rescued_and_a_job_that_keeps_dying_fails(any_home):
    any_home.env |= {"TUGLINE_LEASE_S": "1", "TUGLINE_MAX_ATTEMPTS": "2"}
    client = any_home.client()
    [job] = client.submit_downloads(URL)
    for status in ("PENDING", "FAILED"):
        lease_end = claim(client, job).lease_expires_at
        wait_for(lambda: rescue(client) or client.job(job).status != "IN_PROGRESS")
        assert client.job(job).status == status
        assert client.job(job).updated_at >= lease_end
    assert client.job(job).error.code == "RECOVERED_FROM_RESTART"
    assert any_home.events(job).count("RECOVERED_FROM_RESTART") == 1


def test_a_worker_known_to_be_dead_is_not_waited_for(any_home):
    any_home.env["TUGLINE_LEASE_S"] = "3600"
    client = any_home.client()
    dead, alive = client.submit_downloads([URL, URL + "2"])
    claim(client, dead, process_id(any_home.execute(["true"]).wait().pid))
    claim(client, alive, process_id(os.getpid()))
    rescue(client)
    assert [client.job(job).status for job in (dead, alive)] == ["PENDING", "IN_PROGRESS"]


def test_a_worker_that_lost_its_job_publishes_nothing(any_home, client, server, monkeypatch):
    [job] = client.submit_downloads(server.add("/a.bin", "x"), any_home.out)

    def lose_the_job_at_the_last_moment(context):
        outcome = download.run(context)
        with context.db.write() as session:
            transitions.hand_back(context.store, session, context.job)
        claim(client, job)
        return outcome

    monkeypatch.setattr(runner, "load", lambda _: lose_the_job_at_the_last_moment)
    assert any_home.work(job).status == "IN_PROGRESS"
    assert not any_home.out.exists()


def test_a_crash_between_publishing_and_committing_is_safe_to_run_again(any_home, client, server):
    archive = SplitArchive(server)
    *parts, extraction = client.submit_downloads(archive.urls, any_home.out)
    any_home.finish(parts)
    crashes = [RuntimeError("after the rename")]

    def crash_once(session, job):
        if crashes:
            raise crashes.pop()

    client.store.listeners.append(crash_once)
    assert any_home.work(extraction).status == "PENDING"
    assert tree(any_home.out / "t") == archive.files
    assert any_home.work(extraction).status == "COMPLETED"
    assert [path.name for path in any_home.out.iterdir()] == ["t"]


def test_a_successor_takes_over_partial_files_and_breaks_the_old_path(client):
    [job] = client.submit_downloads(URL)
    stale = claim(client, job)
    (workspace.adopt_workdir(stale) / "bytes").write_text("x")
    with client.store.db.write() as session:
        transitions.rescue(client.store, session, stale)
    taken = workspace.adopt_workdir(claim(client, job))
    workspace.remove_partial_files(stale)
    assert list(taken.parent.iterdir()) == [taken]
    assert tree(taken) == {"bytes": b"x"}


def test_a_paused_queue_starts_nothing_and_says_so(client):
    [job] = client.submit_downloads(URL)
    client.pause("downloads")
    assert claim(client, job) is None
    assert client.job(job).waiting.reason == "The downloads queue is paused"
    downloads, extracts = client.status().queues[:2]
    assert (downloads.paused, downloads.pending, downloads.oldest_waiting_job) == (True, 1, job.id)
    assert not extracts.paused
    client.resume("downloads")
    assert claim(client, job)
    with pytest.raises(NotFoundError, match="the queues are downloads"):
        client.pause("nope")


def test_time_held_counts_overlaps_once(client):
    start = client.store.db.now()
    at = [start + timedelta(seconds=n) for n in range(12)]
    with client.store.db.write() as session:
        holds.cool_down(session, "ao3", at[1], at[4], "test")
        holds.pause(session, "ao3", at[3])
        holds.resume(session, "ao3", at[6])
        holds.pause(session, "ao3", at[9])
        assert holds.time_held(session, "ao3", at[2], at[11]) == timedelta(seconds=6)


def test_jobs_are_listed_newest_first_in_pages_and_found_by_prefix(client):
    ids = [job.id for job in client.submit_downloads([f"{URL}{n}" for n in range(105)])][::-1]
    client.cancel(ids[7][:10])
    assert [job.id for job in client.jobs()] == ids[:100]
    assert [job.id for job in client.jobs(before=ids[99])] == ids[100:]
    assert [job.id for job in client.jobs(status="cancelled", kind="download")] == [ids[7]]
    for unknown in ("%%%%", "x\0y", ids[0][:2]):
        with pytest.raises(NotFoundError):
            client.job(unknown)


def test_prune_removes_old_jobs_and_partial_files_but_no_result(any_home, client, server):
    archive = SplitArchive(server)
    urls = [server.add("/ok.txt", "x"), *archive.urls[:2]]
    any_home.finish(client.submit_downloads(urls, any_home.out))
    part, *live = client.submit_downloads(SplitArchive(server, "live").urls, any_home.out)
    part = any_home.work(part)
    assert client.prune(timedelta(days=1)).jobs == 0
    pruned = client.prune(timedelta())
    assert (pruned.jobs, pruned.folders) == (4, 2)
    assert {job.id for job in client.jobs()} == {part.id, *(job.id for job in live)}
    assert [path.name for path in (any_home.path / "parts").iterdir()] == [part.id]
    assert tree(any_home.out) == {"ok.txt": b"x"}


def test_config_values_have_defaults_and_are_checked(client):
    assert client.config("ao3_queue_cooldown_ms") == 60000
    assert (
        client.config("ao3_queue_cooldown_ms", "5") == client.config("ao3_queue_cooldown_ms") == 5
    )
    for key, value in (("ao3_queue_cooldown_ms", "-1"), ("colour", "1")):
        with pytest.raises(InputError, match=key):
            client.config(key, value)


def test_every_line_logged_for_a_job_carries_its_id_and_trace(home, server, caplog):
    caplog.handler.setFormatter(_Formatter("test", as_json=True))
    [job] = home.client().submit_downloads(server.url("/gone").replace("//", "//me:s3cret@"))
    with caplog.at_level(logging.INFO, "app"):
        home.work(job)
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert [(line["job_id"], line["trace_id"]) for line in lines] == [(job.id, job.trace_id)] * 2
    assert "s3cret" not in caplog.text


def test_a_transaction_that_postgresql_ends_for_idling_costs_no_attempt(home, postgres):
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
    [job] = home.client().submit_downloads("http://h.test/a.bin", home.out)

    def freeze(context):
        with context.db.write() as session:
            run = session.connection().exec_driver_sql
            pid = run("SELECT pg_backend_pid()").scalar()
            run("SET LOCAL idle_in_transaction_session_timeout = 1")
            wait_for(lambda: not home.sql(f"SELECT 1 FROM pg_stat_activity WHERE pid = {pid}"))
            run("SELECT 1")

    job = home.work_as(job, freeze)
    assert (job.status, job.attempt, home.events(job)[-1]) == ("PENDING", 0, "SNOOZED")


def test_prune_removes_the_old_loose_files_of_a_job_that_is_gone_and_no_others(any_home, client):
    [live] = client.submit_downloads("http://a/a.bin")
    (parts := any_home.path / "parts").mkdir(exist_ok=True)
    kept = {f"{live.id}.spool", f"{'a' * 16}.txt", f"{'b' * 16}", "notes.spool"}
    for name in (*kept, f"{'c' * 16}.spool", f"{'d' * 16}.intent"):
        (parts / name).write_text("x")
        os.utime(parts / name, (0, 0))
    client.prune(timedelta())
    assert set(os.listdir(parts)) == kept

"""Messages, chords and the reconciler, on a real broker."""

import sys
import time

import pytest

from app.jobs.sending import lost
from app.jobs.sending.deliveries import Delivery, Ticket
from app.jobs.upkeep.reconciler import Reconciler
from tasks.dispatch import CeleryDispatcher
from tests.support.samples import SplitArchive, tree
from tests.support.wait import wait_for

OPERATORS_SQL = """SELECT dq.id, dq.status FROM DOWNLOAD_QUEUE dq
JOIN EXTRACT_DOWNLOAD_JOIN edj ON dq.id = edj.download_job_id WHERE edj.extract_job_id = :id"""


@pytest.fixture
def reconcile(any_home, monkeypatch):
    """Runs passes with no grace period, so that a wrong suspicion shows at once."""
    monkeypatch.setattr(lost, "GRACE_S", 0)
    dispatcher = CeleryDispatcher(any_home.start_broker().url)
    reconciler = Reconciler(any_home.client().store, dispatcher)
    yield lambda: [reconciler.run_once() for _ in range(2)]
    dispatcher.close()


def test_plain_celery_workers_run_the_extraction_as_the_chords_callback(any_home, server):
    home, archive = any_home, SplitArchive(server)
    home.start_broker()
    client = home.client()
    celery = [sys.executable, "-m", "celery", "-A", "tasks", "worker", "--without-mingle"]
    home.execute([*celery, "-Q", "downloads,extracts", "-c", "2"])
    # No reconciler runs and nobody waits, so only the chord can start the extraction.
    *parts, extraction = client.submit_downloads(archive.urls, home.out)
    home.wait_until(extraction, "COMPLETED")
    assert tree(home.out / "t") == archive.files
    assert "as the chord callback of 3 part(s)" in client.history(extraction)[1].message
    assert sorted(home.sql(OPERATORS_SQL, id=extraction.id)) == sorted(
        (part.id, "COMPLETED") for part in parts
    )
    [(archive_path,)] = home.sql("SELECT archive_path FROM extract_queue")
    assert archive_path.endswith("t.7z.001")
    status = client.status()
    assert [worker.queues for worker in status.workers] == [["downloads", "extracts"]]
    assert "No reconciler is running" in status.warnings[0]


def test_a_backlog_is_not_sent_twice_but_a_lost_message_is(any_home, reconcile):
    redis, client = any_home.broker.redis, any_home.client()
    for number in range(20):
        client.submit_downloads(f"http://h.test/{number}.zip")
    reconcile()
    assert redis.llen("downloads") == 20
    redis.rpop("downloads")
    reconcile()
    assert redis.llen("downloads") == 20


def test_after_a_flush_parts_return_as_a_chord_and_a_ready_extraction_alone(
    any_home, reconcile, server
):
    redis, client = any_home.broker.redis, any_home.client()
    *parts, _ = client.submit_downloads(SplitArchive(server).urls, any_home.out)
    any_home.work(parts[0])
    redis.flushall()
    wait_for(lambda: reconcile() and redis.llen("downloads"))
    assert (redis.llen("downloads"), redis.llen("extracts")) == (2, 0)
    assert redis.keys("celery-taskset-meta-*")
    any_home.finish(parts)
    wait_for(lambda: reconcile() and redis.llen("extracts"))
    assert redis.llen("extracts") == 1


def test_publishing_chords_leaves_no_subscription_and_no_secret(home, server):
    redis = home.start_broker().redis
    urls = [url.replace("//", "//me:s3cret@") for url in SplitArchive(server).urls]
    home.client().submit_downloads(urls, home.out, password="s3cret")
    assert redis.llen("downloads") == 3
    assert redis.pubsub_channels() == []
    assert not any(b"s3cret" in message for message in redis.lrange("downloads", 0, -1))


def test_a_job_submitted_while_redis_is_down_or_frozen_runs_when_it_is_back(home, server):
    home.start_workers("downloads")
    client, broker = home.client(), home.broker
    for name, (fail, mend) in {
        "a": (broker.stop, broker.start),
        "b": (broker.freeze, broker.thaw),
    }.items():
        fail()
        [job] = client.submit_downloads(server.add(f"/{name}.txt", name), home.out)
        assert client.status().broker == "down"
        mend()
        assert home.wait_until(job, "COMPLETED").attempt == 1


def test_a_waiting_command_retries_its_own_jobs_when_no_reconciler_does(home, server):
    home.start_workers("downloads", reconciler=False)
    statuses = iter([500, 200])
    url = server.route("/a.txt", lambda request: request.reply(next(statuses), "a"))
    [job] = home.client().wait(home.client().submit_downloads(url, home.out), timeout=60)
    assert (job.status, job.attempt) == ("COMPLETED", 2)
    assert not (home.path / "logs").exists(), "a private runtime was started"


def test_celery_keeps_the_ao3_queues_tasks_an_interval_apart(home):
    """The jobs do not exist, so no gate in SQL is passed: only `rate_limit` can space them."""
    home.env["AO3_MIN_REQUEST_INTERVAL_MS"] = "600"
    broker = home.start_broker()
    home.start_workers("ao3", reconciler=False)
    dispatcher = CeleryDispatcher(broker.url)

    started = time.monotonic()
    dispatcher.send([Delivery(None, (Ticket(f"none-{n}", "fic"),)) for n in range(5)])
    dispatcher.close()
    wait_for(lambda: not broker.redis.llen("ao3"))
    # The last message leaves Redis when the fourth has run, which is three intervals in.
    assert time.monotonic() - started >= 3 * 0.6


def test_with_a_backlog_an_urgent_job_takes_the_next_slot_and_no_reconciler_is_needed(
    any_home, server
):
    any_home.env["TUGLINE_DOWNLOADS_CONCURRENCY"] = "1"
    any_home.start_workers("downloads", reconciler=False)
    client = any_home.client()
    urls = [server.add(f"/{n}.txt", "xx", hold_after=1 if n == 0 else None) for n in range(50)]
    backlog = client.submit_downloads(urls, any_home.out)
    wait_for(lambda: server.requests)
    assert any_home.broker.redis.llen("downloads") < 40
    client.submit_downloads(server.add("/urgent.txt", "x"), any_home.out, priority=1)
    client.priority(backlog[-1], 2)
    server.release()
    wait_for(lambda: len(client.jobs(status="completed")) == 51)
    paths = [seen.path for seen in server.requests]
    assert paths == ["/0.txt", "/49.txt", "/urgent.txt", *(f"/{n}.txt" for n in range(1, 49))]


def test_a_pool_grows_to_its_slots_and_at_rest_keeps_the_child_that_beats(home, server):
    worker = home.start_workers("downloads")
    [first] = [child for child in worker.descendants() if "ForkPool" in " ".join(child.cmdline())]
    assert home.sql("SELECT id FROM jobs") == [], "the warm-up left its job"
    for name in "ab":
        server.released.clear()
        server.requests.clear()
        urls = [server.add(f"/{name}{n}.txt", "xx", hold_after=1) for n in range(5)]
        jobs = home.client().submit_downloads(urls, home.out)
        wait_for(lambda: len(server.requests) == 4)
        assert len(first.parent().children()) == 4
        server.release()
        assert [job.attempt for job in home.client().wait(jobs, 60)] == [1] * 5
        if name == "a":
            wait_for(lambda: first.parent().children() == [first])

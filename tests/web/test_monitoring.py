import shutil
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.jobs import transitions
from app.lanes import REGISTRY
from app.web import monitoring
from tests.support.postgres import Postgres, find_postgres
from tests.support.wait import wait_for
from tests.web.serving import Web, error_of


def scrape(web):
    families = text_string_to_metric_families(web.stranger.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_health_needs_the_broker_and_a_worker_for_every_queue(home, request):
    broker = home.start_broker()
    web = request.getfixturevalue("web")
    home.start_workers(*list(REGISTRY.queues)[1:], reconciler=False)
    no_worker = (503, "UNHEALTHY", "No worker serves the downloads queue.")
    assert error_of(web.stranger.get("/healthz")) == no_worker

    worker = home.start_workers("downloads", reconciler=False)
    assert web.stranger.get("/healthz").json()["status"] == "ok"
    assert web.stranger.head("/healthz").status_code == 200
    parts = home.settings().parts_dir
    shutil.rmtree(parts, ignore_errors=True)
    parts.touch()  # Permissions would not stop root.
    assert error_of(web.stranger.get("/healthz")) == (503, "UNHEALTHY", "Nothing can be written.")
    assert web.stranger.head("/healthz").status_code == 503
    parts.unlink()
    worker.kill_all()
    wait_for(lambda: web.stranger.get("/healthz").status_code == 503)
    broker.stop()
    assert error_of(web.stranger.get("/healthz"))[2].startswith("The broker does not answer.")


def test_without_the_database_every_answer_says_so_and_names_no_host(home):
    if not find_postgres():
        pytest.skip("missing: PostgreSQL")
    with Postgres("-F") as postgres:
        home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
        web = Web(home.client())
        postgres.stop()
        answers = {error_of(web.api.get(path)) for path in ("/healthz", "/metrics", "/api/jobs")}
        postgres.start()
        recovered = web.api.get("/api/jobs")
        web.close()
    assert answers == {(503, "DATABASE_UNAVAILABLE", "The database does not answer")}
    assert recovered.status_code == 200


@pytest.mark.parametrize("unsettled_s", [0, 60])
def test_metrics_count_each_event_once(any_home, web, server, monkeypatch, unsettled_s):
    monkeypatch.setattr(monitoring, "_UNSETTLED", timedelta(seconds=unsettled_s))
    urls = [server.add("/good.bin", b"12345"), server.url("/missing.bin"), server.url("/lost.bin")]
    good, missing, lost = (job["id"] for job in web.submit("downloads", *urls))
    any_home.work(good)
    assert scrape(web)["tugline_bytes_total", "download"] == 5
    any_home.work(missing)
    store = any_home.client().store
    for _ in range(3):  # The last rescue fails the job.
        with store.db.write() as session:
            transitions.rescue(store, session, transitions.claim(store, session, lost, "a/b/1"))
    web.submit("media", server.url("/secret-page"))
    web.api.post("/api/queues/media/pause")

    found = scrape(web)
    assert found["tugline_jobs_finished_total", "download", "completed"] == 1
    assert found["tugline_jobs_finished_total", "download", "failed"] == 2
    assert found["tugline_bytes_total", "download"] == 5
    assert found["tugline_rescues_total", "download"] == 3
    assert found["tugline_queue_pending", "media"] == found["tugline_queue_paused", "media"] == 1
    assert found["tugline_queue_oldest_wait_seconds", "media"] > 0
    assert found["tugline_queue_pending", "downloads"] == 0
    assert not any(word in str(found) for word in ("127.0.0.1", "secret", ".bin"))

    assert any_home.client().prune(timedelta()).jobs == 3
    assert scrape(web)["tugline_jobs_finished_total", "download", "failed"] == 2

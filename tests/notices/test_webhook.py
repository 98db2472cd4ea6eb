import base64
import hmac
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from app.core.errors import InputError
from app.jobs import transitions
from app.notices import webhook
from app.notices.models import Message
from app.notices.webhook import deliver_due, sign
from tests.support.samples import SplitArchive
from tests.support.wait import wait_for


@pytest.fixture
def home(home, server):
    home.env["TUGLINE_WEBHOOK_URL"] = server.route("/hook", lambda request: request.reply(204))
    return home


def told(server, subject):
    bodies = [json.loads(seen.body) for seen in server.hits("/hook")]
    return [body[subject] for body in bodies if body["type"] == f"{subject}.finished"]


def outbox(home):
    with home.client().store.db.read() as session:
        return session.scalars(select(Message)).all()


def turn_back(home, column, **age):
    db = home.client().store.db
    with db.write() as session:
        session.execute(update(Message).values({column: db.now() - timedelta(**age)}))


def finish_one(home, server, name="a.bin"):
    return home.finish(home.client().submit_downloads(server.add(f"/{name}", b"data")))[0]


def submit_release(home, *urls):
    return home.client().submit_release({"releaseId": "r", "assets": [{"id": "a", "urls": urls}]})


@pytest.mark.parametrize(("secret", "key"), [("s3cret", b"s3cret"), ("whsec_a2V5IQ==", b"key!")])
def test_a_finished_job_is_announced_once_and_signed(home, server, secret, key):
    home.env |= {"TUGLINE_WEBHOOK_SECRET": secret, "TUGLINE_API_TOKEN": "the-token"}
    job = finish_one(home, server)
    deliver_due(home.client().store)
    deliver_due(home.client().store)

    [seen] = server.hits("/hook")
    assert told(server, "job") == [job.model_dump(mode="json")]
    signed = "{Webhook-Id}.{Webhook-Timestamp}.".format_map(seen.headers).encode() + seen.body
    expected = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert seen.headers["Webhook-Signature"] == f"v1,{expected}"
    assert outbox(home) == []


def test_without_a_secret_one_is_generated_that_is_not_the_api_token(home, server):
    finish_one(home, server)
    deliver_due(home.client().store)
    [seen], file = server.hits("/hook"), home.path / "webhook-secret"
    signed = seen.headers["Webhook-Id"], int(seen.headers["Webhook-Timestamp"]), seen.body
    assert seen.headers["Webhook-Signature"] == sign(file.read_text(), *signed)
    assert seen.headers["Webhook-Signature"] != sign(home.settings().token(), *signed)
    assert file.stat().st_mode & 0o077 == 0


def test_a_malformed_secret_is_named():
    with pytest.raises(InputError, match="TUGLINE_WEBHOOK_SECRET"):
        sign("whsec_a", "id", 0, b"")


def test_credentials_in_the_address_are_sent_as_basic_auth(home, server):
    home.env["TUGLINE_WEBHOOK_URL"] = server.url("/hook").replace("://", "://me:pw@")
    finish_one(home, server)
    deliver_due(home.client().store)
    assert server.hits("/hook")[0].headers["Authorization"] == "Basic bWU6cHc="


def test_a_message_is_retried_under_one_id_until_it_is_accepted(home, server):
    answers = [
        lambda request: request.reply(500),
        lambda request: request.connection.shutdown(2),
        lambda request: request.redirect("/elsewhere"),
        lambda request: request.reply(429, headers={"Retry-After": 600}),
        lambda request: request.reply(200),
    ]
    server.route("/hook", lambda request: answers.pop(0)(request))
    finish_one(home, server)
    home.client().prune(timedelta())
    store = home.client().store
    for delay_s in (1, 2, 4, 600):
        before = store.db.now()
        deliver_due(store)
        assert (
            before <= outbox(home)[0].next_attempt_at - timedelta(seconds=delay_s) <= store.db.now()
        )
        if delay_s == 600:
            deliver_due(store)
            assert len(answers) == 1
        turn_back(home, "next_attempt_at", seconds=1)
    deliver_due(store)

    assert (answers, outbox(home), server.hits("/elsewhere")) == ([], [], [])
    assert len({seen.headers["Webhook-Id"] for seen in server.hits("/hook")}) == 1


def test_a_silent_receiver_is_given_up_on_after_three_days(home, server, monkeypatch, caplog):
    monkeypatch.setattr(webhook, "TIMEOUT_S", 0.05)
    server.route("/hook", lambda request: server.released.wait())
    finish_one(home, server)
    turn_back(home, "created_at", days=4)
    deliver_due(home.client().store)
    assert len(outbox(home)) == 1  # The service may have been off for all that time.
    turn_back(home, "next_attempt_at", seconds=1)
    deliver_due(home.client().store)
    assert outbox(home) == []
    assert "Gave up" in caplog.text


def test_reconcilers_side_by_side_send_each_message_once(any_home, server):
    jobs = submit_release(any_home, *(server.url(f"/{number}.bin") for number in range(12)))
    any_home.client().cancel_release("r")
    start = threading.Barrier(4)

    def reconcile(_):
        start.wait()
        deliver_due(any_home.client().store)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(reconcile, range(4)))
    assert sorted(job["id"] for job in told(server, "job")) == sorted(job.id for job in jobs)
    assert [release["status"] for release in told(server, "release")] == ["CANCELLED"]


def test_a_release_is_announced_each_time_it_ends_and_not_before(any_home, server):
    archive, store = SplitArchive(server), any_home.client().store
    mistyped = [*archive.urls[:2], server.url("/old/t.7z.003")]
    for urls, statuses in ((mistyped, ["FAILED"]), (archive.urls, ["FAILED", "COMPLETED"])):
        for job in submit_release(any_home, *urls):
            assert len(told(server, "release")) == len(statuses) - 1
            any_home.work(job)
            deliver_due(store)
        assert [release["status"] for release in told(server, "release")] == statuses
    release = told(server, "release")[-1]
    assert (release["progress_percent"], release["counts"]["FAILED"]) == (100, 0)
    assert release["bytes_total"] == sum(map(len, archive.volumes))


@pytest.mark.parametrize("looks_between_commits", [False, True])
def test_last_jobs_that_cannot_see_each_other_still_announce_their_release(
    home, server, postgres, looks_between_commits
):
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
    one, other = submit_release(home, server.url("/a.bin"), server.url("/b.bin"))
    store = home.client().store
    with store.db.write() as slow:
        transitions.cancel(store, slow, one.id)
        with store.db.write() as quick:
            transitions.cancel(store, quick, other.id)
        if looks_between_commits:
            deliver_due(store)
            assert told(server, "release") == []
    deliver_due(store)
    deliver_due(store)
    assert [release["counts"]["CANCELLED"] for release in told(server, "release")] == [2]


def test_the_reconciler_delivers_what_a_worker_finished(home, server):
    home.start_workers("downloads")
    submit_release(home, server.add("/a.bin", b"data"))
    assert wait_for(lambda: told(server, "release"))[0]["status"] == "COMPLETED"
    assert [job["status"] for job in told(server, "job")] == ["COMPLETED"]


def test_status_says_that_the_webhook_is_failing_until_it_works(home, server):
    def warned():
        return [text for text in home.client().status().warnings if "webhook" in text]

    server.route("/hook", lambda request: request.reply(500))
    finish_one(home, server)
    assert warned() == []
    deliver_due(home.client().store)
    assert warned() == ["The webhook is failing; see the reconciler's log."]
    assert warned()[0] in home.run("status").stdout

    server.route("/hook", lambda request: request.reply(204))
    turn_back(home, "next_attempt_at", seconds=1)
    deliver_due(home.client().store)
    assert warned() == []

from datetime import timedelta

import pytest

from app.core.errors import HostBusy, Snooze
from app.jobs import transitions
from app.jobs.limits.hosts import host_of
from tests.support.engine import claim, raising, succeed, urls

PLAIN_503 = raising(HostBusy("SERVER_ERROR", "It answered 503"))


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://me:pw@Example.ORG:443/a", "example.org"),
        ("http://example.org:8080/a", "example.org:8080"),
        ("file:///tmp/a.zip", ""),
        ("http://[bad/", ""),
        (None, ""),
    ],
)
def test_a_host_is_named_as_people_would(url, host):
    assert host_of(url) == host


def test_retry_after_holds_the_whole_host_for_free_and_status_shows_it(any_home, client):
    asked, sibling, other = client.submit_downloads([*urls("busy", 2), *urls("other", 1)])
    asked = any_home.work_as(asked, raising(HostBusy("RATE_LIMITED", "It answered 429", 3600)))
    assert (asked.status, asked.attempt) == ("PENDING", 0)
    assert (claim(client, sibling), bool(claim(client, other))) == (None, True)
    [held] = client.status().hosts
    assert (held.host, held.reason) == ("busy", "It answered 429")
    assert timedelta(minutes=59) < held.held_until - asked.updated_at <= timedelta(hours=1)
    assert client.job(sibling).waiting.until == held.held_until

    client.resume("busy")
    assert claim(client, sibling)


def test_a_plain_503_uses_attempts_when_the_host_serves_nobody(any_home, client):
    [job] = client.submit_downloads(urls("down", 1))
    assert [any_home.work_as(job, PLAIN_503).attempt for _ in range(3)] == [1, 2, 3]
    assert client.job(job).error.code == "SERVER_ERROR"
    assert client.status().hosts == []


def test_a_plain_503_is_free_and_slows_a_host_that_serves_others(any_home, client):
    served, *refused = client.submit_downloads(urls("limited", 40))
    any_home.work_as(served, succeed)
    gaps = []
    for job in refused[:3]:
        assert any_home.work_as(job, PLAIN_503).attempt == 0
        gaps += [host.gap_s for host in client.status().hosts]
        any_home.end_waits()
    assert gaps == sorted(set(gaps))

    any_home.sql("UPDATE busy_hosts SET gap_s = 30")
    assert claim(client, refused[3])
    assert claim(client, refused[4]) is None
    any_home.sql("UPDATE busy_hosts SET gap_s = 0.1")
    for job in refused[4:14]:
        any_home.end_waits()
        assert any_home.work_as(job, succeed).status == "COMPLETED"
    assert client.status().hosts == []


def test_snoozes_back_off_start_afresh_with_progress_and_end(any_home, client, monkeypatch):
    monkeypatch.setattr(transitions, "MOST_SNOOZES", 6)
    [job] = client.submit_downloads(urls("a", 1))

    def wait_s(bytes_done):
        def body(context):
            context.progress(bytes_done, None)
            raise Snooze("LATER", "Not now", 10)

        any_home.end_waits()
        view = any_home.work_as(job, body)
        return view.waiting and (view.waiting.until - view.updated_at).total_seconds()

    assert [wait_s(0) for _ in range(5)] == [10, 10, 10, 20, 40]
    assert [wait_s(7) for _ in range(7)] == [10, 10, 10, 20, 40, 80, None]
    assert client.job(job).error.message == "Not now, 7 times in a row"

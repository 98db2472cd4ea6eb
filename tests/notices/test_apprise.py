import json
import logging
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs

import pytest
import urllib3
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.pushover import NotifyPushover

from app.notices.sending import send_due
from app.notices.webhook import deliver_due
from tests.follows.following import Podcast, check, entry, rss, work_off
from tests.support.samples import SplitArchive, zipped
from tests.support.wait import wait_for


@pytest.fixture
def home(home, server):
    server.route("/s3cret", lambda request: request.reply())
    home.env["TUGLINE_NOTIFY_URLS"] = f"json://{server.host}:{server.port}/s3cret"
    return home


@pytest.fixture
def told(home, server):
    """The notices since it was last asked."""

    def send():
        before = len(server.hits("/s3cret"))
        send_due(home.client().store)
        bodies = [json.loads(seen.body) for seen in server.hits("/s3cret")[before:]]
        return [(body["type"], body["title"], body["message"]) for body in bodies]

    return send


def get(home, *urls):
    home.client().submit_downloads(urls, home.out)
    work_off(home)


def test_a_submission_is_told_once_when_its_last_job_has_ended(any_home, server, told):
    urls = [server.add(f"/{n:02}.bin", "x") for n in range(12)]
    *first, last = any_home.client().submit_downloads([*urls, server.url("/gone")], any_home.out)
    any_home.finish(first)
    assert told() == []
    any_home.work(last)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send_due, [any_home.client().store] * 3))
    [seen] = server.hits("/s3cret")
    notice = json.loads(seen.body)
    failure, *names, rest = notice["message"].splitlines()
    assert (notice["type"], notice["title"]) == ("warning", "12 finished, 1 failed")
    assert failure == f"Failed: gone: {server.url('/gone')} answered 404 Not Found"
    assert (names[0], len(names), rest) == ("00.bin", 10, "… and 2 more")


def test_parts_and_assets_are_not_told_apart(home, server, told):
    get(home, *SplitArchive(server).urls)
    [(kind, title, _)] = told()
    assert (kind, title.startswith("Finished: ")) == ("success", True)

    assets = [{"id": n, "urls": [server.add(f"/{n}.zip", zipped({n: b"x"}))]} for n in "ab"]
    home.client().submit_release({"releaseId": "mod", "assets": assets}, home.out)
    work_off(home)
    assert told() == [("success", "Finished: mod", "mod")]

    get(home, server.url("/t2.7z.001"), server.url("/t2.7z.002"))
    [(kind, title, body)] = told()
    assert (kind, title.startswith("Failed: t2"), "404" in body) == ("failure", True, True)


def test_what_the_user_cancelled_is_not_told(home, server, told):
    home.client().cancel(home.client().submit_downloads(server.url("/a.bin"), home.out))
    assert told() == []


def test_a_follow_tells_its_news_and_its_troubles_but_not_each_check(home, server, told):
    home.env["TUGLINE_WEBHOOK_URL"] = server.route("/hook", lambda request: request.reply(204))
    podcast = Podcast(server)
    home.client().follow(podcast.lists("a", "b"), home.out)
    check(home)
    assert told() == [("success", "Tides: 2 new", "a\nb")]
    check(home)
    deliver_due(home.client().store)
    assert (told(), len(server.hits("/hook"))) == ([], 3)

    podcast.serves(rss(entry("c", "/gone.mp3")))
    assert [len(check(home) and told()) for _ in range(2)] == [1, 0]

    del server.routes["/feed"]
    first, second, third, fourth = (check(home) and told() for _ in range(4))
    assert (first[0][:2], second, fourth) == (("failure", "Could not check Tides"), [], [])
    assert "failed 3 times in a row" in third[0][2]


def test_a_title_stays_text(home, server, told, monkeypatch):
    monkeypatch.setattr(NotifyDiscord, "notify_url", server.url("/discord"))
    server.route(f"/discord/{'1' * 24}/{'t' * 64}", lambda request: request.reply(204))
    html = server.route("/html", lambda request: request.reply()).replace("http:", "json:")
    home.env["TUGLINE_NOTIFY_URLS"] += f", {html}?format=html discord://{'1' * 24}/{'t' * 64}"
    title = "@everyone {x} &lt;b&gt; ![a](b) :smile: \\n"
    podcast = Podcast(server)
    home.client().follow(
        podcast.serves(rss(entry("a", "/&lt;i&gt;", "application/pdf"), title=title)), home.out
    )
    check(home)
    assert told()[0][1] == "@\u200beveryone {x} <\u200bb> ![a]\u200b(b) :smile: \\n: 1 failed"
    as_html, in_discord = (json.loads(seen.body) for seen in server.requests[-2:])
    assert ("<" in as_html["message"], "&lt;\u200bi&gt;" in as_html["message"]) == (False, True)
    assert "everyone" in in_discord["content"]
    assert "@everyone" not in json.dumps(in_discord)


def test_a_service_that_is_down_gets_it_later_and_no_other_gets_it_twice(
    home, server, told, caplog
):
    caplog.set_level(logging.INFO)
    down = server.route("/s3cret2", lambda request: request.reply(500)).replace("http:", "json:")
    home.env["TUGLINE_NOTIFY_URLS"] += f" {down} nonsense://s3cret"
    get(home, server.add("/a.bin", "a"))
    assert len(told()) == 1
    server.route("/s3cret2", lambda request: request.reply())
    home.sql("UPDATE webhook_messages SET next_attempt_at = created_at")
    assert (told(), len(server.hits("/s3cret2"))) == ([], 2)
    assert "URL 3 of TUGLINE_NOTIFY_URLS" in caplog.text
    assert "s3cret" not in caplog.text + str(home.sql("SELECT * FROM webhook_messages"))


def test_the_service_sends_them(home, server):
    home.start_workers("downloads")
    home.client().submit_downloads(server.add("/a.bin", "a"), home.out)
    [seen] = wait_for(lambda: server.hits("/s3cret"))
    assert json.loads(seen.body)["title"] == "Finished: a.bin"


def test_a_bad_recipient_does_not_repeat_a_notice_to_the_others(home, server):
    refused = {"bad"}

    def topics():
        return [json.loads(seen.body)["topic"] for seen in server.hits("/")]

    server.route("/", lambda request: request.reply(403 if topics()[-1] in refused else 200))
    home.env["TUGLINE_NOTIFY_URLS"] = f"ntfy://{server.host}:{server.port}/good/bad?mode=private"
    client = home.client()
    get(home, server.add("/a.bin", "a"))
    for _ in range(2):
        send_due(client.store)
        home.sql("UPDATE webhook_messages SET next_attempt_at = created_at")
    assert sorted(topics()) == ["bad", "bad", "good"]
    [failing] = client.status().failing_notices
    assert (failing.number, failing.waiting, "1 of 2 recipients" in failing.error) == (1, 1, True)
    assert "URL 1 of TUGLINE_NOTIFY_URLS" in home.run("status").stdout
    refused.clear()
    send_due(client.store)
    assert (topics()[3:], client.status().failing_notices) == (["bad"], [])


def test_a_long_notice_is_cut_to_the_services_limit(home, server, monkeypatch):
    monkeypatch.setattr(NotifyPushover, "notify_url", server.route("/po", lambda r: r.reply()))
    home.env["TUGLINE_NOTIFY_URLS"] = f"pover://{'u' * 30}@{'t' * 30}"
    get(home, *(server.url(f"/{n}{'x' * 90}") for n in range(10)))
    send_due(home.client().store)
    [seen] = server.hits("/po")
    assert 900 < len(parse_qs(seen.body.decode())["message"][0]) <= 1024


def test_a_test_notice_says_which_urls_failed_and_health_shows_them(home, server):
    down = server.route("/s3cret2", lambda request: request.reply(500)).replace("http:", "json:")
    home.env["TUGLINE_NOTIFY_URLS"] += f" {down}"
    done = home.run("notices", "--test")
    assert [line.split()[2] for line in done.stdout.splitlines()[1:]] == ["ok", "failed:"]
    assert (done.returncode, "s3cret" in done.stdout + done.stderr) == (1, False)
    assert json.loads(server.hits("/s3cret")[0].body)["title"] == "Test from Tugline"
    assert home.run("notices", "--test", env={"TUGLINE_NOTIFY_URLS": ""}).returncode == 2

    url, token = home.up().url, {"Authorization": f"Bearer {home.settings().token()}"}
    tested = urllib3.request("POST", f"{url}/api/notices/test", headers=token).json()
    assert [bool(each["error"]) for each in tested["urls"]] == [False, True]
    home.client().submit_downloads(server.add("/a.bin", "a"), home.out)
    wait_for(lambda: home.client().status().failing_notices)
    health = urllib3.request("GET", f"{url}/healthz")
    assert (health.status, b"URL 2 of" in health.data, b"s3cret" in health.data) == (
        200,
        True,
        False,
    )

import json

import pytest

from app.core.errors import InputError
from app.notices.sending import send_due
from tests.follows.following import check, rss
from tests.media.made_streams import failure, saved, whole

pytestmark = pytest.mark.usefixtures("no_chromium")

COOKIES = (
    "127.0.0.1\tFALSE\t/\tFALSE\t0\tid\ts3cret\n"
    "127.0.0.2\tFALSE\t/\tFALSE\t0\tid\tneighbour\n"
    ".bank.test\tTRUE\t/\tTRUE\t0\tid\tmoney\n"
)


@pytest.fixture
def client(no_chromium, tube, home):
    home.client().login("127.0.0.1", cookies_text=COOKIES)
    return home.client()


def cookies_sent(server):
    return {seen.headers["Cookie"] for seen in server.requests}


def test_the_commands_keep_only_the_sites_cookies_and_never_show_them(home):
    (path := home.folder / "cookies.txt").write_text(COOKIES)
    said = [
        home.run("login", "https://www.Bank.test/me", "--cookies", path),
        home.run("logins", "--json"),
    ]
    assert [login["site"] for login in json.loads(said[1].stdout)["logins"]] == ["bank.test"]
    assert not any("money" in repr(command) for command in said)
    assert "s3cret" not in str(home.sql("SELECT cookies FROM logins"))
    assert [home.run("logout", "bank.test").returncode for _ in range(2)] == [0, 2]


@pytest.mark.parametrize(
    ("site", "words"),
    [("test", "must be a host name"), ("x.com", "None of the cookies"), ("a.test", "all expired")],
)
def test_a_login_that_cannot_work_is_refused(home, site, words):
    with pytest.raises(InputError, match=words):
        home.client().login(site, cookies_text="a.test\tFALSE\t/\tFALSE\t1000\tid\t1\n")


def test_it_serves_videos_files_and_follows_of_its_own_site_alone(
    client, tube, server, elsewhere, save, home
):
    away = {"url": elsewhere.server.url("/main.mp4"), "ext": "mp4"}
    assert saved(save(tube.video("a", away))) == whole()
    home.finish(client.submit_downloads(server.add("/a.bin", "a"), home.out))
    client.follow(server.add("/feed", rss()), home.out)
    check(home)
    assert (cookies_sent(server), cookies_sent(elsewhere.server)) == ({"id=s3cret"}, {None})
    assert "s3cret" not in str(home.sql("SELECT secrets FROM follows"))


def test_another_sites_link_cannot_use_it_and_given_cookies_come_first(
    client, tube, server, elsewhere, save
):
    save(
        elsewhere.server.add(
            "/a.m3u8", f"#EXTM3U\n#EXTINF:2,\n{server.url('/main.mp4')}\n#EXT-X-ENDLIST"
        )
    )
    save(tube.video(), cookies_text=COOKIES.replace("s3cret", "given"))
    assert cookies_sent(server) == {None, "id=given"}


@pytest.mark.parametrize("renewed_by", ["/api/a", "/main.mp4"])
def test_renewed_cookies_are_kept(client, tube, server, save, renewed_by):
    url = tube.video("a") if renewed_by == "/api/a" else server.url(renewed_by)
    server.route("/there", server.routes[renewed_by])
    server.route(renewed_by, lambda r: r.redirect("/there", {"Set-Cookie": "id=fresh; Path=/"}))
    save(url)
    server.requests.clear()
    save(tube.video("b", tube.form("b.mp4")))
    assert cookies_sent(server) == {"id=fresh"}


def test_an_expired_login_says_so_and_sends_one_notice(tube, server, save, home):
    phone = server.route("/phone", lambda request: request.reply())
    home.env["TUGLINE_NOTIFY_URLS"] = phone.replace("http:", "json:")
    client = home.client()
    client.login("127.0.0.1", cookies_text=COOKIES)
    for name in "ab":
        job = save(tube.add(name, refusal="Log in to watch this"))
        assert failure(job, home) == "LOGIN_REQUIRED"
        assert job.error.message.startswith("The saved login has expired")
        send_due(client.store)
    [notice] = server.hits("/phone")
    assert json.loads(notice.body)["title"] == "Sign in to 127.0.0.1 again"
    assert client.logins()[0].expired_at
    assert not client.login("127.0.0.1", cookies_text=COOKIES).expired_at


def test_a_video_for_members_is_no_sign_of_expiry(client, tube, save):
    job = save(tube.add("a", refusal="Join this channel to get access to members-only content"))
    assert ("expired" in job.error.message, client.logins()[0].expired_at) == (False, None)

from app.media.mp4.sample import sample_video
from app.web.dashboard.board import CARDS_PER_SECTION
from tests.support.samples import tree
from tests.support.server import Server
from tests.web.serving import drain, error_of, look, podcast, texts


def follow(web, url, **options):
    response = web.api.post("/api/follows", json={"url": url, **options})
    assert response.status_code == 201, response.text
    return response.json()["follows"][0]


def test_a_feed_is_followed_listed_checked_and_unfollowed(any_home, web, server):
    secrets = {"headers": {"X-Key": "secret-1"}, "password": "secret-2"}
    url = podcast(server, "Letters", "1.pdf")
    added = follow(web, url, every="2h", folder="letters", max_height=720, **secrets)
    at = f"/api/follows/{added['id']}"
    assert (added["every_s"], added["options"]) == (7200, {"max_height": 720})

    assert [job["kind"] for job in web.api.post(f"{at}/check").json()["jobs"]] == ["check"]
    drain(any_home)
    assert tree(any_home.out) == {"letters/1.pdf": b"1.pdf"}
    assert server.hits("/feed.xml")[0].headers["X-Key"] == "secret-1"
    listed = web.api.get("/api/follows")
    assert listed.json() == web.api.get(at).json()
    assert listed.json()["follows"][0]["last_check_at"]
    assert "secret-" not in listed.text + web.page.get("/?view=following").text

    web.api.post(f"{at}/check")
    drain(any_home)
    assert texts(look(web)) == ["Letters"]  # The check that found nothing is no card.
    assert web.api.delete(at).json()["follows"][0]["name"] == "Letters"
    assert web.api.get("/api/follows").json() == {"follows": []}
    assert error_of(web.api.post(f"{at}/check"))[:2] == (404, "NOT_FOUND")


def test_a_follow_from_the_web_is_a_strangers(web, home, server):
    url = server.url("/feed.xml")
    for body in (
        {"url": "file:///feed.xml"},
        {"url": url, "trusted": True},
        {"url": url, "output_dir": str(home.cwd)},
        {"url": url, "folder": "../beside"},
        {"url": url, "cookies": str(home.cwd / "cookies.txt")},
        {"url": url, "options": {"keep_links": True}},
        {"url": url, "every": "often"},
        {"url": url, "every": 0},
        {"url": url, "type": "rumour"},
        {},
    ):
        assert error_of(web.api.post("/api/follows", json=body))[0] == 422, body
        assert error_of(web.page.post("/ui/following", json=body))[0] == 422, body
    assert home.client().follows() == []

    with Server("127.0.0.2") as unlisted:
        follow(web, podcast(unlisted, "Inside", "1.pdf"))
        web.page.post("/ui/following", json={"url": unlisted.url("/other.xml")})
        home.finish(home.client().check())
        assert unlisted.requests == []
    assert [each.last_error.code for each in home.client().follows()] == ["ADDRESS_REFUSED"] * 2


def test_many_follows_are_paged_and_searched(web, home, server):
    for number in range(CARDS_PER_SECTION + 1):
        home.client().follow(server.url(f"/Émile-{number}"), home.out)
    page = look(web, "/?view=following")
    rest = look(web, page.css_first("[rel=next]").attrs["href"])
    assert (len(texts(page)), len(texts(rest))) == (CARDS_PER_SECTION, 1)
    assert len(texts(look(web, "/?view=following&q=émile-2"))) == 2
    assert texts(look(web, "/?view=following&show=failed")) == []


def test_opml_goes_in_and_out_and_a_follow_can_be_paused(web, home, server):
    text = f'<opml><body><outline text="Tides" xmlUrl="{server.url("/f")}"/></body></opml>'
    body = {"opml": text, "keep_last": 3, "exclude": ["*trailer*"], "since": "2024-01-02"}
    [added] = web.api.post("/api/opml", json=body).json()["follows"]
    assert (added["name"], added["trusted"], len(added["options"])) == ("Tides", False, 3)
    assert f'xmlUrl="{server.url("/f")}"' in web.api.get("/api/opml").text
    for action, paused in (("pause", True), ("resume", False)):
        [changed] = web.api.post(f"/api/follows/{added['id']}/{action}").json()["follows"]
        assert changed["paused"] == paused
    assert error_of(web.api.post("/api/opml", json={"opml": text[:-3]}))[0] == 422


def test_a_login_is_saved_listed_and_dropped_and_never_shown(web):
    cookies = "127.0.0.1\tFALSE\t/\tFALSE\t0\tid\ts3cret\n"
    saved = web.api.put("/api/logins/127.0.0.1", json={"cookies": cookies})
    listed, dropped = web.api.get("/api/logins"), web.api.delete("/api/logins/127.0.0.1")
    assert saved.json() == listed.json() == dropped.json()
    assert (saved.json()["logins"][0]["site"], "s3cret" in saved.text) == ("127.0.0.1", False)
    assert error_of(web.api.delete("/api/logins/127.0.0.1"))[0] == 404


def test_the_pages_show_a_job_that_a_filter_left_out(web, home, server):
    url = server.add("/a.mp4", sample_video(0.2), "video/mp4")
    [job] = web.api.post("/api/media", json={"urls": [url], "min_duration": "1m"}).json()["jobs"]
    drain(home)
    assert web.api.get(f"/api/jobs/{job['id']}/files").json() == {"files": []}
    assert texts(look(web)) == [job["name"]]

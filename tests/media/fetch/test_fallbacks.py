import itertools
import time

import pytest

from tests.media.browser.pages import EMPTY, MAIN, PLAYER
from tests.media.made_streams import clip, failure, hls, saved, segment_names, whole
from tests.media.shapes import tiktok_data, tiktok_page, tiktok_size

pytestmark = pytest.mark.usefixtures("chromium", "posts_on_loopback")


def way_of(seen):
    """Chromium says what each request is for."""
    if seen.headers["Sec-Fetch-Dest"] == "video":
        return "player"
    return {None: "plain", "navigate": "navigation"}.get(seen.headers["Sec-Fetch-Mode"], "session")


def ways(server, path="/main.mp4"):
    """The downloader asks again without a range after a refusal, which is part of the same try."""
    tries, ranged = [], None
    for seen in server.hits(path):
        way, is_ranged = way_of(seen), bool(seen.headers["Range"])
        if way == "player":
            continue
        if way != "plain" or is_ranged or ranged != seen.target:
            tries.append(f"{way} {seen.target.partition('?')[2]}".strip())
        ranged = seen.target if way == "plain" and is_ranged else None
    return tries


def only_for(wanted, body, otherwise=None):
    def answer(request):
        if f"{way_of(request.seen)} {request.path.partition('?')[2]}".strip() == wanted:
            request.serve(body, "video/mp4")
        elif otherwise:
            request.serve(otherwise, "video/mp4")
        else:
            request.reply(403)

    return answer


def changing_page(server, path, render):
    """`render` gets the number of the browser's visit."""
    visits = itertools.count(1)

    def answer(request):
        visit = next(visits) if way_of(request.seen) == "navigation" else 0
        request.serve(render(visit), "text/html", {"Cache-Control": "max-age=600"})

    return server.route(path, answer)


def signed_tag(visit):
    return MAIN.replace(".mp4", f".mp4?v={visit}")


@pytest.mark.parametrize("otherwise", [None, b"<html>No robots</html>"], ids=["403", "a page"])
def test_the_browser_session_gets_what_a_plain_request_does_not(site, server, save, otherwise):
    server.route("/main.mp4", only_for("session", clip(), otherwise))
    url = site.page(MAIN, headers={"Set-Cookie": "pass=1"})
    assert saved(save(url)) == whole()
    assert ways(server) == ["plain", "session"]
    sent = server.hits("/main.mp4")[-1].headers
    assert (sent["Cookie"], sent["Referer"]) == ("pass=1", url)


def test_a_navigation_gets_what_the_session_does_not(site, elsewhere, save):
    other = elsewhere.server
    other.route("/main.mp4", only_for("navigation", clip()))
    link = other.route("/link", lambda request: request.redirect("/main.mp4"))
    assert saved(save(site.page(MAIN.replace("/main.mp4", link)))) == whole()
    assert ways(other) == ["plain", "session", "navigation"]


@pytest.mark.parametrize("last", [["session v=2"], ["session v=2", "plain v=2"]])
def test_a_fresh_url_gets_what_no_request_for_the_old_one_does(server, save, last):
    server.route("/main.mp4", only_for(last[-1], clip()))
    assert saved(save(changing_page(server, "/watch", signed_tag))) == whole()
    assert ways(server) == ["plain v=1", "session v=1", "navigation v=1", *last]


def test_a_dead_url_is_never_tried_twice_the_same_way(site, server, save, home):
    server.route("/main.mp4", lambda request: request.reply(403))
    job = save(site.page(MAIN.replace(".mp4", ".mp4?sig=hush")))
    assert failure(job, home) == "ACCESS_DENIED"
    assert [way.split()[0] for way in ways(server)] == ["plain", "session", "navigation"]
    assert "hush" not in job.model_dump_json() + str(home.client().history(job))


def test_a_refused_direct_link_gets_one_plain_request_and_then_the_browsers(server, save):
    assert saved(save(server.route("/main.mp4", only_for("navigation", clip())))) == whole()
    assert ways(server) == ["plain", "session", "navigation"]


def test_a_mirror_in_trouble_gives_way_to_the_next(site, server, save):
    down = server.route("/down", lambda request: request.reply(500))
    sizes = [tiktok_size(url, 180) for url in (down, server.url("/main.mp4"))]
    url = site.page(tiktok_page(tiktok_data(bitrateInfo=sizes)), "/@night.owl/video/7")
    assert saved(save(url)) == whole()
    assert set(ways(server, "/down")) == {"plain"}


def tiktok_post(server, query):
    def render(visit):
        return tiktok_page(tiktok_data(playAddr=server.url(f"/main.mp4?{query(visit)}")))

    return changing_page(server, "/@night.owl/video/7", render)


def test_on_tiktok_a_403_goes_straight_to_a_fresh_url(server, save):
    server.route("/main.mp4", only_for("session v=2", clip()))
    assert saved(save(tiktok_post(server, "v={}".format))) == whole()
    assert ways(server) == ["plain v=1", "session v=2"]


def test_an_expired_url_is_replaced_without_being_requested(site, server, save):
    future = f"expire={int(time.time()) + 3600}"
    url = tiktok_post(server, lambda visit: future if visit > 1 else "expire=1500000000")
    assert saved(save(url)) == whole()
    assert ways(server) == [f"session {future}"]


def test_a_stream_that_needs_its_players_token_comes_through_the_session(site, server, save):
    files = hls(fmp4=True, single_file=True)

    def guarded(request):
        is_let_in = request.headers["Authorization"] == "Bearer a"
        request.serve(files[request.seen.path[1:]]) if is_let_in else request.reply(401)

    for name in files:
        server.route(f"/{name}", guarded)
    script = '<script>play(v, "/index.m3u8", {Authorization: "Bearer a"})</script>'
    assert saved(save(site.page(EMPTY + PLAYER + script))) == whole(seconds=4)


def test_a_missing_segment_fails_and_leaves_nothing(site, server, save, home):
    url = site.files(hls())
    del server.routes[f"/{segment_names(hls())[2]}"]
    job = save(url)
    assert failure(job, home) == "NOT_FOUND"
    assert "index2.ts" in job.error.message
    assert ways(server, "/index2.ts") == ["plain", "session", "navigation"]


BROKEN = {
    "half an MP4": lambda: clip()[: len(clip()) // 2],
    "HTML sent as video": lambda: b"<!doctype html><h1>Welcome</h1>",
    "a lone init segment": lambda: hls(fmp4=True)["index-init.mp4"],
}


@pytest.mark.parametrize(
    ("fault", "on_a_page"), [*((fault, False) for fault in BROKEN), ("half an MP4", True)]
)
def test_a_broken_file_fails_and_leaves_nothing(site, server, save, home, fault, on_a_page):
    url = server.add("/main.mp4", BROKEN[fault](), "video/mp4")
    assert failure(save(site.page(MAIN) if on_a_page else url), home) == "INVALID_MEDIA"
    assert not [path for path in home.path.glob("parts/**/*") if path.is_file()]

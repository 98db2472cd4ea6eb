import json
from io import BytesIO
from pathlib import Path

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.networking import Response

from app.media import listing
from app.media.find import finder
from tests.media.browser.pages import MAIN, SIZE
from tests.media.made_streams import OTHER, failure, saved, whole


@pytest.fixture
def run(save, home):
    """The listing's job, and its children once they have ended."""

    def finish(url, **options):
        job = save(url, **options)
        assert (job.status, job.kind) == ("COMPLETED", "listing"), job.error
        return job, home.finish([home.client().job(child) for child in job.children])

    return finish


def paged(tube, count, size=10):
    def page(request):
        start = int(request.seen.path.rpartition("/")[2]) * size
        links = [tube.link(f"v{n}") for n in range(start, min(start + size, count))]
        request.serve(json.dumps(links), "application/json")

    for number in range(count // size + 1):
        tube.server.route(f"/api/channel/{number}", page)
    return tube.add("channel", _type="playlist", page_size=size)


def pages_read(server):
    return sum(seen.path.startswith("/api/channel/") for seen in server.requests)


def test_each_video_is_a_job_and_a_rerun_fetches_only_what_is_missing(
    any_home, no_chromium, tube, server, run
):
    tube.video("a"), tube.video("c", tube.form("b.mp4"))
    tube.add("b", refusal="Private video")
    url = tube.playlist("list", [tube.link(name) for name in "abca"], page=MAIN)
    job, children = run(url, name="{playlist}/{index} {title}")
    assert [child.status for child in children] == ["COMPLETED", "FAILED", "COMPLETED"]
    assert {child.parent_id for child in children} == {job.id}
    assert [saved(children[0]), saved(children[2])] == [whole(), whole(OTHER, 3)]
    assert children[2].output == str(any_home.out / "List/03 C.mp4")

    tube.video("b"), tube.video("d")
    tube.playlist("list", [tube.link(name) for name in "abcd"])
    _, children = run(url, name="{playlist}/{index} {title}")
    assert [child.status for child in children] == ["COMPLETED"] * 4
    assert [len(server.hits(f"/api/{name}")) for name in "abcd"] == [1, 2, 1, 1]


def test_the_command_waits_for_the_videos_and_counts_their_failures(no_chromium, tube, home):
    tube.video("a"), tube.add("b", refusal="Private video")
    url = tube.playlist("list", [tube.link("a"), tube.link("b")])
    command = home.run("media", url, "-o", home.out, "--json")
    assert command.returncode == 1, command
    ends = [(job["kind"], job["status"]) for job in command.jobs]
    assert ends == [("listing", "COMPLETED"), ("media", "COMPLETED"), ("media", "FAILED")]


def test_children_inherit_the_options_secrets_and_distrust(no_chromium, tube, server, run, home):
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.1/32"
    tube.video("a", tube.form(height=180), tube.form("b.mp4", height=108))
    url = tube.playlist("list", [tube.link("a")])
    cookies = "127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\t1"
    _, (child,) = run(url, max_height=120, cookies_text=cookies, trusted=False)
    assert saved(child) == whole(OTHER, 3)
    assert server.hits("/api/a")[0].headers["Cookie"] == "pass=1"
    assert not home.sql("SELECT id FROM jobs WHERE trusted")


def test_a_limit_reads_no_further_pages(no_chromium, tube, server, save, home):
    job = save(paged(tube, 100), limit=20)
    assert [home.client().job(child).url[-3:] for child in job.children][-2:] == ["v18", "v19"]
    assert (len(job.children), pages_read(server), job.warnings) == (20, 2, [])


@pytest.mark.parametrize(("count", "codes"), [(30, []), (31, ["LIMIT_REACHED"])])
def test_the_default_cap_is_reported(no_chromium, tube, save, monkeypatch, count, codes):
    monkeypatch.setattr(listing, "DEFAULT_LIMIT", 30)
    job = save(paged(tube, count))
    assert (len(job.children), [warning.code for warning in job.warnings]) == (30, codes)


def test_a_listing_that_breaks_off_keeps_what_it_has(no_chromium, tube, server, save):
    url = paged(tube, 30)
    del server.routes["/api/channel/2"]
    job = save(url)
    assert (len(job.children), job.warnings[0].code) == (20, "LISTING_CUT")


@pytest.mark.parametrize(("times", "count", "codes"), [(1, 25, []), (99, 10, ["LISTING_CUT"])])
def test_a_page_that_its_extractor_gives_up_on_is_not_the_end(
    no_chromium, tube, server, save, times, count, codes
):
    url, path = paged(tube, 25), "/api/channel/1"
    page = server.routes[path]

    def falter(request):
        return page(request) if len(server.hits(path)) > times else request.serve('"incomplete"')

    server.route(path, falter)
    job = save(url)
    assert (len(job.children), [warning.code for warning in job.warnings]) == (count, codes)


@pytest.mark.parametrize("status", [500, 429])
def test_a_page_that_fails_every_time_does_not_lose_those_before_it(
    no_chromium, tube, server, save, home, status
):
    url = paged(tube, 25)
    server.route("/api/channel/1", lambda request: request.reply(status))
    job = save(url)
    assert job.status == "PENDING"
    for _ in range(2):
        home.end_waits()
        job = home.work(job)
    assert (len(job.children), job.warnings[0].code) == (10, "LISTING_CUT")


def test_a_videos_link_gives_its_playlist_only_with_a_limit(no_chromium, tube, save):
    tube.playlist("list", [tube.link(name) for name in "abc"])
    url = tube.video("a") + "?list=1"
    assert saved(save(url)) == whole()
    assert len(save(url, limit=2).children) == 2


def test_all_parts_of_a_bilibili_post_are_listed(no_chromium, save, home, monkeypatch):
    """Its real extractor, with the site's answers put in place of its requests."""
    state = {"videoData": {"bvid": "BV1bK411W797", "title": "Course"}}
    url = "https://www.bilibili.com/video/BV1bK411W797"

    def answer(session, request):
        page = f"<script>window.__INITIAL_STATE__={json.dumps(state)};</script>"
        parts = json.dumps({"data": [{"page": 1}, {"page": 2}]})
        return Response(BytesIO((page if request.url == url else parts).encode()), request.url, {})

    monkeypatch.setattr(YoutubeDL, "urlopen", answer)
    monkeypatch.delattr(finder, "probe_url")  # Should it fail, nothing else may ask the site.
    children = [home.client().job(child) for child in save(url).children]
    assert [child.url for child in children] == [f"{url}?p=1", f"{url}?p=2"]


def test_a_short_playlist_of_titled_videos_is_read_again_when_it_grows(no_chromium, tube, run):
    entries = [{"id": name, "title": name, "formats": [tube.form()]} for name in "abc"]
    run(tube.playlist("list", entries[:2]))
    _, children = run(tube.playlist("list", entries))
    assert [Path(child.output).name for child in children] == [f"{n} [{n}].mp4" for n in "abc"]


def test_an_empty_playlist_is_no_success(no_chromium, tube, save, home):
    assert failure(save(tube.playlist("list", [])), home) == "NO_VIDEO"


def test_videos_with_no_pages_of_their_own_survive_a_dead_one(no_chromium, tube, run):
    names = {"a": "main.mp4", "b": "gone.mp4", "c": "b.mp4"}
    entries = [{"id": n, "title": "Slide", "formats": [tube.form(f)]} for n, f in names.items()]
    _, (first, dead, last) = run(tube.playlist("list", entries))
    assert (saved(first), dead.error.code, saved(last)) == (whole(), "NOT_FOUND", whole(OTHER, 3))
    assert Path(last.output).name == "Slide [c].mp4"


def test_playlists_that_list_each_other_come_to_an_end(no_chromium, tube, save, home):
    tube.playlist("two", [tube.link("one")])
    job = save(tube.playlist("one", [tube.link("two"), tube.link("one")]))
    for _ in range(3):
        (job,) = home.finish([home.client().job(child) for child in job.children])
    assert job.error.code == "NO_VIDEO"


def test_a_feeds_episodes_keep_their_titles(no_chromium, site, server, run):
    item = (
        f'<item><title>Ebb</title><guid>1</guid><enclosure url="{server.url("/main.mp4")}"/></item>'
    )
    feed = f'<?xml version="1.0"?><rss><channel><title>Sea</title>{item}</channel></rss>'
    _, (child,) = run(server.add("/feed", feed, "application/rss+xml"))
    assert (saved(child), child.name) == (whole(), "Ebb")


def test_equal_embedded_players_are_all_saved(chromium, tube, site, run):
    players = tube.video("a"), tube.video("b", tube.form("b.mp4"))
    _, children = run(site.page("".join(f'<iframe {SIZE} src="{p}"></iframe>' for p in players)))
    assert list(map(saved, children)) == [whole(), whole(OTHER, 3)]

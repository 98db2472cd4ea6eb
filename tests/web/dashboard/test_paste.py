import json

import pytest

from app.core.errors import InputError
from app.core.settings import Settings
from app.fics.demo import DEMO_LINK
from app.web.dashboard.choosing import pick_lane
from app.web.dashboard.paste import Paste, describe_paste
from tests.support.server import Server
from tests.web.serving import error_of, manifest

AO3 = "https://archiveofourown.org"
SETTINGS = Settings()


@pytest.mark.parametrize(
    ("url", "lane"),
    [
        ("https://example.org/mod.7z.001", "files"),
        ("https://example.org/mod.part2.RAR?sig=1", "files"),
        ("https://example.org/report.pdf", "files"),
        ("https://example.org/download.php?id=3", "files"),
        ("https://example.org/uc?export=download&id=3", "files"),
        ("https://archiveofourown.org/downloads/1/Title.epub", "files"),
        ("https://example.org/watch/harbour", "videos"),
        ("https://example.org/watch/how-to-get-files-back", "videos"),
        ("https://example.org/watch?title=get+the+download", "videos"),
        ("https://example.org/stream/manifest.mpd", "videos"),
        ("https://example.org/story.html", "videos"),
        ("https://example.org/hls/index.m3u8?sig=1", "videos"),
        ("https://example.org/clip.MP4", "videos"),
        ("https://x.com/files/status/1", "videos"),
        ("https://www.tiktok.com/@a.b/video/1", "videos"),
        ("https://archiveofourown.org/works/1/chapters/2#main", "fics"),
        ("https://ao3.org/series/1", "fics"),
    ],
)
def test_a_links_lane_is_picked_from_its_address(url, lane):
    assert pick_lane(url, SETTINGS) == lane


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("\ufeffhttp://h.test/a.zip\r\n\r\n# later\r\n http://h.test/b.zip ", ["a.zip", "b.zip"]),
        ("http://h.test/a.zip, http://h.test/b.zip http://h.test/a.zip", ["a.zip", "b.zip"]),
        ("Get <http://h.test/a.zip> (or http://h.test/b(1).zip).", ["a.zip", "b(1).zip"]),
        ("http://h.test/my mod.zip", ["my mod.zip"]),
        ("http://h.test/a.zip is the new one", ["a.zip"]),
    ],
)
def test_links_are_found_however_they_were_copied(text, names):
    assert Paste(text=text).links(SETTINGS) == {
        "files": [f"http://h.test/{name}" for name in names]
    }


def test_a_paste_is_described_before_it_is_sent():
    text = "hey, h.test/a.zip\nh.test/b.zip\nao3.org/works/1"
    assert describe_paste(Paste(text=text), SETTINGS) == "2 files, 1 fic"
    assert describe_paste(Paste(text=text, lane="videos"), SETTINGS) == "3 videos"
    release = json.dumps(manifest("r", a=["http://h.test/a.zip"]))
    assert describe_paste(Paste(text=release), SETTINGS) == "Release r, 1 asset"
    for bad, cause in (
        (" ", "at least one"),
        ("hello", "at least one"),
        ("ftp://h.test/a", "not an http"),
        ("{,", "not JSON"),
    ):
        with pytest.raises(InputError, match=cause):
            describe_paste(Paste(text=bad), SETTINGS)


def test_a_manifest_is_told_from_chat_however_either_opens():
    document = json.dumps(manifest("mod", a=["http://files.test/a.zip"]), indent=2)
    for text in (document, f"\ufeff{document}\n", f"```json\r\n{document}\r\n```\r\n"):
        assert Paste(text=text).manifest.release_id == "mod"
    assert Paste(text="{nickname} get http://files.test/a.zip").manifest is None


def test_an_unusable_link_is_reported_and_the_others_are_queued(web, home, server):
    bad = f"{AO3}/tags/x magnet:?xt=1"
    assert "not an http" in error_of(web.page.post("/ui/paste", json={"text": "magnet:?xt=1"}))[2]
    assert "is not a work" in error_of(web.page.post("/ui/paste", json={"text": bad.split()[0]}))[2]
    assert home.client().jobs() == []

    text = f"{server.url('/a.bin')}\n{server.url('/watch')}\n{DEMO_LINK}\n{bad}"
    answer = web.page.post("/ui/paste", json={"text": text}).json()
    jobs, (magnet, tag) = answer["jobs"], answer["refused"]
    assert ("not an http" in magnet, "is not a work" in tag) == (True, True)
    assert [job["kind"] for job in jobs] == ["download", "media", "fic"]
    assert home.sql("SELECT count(*) FROM jobs WHERE trusted") == [(0,)]


def test_an_address_that_only_hints_at_a_file_is_asked_about_on_fetch(web, server):
    pages = [
        server.add(path, "<video>", "text/html") for path in ("/files/9", "/get/x", "/Show.S01")
    ]
    offered = server.add("/files/8", "<p>", "text/html", {"Content-Disposition": "attachment"})
    others = [offered, server.add("/get/y", b"data"), server.url("/files/missing")]
    certain = [server.url("/a.pdf"), server.url("/download?once=1")]
    paste = {"text": " ".join([*pages, *others, *certain])}

    assert "unless it is a page" in web.page.post("/ui/paste/preview", json=paste).json()["html"]
    assert server.requests == []
    jobs = web.page.post("/ui/paste", json=paste).json()["jobs"]
    assert {job["url"] for job in jobs if job["kind"] == "media"} == set(pages)
    assert {job["url"] for job in jobs if job["kind"] == "download"} == {*others, *certain}
    assert server.hits("/a.pdf") == server.hits("/download") == []


def test_asking_about_a_link_keeps_to_the_address_rule(web):
    with Server("127.0.0.2") as unlisted:
        url = unlisted.add("/files/9", "<video>", "text/html")
        [job] = web.page.post("/ui/paste", json={"text": url}).json()["jobs"]
        assert (job["kind"], unlisted.requests) == ("download", [])


def test_options_go_to_the_lanes_that_know_them(web, home, server):
    cookies = "127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\t1\n"
    options = {"folder": "a/b", "priority": 5, "max_height": 720, "cookies": cookies}
    options["headers"] = "X-One: 1\r\n\r\nX-Two: 2"
    text = f"{server.add('/a.bin', b'a')} {server.url('/watch')} {DEMO_LINK}"
    jobs = web.page.post("/ui/paste", json={"text": text, "options": options}).json()["jobs"]
    assert [job["priority"] for job in jobs] == [5, 5, 5]
    assert home.work(jobs[0]["id"]).output == str(home.out / "a/b/a.bin")
    sent = server.hits("/a.bin")[0].headers
    assert (sent["X-One"], sent["X-Two"], sent["Cookie"]) == ("1", "2", "pass=1")

    for bad in ({"folder": "../x"}, {"headers": 5}, {"headers": "no colon"}, {"priority": "x"}):
        assert error_of(web.page.post("/ui/paste", json={"text": text, "options": bad}))[0] == 422
    sly = {"text": server.url("/b.bin"), "options": {"output_dir": "/", "trusted": True}}
    web.page.post("/ui/paste", json=sly).raise_for_status()
    stored = home.sql("SELECT trusted, target_directory FROM jobs WHERE name = 'b.bin'")
    assert stored == [(False, str(home.out))]

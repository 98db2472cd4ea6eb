import json
import re
from datetime import date, timedelta
from importlib.metadata import version
from pathlib import Path

import av
import pytest
from yt_dlp.extractor.openload import PhantomJSwrapper
from yt_dlp.utils import ExtractorError

from app.core import idle
from app.media.ytdlp.versions import describe_ytdlp
from tests.follows.following import entry, rss
from tests.media.browser.pages import BACKGROUND, MAIN, SIZE
from tests.media.ffmpeg import made
from tests.media.made_streams import OTHER, content_of, failure, saved, whole

LECTURE = "0123456789abcdef0123456789abcdef1d"


def test_a_built_in_extractor_finds_the_video_with_no_browser(no_chromium, site, server, save):
    """yt-dlp's Mediasite extractor accepts any host."""
    video = {"Location": server.url("/main.mp4"), "MediaType": "MP4", "MimeType": "video/mp4"}
    streams = [{"StreamType": 0, "VideoUrls": [video]}]
    presentation = {"Title": "Tides", "Duration": 2000, "Streams": streams}
    server.add("/options", json.dumps({"d": {"Presentation": presentation}}), "application/json")
    server.route(
        "/Mediasite/PlayerService/PlayerService.svc/json/GetPlayerOptions",
        lambda request: request.redirect("/options", {"Set-Cookie": "pass=1; Path=/"}),
    )
    job = save(site.page("<p>Loading", f"/Mediasite/Play/{LECTURE}"))
    assert saved(job) == whole()
    assert job.output.endswith(f"Tides [{LECTURE}].mp4")
    assert server.hits("/main.mp4")[-1].headers["Cookie"] == "pass=1"


def test_the_extractor_is_asked_before_any_plain_request(no_chromium, tube, server, save):
    assert saved(save(tube.add("tides", url=server.url("/main.mp4")))) == whole()
    assert [seen.path for seen in server.requests] == ["/api/tides", "/main.mp4"]


def test_a_page_that_is_named_like_a_file_still_reaches_its_extractor(no_chromium, tube, save):
    assert saved(save(tube.video("shared.mp4"))) == whole()


def test_what_the_site_says_of_a_video_goes_into_the_result_and_the_file(no_chromium, tube, save):
    about = {"title": "Spring\0 tide", "description": "High\nwater", "timestamp": 1700000000}
    url = tube.video(uploader="Night Owl", **about)
    job = save(url, name="{account}/{date} {title}")
    assert job.output.endswith("Night Owl/2023-11-14 Spring tide.mp4")
    told = [job.result[key] for key in ("title", "date", "description", "source_url")]
    assert told == ["Spring tide", "2023-11-14", "High\nwater", url]
    with av.open(job.output) as media:
        assert [media.metadata[key] for key in ("title", "date", "description", "comment")] == told


def test_secret_headers_reach_the_links_origin_and_no_other(
    no_chromium, tube, server, elsewhere, save
):
    server.route("/hop", lambda request: request.redirect(elsewhere.server.url("/main.mp4")))
    url = tube.video("tides", tube.form("hop")).replace("//", "//owl:hush@")
    headers = {"X-Key": "k", "Cookie": "pass=1", "Referer": "https://blog.test/"}
    assert saved(save(url, headers=headers)) == whole()
    names = "X-Key", "Cookie", "Authorization", "Referer"
    own, other = server.hits("/api/tides")[0], elsewhere.server.hits("/main.mp4")[0]
    assert [own.headers[n] for n in names] == [
        "k",
        "pass=1",
        "Basic b3dsOmh1c2g=",
        headers["Referer"],
    ]
    assert [other.headers[n] for n in names] == [None, None, None, headers["Referer"]]


@pytest.mark.parametrize("name", ["tides", "picky"], ids=["plain", "impersonating"])
@pytest.mark.parametrize("hop", ["api", "track"])
@pytest.mark.parametrize("networks", ["127.0.0.1/32", "127.0.0.0/8"])
def test_the_address_rule_covers_every_redirect(
    no_chromium, tube, server, elsewhere, save, home, monkeypatch, name, hop, networks
):
    home.env["TUGLINE_ALLOWED_NETWORKS"] = networks
    monkeypatch.setenv("no_proxy", "127.0.0.1,127.0.0.2")
    url = tube.video(name, tube.form(impersonate=name == "picky" or None))
    path = f"/api/{name}" if hop == "api" else "/main.mp4"
    inside = elsewhere.server.route("/inside", server.routes[path])
    server.route(path, lambda request: request.redirect(inside))
    job = save(url, trusted=False)
    assert ("sec-ch-ua" in server.hits(path)[0].headers) == (name == "picky")
    if networks.endswith("/8"):
        assert saved(job) == whole()
    else:
        assert failure(job, home) == "ADDRESS_REFUSED"
        assert not elsewhere.server.requests


def test_a_connection_serves_the_next_job_but_not_its_cookies_nor_a_stranger(
    no_chromium, tube, server, save, home, monkeypatch
):
    monkeypatch.setattr(idle, "IDLE_S", 600)
    monkeypatch.setattr("app.media.ytdlp.handlers.IDLE", idle.IdleResources())
    save(tube.video("a"), headers={"Cookie": "pass=1"})
    (connection,) = server.sockets
    assert saved(save(tube.video("b"))) == whole()
    assert server.sockets == {connection}
    assert server.hits("/api/b")[0].headers["Cookie"] is None
    assert save(tube.video("c"), trusted=False).error.code == "ADDRESS_REFUSED"
    assert not server.hits("/api/c")


@pytest.mark.parametrize("status", [500, 429])
def test_a_passing_failure_is_tried_again(no_chromium, tube, server, save, home, status):
    url = tube.video()
    server.route("/api/tides", lambda request: request.reply(status))
    job = save(url)
    assert job.status == "PENDING"
    assert f"HTTP Error {status}" in home.client().history(job)[-1].message
    tube.video()
    assert saved(home.work(home.client().retry(job)[0] if status == 429 else job)) == whole()


@pytest.mark.parametrize(
    ("refusal", "code", "words"),
    [
        ("Private video. Use --cookies-from-browser to sign in", "PRIVATE", "Private video."),
        ("This video has been removed by the uploader", "REMOVED", "by the uploader"),
        ("Only for members. Use --cookies for the authentication", "LOGIN_REQUIRED", "members"),
        ("Join this channel to get access to members-only content", "LOGIN_REQUIRED", "cookies"),
        ("Sign in to confirm you're not a bot. Use --cookies", "CHALLENGE", "browser's cookies"),
        ("This live event has ended.", "LIVE_STREAM", "has ended"),
        ("No player at https://cdn.test/a?sig=hush today", "EXTRACTOR_FAILED", "No player at"),
    ],
)
def test_its_real_reason_is_shown_without_addresses_or_flags(
    no_chromium, tube, save, home, refusal, code, words
):
    job = save(tube.add("tides", refusal=refusal))
    assert failure(job, home) == code
    assert "yt-dlp" in job.error.message
    assert words in job.error.message
    assert not any(part in job.error.message for part in ("hush", "cdn.test", "--"))


@pytest.mark.parametrize(
    ("refusal", "holds_the_host"),
    [
        ("Video unavailable. The current session has been rate-limited by YouTube", True),
        ("Request is blocked by server (412), please wait and try later.", True),
        ("Redirected to the login page. You have exceeded the rate-limit. Use --cookies", True),
        ("This video is processing", False),
    ],
)
def test_a_refusal_that_passes_with_time_costs_no_attempt(
    no_chromium, tube, save, home, refusal, holds_the_host
):
    home.env["TUGLINE_MAX_ATTEMPTS"] = "1"
    job = save(tube.add("tides", refusal=refusal))
    assert (job.status, job.attempt) == ("PENDING", 0)
    assert bool(home.sql("SELECT * FROM busy_hosts")) == holds_the_host
    tube.video("tides")
    home.end_waits()
    assert saved(home.work(job)) == whole()


def test_a_preview_that_only_its_format_id_tells_is_a_warning(no_chromium, tube, save):
    job = save(tube.video("tides", tube.form(format_id="http_mp3_0_0_preview")))
    assert [warning.code for warning in job.warnings] == ["PREVIEW_ONLY"]


@pytest.mark.parametrize(("acodec", "codes"), [("aac", ["VERSIONS_MISSING"]), ("none", [])])
def test_formats_skipped_in_a_debug_line_matter_if_no_separate_tracks_are_left(
    no_chromium, tube, save, acodec, codes
):
    forms = [tube.form(acodec=acodec), *[tube.form(vcodec="none")] * (acodec == "none")]
    debug = "web client https formats require a GVS PO Token which was not provided."
    assert [
        warning.code for warning in save(tube.video("a", *forms, debug=debug)).warnings
    ] == codes


def test_subtitles_that_are_given_only_on_request_arrive(no_chromium, tube, save):
    offered = {"zh-Hans": [{"ext": "srt", "data": "1\n00:00:00,000 --> 00:00:01,000\nHi\n"}]}
    job = save(tube.video(on_request=offered), subtitles="zh-CN")
    assert [file.rpartition("]")[2] for file in job.result["subtitles"]] == [".zh-Hans.srt"]


def test_a_preview_is_saved_with_a_warning_or_refused_if_strict(no_chromium, tube, save, home):
    url = tube.video(warning="Only the preview will be extracted. Use --cookies for the rest.")
    assert failure(save(url, strict=True), home) == "PREVIEW_ONLY"
    (warning,) = save(url).warnings
    assert warning.message == "yt-dlp says: tides: Only the preview will be extracted."


def test_expired_cookies_are_named_as_the_cause(no_chromium, tube, save, home):
    warning = "The provided YouTube account cookies are no longer valid."
    job = save(tube.add("tides", warning=warning, refusal="Private video"))
    assert failure(job, home) == "LOGIN_REQUIRED"
    assert "expired" in job.error.message


def test_a_live_stream_is_refused(no_chromium, tube, save, home):
    assert failure(save(tube.video(is_live=True)), home) == "LIVE_STREAM"


def test_when_the_extractor_fails_the_browser_takes_over_and_says_so(chromium, tube, save):
    job = save(tube.add("tides", MAIN, refusal="Unable to extract the player"))
    assert saved(job) == whole()
    assert [warning.code for warning in job.warnings] == ["EXTRACTOR_FAILED"]


def test_a_decoration_does_not_stand_in_for_what_the_extractor_missed(chromium, tube, save, home):
    job = save(tube.add("tides", BACKGROUND, refusal="Unable to extract the player"))
    assert failure(job, home) == "EXTRACTOR_FAILED"


def test_a_posts_videos_are_saved_together(no_chromium, tube, save):
    slides = [{"id": "1", "formats": [tube.form()]}, {"id": "2"}, {"id": "3", **tube.form("b.mp4")}]
    job = save(tube.playlist("post", [{"title": "Slide"} | slide for slide in slides]))
    assert [content_of(file) for file in job.result["files"]] == [whole(), whole(OTHER, 3)]


def test_an_embedded_player_is_read_by_its_extractor(chromium, tube, site, server, save):
    other = tube.video("other", tube.form("b.mp4"))
    html = f'<iframe {SIZE} src="{tube.video()}"></iframe><aside><iframe {SIZE} src="{other}">'
    url = site.page(BACKGROUND + html)
    assert saved(save(url)) == whole()
    assert server.hits("/api/tides")[0].headers["Referer"] == url


def test_a_pages_own_video_beats_a_player_that_it_embeds(chromium, tube, site, save):
    other = tube.video("other", tube.form("b.mp4"))
    assert saved(save(site.page(f'<iframe {SIZE} src="{other}"></iframe>{MAIN}'))) == whole()


def test_an_embedded_player_needs_no_browser(no_chromium, tube, site, save):
    assert saved(save(site.page(f'<iframe {SIZE} src="{tube.video()}"></iframe>'))) == whole()


def test_subtitles_are_saved_beside_the_video(no_chromium, tube, server, save):
    def offer(name):
        return [{"url": server.add(f"/{name}.vtt", f"WEBVTT\n\nNOTE {name}\n")}]

    written = {"en-GB": offer("en"), "fr": offer("fr"), "it": [{"ext": "srt", "data": "1\nCiao"}]}
    url = tube.video(subtitles=written, automatic_captions={"de": offer("de"), "en": offer("auto")})
    job = save(url, subtitles="en, de,it,ja", name="v")
    found = {Path(p).name: Path(p).read_text().split()[-1] for p in job.result["subtitles"]}
    assert found == {"v.en-GB.vtt": "en", "v.de.vtt": "de", "v.it.srt": "Ciao"}
    assert [(w.code, " ja " in w.message) for w in job.warnings] == [("SUBTITLES_MISSING", True)]
    assert save(url, subtitles="ja", strict=True).error.code == "SUBTITLES_MISSING"


def test_the_doctor_tells_its_age(home):
    assert re.search(r"yt-dlp .* days? old; update with .* -U", home.run("doctor").stdout)


def test_its_age_is_told_with_the_command_that_updates_it():
    released = date(*map(int, version("yt-dlp").split(".")[:3]))
    is_recent, detail = describe_ytdlp(released + timedelta(91))
    assert not is_recent
    assert "91 days old" in detail
    assert "pip install" in detail
    assert describe_ytdlp(released + timedelta(90))[0]


@pytest.mark.parametrize("served_as", ["application/octet-stream", "text/plain", "text/html"])
def test_a_feed_is_known_by_its_content(no_chromium, site, server, save, home, served_as):
    feed = rss(entry("a", server.url("/main.mp4"), "video/mp4"), entry("b", server.url("/b.mp4")))
    assert save(server.add("/feed", feed, served_as)).result["entries"] == 2


@pytest.mark.parametrize(
    ("part", "thousands"), [(b"<item/>", 21), (b"<a/>", 1001), (b"x" * 100, 10**9)]
)
def test_a_feed_past_a_limit_is_refused_unread(no_chromium, server, save, home, part, thousands):
    def stream(request):
        headers = {"Content-Type": "text/xml", "Content-Length": None, "Connection": "close"}
        request.reply(200, "<rss><channel>", headers)
        for _ in range(thousands):
            request.send(part * 1000)

    assert failure(save(server.route("/feed", stream)), home) == "LIMIT_EXCEEDED"
    assert server.bytes_sent("/feed") < 100 * 2**20


def test_phantomjs_is_never_run(tmp_path, monkeypatch):
    (program := tmp_path / "phantomjs").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ExtractorError, match="PhantomJS not found"):
        PhantomJSwrapper(None)
    assert not (tmp_path / "ran").exists()


def test_the_doctor_sees_a_yt_dlp_ejs_that_yt_dlp_refuses(home):
    assert re.search(r"ok +yt-dlp-ejs", home.run("doctor").stdout)
    (old := home.folder / "yt_dlp_ejs-0.3.0.dist-info").mkdir()
    (old / "METADATA").write_text("Name: yt-dlp-ejs\nVersion: 0.3.0\n")
    said = home.run("doctor", env={"PYTHONPATH": str(home.folder)}).stdout
    assert re.search(r"old +yt-dlp-ejs +0.3.0, but .*yt-dlp\[default,curl-cffi\]", said)


def test_a_share_link_is_the_same_video_but_a_namesakes_id_is_not(no_chromium, tube, server, save):
    url = tube.video("tides")
    first = save(url)
    assert (
        save(f"{url}?si=Zx81").output
        == save(tube.video("short", id="tides", title="Tides")).output
        == first.output
    )
    assert len(server.hits("/main.mp4")) == 1
    assert saved(save(tube.video("other", tube.form("b.mp4"), id="tides"))) == whole(OTHER, 3)


def test_the_whole_video_takes_the_place_of_its_preview(no_chromium, tube, save):
    preview = save(tube.video("tides", tube.form("a.mp4"), warning="Only a preview is available"))
    job = save(tube.video("tides"))
    assert (job.output, saved(job), job.warnings) == (preview.output, whole(), [])


def test_two_accounts_never_share_a_folder(no_chromium, tube, save):
    accounts = [".owl.", "owl", "Owl", "night owl", "night-owl", ".owl."]
    jobs = [save(tube.video(f"v{n}", uploader_id=name)) for n, name in enumerate(accounts)]
    folders = [Path(job.output).parent.name for job in jobs]
    assert folders == ["_owl_", "owl", "owl", "night-owl", "night-owl (2)", "_owl_"]


def test_a_carousels_photos_are_saved_at_their_largest(no_chromium, tube, server, save):
    image = made("-i base.mp4 -frames:v 1 a.jpg")["a.jpg"]
    sizes = [
        {"url": server.add("/big", image), "width": 96},
        {"url": server.url("/no"), "width": 9},
    ]
    job = save(
        tube.playlist("post", [{"id": "1", "thumbnails": sizes}, {"id": "2", **tube.form()}])
    )
    video, photo = map(Path, job.result["files"])
    assert (content_of(video), photo.read_bytes()) == (whole(), image)


def test_filters_leave_out_a_playlists_entries_by_the_listing_or_by_their_page(
    no_chromium, tube, server, save, home
):
    tube.video("long", duration=900), tube.video("fits", duration=2)
    links = [tube.link("ad", title="An AD"), tube.link("long"), tube.link("fits")]
    job = save(tube.playlist("list", links), exclude="* ad", max_duration="10m")
    long, fits = home.finish(home.client().children(job))
    assert (long.status, long.result["files"], saved(fits)) == ("COMPLETED", [], whole())
    assert "longer than 10 min" in home.client().report(long).remarks[0]
    assert (server.hits("/api/ad"), len(server.hits("/main.mp4"))) == ([], 1)

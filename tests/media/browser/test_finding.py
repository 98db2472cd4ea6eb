from pathlib import Path

import pytest

from app.media.browser import visit
from tests.media.browser.pages import BACKGROUND, EMPTY, MAIN, PAGES, PLAYER, SIZE, linked, preroll
from tests.media.made_streams import ADVERT, OTHER, clip, content_of, failure, hls, saved, whole
from tests.media.streams.forms import FORMS

pytestmark = pytest.mark.usefixtures("chromium")


@pytest.mark.parametrize("page", PAGES)
def test_the_pages_own_video_is_saved_whole(site, server, save, page):
    site.page(MAIN, "/inner")
    site.page(f'<video {SIZE} controls src="/b.mp4"></video>', "/other")
    advert = server.add("/long.mp4", clip(ADVERT, 8), "video/mp4")
    server.add("/blink.mp4", clip(ADVERT, 0.4), "video/mp4")
    server.add("/vast.xml", f"<VAST><MediaFile><![CDATA[{advert}]]></MediaFile></VAST>", "text/xml")
    server.add("/never", b"GIF89a", hold_after=1)
    job = save(site.page(PAGES[page]))
    assert saved(job) == whole()
    assert job.result["source_type"] == "direct"


@pytest.mark.parametrize("form", FORMS)
def test_a_stream_behind_an_mse_player_is_saved_whole(site, save, form):
    site.files(FORMS[form](), "/v")
    job = save(site.page(f'{EMPTY}{PLAYER}<script>play(v, "/v/index.m3u8")</script>'))
    assert saved(job) == whole(seconds=4)
    assert job.result["source_type"] == "hls"


def test_a_playlist_with_no_suffix_and_a_wrong_type_is_found(site, server, save):
    site.files(hls(fmp4=True), "/v")
    server.add("/v/stream", hls(fmp4=True)["index.m3u8"], "application/json")
    url = site.page(f'{EMPTY}{PLAYER}<script>play(v, "/v/stream?id=1")</script>')
    assert saved(save(url)) == whole(seconds=4)


def test_a_playlist_in_a_video_tag_is_found(site, save):
    site.files(FORMS["separate audio"](), "/v")
    assert saved(save(site.page('<video controls src="/v/index.m3u8">'))) == whole(seconds=4)


def test_a_streamed_advert_before_a_stream_is_passed_over(site, save):
    site.files(hls(seconds=2, fmp4=True, height=ADVERT), "/1")
    site.files(hls(fmp4=True), "/2")
    script = 'play(v, "/1/index.m3u8"); v.onended = () => play(v, "/2/index.m3u8")'
    assert saved(save(site.page(f"{EMPTY}{PLAYER}<script>{script}</script>"))) == whole(seconds=4)


def test_a_long_advert_from_another_site_is_passed_over(site, elsewhere, save):
    advert = elsewhere.server.add("/long.mp4", clip(ADVERT, 8), "video/mp4")
    assert saved(save(site.page(preroll(advert, "controls")))) == whole()


def test_an_advert_that_will_not_be_hurried_is_sat_through(site, server, save, monkeypatch):
    monkeypatch.setattr(visit, "_EMPTY_WAIT_S", 4)  # The advert outlasts the usual wait.
    server.add("/first.mp4", clip(ADVERT, 8), "video/mp4")
    server.add("/second.mp4", clip(seconds=8), "video/mp4")
    script = """const player = HTMLMediaElement.prototype;
        for (const name of ["playbackRate", "currentTime"]) Object.defineProperty(
          v, name, {get: Object.getOwnPropertyDescriptor(player, name).get, set() {}});
        v.src = "/first.mp4";
        v.onended = () => { v.onended = null; v.src = "/second.mp4";
          delete v.playbackRate; delete v.currentTime }"""
    assert saved(save(site.page(f"{EMPTY}<script>{script}</script>"))) == whole(seconds=8)


def test_two_players_are_each_matched_with_their_own_stream(site, save):
    site.files(hls(seconds=6, fmp4=True, height=OTHER), "/1")
    site.files(hls(fmp4=True), "/2")
    script = 'play(w, "/1/index.m3u8"); play(v, "/2/index.m3u8")'
    url = site.page(
        f'<aside><video id="w"></video></aside>{EMPTY}{PLAYER}<script>{script}</script>'
    )
    assert saved(save(url)) == whole(seconds=4)


def test_a_player_is_found_through_nested_frames_of_another_origin(site, elsewhere, save):
    elsewhere.server.add("/blob/9f2", clip(), "application/octet-stream")
    inner = elsewhere.page(PAGES["click-to-play"].replace("/main.mp4", "/blob/9f2"), "/embed")
    site.page(f'<iframe width="700" height="450" src="{inner}"></iframe>', "/middle")
    assert saved(save(site.page('<iframe width="800" height="500" src="/middle">'))) == whole()
    assert elsewhere.server.hits("/blob/9f2")[-1].headers["Referer"] == inner


@pytest.mark.parametrize("set_by", ["server", "script", "cookies file"])
def test_the_download_carries_the_pages_cookie_and_referer(site, server, save, tmp_path, set_by):
    headers = {"Set-Cookie": "pass=1; HttpOnly"} if set_by == "server" else {}
    script = "<script>document.cookie = 'pass=1'</script>" if set_by == "script" else ""
    url = site.page(script + MAIN, headers=headers)
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tpass\t1\n")

    def guarded(request):
        is_let_in = (request.headers["Cookie"], request.headers["Referer"]) == ("pass=1", url)
        request.serve(clip(), "video/mp4") if is_let_in else request.reply(403)

    server.route("/main.mp4", guarded)
    cookies = tmp_path / "cookies.txt" if set_by == "cookies file" else None
    assert saved(save(url, cookies=cookies)) == whole()
    assert "Sec-Fetch-Mode" not in server.hits("/main.mp4")[-1].headers  # No fallback was needed.


def test_every_video_of_a_post_is_saved_in_order(site, save):
    second = MAIN.replace("main", "b")
    job = save(site.page(f"<article>{MAIN}{second}</article><aside>{MAIN.replace('main', 'a')}"))
    assert [content_of(file) for file in job.result["files"]] == [whole(), whole(OTHER, 3)]


def test_all_of_a_lessons_equal_players_are_saved(site, save):
    lazy = f"""<div style="height: 3000px"></div>{EMPTY}<script>
        v.onplay = () => v.src ||= "/a.mp4"</script>"""
    parts = "".join(
        f"<section>{part}</section>" for part in (MAIN, MAIN.replace("main", "b"), lazy)
    )
    job = save(site.page(f'{parts}<video width="240" controls src="/a.mp4?small"></video>'))
    assert list(map(content_of, job.result["files"])) == [
        whole(),
        whole(OTHER, 3),
        whole(ADVERT, 1),
    ]


def test_a_pages_subtitles_date_and_description_are_kept(site, server, save):
    server.add("/de.vtt", "WEBVTT\n\nNOTE Regen\n")
    about = linked(
        {"@type": "VideoObject", "uploadDate": "2024-05-01T09:00Z", "description": "Wet"}
    )
    tracks = '<track srclang="de" src="/de.vtt"><track srclang="fr" src="/fr.vtt"></video>'
    job = save(site.page(about + MAIN.replace("</video>", tracks)), subtitles="de")
    assert (job.result["date"], job.result["description"]) == ("2024-05-01", "Wet")
    assert [Path(file).read_text() for file in job.result["subtitles"]] == [
        "WEBVTT\n\nNOTE Regen\n"
    ]


def test_a_player_whose_script_does_not_load_is_left_to_yt_dlps_guess(site, server, save):
    setup = f"""<script>jwplayer("p").setup({{file: "{server.url("/main.mp4")}"}})</script>"""
    assert saved(save(site.page(f"<html>{setup}"))) == whole()


def test_a_silent_loop_is_taken_from_a_page_with_nothing_else(site, save):
    assert saved(save(site.page(BACKGROUND))) == whole(OTHER, 3)


ADVERT_ONLY = '<div class="ad"><video autoplay src="/a.mp4"></video></div>'
CLEAR_KEY = """<script>navigator.requestMediaKeySystemAccess("org.w3.clearkey", [{videoCapabilities:
    [{contentType: 'video/mp4; codecs="avc1.42E01E"'}]}]).then((access) => access.createMediaKeys())
    .then((keys) => v.setMediaKeys(keys))</script>"""
UNREADABLE = f"""{EMPTY}<script>const fed = new MediaSource(); v.src = URL.createObjectURL(fed);
    fed.onsourceopen = () => fed.addSourceBuffer('video/mp4; codecs="avc1.64000d"')
      .appendBuffer(new Uint8Array(4))</script>"""
DEAD_ENDS = {
    "no video": ("<p>Only words", 200, "NO_VIDEO"),
    "only an advert": (ADVERT_ONLY, 200, "NO_VIDEO"),
    "a login form": (f'{BACKGROUND}<form><input type="password"></form>', 200, "LOGIN_REQUIRED"),
    "a redirect to a login": ("<script>location = '/login'</script>", 200, "LOGIN_REQUIRED"),
    "status 401": ("", 401, "LOGIN_REQUIRED"),
    "a private post": ("<h1>This video is private</h1>", 200, "PRIVATE"),
    "a removed post": (f"<p>This post was deleted<aside>{MAIN}</aside>", 200, "REMOVED"),
    "status 410": ("Gone", 410, "REMOVED"),
    "a challenge": ("<p>Verify you are human", 403, "CHALLENGE"),
    "a firewall": ("<h1>Access Denied</h1>", 403, "ACCESS_DENIED"),
    "a loop beside a player of its own kind": (BACKGROUND + UNREADABLE, 200, "UNSUPPORTED_MEDIA"),
    "a preview beside such a player": (
        f'<video autoplay muted src="/b.mp4"></video>{UNREADABLE}',
        200,
        "UNSUPPORTED_MEDIA",
    ),
    "DRM": (EMPTY + CLEAR_KEY, 200, "DRM"),
    "a live stream": (
        f'{EMPTY}{PLAYER}<script>play(v, "/index.m3u8")</script>',
        200,
        "LIVE_STREAM",
    ),
}


@pytest.mark.parametrize("page", DEAD_ENDS)
def test_a_page_without_a_video_to_save_fails_with_its_reason(site, server, save, home, page):
    html, status, code = DEAD_ENDS[page]
    site.page(MAIN, "/login")
    growing = (f"#EXTM3U\n#EXT-X-MEDIA-SEQUENCE:{n}\n#EXTINF:1,\n{n}.ts" for n in range(1000))
    server.route("/index.m3u8", lambda r: r.reply(200, next(growing)))
    url = server.route("/watch", lambda r: r.reply(status, html, {"Content-Type": "text/html"}))
    assert failure(save(url), home) == code


def test_a_button_that_says_something_else_is_never_pressed(site, server, save, home):
    buttons = ["Delete", "Buy to watch", "Start free trial", "Like"]
    html = "".join(f"<button onclick=\"fetch('/pressed')\">{word}</button>" for word in buttons)
    assert failure(save(site.page(html)), home) == "NO_VIDEO"
    assert not server.hits("/pressed")


def test_a_cookie_header_goes_along_with_the_pages_own_cookies(site, server, save):
    url = site.page(f"<script>fetch('/seen')</script>{MAIN}", headers={"Set-Cookie": "pass=1"})
    assert saved(save(url, headers={"Cookie": "id=7"})) == whole()
    assert server.hits("/seen")[0].headers["Cookie"] == "id=7; pass=1"

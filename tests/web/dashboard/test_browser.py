"""The dashboard in Chromium."""

import json
import re
from html import escape
from urllib.parse import quote

from playwright.sync_api import expect

from app.fics import demo as fic
from app.media import demo as video
from app.media.mp4.sample import sample_video
from tests.support.samples import KIB, SplitArchive, noise, tree, under
from tests.web.dashboard.using import card, expect_status, paste
from tests.web.serving import TOKEN, manifest


def test_a_person_follows_every_lane_to_its_end_without_a_reload(page, home, server):
    for path, (content_type, body) in (video.demo_pages() | fic.demo_pages()).items():
        server.add(path, body, content_type)
    archive = SplitArchive(server, "textures", size=900 * KIB)
    server.add(archive.paths[2], archive.volumes[2], hold_after=150 * KIB)
    endless = server.add("/endless.bin", noise(900 * KIB), rate=4 * KIB)
    service = home.up()
    requested = []
    page.on("request", requested.append)

    login_url = f"{service.url}/login?token={TOKEN}"
    page.goto(login_url)
    assert re.fullmatch(rf"{service.url}/~[0-9a-f]{{32}}/", page.url)
    expect(page.get_by_role("link", name="Flower")).to_have_attribute("href", service.flower_url)
    expect(page.locator("#queues")).to_contain_text("4 workers")
    paste(page, json.dumps(manifest("mod-1.2", textures=archive.urls)))
    links = [server.url(video.PAGE_PATH), fic.DEMO_LINK, endless, server.url("/late.bin")]
    paste(page, "\n".join(links))

    release = card(page, "mod-1.2")
    expect(release.locator(".flow li [data-status=COMPLETED]")).to_have_count(2)
    expect(release.locator(".flow li progress")).to_have_attribute(
        "value", re.compile(r"^[1-5]\d$")
    )
    expect(release.locator(".target")).to_contain_text("Waiting for 1 part")
    server.release()
    expect_status(release, "COMPLETED")
    assert tree(home.out / "mod-1.2") == under("textures", archive.files)

    running = card(page, "endless.bin")
    expect(running).to_contain_text(re.compile(r"of\s900.0\sKiB.*B/s.*\sleft"))
    running.get_by_role("button", name="Cancel").click()
    expect_status(running, "CANCELLED")

    failed = card(page, "late.bin")
    expect(failed.locator(".failure")).to_contain_text("404")
    server.add("/late.bin", b"here now")
    failed.get_by_role("button", name="Retry").click()
    expect_status(failed, "COMPLETED")
    failed.get_by_role("button", name="History").click()
    history = ["Submitted", "Started", "Failed", "Requeued", "Started", "Completed"]
    expect(page.locator(".history b")).to_have_text(history)
    page.get_by_role("button", name="Browse files", exact=True).click()
    with page.expect_download() as saving:
        page.get_by_role("dialog").get_by_role("link", name="late.bin").click()
    assert saving.value.path().read_bytes() == b"here now"
    page.keyboard.press("Escape")

    expect(card(page, "The Long Way Up")).to_contain_text(
        re.compile("Slow Burn.*1,204 words", re.S)
    )
    player = card(page, "Harbour lights").locator("video")
    assert player.evaluate(_POSTER_WIDTH) == 320
    if player.evaluate("video => video.canPlayType('video/mp4; codecs=avc1.64001e')"):
        assert player.evaluate(_PLAY) > 0

    assert {request.url.split("/")[2] for request in requested if request.url[:4] == "http"} == {
        service.url.split("/")[2]
    }
    visited = [r.url for r in requested if r.is_navigation_request()]
    assert visited == [login_url, f"{page.url}login?token={TOKEN}", page.url]


_POSTER_WIDTH = """async (video) => {
    const image = Object.assign(new Image(), {src: video.poster});
    await image.decode();
    return image.naturalWidth;
}"""
_PLAY = """async (video) => {
    video.muted = true;
    await video.play();
    while (!video.currentTime) await new Promise((go) => (video.ontimeupdate = go));
    return video.currentTime;
}"""


def test_the_keyboard_is_enough_and_keeps_its_place_through_updates(page, web, home, server):
    page.goto(web.url)
    page.get_by_label("Token").press_sequentially(f"{TOKEN}\n")
    expect(page.locator("#connection")).to_have_text("Live")
    page.keyboard.press("/")
    page.keyboard.insert_text(server.url("/watch"))
    expect(page.locator("#hint")).to_have_text("1 video")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#hint")).to_have_text("1 file")
    page.keyboard.press("Control+Enter")

    cancel = card(page, "watch").get_by_role("button", name="Cancel")
    cancel.focus()
    assert [job.kind for job in home.client().jobs()] == ["download"]
    web.submit("downloads", server.url("/other.bin"))
    expect(card(page, "other.bin")).to_be_visible()
    expect(cancel).to_be_focused()
    page.keyboard.press("Enter")
    expect(card(page, "watch").get_by_role("button", name="Retry")).to_be_focused()

    page.get_by_role("button", name="Pause AO3").press("Enter")
    expect(page.get_by_role("button", name="Resume AO3")).to_be_focused()
    page.get_by_role("button", name="Log out").press("Enter")
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_refused_paste_keeps_its_text_and_says_why(page, web, expected_errors):
    expected_errors += ["/ui/paste"]
    page.goto(web.login_url)
    page.get_by_role("textbox", name="Links").fill("ftp://files.test/a.zip")
    page.get_by_role("button", name="Fetch").click()
    expect(page.locator("#hint.bad")).to_contain_text("is not an http:// or https:// URL")
    expect(page.get_by_role("textbox", name="Links")).to_have_value("ftp://files.test/a.zip")


def test_remote_text_stays_text_and_fits_a_phone_in_both_themes(page, web, home, server):
    markup = '"><img src=x onerror=alert(1)>{{7}}' + "w" * 90
    [(path, (content_type, work))] = fic.demo_pages().items()
    for words in (b"The Long Way Up the Estuary", b"Slow Burn", b"The line parts"):
        work = work.replace(words, escape(markup).encode())
    server.add(path, work, content_type)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(web.login_url)
    web.submit("fics", fic.DEMO_LINK)
    web.submit("media", server.add("/v.mp4", sample_video(0.2), "video/mp4"))
    web.submit("downloads", server.url(f"/{quote(markup)}.bin"))
    home.finish(home.client().jobs())
    web.api.post("/api/releases", json=manifest(markup, **{markup: SplitArchive(server).urls}))

    expect(page.locator(".release h3, .release h4, .fic h3")).to_have_text([markup] * 3)
    expect(page.locator(".tags")).to_contain_text(markup)
    page.get_by_role("button", name=f"Cancel {markup}", exact=True).click()
    expect_status(page.locator("article.release"), "CANCELLED")
    page.locator("article.fic").get_by_role("button", name="History").click()
    expect(page.locator("#dialog-title")).to_have_text(markup)
    page.keyboard.press("Escape")
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert background() == light


def test_another_site_can_link_to_the_login_but_cannot_use_the_cookie(
    page, web, home, server, expected_errors
):
    expected_errors += ["/ui/"]
    same_host = server.add("/other", f"<a href='{web.login_url}'>in</a>", "text/html")

    page.goto(same_host.replace("127.0.0.1", "localhost"))
    page.get_by_role("link").click()
    expect(page.locator("#connection")).to_have_text("Live")

    # Another port, to which SameSite does not apply, and which has learnt the secret path.
    pause = f"{page.url}ui/queues/media/pause"
    form = f"<form method=post action='{pause}'><button>go</button>"
    page.goto(server.add("/form", form, "text/html"))
    with page.expect_response(pause) as answer:
        page.get_by_role("button").click()
    assert answer.value.status == 403
    assert "tugline_" in answer.value.request.all_headers()["cookie"]
    assert not any(queue.paused for queue in home.client().status().queues)


def test_the_page_catches_up_after_the_server_restarts(page, web, home, server, expected_errors):
    expected_errors += ["net::ERR_"]
    page.goto(web.login_url)
    expect(page.locator("#connection")).to_have_text("Live")
    web.close()
    expect(page.locator("#connection")).to_have_text("Offline")
    home.client().submit_downloads(server.url("/meanwhile.bin"))
    home.spawn("web", "--port", web.url.rpartition(":")[2])
    expect(card(page, "meanwhile.bin")).to_be_visible()

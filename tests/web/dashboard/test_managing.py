"""Clearing, steering, the library and follows' options, in Chromium."""

import gc
from datetime import timedelta
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from app.media.mp4.sample import sample_video
from tests.files.folders.conftest import run_to_the_end
from tests.support.samples import SplitArchive, tree, zipped
from tests.web.dashboard.using import (
    PHONE,
    box,
    button,
    card,
    expect_fit_for_a_phone,
    expect_status,
    open_page,
)
from tests.web.serving import Web, drain, install, look, manifest, podcast, texts

pytestmark = pytest.mark.filterwarnings("ignore:unclosed :ResourceWarning")  # yt-dlp's sockets.


@pytest.fixture
def page(page, web):
    open_page(page, web.login_url)
    yield page
    gc.collect()  # Or a later test would be blamed for them.


def playlist(web, home, server, *names, missing=()):
    """Its listing has run, and its videos wait."""
    for name in set(names) - set(missing):
        server.add(f"/{name}.mp4", sample_video(0.2), "video/mp4")
    entry = "<item><title>{0}</title><enclosure url='{1}' type='video/mp4'/></item>"
    items = "".join(entry.format(name, server.url(f"/{name}.mp4")) for name in names)
    feed = f"<rss version='2.0'><channel><title>Talks</title>{items}</channel></rss>"
    home.work(web.submit("media", server.add("/talks", feed, "application/rss+xml"))[0]["id"])


def videos(home):
    return sorted(path.name.split()[0] for path in home.out.glob("*/*.mp4"))


def answer(page, verb):
    button(page.get_by_role("dialog"), verb).click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_clearing_takes_only_what_the_filter_shows_and_says_what_goes(page, web, home, server):
    playlist(web, home, server, "alpha", "beta", "lost", missing=["lost"])
    install(web, home, server, "mod", {"x": "x"})
    web.api.post("/api/releases", json=manifest("mod", a=[server.url("/absent.zip")]))
    drain(home)
    dialog = page.get_by_role("dialog")

    page.get_by_role("link", name="Failed").click()
    expect(page.locator("#board .heading")).to_have_count(1)
    expect(page.locator('#board [data-get*="clear?show=failed"]')).to_be_visible()
    button(page, "Clear all").click()
    expect(page.locator("#dialog-title")).to_have_text("Remove 2 items?")
    expect(dialog.get_by_label("Also delete")).to_have_count(0)
    answer(page, "Remove")
    assert (videos(home), home.client().verify("mod").ok) == (["alpha", "beta"], True)
    assert home.client().jobs(status="FAILED") == []

    open_page(page, f"{web.url}/?q=alpha")
    button(page, "Clear all").click()
    [folder] = {path.parent for path in home.out.rglob("*.mp4")}
    expect(page.locator("#dialog-title")).to_have_text("Remove 1 item?")
    expect(dialog.locator(".tick")).to_contain_text("Also delete 2 files (")
    expect(dialog.locator(".tick")).to_contain_text(f"KiB) from {folder}")
    dialog.get_by_label("Also delete").check()
    answer(page, "Remove")
    assert videos(home) == ["beta"]


def test_clearing_leaves_every_copy_of_an_operators_release(page, web, home, server):
    document = manifest("hornet", a=[server.add("/a.zip", zipped({"x": "x"}))])
    for folder in ("one", "two"):
        home.client().submit_release(document, home.out / folder)
    drain(home)
    page.get_by_role("searchbox").fill("hornet")
    expect(page.locator('#board [data-get*="clear?q=hornet"]')).to_be_visible()
    expect(card(page, "hornet")).to_have_count(2)
    web.page.post("/ui/board/clear?q=hornet", json={"delete_files": True}).raise_for_status()
    assert (home.client().jobs(), len(tree(home.out))) == ([], 2)


def test_a_small_sets_entries_are_moved_and_paused_and_its_page_has_its_buttons(
    page, web, home, server
):
    playlist(web, home, server, "alpha", "beta")
    names = card(page, "Talks").locator(".node .name")
    button(page, "Do next: beta").click()
    expect(names).to_have_text(["beta", "alpha"])
    button(page, "Pause alpha").click()
    expect(button(page, "Resume alpha")).to_be_visible()
    assert [job.name for job in home.client().jobs() if job.paused] == ["alpha"]

    open_page(page, f"{web.url}/?parent={home.client().jobs(kind='listing')[0].id}")
    expect(page.locator("#set h2")).to_have_text("Talks")
    button(page, "Cancel Talks").click()
    expect(page.locator("article[data-status=CANCELLED]")).to_have_count(2)


def test_a_second_wrong_password_is_a_new_failure(page, web, home, server):
    web.submit("downloads", *SplitArchive(server, count=2, password="right").urls, password="no")
    drain(home)
    tried = page.locator(".failure time")
    first = tried.get_attribute("datetime")
    page.get_by_label("Password for").press_sequentially("nor this\n")
    expect(tried).to_have_count(0)
    drain(home)
    expect(tried).not_to_have_attribute("datetime", first)


def test_a_fresh_link_takes_its_own_name_and_lane(page, web, home, server):
    web.submit("downloads", server.url("/old.bin"), server.url("/old.zip"), folder="in")
    drain(home)
    fresh = {"old.bin": server.add("/new.mp4", sample_video(0.2), "video/mp4")}
    fresh["old.zip"] = server.add("/new.txt", "text")
    for name, link in fresh.items():
        card(page, name).get_by_label("A fresh link").fill(link)
        page.keyboard.press("Enter")
        expect(card(page, name)).to_have_count(0)
    drain(home)
    assert sorted(job.kind for job in home.client().jobs()) == ["download", "media"]
    assert (home.out / "in/new.txt").read_text() == "text"


def test_a_chosen_lane_survives_editing_and_a_long_links_end_is_visible(page, server):
    page.set_viewport_size(PHONE)
    link = server.url("/" + "long/" * 30 + "the-end")
    box(page).fill(link)
    page.get_by_label(f"Lane for {link}").select_option("files")
    box(page).fill(f"{server.url('/watch')}\n{link}")
    expect(page.locator("#hint")).to_have_text("1 video, 1 file")
    shown = page.locator("#preview .link").last
    text, room = shown.locator("bdi").bounding_box(), shown.bounding_box()
    assert text["width"] > room["width"]
    assert text["x"] + text["width"] <= room["x"] + room["width"] + 1


def test_an_audio_card_shows_the_size_that_was_saved(page, web, home, server):
    web.submit("media", server.add("/v.mp4", sample_video(), "video/mp4"), audio_only=True)
    drain(home)
    [audio] = home.out.rglob("*.m4a")
    expect(page.locator("article header")).to_contain_text(f"{audio.stat().st_size / 1024:.1f} KiB")


def test_the_library_outlives_its_jobs_and_plays_saves_and_deletes(page, web, home, server):
    playlist(web, home, server, "alpha", "beta")
    web.submit("downloads", server.add("/t.zip", zipped({"d/<b>.mp4": "<script>", "mine": "1"})))
    drain(home)
    home.client().prune(timedelta(0))
    (home.out / "t/mine").write_text("2")
    titles = page.locator("#board h3")
    page.get_by_role("link", name="Library").click()
    expect(titles).to_have_count(4)

    video = card(page, "alpha").locator("video")
    video.evaluate("video => { video.muted = true; return video.play(); }")
    assert page.request.get(urljoin(page.url, video.get_attribute("poster"))).ok
    video.evaluate("video => video.pause()")
    saving = card(page, "<b>.mp4").get_by_role("link", name="Save").get_attribute("href")
    served = web.page.get(saving)
    assert (served.text, served.headers["Content-Type"]) == ("<script>", "application/octet-stream")
    page.set_viewport_size(PHONE)
    expect_fit_for_a_phone(page)

    page.get_by_role("link", name="Folders").click()
    for name in (str(home.out), "t", "d"):
        page.locator("#groups").get_by_role("link", name=name, exact=True).click()
    expect(titles).to_have_text(["<b>.mp4"])
    page.get_by_role("link", name="Accounts and shows").click()
    page.locator("#groups a").click()
    expect(titles).to_have_text(["beta", "alpha"])
    page.get_by_role("searchbox").fill("ALP")
    expect(titles).to_have_text(["alpha"])
    button(page, "Delete alpha").click()
    answer(page, "Delete")
    assert [path.stem[:4] for path in home.out.rglob("*.jpg")] == videos(home) == ["beta"]

    [edited] = home.client().files(search="mine")
    assert web.page.post(f"/ui/library/{edited.id}/remove").status_code == 409
    (home.out / "t/mine").unlink()
    (home.out / "t/mine").symlink_to(home.path / "tugline.db")
    assert web.page.get(f"/ui/library/{edited.id}/file").status_code == 404


def test_a_follow_is_edited_and_paused(page, home, server):
    page.get_by_role("link", name="Following").click()
    page.get_by_label("Link to follow").fill(podcast(server, "Letters", "1.pdf", "2.pdf"))
    page.get_by_text("Options for what it finds").click()
    page.locator("#follow").get_by_label("Leave out").fill("1*")
    page.locator("#follow").get_by_label("Keep the newest").fill("5")
    button(page.locator("#follow"), "Follow").click()
    button(page, "Check now").click()
    expect(page.locator("article.follow .pill")).to_have_text("Checking")
    drain(home)
    assert list(tree(home.out).values()) == [b"2.pdf"]

    button(page, "Edit Letters").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Leave out")).to_have_value("1*")
    dialog.get_by_label("Leave out").fill("")
    dialog.get_by_label("Check every").fill("90m")
    dialog.get_by_label("At least as long").fill("10m")
    answer(page, "Save")
    button(page, "Pause Letters").click()
    expect(page.locator("article.follow .pill")).to_have_text("Paused")
    [follow] = home.client().follows()
    assert (follow.every_s, follow.options) == (5400, {"keep_last": 5, "min_duration": 600})


def test_a_servers_folder_is_copied(page, home, server):
    links = "".join(f'<a href="{name}">{name}</a>\n' for name in ("a.csv", "b.tmp"))
    server.add("/set/a.csv", "1")
    box(page).fill(server.add("/set/", f"<title>Index of /set/</title><pre>{links}", "text/html"))
    button(page, "Options").click()
    page.get_by_label("Copy all").check()
    page.get_by_label("Leave out").fill("*.tmp")
    button(page, "Fetch").click()
    expect(box(page)).to_have_value("")
    run_to_the_end(home)
    expect_status(card(page, "set"), "COMPLETED")
    assert tree(home.out) == {"a.csv": b"1"}
    expect(page.get_by_label("Copy all")).not_to_be_checked()


def test_feeds_go_in_and_out_as_opml(page, home, server):
    outline = f'<outline type="rss" text="Crème" xmlUrl="{server.url("/feed.xml")}"/>'
    document = f"<opml><body>{outline}</body></opml>".encode("utf-16")
    page.get_by_role("link", name="Following").click()
    page.get_by_label("Import OPML").set_input_files(
        {"name": "a.opml", "mimeType": "text/xml", "buffer": document}
    )
    expect(card(page, "Crème")).to_be_visible()
    with page.expect_download() as saving:
        page.get_by_role("link", name="Export OPML").click()
    assert server.url("/feed.xml") in saving.value.path().read_text()


def test_a_login_is_saved_and_dropped_and_never_shown(page, home):
    page.get_by_text("Saved logins").click()
    page.get_by_label("Site", exact=True).fill("example.org")
    page.get_by_label("The site's cookies").fill(".example.org\tTRUE\t/\tTRUE\t0\tsid\ts3cret")
    button(page, "Save login").click()
    expect(button(page, "Drop the login for example.org")).to_be_visible()
    expect(page.get_by_label("The site's cookies")).to_have_value("")
    assert "s3cret" not in page.content()
    button(page, "Drop the login").click()
    expect(page.locator("#logins li")).to_have_count(0)
    assert home.client().logins() == []


def test_a_release_is_rolled_back_and_a_failed_repair_says_why(page, web, home, server):
    for version in (1, 2):
        install(web, home, server, "mod", {"v": str(version)}, version=version)
    page.get_by_role("link", name="Installed").click()
    button(page, "Roll back mod").click()
    answer(page, "Roll back")
    drain(home)
    assert tree(home.out) == {"mod/a/v": b"1"}
    expect(button(page, "Roll back mod")).to_have_count(0)

    (home.out / "mod/a/v").unlink()
    server.route("/1/a.zip", lambda request: request.reply(404))
    button(page, "Verify mod").click()
    answer(page, "Repair")
    drain(home)
    expect(card(page, "mod").locator(".failure")).to_contain_text("404")
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect_status(card(page, "mod"), "FAILED")
    expect(card(page, "mod")).to_contain_text("404")


def test_a_first_visit_is_told_where_files_go_and_a_phone_has_the_settings_on_top(page, home):
    expect(page.locator("#empty")).to_contain_text(str(home.out))
    page.locator("#limit").press_sequentially("8Mb/s\n")
    expect(page.locator(".limit")).to_contain_text("976.6 KiB/s")
    page.set_viewport_size(PHONE)
    expect(page.locator("#limit")).to_be_hidden()
    assert page.locator("#side").bounding_box()["y"] < page.locator("#board").bounding_box()["y"]


def test_the_side_panel_says_whether_notices_are_on_and_sends_a_test(page, home, server):
    page.get_by_text("Notices are off").click()
    expect(page.locator("#notices")).to_contain_text("set TUGLINE_NOTIFY_URLS")
    server.route("/told", lambda request: request.reply(200))
    urls = (server.url(path).replace("http:", "json:") for path in ("/told", "/absent"))
    home.env["TUGLINE_NOTIFY_URLS"] = " ".join(urls)
    with Web(home.client()) as other:
        open_page(page, other.login_url)
        page.get_by_text("Notices are on").click()
        button(page, "Send a test").click()
        expect(page.locator("#toast")).to_contain_text("URL 2:")
        page.goto("about:blank")
    assert len(server.hits("/told")) == 1


def test_flower_is_linked_only_for_a_page_that_can_reach_it(home):
    home.env["TUGLINE_FLOWER_URL"] = "http://127.0.0.1:5555"
    with Web(home.client()) as web:
        assert "Its user is tugline" in texts(look(web), "#flower")[0]
        assert len(look(web).css("#flower a")) == 1
        elsewhere = web.api.get("/", headers={"Host": "nas.example"}).text
    assert "only on the server" in elsewhere
    assert "127.0.0.1:5555" not in elsewhere

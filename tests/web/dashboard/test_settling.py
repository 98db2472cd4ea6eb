"""Whatever a person meets, they can settle on the page. In Chromium, on a phone's screen."""

import re
import zipfile

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from app.fics import demo as fic
from app.jobs.models import Job
from app.media.mp4.sample import sample_video
from tests.support.samples import SplitArchive, tree, under, zipped
from tests.support.wait import wait_for
from tests.web.dashboard.using import (
    PHONE,
    box,
    button,
    card,
    expect_fit_for_a_phone,
    expect_status,
    open_page,
    tab_to,
)
from tests.web.serving import drain, install, podcast


@pytest.fixture
def page(page, web):
    page.set_viewport_size(PHONE)
    open_page(page, web.login_url)
    return page


def run_all(home):
    """Run what the page has queued."""
    return home.finish(wait_for(lambda: home.client().jobs(status="PENDING"))[::-1])


def test_an_archive_is_browsed_saved_and_removed_by_keyboard(page, web, home, server):
    files = {f"maps/{n}.txt": b"%d" % n for n in range(1, 251)} | {"read me.txt": b"hello"}
    web.submit("downloads", server.add("/t.zip", zipped(files)))
    run_all(home)
    dialog, keys = page.get_by_role("dialog"), page.keyboard

    tab_to(page, card(page, "t.zip").get_by_role("link", name="Save as zip"))
    with page.expect_download() as saving:
        keys.press("Enter")
    with zipfile.ZipFile(saving.value.path()) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files

    keys.press("Tab")
    keys.press("Enter")
    expect(dialog.locator(".files li > :first-child")).to_have_text(["maps", "read me.txt"])
    tab_to(page, button(dialog, "maps"))
    keys.press("Enter")
    expect(dialog.locator(".files a").nth(1)).to_have_text("2.txt")
    expect_fit_for_a_phone(page)
    button(dialog, "Next").press("Enter")
    expect(dialog.locator(".files a").last).to_have_text("250.txt")
    dialog.get_by_label("Find files").press_sequentially("137\n")
    expect(dialog.locator(".files a")).to_have_text(["137.txt"])
    with page.expect_download() as saving:
        dialog.get_by_role("link", name="137.txt").press("Enter")
    assert saving.value.path().read_bytes() == b"137"
    keys.press("Escape")
    expect(button(page, "Browse files")).to_be_focused()

    button(page, "Remove t.zip").press("Enter")
    expect(button(dialog, "Not now")).to_be_focused()
    keys.press("Enter")
    assert len(home.client().jobs()) == 2
    keys.press("Enter")
    tab_to(page, dialog.get_by_label("Also delete"))
    keys.press("Space")
    keys.press("Enter")
    expect(page.locator("#empty")).to_be_visible()
    assert (home.client().jobs(), tree(home.out)) == ([], {})


def test_failures_are_mended_on_their_cards(page, web, home, server):
    locked = SplitArchive(server, "locked", count=2, password="right")
    home.out.mkdir()
    for name in ("both.bin", "replaced.bin"):
        (home.out / name).write_bytes(b"mine")
        web.submit("downloads", server.add(f"/{name}", b"theirs"))
    web.submit("downloads", *locked.urls, server.url("/expired.bin"), password="wrong")
    run_all(home)

    password = card(page, "locked").get_by_label("Password")
    password.fill("ri")
    expect_fit_for_a_phone(page)
    assert "--" not in page.locator("#board").inner_text()
    button(page, "Keep both both.bin").click()
    expect_status(card(page, "both.bin"), "PENDING")
    page.get_by_role("link", name="Under way").click()
    expect(password).to_have_count(0)
    page.go_back()
    expect(password).to_have_value("ri")  # Through an update, and a change of filter.
    password.fill("right")
    password.press("Enter")
    button(page, "Replace replaced.bin").click()
    card(page, "expired.bin").get_by_label("A fresh link").fill(
        server.add("/v2/expired.bin", b"new")
    )
    page.keyboard.press("Enter")
    expect(page.locator(".failure")).to_have_count(0)

    assert {job.status for job in run_all(home)} == {"COMPLETED"}
    saved = tree(home.out)
    [copy] = [name for name in saved if name.startswith("both") and name != "both.bin"]
    expected = {
        "both.bin": b"mine",
        copy: b"theirs",
        "replaced.bin": b"theirs",
        "expired.bin": b"new",
    }
    assert saved == expected | under("locked", locked.files)


def test_links_in_chat_are_added_with_options_and_steered(page, web, home, server):
    first, page_link, last = (server.url(path) for path in ("/a.bin", "/watch", "/z.bin"))
    box(page).fill(f"hey, get {first} and ({page_link}), then {last}!")
    expect(page.locator("#hint")).to_have_text("2 files, 1 video")
    expect(page.get_by_label(f"Lane for {page_link}")).to_have_value("videos")
    page.get_by_label(f"Lane for {page_link}").select_option("files")
    expect(page.locator("#hint")).to_have_text("3 files")
    button(page, "Options").click()
    page.get_by_label("Folder", exact=True).fill("inbox")
    page.get_by_label("Headers").fill("X-Key: 1")
    page.get_by_label("Priority").select_option("Low")
    expect_fit_for_a_phone(page)
    button(page, "Fetch").click()
    expect(page.locator("#board h3")).to_have_text(["a.bin", "watch", "z.bin"])
    expect(page.get_by_label("Headers")).to_have_value("")
    stored = home.sql("SELECT DISTINCT kind, priority, target_directory FROM jobs")
    assert stored == [("download", -10, str(home.out / "inbox"))]

    button(page, "Do next: z.bin").click()
    expect(page.locator("#board h3")).to_have_text(["z.bin", "a.bin", "watch"])
    button(page, "Pause a.bin").press("Enter")
    expect(button(page, "Resume a.bin")).to_be_focused()
    assert [job.name for job in home.client().jobs() if job.paused] == ["a.bin"]
    page.keyboard.press("Enter")
    expect(card(page, "a.bin").locator(".pill")).to_have_text("Waiting")

    page.get_by_text("Queues and settings").click()
    page.locator("#limit").press_sequentially("2M\n")
    expect(page.locator(".limit")).to_contain_text("2.0 MiB/s")
    button(page, "Lift").click()
    expect(page.locator(".limit")).to_contain_text("None")

    server.route("/z.bin", lambda request: request.reply(429, headers={"Retry-After": 600}))
    home.work(home.client().jobs(limit=1)[0])
    expect(page.locator(".hosts")).to_contain_text("Asked us to wait")
    expect_fit_for_a_phone(page)
    page.locator(".hosts button").click()
    expect(page.locator(".hosts")).to_have_count(0)
    assert home.client().status().hosts == []


def test_focus_never_lands_on_another_button_by_itself(page, web, home, server):
    *parts, extraction = web.submit("downloads", *SplitArchive(server).urls)
    second = button(page, "History of t.7z.002")
    button(page, "Cancel only t.7z.001").focus()
    home.work(parts[0]["id"])
    expect(card(page, "t.7z")).to_be_focused()
    page.keyboard.press("Enter")

    tab_to(page, second)
    home.work(parts[1]["id"])
    expect(button(page, "Cancel only t.7z.002")).to_have_count(0)
    expect(second).to_be_focused()
    assert [job.status for job in run_all(home)] == ["COMPLETED"] * 2
    expect(card(page, "t.7z")).to_be_focused()
    assert "CANCELLED" not in home.events(extraction["id"])


def test_searching_and_paging_disturb_neither_typing_nor_a_video(
    page, web, home, server, expected_errors
):
    expected_errors += ["/ui/paste/preview"]
    jobs = web.submit("downloads", *(server.url(f"/n{n}.bin") for n in range(25)))
    home.client().cancel([job["id"] for job in jobs])
    home.work(web.submit("media", server.add("/clip.mp4", sample_video(), "video/mp4"))[0]["id"])
    video = page.locator("video")
    video.evaluate("video => { video.muted = video.loop = true; return video.play(); }")
    box(page).fill("half a thou")

    page.get_by_role("link", name="Cancelled").click()
    page.get_by_role("link", name="Older").click()
    expect(page.locator("article.download")).to_have_count(5)
    page.get_by_role("link", name="Newer").click()
    expect(page.locator("article.download")).to_have_count(20)
    page.keyboard.press("s")
    page.keyboard.type("n2")
    expect(page.locator("article.download")).to_have_count(6)
    button(page, "Clear all").click()
    expect(page.locator("#dialog-title")).to_have_text("Remove 6 items?")
    button(page.get_by_role("dialog"), "Remove").click()
    expect(page.locator("article.download")).to_have_count(0)

    assert len(home.client().jobs()) == 20
    assert not video.evaluate("video => video.paused")
    expect(box(page)).to_have_value("half a thou")


def test_warnings_show_a_fic_expands_and_an_offline_card_has_no_speed(
    page, web, home, server, expected_errors
):
    expected_errors.append("ERR_INTERNET_DISCONNECTED")
    [(path, (content_type, work))] = fic.demo_pages().items()
    server.add(path, work.replace(b"The line parts", b"Long ago. " * 80 + b"At last"), content_type)
    job = home.work(web.submit("fics", fic.DEMO_LINK)[0]["id"])
    result = job.result | {"freeforms": [f"Tag {n}" for n in range(30)]}
    [running] = web.submit("downloads", server.url("/a.bin"))
    speed = {"status": "IN_PROGRESS", "bytes_done": 10, "bytes_per_second": 2048}
    with home.client().store.db.write() as session:
        warnings = [{"code": "X", "message": "Mind the gap"}]
        session.execute(update(Job).filter_by(id=job.id).values(result=result, warnings=warnings))
        session.execute(update(Job).filter_by(id=running["id"]).values(speed))

    expect(page.locator(".caveat")).to_have_text("Mind the gap")
    for summary, hidden in (("Whole summary", "At last"), ("more tags", "Tag 29")):
        expect(page.get_by_text(hidden)).to_be_hidden()
        page.get_by_text(summary).click()
        expect(page.get_by_text(hidden)).to_be_visible()
    expect_fit_for_a_phone(page)

    expect(card(page, "a.bin")).to_contain_text("KiB/s")
    page.context.set_offline(True)
    expect(page.locator("#connection")).to_have_text("Offline")
    expect(card(page, "a.bin")).not_to_contain_text("KiB/s")
    page.context.set_offline(False)
    expect(card(page, "a.bin")).to_contain_text("KiB/s")


def test_a_feed_is_followed_checked_and_unfollowed_by_keyboard(page, home, server):
    title, keys = "<b>Letters</b>", page.keyboard
    page.get_by_role("link", name="Following").press("Enter")
    tab_to(page, page.get_by_label("Link to follow"))
    keys.type(server.url("/feed.xml"))
    keys.press("Tab")
    keys.type("Every day")
    keys.press("Shift+Tab")
    keys.press("Enter")
    follow = page.locator("article.follow")
    expect(follow).to_contain_text("every 24 h")
    expect(follow.locator("dd")).to_contain_text(["None yet", "due"])
    expect(page.get_by_label("Link to follow")).to_have_value("")

    tab_to(page, button(follow, "Check now"))
    keys.press("Enter")
    expect(follow.locator(".pill")).to_have_text("Checking")
    drain(home)
    expect(follow.locator(".failure")).to_contain_text("404")
    page.get_by_text("Options for what it finds").click()
    expect_fit_for_a_phone(page)

    podcast(server, title, "1.pdf")
    button(follow, "Check now").press("Enter")
    expect(follow.locator(".pill")).to_have_text("Checking")
    drain(home)
    expect(follow.locator("h3")).to_have_text(title)
    expect(follow.locator("dd")).to_contain_text([re.compile("now|ago"), re.compile(r"in 2\d h")])
    expect(follow.locator(".failure")).to_have_count(0)
    expect(button(follow, "Check now")).to_be_focused()

    tab_to(page, button(follow, "Unfollow"))
    keys.press("Enter")
    button(page.get_by_role("dialog"), "Unfollow").press("Enter")
    expect(page.locator("#empty")).to_contain_text("Nothing is followed")
    assert (home.client().follows(), tree(home.out)) == ([], {"1.pdf": b"1.pdf"})


def test_a_release_is_verified_repaired_and_removed_by_keyboard(page, web, home, server):
    files, keys, dialog = {"x.txt": b"x", "y.txt": b"y"}, page.keyboard, page.get_by_role("dialog")
    install(web, home, server, "mod #1", files)
    asset = home.out / "mod #1/a"
    (asset / "x.txt").write_bytes(b"damaged")
    page.get_by_role("link", name="Installed").press("Enter")
    tab_to(page, button(page, "Verify mod #1"))
    keys.press("Enter")
    expect(dialog.locator(".files li")).to_have_text("a/x.txtChanged")
    expect_fit_for_a_phone(page)
    tab_to(page, button(dialog, "Repair"))
    keys.press("Enter")
    expect(page.locator("#toast")).to_have_text("Repairing mod #1")
    drain(home)
    assert tree(asset) == files

    expect(button(page, "Verify mod #1")).to_be_focused()
    keys.press("Enter")
    expect(dialog).to_contain_text("is as it was installed")
    keys.press("Escape")
    (asset / "y.txt").write_bytes(b"edited")
    keys.press("Tab")
    keys.press("Enter")
    expect(button(dialog, "Not now")).to_be_focused()
    keys.press("Tab")
    keys.press("Enter")
    expect(dialog.locator(".files li")).to_have_text("a/y.txt")
    expect(button(dialog, "Close")).to_be_focused()
    keys.press("Escape")
    expect(page.locator("#empty")).to_contain_text("No release is installed")
    assert tree(asset) == {"y.txt": b"edited"}

"""The ways into the page, through real nginx under a sub-path, set up as the manual shows."""

import json
import re
import shutil
from urllib.parse import unquote, urlencode

import pytest
from playwright.sync_api import expect

from app.runtime.broker import free_port
from tests.support.manual import blocks
from tests.support.samples import zipped
from tests.support.wait import wait_for
from tests.web.dashboard.using import box, button, card, expect_status, open_page, paste
from tests.web.serving import BEARER, TOKEN, Web, http_client

_NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}
"""


@pytest.fixture
def site(home, request):
    """The dashboard's address behind nginx. The parameter is what follows `proxy_pass`'s host."""
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("missing: nginx")
    home.env["TUGLINE_ROOT_PATH"] = "/tugline"
    [location] = blocks("reference/dashboard.md", "nginx")
    with Web(home.client()) as web:
        port = free_port(0)
        location = location.replace(":8470", f":{web.port}{getattr(request, 'param', '')}")
        (home.cwd / "nginx.conf").write_text(_NGINX.format(port=port, location=location))
        front = home.execute([nginx, "-p", home.cwd, "-c", "nginx.conf", "-e", "stderr"])
        wait_for(lambda: (home.cwd / "nginx.pid").exists() or front.returncode is not None)
        assert front.returncode is None, front
        yield f"http://127.0.0.1:{port}/tugline"


@pytest.mark.parametrize("site", ["", "/"], ids=["path kept", "path stripped"], indirect=True)
def test_everything_works_under_a_sub_path(site, page, home, server):
    answers = []
    page.on("response", answers.append)
    page.goto(site)
    page.get_by_label("Token").press_sequentially(f"{TOKEN}\n")
    paste(page, server.add("/t.zip", zipped({"a.txt": b"a"})))
    home.finish(home.client().jobs()[::-1])
    expect_status(card(page, "t.zip"), "COMPLETED")
    page.get_by_role("link", name="Done").click()
    button(page, "Browse files").click()
    with page.expect_download() as saving:
        page.get_by_role("link", name="a.txt").click()
    assert saving.value.path().read_bytes() == b"a"

    [secret] = re.fullmatch(rf"{site}/(~[0-9a-f]{{32}})/\?show=completed", page.url).groups()
    assert [answer.url for answer in answers if not answer.url.startswith(site)] == []
    assert [answer.url for answer in answers if answer.status >= 400] == [f"{site}/"]
    assert [cookie["path"] for cookie in page.context.cookies()] == [f"/tugline/{secret}/"]
    with http_client(site) as other:
        assert other.get("/api/jobs").status_code == 401
        assert len(other.get("/api/jobs", headers=BEARER).json()["jobs"]) == 2
        assert other.get("/openapi.json").json()["servers"] == [{"url": "/tugline"}]
        call = {"id": 1, "method": "aria2.getGlobalStat", "params": [f"token:{TOKEN}"]}
        assert other.post("/jsonrpc", json=call).json()["result"]["numStopped"] == "1"


def test_a_shared_link_fills_the_box_and_waits_for_a_tap(site, page, home, server):
    link = server.add("/watch", "<p>Another site", "text/html").replace("127.0.0.1", "localhost")
    link += "?a=1&b=%22"
    page.goto(f"{site}/")
    app = page.context.new_cdp_session(page).send("Page.getAppManifest")
    assert (app["errors"], app["manifest"]["scope"]) == ([], f"{site}/")
    for icon in app["manifest"]["icons"]:
        assert page.request.get(icon["url"]).headers["content-type"] == "image/png"
    action = app["manifest"]["shareTarget"]["action"]
    names = json.loads(app["data"])["share_target"]["params"]

    # Android puts the link in the text. It must outlast logging in.
    page.goto(f"{action}?{urlencode({names['text']: f'Look! {link}', names['title']: 'T'})}")
    page.get_by_label("Token").press_sequentially(f"{TOKEN}\n")
    expect(box(page)).to_have_value(link)

    bookmarklet = page.wait_for_selector("[href^=javascript]", state="attached").get_attribute(
        "href"
    )
    page.goto(link)
    with page.context.expect_page() as opening:
        page.evaluate(unquote(bookmarklet.removeprefix("javascript:")))
    opened = opening.value
    expect(opened.locator("#hint")).to_have_text("1 video")
    assert home.client().jobs() == []
    button(opened, "Fetch").click()
    expect(box(opened)).to_have_value("")
    assert [job.url for job in home.client().jobs()] == [link]


def test_a_long_link_outlasts_the_login_exactly_as_it_is(site, page, home, server):
    link = server.url("/a.bin?") + "k=a/b&" * 495 + "end=(yes)!."
    page.goto(f"{site}/add?{urlencode({'url': link})}")
    page.get_by_label("Token").press_sequentially(f"{TOKEN}\n")
    expect(page.locator("#hint")).to_have_text("1 file")
    button(page, "Fetch").click()
    expect(box(page)).to_have_value("")
    assert [job.url for job in home.client().jobs()] == [link]


def test_fetch_works_before_the_scripts_have_loaded_but_only_from_the_page(page, web, home, server):
    page.route("**/*.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.goto(web.login_url)
    box(page).fill("no link")
    button(page, "Fetch").click()
    expect(page.locator("#hint")).to_have_text("Paste at least one link")
    paste(page, server.url("/a.bin"))
    expect(card(page, "a.bin")).to_be_visible()
    web.page.post("/", data={"text": server.url("/forged.bin")})
    assert [job.name for job in home.client().jobs()] == ["a.bin"]


def test_a_files_link_leads_to_the_login_page(page, web, home, server):
    job = home.work(web.submit("downloads", server.add("/a.bin", "a"))[0]["id"])
    page.goto(f"{web.url}/ui/jobs/{job.id}/files/a.bin")
    expect(page.get_by_label("Token")).to_be_visible()


def test_logging_out_closes_the_other_tabs_too(page, web):
    other = page.context.new_page()
    open_page(page, web.login_url)
    open_page(other, web.url)
    button(page, "Log out").click()
    expect(other.get_by_label("Token")).to_be_visible()


def test_a_server_on_another_port_gets_neither_the_cookie_nor_its_path(page, web, server):
    [(name, value)] = web.page.cookies.items()  # For every path, as earlier releases set it.
    page.context.add_cookies([{"name": name, "value": value, "url": web.url}])
    open_page(page, web.login_url)
    assert "~" not in page.locator("#bookmarklet").get_attribute("href")
    for path in ("/", "/ui/live", f"/~{'0' * 32}/"):
        page.goto(server.add(path, "<p>Another port", "text/html"))
    assert [
        seen.headers.get("Cookie") for seen in server.requests if seen.headers.get("Cookie")
    ] == []
    assert len(server.requests) >= 3
    open_page(page, f"{web.url}/?show=failed")
    assert page.url.endswith("/?show=failed")


def test_a_browser_logs_in_again_after_the_token_has_changed(page, web):
    page.goto(web.url)
    page.evaluate(f"localStorage.setItem(location.href, location.href + '~{'0' * 32}/')")
    page.goto(web.url)
    page.wait_for_url("**/~0*/")
    page.get_by_label("Token").press_sequentially(f"{TOKEN}\n")
    expect(page.locator("#connection")).to_have_text("Live")
    open_page(page, web.url)

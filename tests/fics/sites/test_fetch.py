import gzip

import pytest

from app.core.errors import InputError
from app.fics.details import Fic
from app.fics.kind import describe
from tests.fics.pages import blurb, series_page, unrevealed_page, web_page, work_page
from tests.fics.stand_in import DELETED, HTML
from tests.fics.test_links import WORK_FORMS
from tests.support.server import Server

STORY = web_page('<meta property="og:title" content="Elsewhere">')


@pytest.fixture
def elsewhere():
    with Server("127.0.0.2") as site:
        yield site


def test_a_work_costs_one_honest_request(ao3, fetch):
    ao3.page("/works/1", gzip.compress(work_page("Found")), headers={"Content-Encoding": "gzip"})
    job = fetch("ao3.org/works/1/chapters/9?view_full_work=true")
    assert (job.status, job.name, job.result["summary"]) == ("COMPLETED", "Found", "It begins.")
    assert job.url == "ao3.org/works/1/chapters/9?view_full_work=true"
    [request] = ao3.server.requests
    assert request.target == "/works/1"
    assert request.headers["User-Agent"].startswith("Tugline/")


@pytest.mark.parametrize("host", ["", "https://archiveofourown.org"])
def test_the_redirect_to_chapter_one_is_paced_and_keeps_the_cookie(home, ao3, fetch, host):
    home.env["AO3_MIN_REQUEST_INTERVAL_MS"] = "200"
    ao3.page("/works/1/chapters/7", work_page())
    assert fetch(ao3.redirect("/works/1", f"{host}/works/1/chapters/7")).status == "COMPLETED"
    assert [seen.headers["Cookie"] for seen in ao3.server.requests] == ["view_adult=true"] * 2
    assert ao3.gaps[0] >= 0.2


@pytest.mark.parametrize("redirects", [True, False])
def test_a_bare_chapter_is_resolved_to_its_work(ao3, fetch, redirects):
    ao3.work(4)
    link = ao3.page("/chapters/8", work_page(work_id=4, summary=""))
    if redirects:
        ao3.redirect("/chapters/8", "/works/4/chapters/8")
    result = fetch(link).result
    assert (result["id"], result["summary"]) == (4, "It begins.")
    assert ao3.targets == ["/chapters/8", "/works/4"]


def test_all_forms_of_a_link_share_a_job_which_is_reported_again(home, ao3, fetch):
    link = ao3.work(123)
    [job] = home.client().submit_fics(WORK_FORMS)
    assert fetch(link).id == fetch(link, trusted=False).id == job.id
    assert len(ao3.targets) == 1
    ao3.work(123, "Renamed")
    assert fetch(link, refresh=True).result["title"] == "Renamed"


def test_one_bad_link_queues_nothing(home, ao3):
    with pytest.raises(InputError, match="not a work"):
        home.client().submit_fics([ao3.work(1), "ao3.org/tags/Fluff"])
    assert home.client().jobs() == []


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (DELETED, "NOT_FOUND"),
        ((302, b"", {"Location": "/users/quill"}), "HIDDEN"),
        ((302, b"", {"Location": "/users/login?restricted=true&return_to=%2F"}), "RESTRICTED"),
        ((302, b"", {"Location": "/users/login"}), "HIDDEN"),
        ((302, b"", {"Location": "/"}), "HIDDEN"),
        ((200, unrevealed_page()), "UNREVEALED"),
        ((200, b"<h1>A new AO3</h1>"), "UNKNOWN_LAYOUT"),
        ((302, b"", {"Location": "file:///etc/hostname"}), "BAD_URL"),
    ],
)
def test_a_work_that_cannot_be_had_fails_at_once_and_says_why(ao3, fetch, answer, code):
    job = fetch(ao3.answers("/works/1", answer))
    assert (job.status, job.error.code, job.result, len(ao3.targets)) == ("FAILED", code, {}, 1)


def test_redirects_neither_loop_nor_leave_ao3(ao3, fetch, elsewhere):
    assert fetch(ao3.redirect("/works/1", "/works/1")).error.code == "TOO_MANY_REDIRECTS"
    assert fetch(ao3.redirect("/works/2", elsewhere.url("/"))).error.code == "BAD_REDIRECT"
    assert elsewhere.requests == []


def test_a_long_series_is_complete_and_an_outage_costs_no_page_twice(home, ao3, fetch):
    def listing(request):
        page = int(request.path.partition("page=")[2] or 1)
        if len(ao3.targets) == 3:
            return request.reply(503)
        works = [blurb(n) for n in range(page * 20 - 19, min(page * 20, 65) + 1)]
        onward = f"/series/1?page={page + 1}" if page < 4 else None
        return request.serve(series_page(works, total=65, next_href=onward), HTML)

    job = fetch(ao3.server.route("/series/1", listing))
    home.sql("UPDATE jobs SET next_attempt_after = NULL")
    result = home.work(job).result
    assert result["work_ids"] == [work["id"] for work in result["works"]] == list(range(1, 66))
    assert [target.partition("page=")[2] for target in ao3.targets] == ["", "2", "3", "3", "4"]


def test_a_series_whose_pages_go_in_a_circle_fails(ao3, fetch):
    link = ao3.page("/series/1", series_page([blurb(1)], total=40, next_href="?page=2"))
    assert fetch(link).error.code == "UNKNOWN_LAYOUT"


def test_another_site_is_paced_by_its_own_gate(home, fetch, elsewhere):
    home.env["AO3_MIN_REQUEST_INTERVAL_MS"] = "200"
    elsewhere.add("/story", STORY, HTML)
    job = fetch(elsewhere.route("/short", lambda request: request.redirect("/story")))
    assert (job.result["type"], job.result["title"]) == ("page", "Elsewhere")
    assert elsewhere.requests[1].at - elsewhere.requests[0].at >= 0.2
    assert home.sql("SELECT name FROM gates") == [("host:127.0.0.2",)]


def test_a_stranger_gets_neither_a_private_page_nor_the_operators_copy(fetch, elsewhere):
    url = elsewhere.add("/story", STORY, HTML)
    assert fetch(url).status == "COMPLETED"
    assert fetch(url, trusted=False).error.code == "ADDRESS_REFUSED"
    assert len(elsewhere.requests) == 1


def test_the_address_rule_holds_after_a_redirect(home, server, fetch, elsewhere):
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.2/32"
    private = server.add("/private", STORY, HTML)
    job = fetch(elsewhere.route("/go", lambda request: request.redirect(private)), trusted=False)
    assert (job.error.code, server.requests) == ("ADDRESS_REFUSED", [])


def test_a_short_link_to_ao3_is_fetched_as_ao3_without_its_password(ao3, fetch, elsewhere):
    work = ao3.work(3)
    url = elsewhere.route("/go", lambda request: request.redirect(work))
    job = fetch(url.replace("//", "//user:secret@"))
    assert (job.result["id"], job.url) == (3, url)
    assert "Authorization" in elsewhere.requests[0].headers
    assert "Authorization" not in ao3.server.requests[0].headers


def test_a_file_is_not_a_page(fetch, elsewhere):
    assert fetch(elsewhere.add("/a.pdf", b"%PDF", "application/pdf")).error.code == "NOT_A_PAGE"


def test_the_submitters_proxy_travels_with_the_job(home, ao3, elsewhere, monkeypatch):
    elsewhere.add("/works/1", work_page("By proxy"), HTML)
    with monkeypatch.context() as submitter:
        submitter.setenv("http_proxy", elsewhere.base)
        [job] = home.client().submit_fics("ao3.org/works/1")
    assert (home.work(job).name, ao3.targets) == ("By proxy", [])


def test_a_series_keeps_its_own_part_numbers_across_pages(ao3, fetch):
    pages = [series_page([blurb(7, 1)], total=2, next_href="?page=2"), series_page([blurb(8, 3)])]
    result = fetch(ao3.answers("/series/1", *[(200, page) for page in pages])).result
    assert dict(describe(Fic(**result)))["Works"] == "1. Part 7 (100 words)\n3. Part 8 (100 words)"


def test_a_background_series_gives_way_between_pages(home, ao3, fetch):
    home.client().submit_fics(ao3.work(1))
    pages = [series_page([blurb(7)], total=2, next_href="?page=2"), series_page([blurb(8)])]
    job = fetch(ao3.answers("/series/1", *[(200, page) for page in pages]), priority=-1)
    assert (job.status, ao3.targets) == ("PENDING", ["/series/1"])
    assert (home.work(job).result["work_ids"], len(ao3.targets)) == ([7, 8], 2)


@pytest.mark.parametrize(
    ("target", "page", "code"),
    [
        ("/login_required/quill", STORY, "LOGIN_REQUIRED"),
        ("/gate?next=%2Fpost%2F9", STORY, "LOGIN_REQUIRED"),
        (None, web_page('<meta property="og:title" content="Sign in | Site">'), "LOGIN_REQUIRED"),
        (None, STORY.replace(b"Text", b'<input type="password">'), "LOGIN_REQUIRED"),
        ("/", STORY, "NO_METADATA"),
        ("/post/9/login-failed", STORY, None),
        (None, STORY.replace(b"Text", b'<input type="password">' + b"word " * 200), None),
    ],
    ids=["path", "way back", "title", "form", "front page", "slug", "form in the margin"],
)
def test_a_login_wall_is_not_a_fic(fetch, elsewhere, target, page, code):
    elsewhere.add((target or "/post/9").partition("?")[0], page, HTML)
    if target:
        elsewhere.route("/post/9", lambda request: request.redirect(target))
    job = fetch(elsewhere.url("/post/9"))
    assert (job.error and job.error.code) == code


def test_a_sharers_name_is_neither_sent_nor_kept(fetch, elsewhere):
    url = elsewhere.add("/story", STORY, HTML)
    job = fetch(f"So good: {url}?wp_uname=reader&utm_source=app")
    assert (job.url, job.result["url"], elsewhere.requests[0].target) == (url, url, "/story")


def test_other_sites_do_not_wait_out_ao3s_cooldown(ao3, fetch, elsewhere):
    fetch(ao3.answers("/works/1", (429, b"", {"Retry-After": "300"})))
    assert fetch(elsewhere.add("/story", STORY, HTML)).status == "COMPLETED"
    short = fetch(elsewhere.route("/go", lambda request: request.redirect(ao3.work(2))))
    assert (short.status, short.attempt, ao3.targets) == ("PENDING", 0, ["/works/1"])

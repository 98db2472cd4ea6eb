"""A browser's cookies file holds other sites' logins, which must not reach the database."""

import pytest

import tugline
from app.jobs.running.runner import run_job
from tests.media.made_streams import clip
from tests.support.server import Server

JAR = (
    "127.0.0.1\tFALSE\t/\tFALSE\t0\town\t1\n"
    "127.0.0.2\tFALSE\t/\tFALSE\t0\tcdn\t2\n"
    ".bank.test\tTRUE\t/\tTRUE\t0\tsid\ts3cret\n"
)


def release(client, url, out, **options):
    manifest = {"release_id": "r", "assets": [{"id": "a", "urls": [url]}]}
    client.submit_release(manifest, out, **options)


SUBMISSIONS = {
    "get": lambda client, url, out, **options: client.submit_downloads(url, out, **options),
    "media": lambda client, url, out, **options: client.submit_media([url], out, **options),
    "release": release,
}


@pytest.fixture(params=["file", "text"])
def cookies(request, home):
    (home.folder / "cookies.txt").write_text(JAR)
    is_file = request.param == "file"
    return {"cookies": home.folder / "cookies.txt"} if is_file else {"cookies_text": JAR}


def backup_of(home):
    return home.client().backup(home.folder / "backup.db", overwrite=True).read_bytes()


@pytest.mark.parametrize("lane", SUBMISSIONS)
def test_other_sites_cookies_serve_a_redirect_and_are_in_no_backup(home, server, cookies, lane):
    with Server("127.0.0.2") as cdn:
        target = cdn.add("/a.mp4", clip(), "video/mp4")
        url = server.route("/a.mp4", lambda request: request.redirect(target))
        SUBMISSIONS[lane](home.client(), url, home.out, **cookies)
        assert b"s3cret" not in backup_of(home)
        jobs = home.finish(home.client().jobs()[::-1])
    assert {job.status for job in jobs} == {"COMPLETED"}
    assert {seen.headers["Cookie"] for seen in server.requests} == {"own=1"}
    assert {seen.headers["Cookie"] for seen in cdn.requests} == {"cdn=2"}


@pytest.mark.parametrize("lane", SUBMISSIONS)
def test_the_sites_own_cookies_outlast_the_file_and_the_key(home, server, cookies, lane):
    url = server.add("/a.mp4", clip(), "video/mp4")
    SUBMISSIONS[lane](home.client(), url, home.out, **cookies)
    (home.folder / "cookies.txt").write_text("other.test\tFALSE\t/\tFALSE\t0\ta\t1\n")
    (home.path / "cookie-key").unlink(missing_ok=True)
    home.finish(home.client().jobs()[::-1])
    assert {seen.headers["Cookie"] for seen in server.requests} == {"own=1"}


@pytest.mark.parametrize("lane", ["get", "media"])
def test_a_retry_stores_no_other_sites_cookies(home, server, lane):
    [job] = SUBMISSIONS[lane](home.client(), server.url("/a.mp4"), home.out)
    assert home.work(job).status == "FAILED"
    home.client().retry(job, cookies_text=JAR)
    assert b"s3cret" not in backup_of(home)
    server.add("/a.mp4", clip(), "video/mp4")
    assert home.work(job).status == "COMPLETED"
    assert server.requests[-1].headers["Cookie"] == "own=1"


def test_other_sites_cookies_survive_a_move_of_the_home_folder(home, server):
    with Server("127.0.0.2") as cdn:
        url = server.route("/a.bin", lambda request: request.redirect(cdn.add("/a.bin", "x")))
        with tugline.connect(home=home.folder / "before") as client:
            [job] = client.submit_downloads(url, home.out, cookies_text=JAR)
        (home.folder / "before").rename(home.folder / "after")
        with tugline.connect(home=home.folder / "after") as client:
            assert run_job(client.store, job.id) == "COMPLETED"
    assert [seen.headers["Cookie"] for seen in cdn.requests] == ["cdn=2"]

import gzip
import hashlib

import pytest

from tests.support.getting import named, saved

PAGE = b"<!DOCTYPE html><html><title>Sign in</title><body>Please sign in</body></html>"


@pytest.mark.parametrize(
    ("path", "body", "content_type"),
    [
        ("/train.parquet", PAGE, "text/html"),
        ("/train.csv", PAGE, "application/octet-stream"),
        ("/uc", PAGE, "text/html"),
        ("/download.php", b"<div>Quota exceeded</div>", "text/html"),
        ("/notes.txt", PAGE, "text/html"),
        ("/data.json", b"Warning: session_start()\n" + PAGE, "text/html"),
        ("/model.pth", gzip.compress(PAGE), "text/html"),
    ],
)
def test_a_page_is_not_the_file(get, home, server, path, body, content_type):
    [job] = get(server.add(path, body, content_type))
    assert (job.error.code, job.attempt) == ("WEB_PAGE", 1)
    assert not home.out.exists()


def test_a_git_lfs_pointer_is_not_the_file_but_a_text_about_one_is(get, server):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 90\n"
    [job] = get(server.add("/model.safetensors", pointer, "text/plain"))
    assert (job.error.code, job.attempt) == ("LFS_POINTER", 1)
    [job] = get(server.add("/spec.txt", f"{pointer}is what a pointer looks like", "text/plain"))
    assert job.status == "COMPLETED"


def test_a_redirect_to_a_sign_in_page_does_not_make_it_wanted(get, server):
    server.add("/login.html", PAGE, "text/html")
    assert get(server.route("/dl", lambda r: r.redirect("/login.html")))[0].error.code == "WEB_PAGE"


@pytest.mark.parametrize(
    ("path", "body", "content_type", "headers", "options"),
    [
        ("/", PAGE, "text/html", None, {}),
        ("/a.HTM", PAGE, "text/html", None, {}),
        ("/wiki/Tug", PAGE, "text/html", None, {"name": "tug.html"}),
        ("/dl", PAGE, "text/html", named("report.html"), {}),
        ("/export", PAGE, "application/vnd.ms-excel", named("table.xls"), {}),
        ("/base.j2", PAGE, "text/plain", None, {}),
        ("/a.dat", PAGE, "text/html", None, {"checksum": hashlib.md5(PAGE).hexdigest()}),
        ("/a.csv", b"a,b\n1,2\n", "text/html", None, {}),
        ("/a.json", b'{"page": "<html>"}', "text/html", None, {}),
        ("/news.xml", b'<rss version="2.0"></rss>', "text/html", None, {}),
        ("/a.gpx", b'<?xml version="1.0"?><gpx/>', "text/html", None, {}),
    ],
)
def test_a_page_that_was_asked_for_and_a_mislabelled_file_are_saved(
    get, server, path, body, content_type, headers, options
):
    assert saved(get(server.add(path, body, content_type, headers), **options)[0]) == body

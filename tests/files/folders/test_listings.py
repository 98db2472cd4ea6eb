"""Listings that are odd, broken or hostile, from a stand-in."""

import itertools
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from app.core.errors import InputError
from app.files.folders import listing
from tests.support.file_servers import tree


def index(server, path, *links, end="</html>"):
    rows = "".join(f'<a href="{link}">x</a>\n' for link in links)
    return server.add(path, f"<html><title>Index of {path}</title>{rows}{end}", "text/html")


def test_only_links_below_the_folder_are_followed_and_each_once(home, server, copy):
    outside = "../", "/", "/secret", "/settings/x", "?C=N;O=D", "./", "#top", "mailto:a@b.test"
    inside = "/set/a%20b", "./a%20b", server.url("/set/sub/"), "sub/", "sub/../sub/", "c&amp;d?dl=1"
    url = index(server, "/set/", *outside, *inside)
    index(server, "/set/sub/", "../", "/set/", "../a%20b", "e")
    for path in ("/set/a b", "/set/c&d", "/set/sub/e"):
        server.add(path, "x")
    assert copy(url).status == "COMPLETED"
    assert tree(home.out) == dict.fromkeys(("a b", "c&d", "sub/e"), b"x")
    assert len(server.requests) == 5


@pytest.mark.parametrize("link", ["..%2Fout", "%2E%2E/", "%2Ftmp%2Fx", "a%5C..%5C..%5Cb"])
def test_a_name_cannot_leave_the_output_folder(home, server, copy, link):
    server.add("/set/good", "x")
    job = copy(index(server, "/set/", link, "good"))
    assert (job.error.code, tree(home.out)) == ("LISTING_FAILED", {"good": b"x"})
    assert len(server.requests) == 2


def test_a_dot_file_is_made_visible_only_at_the_top(home, server, copy):
    server.add("/set/.env", "x"), server.add("/set/a/.zarray", "x")
    index(server, "/set/a/", ".zarray")
    copy(index(server, "/set/", ".env", "a/"))
    assert set(tree(home.out)) == {"_env", "a/.zarray"}


def test_names_that_are_saved_alike_are_both_kept(home, server, copy):
    server.add("/set/d/a:b.txt", "1"), server.add("/set/d/a_b.txt", "2")
    url = index(server, "/set/", "d/a%3Ab.txt", "d/a_b.txt")
    for _ in range(2):
        assert copy(url, delete=True).status == "COMPLETED"
        assert sorted(tree(home.out / "d").values()) == [b"1", b"2"]


BROKEN = {
    "refused": (lambda s: s.route("/set/sub/", lambda r: r.reply(403)), "FAILED"),
    "down": (lambda s: s.route("/set/sub/", lambda r: r.reply(500)), "FAILED"),
    "paged": (lambda s: index(s, "/set/sub/", "b", "?page=2"), "FAILED"),
    "blank": (lambda s: s.add("/set/sub/", "", "text/html"), "COMPLETED"),
    "cut": (lambda s: index(s, "/set/sub/", "b", end=""), "COMPLETED"),
    "page": (lambda s: s.add("/set/sub/", "<html>Log in</html>", "text/html"), "COMPLETED"),
    "moved": (lambda s: s.route("/set/sub/", lambda r: r.redirect("/other/")), "COMPLETED"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_doubtful_listing_deletes_nothing_below_it(home, server, copy, fault):
    for name in ("top", "sub/a", "sub/b"):
        server.add(f"/set/{name}", "x")
    index(server, "/set/sub/", "a", "b")
    copy(index(server, "/set/", "top", "sub/"))
    del server.routes["/set/top"], server.routes["/set/sub/a"]
    breaks, status = BROKEN[fault]
    breaks(server)
    job = copy(index(server, "/set/", "sub/"), delete=True)
    assert (job.status, set(tree(home.out))) == (status, {"sub/a", "sub/b"})
    assert job.error or job.warnings
    assert not server.hits("/other/")


def test_a_folder_that_comes_back_empty_deletes_nothing(home, server, copy):
    server.add("/set/a", "x")
    copy(index(server, "/set/", "a"))
    del server.routes["/set/a"]
    [warning] = copy(index(server, "/set/", "../"), delete=True).warnings
    assert (warning.code, tree(home.out)) == ("LISTING_EMPTY", {"a": b"x"})


def test_a_file_that_is_unlisted_but_still_served_is_kept(home, server, copy):
    server.add("/set/a", "x"), server.add("/set/b", "x")
    copy(index(server, "/set/", "a", "b"))
    assert copy(index(server, "/set/", "a"), delete=True).result["deleted"] == 0
    assert set(tree(home.out)) == {"a", "b"}


def test_a_listing_as_long_as_caddys_limit_is_not_called_complete(server, copy):
    items = [{"name": str(n), "url": f"./{n}", "mod_time": ""} for n in range(10_000)]
    job = copy(server.add("/set/", json.dumps(items), "application/json"), include="none")
    assert "raise its file_limit" in job.error.message


@pytest.mark.parametrize(
    ("body", "content_type"),
    [("<html><a href='/log-in'>Welcome</a></html>", "text/html"), ("{}", "application/json")],
)
def test_what_is_no_listing_is_refused(server, copy, body, content_type):
    assert copy(server.add("/set/", body, content_type)).error.code == "NOT_A_LISTING"


def test_too_many_files_are_refused_before_any_is_fetched(server, copy, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILES", 2)
    assert copy(index(server, "/set/", *"abc")).error.code == "LIMIT_EXCEEDED"
    assert len(server.requests) == 1


def page(keys, token):
    items = "".join(f"<Contents><Key>{k}</Key><ETag>e</ETag></Contents>" for k in keys)
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
    namespace = 'xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'
    return f"<ListBucketResult {namespace}>{more if token else ''}{items}</ListBucketResult>"


@pytest.mark.parametrize("bucket", ["/", "/bucket/"])
def test_a_bucket_is_read_page_by_page(home, server, copy, bucket):
    def answer(request):
        query = parse_qs(urlsplit(request.path).query)
        assert query["prefix"] == ["my set/"]
        is_second = query.get("continuation-token") == ["a+b="]
        body = page(["my set/d/b+c"], None) if is_second else page(["my set/", "my set/a"], "a+b=")
        request.serve(body, "application/xml")

    server.route(bucket, answer)
    server.add(f"{bucket}my set/a", "a"), server.add(f"{bucket}my set/d/b+c", "b")
    for _ in range(2):
        assert copy(server.url(f"{bucket}my%20set/")).status == "COMPLETED"
    assert tree(home.out) == {"a": b"a", "d/b+c": b"b"}
    assert len(server.hits(f"{bucket}my set/a")) == 1


@pytest.mark.parametrize("tokens", [itertools.repeat("same"), itertools.count(1)])
def test_an_endless_bucket_is_refused(server, copy, tokens):
    url = server.route("/", lambda r: r.serve(page(["a"], next(tokens)), "application/xml"))
    assert copy(url).error.code == "LIMIT_EXCEEDED"
    assert len(server.requests) < 200


@pytest.mark.parametrize(
    "options",
    [{"delete": True}, {"include": "*"}, {"recursive": True, "name": "a"}, {"exec": "'a"}],
)
def test_options_that_cannot_apply_are_refused(home, server, options):
    with pytest.raises(InputError):
        home.client().submit_downloads(server.url("/set/"), home.out, **options)
    assert not home.client().jobs()

"""Asking again: for what the server has now, and after the user has been at the files."""

import hashlib
import os

import pytest

from tests.support.getting import named
from tests.support.samples import SplitArchive, tree, under, zipped

DATE = {"ETag": None, "Last-Modified": "Tue, 01 Sep 2026 10:00:00 GMT"}
LATER = {"ETag": None, "Last-Modified": "Wed, 02 Sep 2026 10:00:00 GMT"}


def sent(server):
    return sum(seen.sent for seen in server.requests)


@pytest.mark.parametrize("option", ["refresh", "overwrite"])
@pytest.mark.parametrize(("first", "second"), [(None, None), (DATE, LATER)], ids=["etag", "date"])
def test_a_file_costs_nothing_until_it_changes(get, home, server, option, first, second):
    url = server.add("/a.txt", "one", headers=first)
    assert get(url)[0].result["changed"] is True
    for _ in range(2):
        assert get(url, **{option: True})[0].result["changed"] is False
    assert (len(server.requests), sent(server)) == (3, 3)
    server.add("/a.txt", "two", headers=second)
    get(url)
    assert tree(home.out) == {"a.txt": b"one"}
    assert get(url, **{option: True})[0].result["changed"] is True
    assert tree(home.out) == {"a.txt": b"two"}


def test_a_server_that_ignores_the_condition_sends_one_byte(get, server):
    def answer(request):
        del request.headers["If-None-Match"]
        request.serve("one")

    get(url := server.route("/a.txt", answer))
    assert (get(url, refresh=True)[0].result["changed"], sent(server)) == (False, 4)


@pytest.mark.parametrize("name", ["a.txt", "a.zip"])
def test_without_validators_the_content_says_whether_it_changed(get, server, name):
    url = server.add(f"/{name}", zipped({"a": "1"}), headers={"ETag": None})
    get(url)
    assert get(url, refresh=True)[-1].result["changed"] is False
    server.add(f"/{name}", zipped({"a": "2"}), headers={"ETag": None})
    assert get(url, refresh=True)[-1].result["changed"] is True


def test_a_refresh_follows_a_list_of_sums_that_has_changed(get, home, server):
    for body in (b"one", b"other"):
        sums = server.add("/SUMS", f"{hashlib.md5(body).hexdigest()}  a.iso")
        get(server.add("/a.iso", body), checksums=sums, refresh=True)
        assert tree(home.out) == {"a.iso": body}


@pytest.mark.parametrize("path", ["/m.zip", "/latest"])
def test_an_archive_is_updated_in_place_and_the_users_file_stays(get, home, server, path):
    url = server.add(path, zipped({"v": "one", "old": ""}), headers=named("m.zip"))
    get(url)
    (home.out / "m/mine").write_text("mine")
    before = sent(server)
    for _ in range(2):
        extraction = get(url, refresh=True)[-1]
        assert (extraction.result["changed"], extraction.result["files"]) == (False, 2)
    assert (sent(server), extraction.output) == (before, str(home.out / "m"))
    server.add(path, zipped({"v": "two"}), headers=named("m.zip"))
    assert get(url, refresh=True)[-1].result["changed"] is True
    assert tree(home.out) == {"m/v": b"two", "m/mine": b"mine"}


@pytest.mark.parametrize("by_server", [False, True])
def test_when_one_volume_changes_the_others_are_fetched_too(get, home, server, by_server):
    versions = {content: zipped({"a": "a" * 500, "z": content}) for content in ("one", "two")}

    def serve(content):
        packed = versions[content]
        return [
            server.add(
                f"/{n}" if by_server else f"/t.zip.00{n}", piece, headers=named(f"t.zip.00{n}")
            )
            for n, piece in ((1, packed[:100]), (2, packed[100:]))
        ]

    get(serve("one"))
    before = sent(server)
    assert get(serve("one"), overwrite=True)[-1].result["changed"] is False
    assert sent(server) == before
    assert {job.status for job in get(serve("two"), overwrite=True)} == {"COMPLETED"}
    assert tree(home.out) == {"t/a": b"a" * 500, "t/z": b"two"}


def test_overwriting_does_not_publish_what_an_earlier_failure_had_fetched(get, home, server):
    home.out.mkdir()
    (home.out / "a.bin").write_text("mine")
    url = server.add("/a.bin", b"1" * 100_000)
    assert get(url)[0].error.code == "FILE_EXISTS"
    server.add("/a.bin", b"2" * 100_000)
    get(url, overwrite=True)
    assert tree(home.out) == {"a.bin": b"2" * 100_000}


@pytest.mark.parametrize("refresh", [False, True])
def test_an_edited_file_fails_a_rerun_before_anything_is_fetched(get, home, server, refresh):
    archive = SplitArchive(server)
    late = server.add("/dl", zipped({"a": "a"}), headers=named("late.zip"))
    urls = [server.add("/a.txt", "one"), *archive.urls, late]
    get(urls)
    originals = tree(home.out)
    edits = {"a.txt": "two", "t/read me.txt": "edited", "late/a": "edited"}
    for path, text in edits.items():
        (home.out / path).write_text(text)
    server.requests.clear()
    for _ in range(2):
        errors = [job.error for job in get(urls, refresh=refresh)]
        assert {error.code for error in errors} == {"FILE_EXISTS"}
        assert all(any(path in error.message for error in errors) for path in edits)
    assert (sent(server), bool(server.requests)) == (0, refresh)
    get(urls, overwrite=True)
    assert tree(home.out) == originals


def test_a_file_that_was_only_touched_is_still_good(get, home, server):
    archive = SplitArchive(server)
    urls = [server.add("/a.txt", "one"), *archive.urls]
    get(urls)
    for path in ("a.txt", "t/read me.txt"):
        os.utime(home.out / path, (1, 1))
    assert {job.status for job in get(urls)} == {"COMPLETED"}
    assert tree(home.out) == under("t", archive.files) | {"a.txt": b"one"}

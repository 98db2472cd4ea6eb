import json

import pytest

from tests.follows.following import check, prune_all, saved_in, the_follow
from tests.support.samples import zipped

LONG_AGO = "Mon, 0{} Jan 2024 00:00:00 GMT"
SERVERS = {
    "an ETag": lambda number: {},
    "a date": lambda number: {"ETag": None, "Last-Modified": LONG_AGO.format(number)},
    "nothing": lambda number: {"ETag": None},
}


@pytest.mark.parametrize("is_pruned", [False, True])
@pytest.mark.parametrize("headers", SERVERS.values(), ids=list(SERVERS))
def test_a_changed_file_replaces_ours_and_no_version_comes_twice(home, server, headers, is_pruned):
    def publish(number, data):
        server.add("/list.csv", data, "text/csv", headers(number))
        if is_pruned:
            prune_all(home)
        return check(home).result["new"], saved_in(home.out)

    home.client().follow(server.url("/list.csv"), home.out)
    assert publish(1, "one") == (1, {"list.csv": b"one"})
    assert publish(1, "one") == (0, {"list.csv": b"one"})
    assert (server.requests[-1].sent == 0) == (headers is not SERVERS["nothing"])
    assert publish(2, "two") == (1, {"list.csv": b"two"})
    assert publish(3, "one") == (1, {"list.csv": b"one"})
    (home.out / "list.csv").unlink()
    assert publish(3, "one") == (0, {})


def test_a_change_within_the_second_of_its_date_is_seen(home, server):
    def publish(data):
        def answer(request):
            request.serve(data, headers={"ETag": None, "Last-Modified": request.date_time_string()})

        return server.route("/a.bin", answer)

    home.client().follow(publish("one"), home.out)
    check(home)
    publish("two")
    check(home)
    assert saved_in(home.out) == {"a.bin": b"two"}


def test_a_latest_link_that_leads_to_an_older_file_is_a_change(home, server):
    dated = {"ETag": None, "Last-Modified": LONG_AGO.format(1)}
    url = server.route("/latest", lambda r: r.redirect(server.add("/a.bin", "a", headers=dated)))
    home.client().follow(url, home.out)
    check(home)
    server.route("/latest", lambda r: r.redirect(server.add("/b.bin", "b", headers=dated)))
    check(home)
    assert saved_in(home.out) == {"a.bin": b"a", "b.bin": b"b"}


@pytest.mark.parametrize("is_pruned", [False, True])
@pytest.mark.parametrize(
    ("name", "pack", "path"),
    [("a.txt", bytes, "a.txt"), ("t.zip", lambda data: zipped({"a.txt": data}), "t/a.txt")],
    ids=["file", "archive"],
)
def test_only_what_we_saved_is_replaced(home, server, name, pack, path, is_pruned):
    def publish(data):
        server.add(f"/{name}", pack(data))
        if is_pruned:
            prune_all(home)
        check(home)
        return saved_in(home.out), the_follow(home).failed_items

    home.client().follow(server.url(f"/{name}"), home.out)
    publish(b"one")
    assert publish(b"two") == ({path: b"two"}, 0)
    (home.out / path).write_text("my notes")
    assert publish(b"three") == ({path: b"my notes"}, 1)
    (home.out / path).unlink()
    assert publish(b"three") == ({path: b"three"}, 0)


def test_from_now_waits_for_the_next_version(home, server):
    home.client().follow(server.add("/a.bin", "one"), home.out, from_now=True)
    check(home), check(home)
    assert saved_in(home.out) == {}
    server.add("/a.bin", "two")
    check(home)
    assert saved_in(home.out) == {"a.bin": b"two"}


def test_an_address_that_is_not_there_says_so(home, server):
    home.client().follow(server.url("/gone"), home.out)
    assert "404 Not Found" in check(home).error.message


def manifest(release="mod", **urls):
    return {"releaseId": release, "assets": [{"id": a, "urls": [url]} for a, url in urls.items()]}


def publish(server, document, encoding="utf-8"):
    return server.add("/m.json", json.dumps(document).encode(encoding), "application/json")


def test_a_manifest_keeps_its_release_up_to_date(any_home, server):
    home = any_home
    first = server.add("/1.zip", zipped({"a.txt": b"1", "old.txt": b"x"}))
    same = server.add("/same.bin", "same")
    home.client().follow(publish(server, manifest(a=first, b=same), "utf-16"), home.out)
    check(home)
    prune_all(home)
    publish(server, manifest(a=first, b=same))
    assert check(home).result["is_quiet"]
    publish(server, manifest(a=server.add("/2.zip", zipped({"a.txt": b"2"})), b=same))
    check(home)
    assert saved_in(home.out) == {"mod/a/a.txt": b"2", "mod/b/same.bin": b"same"}
    assert (len(server.hits("/same.bin")), the_follow(home).type) == (1, "manifest")


@pytest.mark.parametrize("spell", [str, lambda path: path.as_uri(), lambda path: path.name])
def test_a_manifest_cannot_name_a_local_file(home, server, tmp_path, spell):
    (tmp_path / "secret.txt").write_text("hush")
    home.client().follow(publish(server, manifest(a=spell(tmp_path / "secret.txt"))), home.out)
    assert "cannot name local files" in check(home).error.message
    assert saved_in(home.out) == {}


def test_a_manifest_cannot_be_the_path_of_another(home, server, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(manifest(a=server.add("/a.bin", "a"))))
    home.client().follow(publish(server, str(tmp_path / "m.json")), home.out, type="manifest")
    assert "a JSON object" in check(home).error.message


def test_a_manifest_cannot_name_another_release_unless_the_operator_does(home, server):
    client, ours, theirs = home.client(), server.add("/a.bin", "a"), server.add("/b.bin", "b")
    home.finish(client.submit_release(manifest("other", a=ours), home.out))
    url = publish(server, manifest("other", a=theirs))
    client.follow(url, home.out)
    assert check(home).error.code == "OTHER_RELEASE"
    publish(server, manifest("mod", a=theirs))
    assert check(home).result["new"] == 1
    for name in ("other", "fresh"):
        publish(server, manifest(name, a=theirs))
        assert check(home).error.code == "OTHER_RELEASE"
    assert sorted(saved_in(home.out)) == ["mod/a/b.bin", "other/a/a.bin"]

    publish(server, manifest("other", a=theirs))
    client.follow(url, home.out, release="other")
    check(home)
    assert sorted(saved_in(home.out)) == ["mod/a/b.bin", "other/a/b.bin"]

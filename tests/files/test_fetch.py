"""Mirrors, fresh links, and what a retry or a repeat may change."""

import hashlib

import pytest

from app.core.errors import InputError
from tests.support.getting import in_turn, run_all, saved
from tests.support.samples import KIB, SplitArchive, noise, tree, under
from tests.support.server import Server

DATA = noise(200 * KIB)
MD5 = hashlib.md5(DATA).hexdigest()
HALF = 100 * KIB


def expiring(server, path, data=DATA, **options):
    """Serves half of the file, and then never again."""
    half = lambda request: request.serve(data, drop_after=len(data) // 2, **options)  # noqa: E731
    return server.route(path, in_turn(half, lambda request: request.reply(403)))


@pytest.mark.parametrize(
    "fault",
    [
        lambda r: r.reply(404),
        lambda r: r.reply(500),
        lambda r: r.reply(429, headers={"Retry-After": 3600}),
        lambda r: r.reply(200, "<html>Parked</html>"),
        lambda r: r.serve(DATA[::-1]),
    ],
    ids=["gone", "broken", "busy", "a page", "wrong"],
)
def test_a_mirror_takes_over_from_a_dead_or_wrong_source(get, server, fault):
    mirrors = [server.url("/absent"), server.add("/mirror/other-name", DATA)]
    [job] = get(server.route("/a.bin", fault), mirrors=mirrors, checksum=MD5)
    assert (saved(job), job.attempt, job.name) == (DATA, 1, "a.bin")


@pytest.mark.parametrize("checksum", [MD5, None])
def test_bytes_of_two_sources_are_mixed_only_under_a_checksum(get, server, checksum):
    mirror = server.add("/m.bin", DATA, headers={"ETag": '"its own"'} if checksum else None)
    assert saved(get(expiring(server, "/a.bin"), mirrors=mirror, checksum=checksum)[0]) == DATA
    assert server.bytes_sent("/m.bin") == (HALF + 4 * KIB if checksum else len(DATA))


def test_a_mirror_is_not_blamed_for_the_bytes_that_it_took_over(get, server):
    url = expiring(server, "/a.bin", b"bad" + DATA[3:])
    [job] = get(url, mirrors=server.add("/m.bin", DATA), checksum=MD5)
    assert (saved(job), job.attempt) == (DATA, 1)


def test_when_every_source_fails_each_is_named(get, server):
    [job] = get(server.url("/a.bin"), mirrors=server.route("/m.bin", lambda r: r.reply(500)))
    assert (job.error.code, job.attempt) == ("NOT_FOUND", 3)
    assert "m.bin answered 500" in job.error.message


def test_a_mirror_gets_its_own_login_and_not_the_first_urls(get, server):
    with Server() as other:
        mirrors = [other.url("/absent"), other.add("/m", DATA).replace("//", "//its:own@")]
        url = server.url("/a.bin").replace("//", "//me:pw@")
        assert saved(get(url, mirrors=mirrors, headers={"X-Key": "k"})[0]) == DATA
    seen = [(each.headers["Authorization"], each.headers["X-Key"]) for each in other.requests]
    assert seen == [(None, None), ("Basic aXRzOm93bg==", None)]


@pytest.mark.parametrize("how", ["a new command", "a retry"])
def test_a_fresh_link_keeps_the_bytes_so_far_even_if_it_works_once(get, home, server, how):
    [failed] = get(expiring(server, "/old/a.bin"))
    assert failed.error.code == "ACCESS_DENIED"
    fresh = server.route("/new/a.bin", in_turn(lambda r: r.serve(DATA), lambda r: r.reply(410)))
    [job] = (
        get(fresh)
        if how == "a new command"
        else home.finish(home.client().retry(failed, url=fresh))
    )
    assert (saved(job), server.bytes_sent("/new/a.bin")) == (DATA, HALF + 4 * KIB)


@pytest.mark.parametrize("other", [DATA[::-1], b"new" + DATA[3:], b"short"], ids=len)
@pytest.mark.parametrize("etag", ['"the same for all"', None])
def test_another_file_of_the_same_name_is_never_spliced_on(get, server, other, etag):
    get(expiring(server, "/old/a.bin", headers={"ETag": etag}))
    assert saved(get(server.add("/new/a.bin", other, "text/plain", {"ETag": etag}))[0]) == other


def test_a_job_that_lent_nothing_keeps_its_bytes(get, home, server):
    [failed] = get(expiring(server, "/old/a.bin"))
    get(server.add("/new/a.bin", DATA[::-1]))
    server.add("/old/a.bin", DATA)
    assert saved(home.finish(home.client().retry(failed, keep_both=True))[0]) == DATA
    assert server.bytes_sent("/old/a.bin") == len(DATA)


@pytest.mark.parametrize("how", ["all the links", "one link", "a retry"])
def test_fresh_links_keep_the_volumes_that_came_in(get, home, server, how):
    archive = SplitArchive(server, size=300 * KIB)
    expiring(server, archive.paths[1], archive.volumes[1])
    failed = get(archive.urls)[-1]
    server.requests.clear()
    pairs = zip(archive.paths, archive.volumes, strict=True)
    fresh = [server.add(f"/fresh{path}", volume) for path, volume in pairs]
    if how == "a retry":
        home.client().retry(failed, url=fresh[1])
        run_all(home)
    else:
        get(fresh if how == "all the links" else fresh[1])
    assert tree(home.out) == under("t", archive.files)
    assert sum(seen.sent for seen in server.requests) < len(archive.volumes[1])


def test_a_strangers_fresh_link_gets_neither_trust_nor_the_old_headers(get, home, server):
    [failed] = get(server.url("/a.bin"), headers={"X-Key": "k"})
    with Server() as other:
        fresh = other.add("/a.bin", DATA)
        [refused] = home.finish(home.client().retry(failed, url=fresh, trusted=False))
        assert (refused.error.code, other.requests) == ("ADDRESS_REFUSED", [])
        [failed] = get(server.url("/b.bin"), headers={"X-Key": "k"})
        assert saved(home.finish(home.client().retry(failed, url=fresh))[0]) == DATA
        assert other.requests[0].headers["X-Key"] is None


def test_a_retry_can_bring_a_password_and_leave_to_overwrite(get, home, server):
    archive, client = SplitArchive(server, password="right"), home.client()
    failed = get(archive.urls, passwords=["wrong", "worse"])[-1]
    (home.out / "t").mkdir(parents=True)
    (home.out / "t/read me.txt").write_text("mine")
    assert home.finish(client.retry(failed, password="right"))[0].error.code == "FILE_EXISTS"
    for bad in ({"url": "/etc/passwd"}, {"encoding": "klingon"}, {"output_dir": "/"}):
        with pytest.raises(InputError):
            client.retry(failed, **bad)
    home.finish(client.retry(failed, overwrite=True))
    assert (tree(home.out), len(server.requests)) == (under("t", archive.files), 3)


@pytest.mark.parametrize("name", ["a.bin", "t.7z.001"])
def test_a_bare_repeat_keeps_what_the_waiting_job_was_given(get, home, server, name):
    url, cookie = server.add(f"/{name}", DATA), f"{server.host}\tFALSE\t/\tFALSE\t0\tid\t7"
    home.client().submit_downloads(url, home.out, headers={"X-Key": "old"}, cookies_text=cookie)
    home.client().submit_downloads(url, home.out, headers={"X-Key": "new"})
    get(url)
    assert (server.requests[0].headers["X-Key"], server.requests[0].headers["Cookie"]) == (
        "new",
        "id=7",
    )


def test_a_repeat_drops_a_login_that_was_refused(get, server):
    url = server.route("/a.bin", lambda r: r.reply(401) if r.headers["X-Key"] else r.serve(DATA))
    assert get(url, headers={"X-Key": "stale"})[0].error.code == "ACCESS_DENIED"
    assert saved(get(url)[0]) == DATA


def test_a_strangers_link_for_an_archive_makes_its_part_a_strangers(get, home, server):
    failed = get(server.url("/p.zip"))[-1]
    home.client().retry(failed, url=server.add("/fresh.zip", DATA), trusted=False)
    assert home.work(failed.parts[0]).error.code == "ADDRESS_REFUSED"

"""Volumes that only their server names, that come one by one, or that are damaged on the way."""

import hashlib
import io
import itertools
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.getting import in_turn, named, run_all
from tests.support.samples import SplitArchive, noise, tree, under, zipped


def nameless(server, archive):
    return [
        server.add(f"/dl/{path[1]}/{n}", volume, headers=named(path[1:]))
        for n, (path, volume) in enumerate(zip(archive.paths, archive.volumes, strict=True))
    ]


def extractions(home):
    return [job.status for job in home.client().jobs(kind="extract")]


def test_sets_that_the_server_names_are_told_apart_and_never_fail_on_the_way(any_home, server):
    home, client = any_home, any_home.client()
    one, two = SplitArchive(server, "a"), SplitArchive(server, "b")
    mixed = itertools.chain(*zip(nameless(server, one), nameless(server, two)[::-1], strict=True))
    urls = [*mixed, server.add("/note", "n")]
    for job in client.submit_downloads(urls, home.out):
        for child in home.work(job).children:
            assert home.work(child).status != "FAILED"
    run_all(home)
    assert tree(home.out) == under("a", one.files) | under("b", two.files) | {"note": b"n"}
    assert {job.status for job in client.submit_downloads(urls, home.out)} == {"COMPLETED"}
    assert (extractions(home), len(server.requests)) == (["COMPLETED"] * 2, 7)


def test_a_tar_that_is_cut_between_two_files_waits_for_its_other_piece(home, server):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name in "ab":
            archive.addfile(tarfile.TarInfo(name))
    pieces = (packed.getvalue()[:512], packed.getvalue()[512:])
    urls = [server.add(f"/{n}", pieces[n], headers=named(f"t.tar.00{n + 1}")) for n in (0, 1)]
    first, _ = home.client().submit_downloads(urls, home.out)
    assert home.work(home.work(first).children[0]).status == "PENDING"
    run_all(home)
    assert tree(home.out) == {"t/a": b"", "t/b": b""}


def test_a_server_named_set_that_lacks_a_volume_says_which(get, server):
    urls = nameless(server, SplitArchive(server))
    error = get([urls[0], urls[2], server.add("/note", "n")])[-1].error
    assert error.message == "t.7z.002 is missing from the set (have .001, .003)"


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("by_server", [False, True])
@pytest.mark.parametrize("at_once", [False, True])
def test_volumes_submitted_one_by_one_make_one_extraction(home, server, order, by_server, at_once):
    archive, client = SplitArchive(server, password="word"), home.client()
    urls = nameless(server, archive) if by_server else archive.urls
    for index in order:
        client.submit_downloads(urls[index], home.out, password="word" if index == 0 else None)
        if not at_once:
            run_all(home)
    run_all(home)
    assert tree(home.out) == under("t", archive.files)
    for again in (urls[1], urls):
        assert {job.status for job in client.submit_downloads(again, home.out)} == {"COMPLETED"}
    assert (extractions(home), len(server.requests)) == (["COMPLETED"], 3)
    assert list((home.path / "parts").iterdir()) == []


def test_volumes_submitted_at_the_same_moment_join(any_home, server):
    archive, client = SplitArchive(server, count=4), any_home.client()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda url: client.submit_downloads(url, any_home.out), archive.urls))
    run_all(any_home)
    assert (tree(any_home.out), extractions(any_home)) == (under("t", archive.files), ["COMPLETED"])


def test_a_volume_joins_no_set_of_another_folder_or_trust_and_displaces_none(home, server):
    client, urls = home.client(), SplitArchive(server).urls
    client.submit_downloads(urls[:2], home.out)
    client.submit_downloads(urls[2], home.out / "other")
    client.submit_downloads(urls[2], home.out, trusted=False)
    client.submit_downloads(server.url("/v2/t.7z.001"), home.out)
    assert [len(job.parts) for job in client.jobs(kind="extract")] == [1, 1, 1, 2]


def test_a_set_with_the_name_of_an_unfinished_one_is_retried_through_its_volume(home, server):
    client = home.client()
    client.submit_downloads(SplitArchive(server).urls[0], home.out)
    namesake = client.submit_downloads(server.url("/v2/t.7z.001"), home.out)
    volume, extraction = home.finish(namesake)
    assert (volume.status, extraction.error.code) == ("FAILED", "PART_FAILED")
    client.retry(volume)
    assert client.job(extraction).status == "PENDING"


def test_a_volume_that_is_dropped_from_the_list_no_longer_fails_the_set(get, home, server):
    archive = SplitArchive(server)
    assert get([*archive.urls, server.url("/t.7z.004")])[-1].error.code == "PART_FAILED"
    get(archive.urls)
    assert (tree(home.out), len(server.requests)) == (under("t", archive.files), 4)


@pytest.mark.parametrize("path", ["/p.zip", "/download"])
def test_an_archive_that_was_damaged_on_its_way_is_fetched_again(get, home, server, path):
    good = zipped({"a": noise(5000)})
    bodies = (good[:500] + bytes(50) + good[550:], good)
    server.route(
        path, in_turn(*(lambda r, b=b: r.serve(b, headers=named("p.zip")) for b in bodies))
    )
    extraction = get(server.url(path), headers={"X-Key": "k"})[-1]
    assert (tree(home.out), extraction.attempt) == ({"p/a": noise(5000)}, 2)
    assert [seen.headers["X-Key"] for seen in server.requests] == ["k", "k"]


def test_a_damaged_archive_is_fetched_from_its_mirror_next(get, home, server):
    good = zipped({"a": noise(5000)})
    get(
        server.add("/p.zip", good.replace(noise(5000), noise(5000, 1))),
        mirrors=server.add("/m", good),
    )
    assert tree(home.out) == {"p/a": noise(5000)}


def test_a_part_with_the_right_checksum_is_not_blamed(get, server):
    bad = zipped({"a": noise(5000)}).replace(noise(5000), noise(5000, 1))
    extraction = get(server.add("/p.zip", bad), checksum=hashlib.md5(bad).hexdigest())[-1]
    assert (extraction.error.code, len(server.requests)) == ("CORRUPT_ARCHIVE", 1)

"""Results of one submission never overwrite each other."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.errors import InputError
from tests.support.getting import named
from tests.support.samples import MIB, noise, tree, under, zipped

BY_YEAR = {"data.csv": b"2023", "data (2024).csv": b"2024", "data (2025).csv": b"2025"}


@pytest.fixture
def years(server):
    return [server.add(f"/{year}/data.csv", str(year)) for year in (2023, 2024, 2025)]


@pytest.mark.parametrize("overwrite", [False, True])
def test_the_first_listed_keeps_the_name_whichever_arrives_first(any_home, years, overwrite):
    jobs = any_home.client().submit_downloads(years, any_home.out, overwrite=overwrite)
    any_home.finish(jobs[::-1])
    assert tree(any_home.out) == BY_YEAR


def test_names_stay_on_a_rerun_whatever_became_of_the_list_and_the_files(get, home, server, years):
    get(years)
    get([server.add("/2022/data.csv", "2022"), *years[::-1]], overwrite=True)
    assert tree(home.out) == BY_YEAR | {"data (2022).csv": b"2022"}
    shutil.rmtree(home.out)
    get(years[::-1])
    assert tree(home.out) == BY_YEAR


def test_files_that_their_server_names_alike_are_all_kept(any_home, server):
    home, client = any_home, any_home.client()
    server.route("/dl", lambda request: request.serve(request.path, headers=named("data.csv")))
    urls = [*(server.url(f"/dl?id={n}") for n in range(4)), server.add("/data.csv", "plain")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(home.work, client.submit_downloads(urls, home.out, overwrite=True)))
    first = tree(home.out)
    assert (len(set(first.values())), first["data.csv"]) == (5, b"plain")
    shutil.rmtree(home.out)
    home.finish(client.submit_downloads(urls, home.out)[::-1])
    assert tree(home.out) == first


def test_links_that_look_alike_keep_the_names_that_their_server_gives(get, home, server):
    server.route(
        "/dl", lambda request: request.serve("x", headers=named(f"{request.path[-1]}.txt"))
    )
    get([server.url(f"/dl?id={n}") for n in range(2)])
    assert set(tree(home.out)) == {"0.txt", "1.txt"}


def test_nameless_archives_get_a_folder_each(get, home, server):
    server.route("/dl", lambda request: request.serve(zipped({"a": request.path[-1]})))
    get([server.url(f"/dl?id={n}") for n in range(2)])
    assert tree(home.out) == {"dl/a": b"0", "dl (1)/a": b"1"}


def test_another_submissions_file_is_in_the_way_unless_both_are_kept(get, home, years):
    get(years[0])
    assert get(years[1])[0].error.code == "FILE_EXISTS"
    for _ in range(2):
        [job] = get(years[1], keep_both=True, refresh=True)
        assert tree(home.out) == {"data.csv": b"2023", "data (2).csv": b"2024"}
        assert job.output == str(home.out / "data (2).csv")


def test_a_large_file_is_not_fetched_only_to_find_another_in_its_way(get, home, server):
    home.out.mkdir()
    (home.out / "a.bin").write_text("mine")
    [job] = get(server.add("/a.bin", noise(2 * MIB), hold_after=10))
    assert job.error.code == "FILE_EXISTS"


def test_a_given_name_wins_over_the_servers_and_decides_about_extraction(get, home, server):
    url = server.add("/dl", packed := zipped({"a": "a"}), headers=named("theirs.zip"))
    get(url, name="mine.zip")
    get(url, name="mine.cbz")
    assert tree(home.out) == under("mine", {"a": b"a"}) | {"mine.cbz": packed}


@pytest.mark.parametrize("name", ["", "..", "a/b", "../a"])
def test_a_name_is_one_files(get, server, name):
    with pytest.raises(InputError, match="not a file's name"):
        get(server.url("/a"), name=name)


def test_only_the_operator_can_choose_a_hidden_name(get, home, server):
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.0/8"
    get(server.add("/a", "a"), name=".mine")
    get(server.add("/b", "b"), name=".env", trusted=False)
    get(
        [
            server.add("/.bashrc", "c"),
            server.add("/d", zipped({"e": ""}), headers=named(".git.zip")),
        ]
    )
    assert set(tree(home.out)) == {".mine", "_env", "_bashrc", "_git/e"}

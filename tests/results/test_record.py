"""What Tugline saved it may replace or delete, and nothing else, however long ago that was."""

import os
from datetime import timedelta
from itertools import count

import pytest

import tugline
from app.core.errors import InputError
from tests.files.releases.mod import Mod, errors
from tests.files.releases.test_crashes import is_killed, rescue
from tests.follows.following import check, work_off
from tests.support.samples import tree, zipped

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

BODIES = {"a.bin": lambda text: text, "m.zip": lambda text: zipped({"f": text})}
PATHS = {"a.bin": "a.bin", "m.zip": "m/f"}
either_shape = pytest.mark.parametrize("name", BODIES)


def get(home, url, **options):
    jobs = home.client().submit_downloads(url, home.out, **options)
    work_off(home)
    return home.client().views(job.id for job in jobs)


def prune(home):
    home.client().prune(timedelta(0))


def write(path, content, like=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if like:
        os.utime(path, ns=(like.st_atime_ns, like.st_mtime_ns))


@either_shape
def test_after_a_prune_a_repeat_fetches_nothing_and_a_refresh_replaces(any_home, server, name):
    home, url = any_home, server.add(f"/{name}", BODIES[name](b"one"))
    get(home, url)
    prune(home)
    server.add(f"/{name}", BODIES[name](b"two!"))
    assert errors(get(home, url)) == []
    assert (len(server.requests), tree(home.out)) == (1, {PATHS[name]: b"one"})
    prune(home)
    assert errors(get(home, url, refresh=True)) == []
    assert tree(home.out) == {PATHS[name]: b"two!"}


@either_shape
def test_an_edit_that_keeps_size_and_time_is_neither_replaced_nor_deleted(home, server, name):
    first = get(home, url := server.add(f"/{name}", BODIES[name](b"one")))
    path = home.out / PATHS[name]
    write(path, b"own", like=path.stat())
    server.add(f"/{name}", BODIES[name](b"two"))
    assert errors(get(home, url, refresh=True)) == ["FILE_EXISTS"]
    home.client().forget(first, delete_files=True)
    assert path.read_bytes() == b"own"


@either_shape
def test_a_file_that_was_there_first_is_refreshed_but_never_deleted(home, server, name):
    write(path := home.out / PATHS[name], b"one")
    url = server.add(f"/{name}", BODIES[name](b"one"))
    home.client().forget(get(home, url), delete_files=True)
    assert path.read_bytes() == b"one"
    get(home, url)
    server.add(f"/{name}", BODIES[name](b"two"))
    assert (errors(get(home, url, refresh=True)), path.read_bytes()) == ([], b"two")


def test_a_file_goes_with_the_last_of_the_sources_that_brought_it(home, server):
    jobs = [get(home, server.add(f"/{mirror}/a.bin", "same")) for mirror in "xy"]
    home.client().forget(jobs[0], delete_files=True)
    assert tree(home.out) == {"a.bin": b"same"}
    home.client().forget(jobs[1], delete_files=True)
    assert tree(home.out) == {}


def test_forgetting_a_job_leaves_the_file_that_a_later_one_saved(home, server):
    first = get(home, url := server.add("/a.bin", "one"))
    server.add("/a.bin", "two")
    second = get(home, url, refresh=True)
    home.client().forget(first, delete_files=True)
    assert tree(home.out) == {"a.bin": b"two"}
    home.client().forget(second, delete_files=True)
    assert (tree(home.out), home.client().files()) == ({}, [])


def test_an_empty_answer_does_not_replace_the_only_copy(home, server):
    home.client().follow(server.add("/data.csv", "rows", "text/csv"), home.out)
    check(home)
    server.add("/data.csv", "", "text/csv")
    assert errors(home.client().children(check(home))) == ["EMPTY_ANSWER"]
    assert tree(home.out) == {"data.csv": b"rows"}
    get(home, server.url("/data.csv"), overwrite=True)
    assert tree(home.out) == {"data.csv": b""}


def test_a_file_that_was_saved_after_the_backup_is_still_ours_after_a_restore(home, server):
    get(home, url := server.add("/a.bin", "one"))
    backup = home.client().backup("backup.db")
    server.add("/a.bin", "two")
    get(home, url, refresh=True)
    home.client().close()
    tugline.restore(backup, **dict(home.settings()))
    server.add("/a.bin", "three")
    assert (errors(get(home, url, refresh=True)), tree(home.out)) == ([], {"a.bin": b"three"})


@either_shape
def test_a_kill_between_the_rename_and_the_commit_leaves_the_file_ours(any_home, server, name):
    home, mod, was_visible = any_home, Mod(any_home, server), set()
    url = server.add(f"/{name}", BODIES[name](b"one"))
    for step in count():
        jobs = home.client().submit_downloads(url, home.out)
        if not is_killed(mod, step, lambda: work_off(home)):
            break
        is_recorded = bool(home.client().files())
        was_visible.add((home.out / PATHS[name]).exists() and not is_recorded)
        rescue(mod)
        work_off(home)
        assert (home.out / PATHS[name]).read_bytes() == b"one", step
        home.client().forget(jobs, delete_files=True)
        assert not (home.out / PATHS[name]).exists(), step
    assert was_visible == {False, True}


def test_a_release_leaves_what_the_user_had_first_and_what_other_work_saved(any_home, server):
    mod = Mod(any_home, server)
    write(mod.root / "a/first", b"1")
    mod.install(mod.asset("a", {"first": "1", "own": "2", "shared": "3"}))
    write(mod.root / "a/later", b"4")
    mod.install(mod.asset("a", {"first": "1", "own": "5", "shared": "3", "later": "4"}))
    any_home.finish(mod.client.submit_downloads(server.add("/shared", "3"), mod.root / "a"))
    assert len(mod.client.files()) == 4
    mod.client.remove("mod")
    assert mod.files() == {"a/first": "1", "a/later": "4", "a/shared": "3"}


def test_forgetting_its_jobs_never_uninstalls_a_release(home, server):
    mod = Mod(home, server)
    jobs = mod.install(mod.asset("a", {"a": "a"}), mod.asset("b", "b", "b.txt"))
    mod.client.forget(jobs, delete_files=True)
    assert (mod.files(), mod.differences()) == ({"a/a": "a", "b/b.txt": "b"}, {})


def test_files_are_listed_and_searched_after_their_jobs_are_gone(any_home, server):
    home, client = any_home, any_home.client()
    names = {"Tide Tables/2026.csv": "1", "海の歌12.txt": "22", "gone.txt": ""}
    get(home, server.add("/m.zip", zipped(names)))
    get(home, server.add("/a.bin", "333").replace("//", "//me:s3cret@") + "?token=s3cret")
    prune(home)
    (home.out / "m/gone.txt").unlink()

    def found(*folder, **how):
        return [os.path.relpath(file.path, home.out) for file in client.files(*folder, **how)]

    newest, *others = client.files()
    assert (newest.path, newest.size, newest.url) == (f"{home.out}/a.bin", 3, server.url("/a.bin"))
    assert client.files(before=newest.id) == others
    assert sorted(found(home.out / "m")) == ["m/Tide Tables/2026.csv", "m/海の歌12.txt"]
    assert found(search="TAB 2026") == ["m/Tide Tables/2026.csv"]
    assert found(search="tîde ta\u0301bles") == ["m/Tide Tables/2026.csv"]
    assert found(search="歌 12") == ["m/海の歌12.txt"]
    assert found(search='tide" OR "a') == found(f"{home.out}/m/Tide") == []
    assert found(limit=1) == ["a.bin"]
    with pytest.raises(InputError, match="letter or digit"):
        client.files(search="*")
    assert "s3cret" not in repr(home.sql("SELECT * FROM saved_sources"))

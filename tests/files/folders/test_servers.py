"""Copies from real servers."""

import hashlib
import json
import os
import shutil
import time
from datetime import timedelta

import httpx
import pytest

from app.jobs.awaiting import Waker
from tests.support.file_servers import file_server, tree
from tests.support.wait import wait_for

FILES = {
    "README": b"<html><body>A page with no suffix</body></html>",
    "empty.txt": b"",
    "a b/é 1% #2 & 'x'+.bin": bytes(70_000),
    "a b/" + "a long name " * 6 + ".csv": b"long",
    "2023/data.csv": b"old",
    "2023/gone.csv": b"gone",
    "2024/raw/packed.zip": b"PK\x05\x06" + bytes(18),
    "withdrawn/deep/x.bin": b"x",
}
SERVERS = [
    ("nginx", ""),
    ("nginx", "autoindex_exact_size off;"),
    ("nginx", "autoindex_format json;"),
    ("apache2", ""),
    ("apache2", "HTMLTable"),
    ("caddy", ""),
    ("http.server", ""),
    ("ftp", ""),
    ("ftp", "list"),
]


def counts(job):
    assert job.status == "COMPLETED", job.error or job.waiting
    return [job.result[name] for name in ("fetched", "unchanged", "deleted")]


@pytest.mark.parametrize(("name", "more"), SERVERS)
def test_a_folder_is_copied_and_kept_up_to_date(home, copy, name, more):
    with file_server(name, more) as server:
        server.put({"private.txt": b"no", **{f"set/{path}": body for path, body in FILES.items()}})
        url, source = f"{server.url}/set", server.root / "set"
        assert counts(first := copy(url)) == [8, 0, 0]
        assert (tree(home.out), first.warnings) == (FILES, [])

        home.client().prune(timedelta(0))
        assert counts(copy(url)) == [0, 8, 0]
        if name != "http.server":  # Its listing has no dates.
            lines = server.requests("gone.csv")
            asked = [line for line in lines if "HEAD" in line or "<- SIZE" in line]
            assert len(asked) == (name == "ftp")  # By the download.

        # The replacement has the same size, and an older date.
        server.put({"set/2023/data.csv": b"NEW", "set/2025/new.csv": b"next"}, age_s=90_000)
        (source / "2023/gone.csv").unlink()
        shutil.rmtree(source / "withdrawn")
        (home.out / "empty.txt").unlink()
        assert counts(copy(url, delete=True)) == [3, 4, 2]
        assert tree(home.out) == tree(source)
        assert not (home.out / "withdrawn").exists()


def test_an_unchanged_folder_costs_one_request_for_each_listing(copy, nginx):
    nginx.put({f"set/{n % 3}/{n}.bin": b"x" for n in range(30)})
    copy(f"{nginx.url}/set/")
    wait_for(lambda: len(nginx.requests("/set/")) == 34)
    assert counts(copy(f"{nginx.url}/set/")) == [0, 30, 0]
    wait_for(lambda: len(nginx.requests("/set/ ")) == 2)
    assert len(nginx.requests(".bin")) == 30


def test_a_change_within_the_listings_minute_is_seen(home, copy, nginx):
    minute = time.time() // 60 * 60 + 60
    for body, second in ((b"one", 1), (b"two", 2)):
        nginx.put({"set/a.txt": body})
        os.utime(nginx.root / "set/a.txt", (minute + second,) * 2)
        assert counts(copy(f"{nginx.url}/set/")) == [1, 0, 0]
        assert tree(home.out) == {"a.txt": body}


@pytest.mark.parametrize("name", ["nginx", "caddy", "ftp"])
def test_a_loop_of_links_is_refused_before_anything_is_fetched(home, copy, name):
    with file_server(name) as server:
        server.put({"set/a.txt": b"a"})
        for link in ("loop", "another"):
            (server.root / "set" / link).symlink_to(".")
        job = copy(f"{server.url}/set/")
    assert job.error.code == "LIMIT_EXCEEDED", job.error
    assert "32 levels" in job.error.message
    assert not home.out.exists()


def test_edited_and_added_files_are_never_replaced_or_deleted(home, copy, nginx):
    nginx.put({f"set/{name}": b"theirs" for name in ("changed", "withdrawn", "kept", "skipped")})
    copy(url := f"{nginx.url}/set/")
    for name in ("changed", "withdrawn", "added"):
        (home.out / name).write_bytes(b"mine")
    nginx.put({"set/changed": b"newer", "set/new": b"new"}, age_s=600)
    for name in ("withdrawn", "skipped"):
        (nginx.root / "set" / name).unlink()
    job = copy(url, delete=True, exclude="SKIP*")
    assert job.error.code == "FILE_EXISTS"
    assert job.error.message.startswith("1 of 2 files were not saved. changed: ")
    untouched = {"kept": b"theirs", "skipped": b"theirs", "new": b"new"}
    assert tree(home.out) == untouched | dict.fromkeys(("changed", "withdrawn", "added"), b"mine")
    assert counts(copy(url, overwrite=True)) == [1, 2, 0]
    assert (home.out / "changed").read_bytes() == b"newer"


def test_two_folders_in_one_output_delete_nothing_of_each_other(home, copy, nginx):
    nginx.put({"one/a": b"a", "two/b": b"b"})
    copy(f"{nginx.url}/one/")
    (nginx.root / "one/a").unlink()
    assert counts(copy(f"{nginx.url}/two/", delete=True)) == [1, 0, 0]
    assert tree(home.out) == {"a": b"a", "b": b"b"}


def test_a_folder_can_take_a_withdrawn_files_name(home, copy, nginx):
    nginx.put({"set/a": b"a"})
    copy(f"{nginx.url}/set/")
    (nginx.root / "set/a").unlink()
    nginx.put({"set/a/b": b"b"})
    assert counts(copy(f"{nginx.url}/set/", delete=True)) == [1, 0, 1]
    assert tree(home.out) == {"a/b": b"b"}


def test_a_list_of_checksums_is_a_listing(home, copy, nginx):
    def publish(files, **wrong):
        nginx.put({f"set/{name}": body for name, body in files.items()})
        lines = (f"{hashlib.md5(body).hexdigest()}  ./{n}\n" for n, body in (files | wrong).items())
        nginx.put({"set/MD5SUMS": "".join(lines).encode()})

    url = f"{nginx.url}/set/MD5SUMS"
    publish({"a/é #1.txt": b"a", "b": b"b", "c": b"c"})
    assert counts(copy(checksums=url)) == [3, 0, 0]
    (nginx.root / "set/c").unlink()
    publish({"a/é #1.txt": b"a", "b": b"B", "d": b"damaged"}, d=b"d")
    assert copy(checksums=url, delete=True).error.code == "CHECKSUM_MISMATCH"
    assert tree(home.out) == {"a/é #1.txt": b"a", "b": b"B"}
    assert len(nginx.requests("1.txt")) == 1
    both = copy(f"{nginx.url}/set/", checksums=url, exclude="d")
    assert [warning.code for warning in both.warnings] == ["NOT_VERIFIED"]


def test_a_killed_copy_resumes_with_no_saved_file_fetched_twice(home, nginx):
    files = {f"{n % 4}/{n}.bin": bytes([n]) * 20_000 for n in range(100)}
    nginx.put({f"set/{name}": body for name, body in files.items()})
    arguments = "get", "-r", f"{nginx.url}/set/", "-o", home.out
    killed = home.spawn(*arguments, "--limit-rate", "400K")
    done = "SELECT name FROM jobs WHERE kind = 'download' AND status = 'COMPLETED'"
    wait_for(lambda: home.out.exists() and len(home.sql(done)) >= 30)
    killed.kill_all()
    killed.wait()
    saved = [name for (name,) in home.sql(done)]
    assert len(saved) < 100
    again = home.run(*arguments)
    assert again.returncode == 0, again
    assert again.stdout == f"{home.out}\n"
    assert tree(home.out) == files
    assert {len(nginx.requests(f"/set/{name} ")) for name in saved} == {1}


def test_one_job_shows_the_whole_folders_progress_and_steers_its_files(home, nginx):
    nginx.put({f"set/{n}.bin": bytes(1000) for n in range(4)})
    client = home.client()
    [job] = client.submit_downloads(f"{nginx.url}/set/", home.out, recursive=True)
    home.work(job)
    home.work(client.jobs(kind="download")[0])
    Waker(client.store).run_once()
    job = client.job(job)
    assert (job.bytes_done, job.bytes_total, job.progress_percent) == (1000, 4000, 25)
    assert job.waiting.reason.startswith("1 of 4 files, ")
    assert [each.status for each in client.cancel(job)] == ["CANCELLED"] * 4


def test_a_failed_download_that_was_pruned_is_not_taken_for_done(home, nginx, settle):
    nginx.put({"set/a": b"a"})
    client = home.client()
    [job] = client.submit_downloads(f"{nginx.url}/set/", home.out, recursive=True)
    home.work(job)
    client.cancel(client.jobs(kind="download")[0])
    client.prune(timedelta(0))
    settle()
    assert (client.job(job).status, tree(home.out)) == ("COMPLETED", {"a": b"a"})


def test_a_follow_runs_its_command_only_for_what_a_check_saved(any_home, nginx):
    home, log = any_home, any_home.folder / "log"
    nginx.put({"set/a/1.txt": b"1", "set/2.txt": b"2", "set/3.iso": b"3"})
    options = "--delete", "--include", "*.txt", "--exec", f"sh -c '(sort; echo end) >> {log}'"
    followed = home.run("follow", "-r", f"{nginx.url}/set/", "-o", home.out, *options, "--json")
    assert json.loads(followed.stdout)["follows"][0]["type"] == "folder", followed
    client = home.client()

    def check():
        assert {job.status for job in client.wait(client.check())} == {"COMPLETED"}

    check(), check()
    nginx.put({"set/a/1.txt": b"new"}, age_s=600)
    (nginx.root / "set/2.txt").unlink()
    check()
    assert tree(home.out) == {"a/1.txt": b"new"}
    told = log.read_text().replace(f"{home.out}/", "").split()
    assert told == ["2.txt", "a/1.txt", "end", "a/1.txt", "end"]


def test_a_follow_shows_that_its_folder_cannot_be_listed(home, nginx, settle):
    client = home.client()
    client.follow(f"{nginx.url}/missing/", home.out, recursive=True)
    client.check()
    settle()
    assert client.follows()[0].last_error.code == "NOT_FOUND"


def test_the_api_copies_a_folder_but_runs_no_command(home, nginx):
    nginx.put({"set/a/b.csv": b"b", "set/c.txt": b"c"})
    home.env["TUGLINE_ALLOWED_NETWORKS"] = "127.0.0.1/32"
    service = home.up()
    login = {"Authorization": f"Bearer {home.settings().token()}"}
    body = {"urls": [f"{nginx.url}/set/"], "recursive": True, "include": ["*.CSV"], "delete": True}
    with httpx.Client(base_url=service.url, headers=login, trust_env=False) as api:
        assert api.post("/api/downloads", json=body | {"exec": "true"}).status_code == 422
        follow = {"url": body["urls"][0], "recursive": True, "exec": "true"}
        assert api.post("/api/follows", json=follow).status_code == 422
        [job] = api.post("/api/downloads", json=body).json()["jobs"]
        home.wait_until(job["id"], "COMPLETED")
        assert api.get("/").status_code == 200
    assert tree(home.out) == {"a/b.csv": b"b"}

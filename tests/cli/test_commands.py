"""The commands, in real processes, with no service running."""

import json
import os
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support.samples import KIB, SplitArchive, noise, tree, under
from tests.support.wait import wait_for

DATA = noise(300 * KIB)


def test_get_extracts_a_split_archive_beside_the_users_own_modules(home, server):
    for name in ("app", "tasks", "celeryconfig"):
        (home.cwd / f"{name}.py").write_text("raise SystemExit('imported')")
    archive = SplitArchive(server)
    done = home.run("get", *archive.urls, "--json")
    assert done.returncode == 0, done
    assert tree(home.cwd / "t") == archive.files
    expected = {
        "kind": "extract",
        "status": "COMPLETED",
        "url": None,
        "release_id": None,
        "asset_id": None,
        "attempt": 1,
        "max_attempts": 3,
        "progress_percent": 100,
        "output": str(home.cwd / "t"),
        "error": None,
    }
    assert {key: done.jobs[-1][key] for key in expected} == expected
    assert home.processes() == []
    assert home.path.stat().st_mode & 0o077 == 0
    assert home.run("get", *archive.urls).stdout == f"{home.cwd / 't'}\n"
    assert len(server.requests) == 3

    shown = home.run("show", done.jobs[-1]["id"][:8]).stdout
    assert "chord callback" in shown
    assert len(home.run("jobs", "--json").jobs) == 4


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "kill everything"])
def test_a_stopped_command_resumes_without_fetching_bytes_again(home, server, how):
    url = server.add("/a.bin", DATA, hold_after=200 * KIB)
    command = home.spawn("get", url, "-o", home.out)
    record = wait_for(lambda: next(home.path.glob("parts/*/*/download.json"), None))
    wait_for(lambda: json.loads(record.read_text())["written"] == [[0, 200 * KIB]])
    if how == "kill everything":
        command.kill_all()
    elif how == "kill":
        command.signal(signal.SIGKILL).wait()
    else:
        assert command.signal(signal.SIGINT).wait().returncode == 130
        assert "Traceback" not in command.stderr
    wait_for(lambda: not home.processes())

    server.requests.clear()
    again = home.run("get", url, "-o", home.out, "--json")
    assert (again.returncode, tree(home.out)) == (0, {"a.bin": DATA})
    assert again.jobs[0]["attempt"] == (2 if how == "kill everything" else 1)
    assert server.bytes_sent("/a.bin") == 100 * KIB


def test_a_timeout_exits_1_and_leaves_the_job_queued(home, server):
    done = home.run("get", server.add("/a.bin", DATA, hold_after=1), "--timeout", "2", "--json")
    assert (done.returncode, done.jobs[0]["status"], done.jobs[0]["attempt"]) == (1, "PENDING", 0)
    assert "the same command resumes" in done.stderr
    assert home.processes() == []


def test_two_commands_at_once_both_finish_and_leave_a_queued_job_alone(home, server):
    queued = home.run("get", server.add("/later.txt", ""), "--detach")
    assert "no service is running" in queued.stderr
    shared, own = SplitArchive(server, "shared"), SplitArchive(server, "own")
    first = home.spawn("get", *shared.urls, "-o", home.out)
    second = home.spawn("get", *shared.urls, *own.urls, "-o", home.out)
    assert [first.wait().returncode, second.wait().returncode] == [0, 0], (first, second)
    assert tree(home.out) == under("shared", shared.files) | under("own", own.files)
    assert len(server.requests) == 6


def test_secrets_reach_no_output_log_or_command_line_and_are_erased(home, server):
    archive = SplitArchive(server, password="s3cret pw", hold_after=10)
    (home.cwd / "pw").write_text("s3cret pw\r\n", "utf-8-sig")
    urls = [url.replace("//", "//me:s3cret@") + "?v=1" for url in archive.urls]
    command = home.spawn("get", *urls, "--password-file", "pw", "-H", "X-Key: s3cret", "--json")
    wait_for(lambda: server.requests)
    server.release()
    seen = set()
    while command.returncode is None:
        with suppress(psutil.Error):
            seen |= {" ".join(child.cmdline()) for child in command.descendants()}
    assert command.returncode == 0, command
    assert command.jobs[0]["url"] == archive.urls[0] + "?v=1"
    assert server.requests[0].headers["Authorization"]
    assert any("celeryd: downloads" in line for line in seen)
    assert "s3cret" not in command.stdout + command.stderr + "".join(seen)
    assert [name for name, data in tree(home.path).items() if b"s3cret" in data] == []


def test_release_fails_with_one_message_and_retry_finishes_it(home, server):
    archive = SplitArchive(server)
    route = server.routes.pop("/t.7z.003")
    manifest = {"releaseId": "r", "assets": [{"id": "a", "urls": archive.urls}]}
    (home.cwd / "m.json").write_text(json.dumps(manifest))
    failed = home.run("release", "m.json")
    [message] = [line for line in failed.stderr.splitlines() if line.startswith("Failed")]
    assert (failed.returncode, "t.7z.003" in message, "404" in message) == (1, True, True)
    server.routes["/t.7z.003"] = route
    assert home.run("retry", message.rstrip("]").split()[-1]).returncode == 0
    assert tree(home.cwd / "r/a") == archive.files


def test_cancel_stops_a_release_that_another_command_is_running(home, server):
    archive = SplitArchive(server, hold_after=1000)
    manifest = {"releaseId": "r", "assets": [{"id": "a", "urls": archive.urls}]}
    (home.cwd / "m.json").write_text(json.dumps(manifest))
    command = home.spawn("release", "m.json", "--json")
    wait_for(lambda: len(server.requests) == 3)
    assert home.run("cancel", "--release", "r").returncode == 0
    assert command.wait().returncode == 1
    assert {job["status"] for job in command.jobs} == {"CANCELLED"}
    assert list((home.path / "parts").iterdir()) == []


def test_the_submitters_proxy_and_cookies_travel_with_the_job(home, server):
    server.add("/a.txt", "proxied")
    (home.cwd / "cookies.txt").write_text("h.test\tFALSE\t/\tFALSE\t0\tsid\t1\n")
    (home.cwd / "urls.txt").write_text("# one\nhttp://h.test/a.txt\n")
    arguments = ["get", "-i", "urls.txt", "--cookies", "cookies.txt", "--detach", "--json"]
    [job] = home.run(*arguments, env={"http_proxy": server.base}).jobs
    home.work(job["id"])
    assert (home.cwd / "a.txt").read_text() == "proxied"
    assert server.requests[0].headers["Cookie"] == "sid=1"


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["get", "htp:/nope"], {}, "'htp:/nope' is not an http(s) URL"),
        (["get", "http://h.test/a", "-o", f"{os.devnull}/x"], {}, "Cannot write to /dev/null/x"),
        (["get", "http://h.test/a", "--limit-rate", "fast"], {}, "'fast' is not a size"),
        (["release", "absent.json"], {}, "Cannot read the manifest absent.json"),
        (["show", "nope"], {}, "There is no job 'nope'"),
        (["jobs"], {"TUGLINE_LEASE_S": "x"}, "TUGLINE_LEASE_S is not valid"),
        (["jobs"], {"TUGLINE_HOME": f"{os.devnull}/x"}, "as TUGLINE_HOME"),
        (["worker", "downloads"], {}, "set TUGLINE_BROKER_URL"),
    ],
)
def test_bad_input_gets_one_line_and_exit_status_2(home, arguments, env, message):
    done = home.run(*arguments, env=env)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done
    assert message in done.stderr
    assert home.processes() == []


def test_doctor_names_what_is_broken(home):
    assert home.run("doctor").returncode == 0
    done = home.run("doctor", env={"TUGLINE_BROKER_URL": "redis://:s3cret@127.0.0.1:9/0"})
    assert (done.returncode, "s3cret" in done.stdout) == (1, False)
    assert "TUGLINE_BROKER_URL does not answer" in done.stdout


def test_the_demo_runs_every_lane(home):
    done = home.run("demo", "-o", home.out, "--json")
    assert done.returncode == 0, done
    assert {job["kind"] for job in done.jobs} == {"download", "extract", "media", "fic"}
    assert len(list(home.out.rglob("*.mp4"))) == 1

"""Commands that the service carries out, and what happens when it does not."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from app.cli.daemon.client import _source_version
from tests.support.home import TUGLINE, Home
from tests.support.samples import KIB, noise, tree
from tests.support.wait import wait_for

DATA = noise(100 * KIB)


def serving(home):
    service = home.up()
    wait_for((home.path / "run" / "commands.sock").exists)
    return service, daemon_of(service)


def daemon_of(service):
    def find():
        with suppress(psutil.Error):
            parts = psutil.Process(service.pid).children()
            return [part for part in parts if "tugline commands" in " ".join(part.cmdline())]
        return None

    return wait_for(find)[0]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """In a folder whose path is too long for a socket's address."""
    home = Home(tmp_path_factory.mktemp("daemon") / ("long" * 30))
    home.service, home.daemon = serving(home)
    yield home
    home.close()


def run(home, *arguments, cwd, env=None, **how):
    """Also returns whether it ran without loading the libraries."""
    environment = os.environ | home.env | (env or {})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *TUGLINE[1:], *map(str, arguments)],
        env={name: value for name, value in environment.items() if value is not None},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=100,
        **{"input": ""} | how,
    )
    done.was_handed_off = "sqlalchemy" not in done.stderr and "pydantic" not in done.stderr
    done.said = [line for line in done.stderr.splitlines() if not line.startswith("import time")]
    return done


def test_a_command_keeps_its_own_folder_input_settings_and_proxy(served, server, tmp_path):
    server.add("/a.txt", "proxied")
    env = {"http_proxy": server.base, "TUGLINE_MAX_ATTEMPTS": "7"}
    arguments = "get", "-i", "-", "-o", "here", "--json"
    done = run(served, *arguments, cwd=tmp_path, env=env, input="http://h.test/a.txt\n")
    assert (done.returncode, done.was_handed_off) == (0, True), done.said
    assert json.loads(done.stdout)["jobs"][0]["max_attempts"] == 7
    assert tree(tmp_path / "here") == {"a.txt": b"proxied"}

    # Nothing of that command is left for the next.
    (tmp_path / "next").mkdir()
    done = run(served, "get", server.add("/b.txt", "b"), "--json", cwd=tmp_path / "next")
    [job] = json.loads(done.stdout)["jobs"]
    assert (job["max_attempts"], job["output"]) == (3, str(tmp_path / "next" / "b.txt"))
    assert (server.requests[-1].target, done.was_handed_off) == ("/b.txt", True)


def test_exit_statuses_and_messages_are_the_commands_own(served, server, tmp_path):
    (tmp_path / "a.txt").write_text("mine")
    for arguments, env, status, message in (
        ([server.add("/a.txt", "theirs")], {}, 1, "Hint for FILE_EXISTS: Add --overwrite"),
        (["htp:/nope"], {}, 2, "is not an http(s) URL"),
        (["--nope"], {}, 2, "No such option"),
        ([server.url("/b")], {"TUGLINE_LEASE_S": "x"}, 2, "TUGLINE_LEASE_S is not valid"),
    ):
        done = run(served, "get", *arguments, cwd=tmp_path, env=env)
        assert (done.returncode, done.stdout, done.was_handed_off) == (status, "", True)
        assert message in done.said[-1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_its_job_to_the_service(served, server, tmp_path, number):
    command = served.spawn("get", server.add("/a.bin", DATA, hold_after=KIB), "-o", tmp_path)
    wait_for(lambda: "download a.bin" in command.stderr)
    runners = served.daemon.children()
    command.signal(number).wait()
    if number == signal.SIGINT:
        assert (command.returncode, "The service carries on" in command.stderr) == (130, True)
    wait_for(lambda: not all(runner.is_running() for runner in runners))
    server.release()
    wait_for(lambda: tree(tmp_path) == {"a.bin": DATA})
    assert command.stdout == ""


def test_a_terminal_gets_progress_bars(served, server, tmp_path):
    ours, theirs = pty.openpty()
    url = server.add("/a.bin", DATA, hold_after=50 * KIB)
    env = os.environ | served.env | {"TERM": "xterm"}
    with subprocess.Popen([*TUGLINE, "get", url], env=env, cwd=tmp_path, stderr=theirs) as command:
        os.close(theirs)
        shown = b""
        while b"50%" not in shown:
            shown += os.read(ours, 4096)
        server.release()
    os.close(ours)
    assert (command.returncode, "━".encode() in shown) == (0, True)


def test_a_command_runs_by_itself_when_the_service_does_not_answer(served, server, tmp_path):
    served.daemon.suspend()
    try:
        done = run(served, "get", server.add("/a.txt", "a"), cwd=tmp_path)
    finally:
        served.daemon.resume()
    assert (done.returncode, done.was_handed_off, tree(tmp_path)) == (0, False, {"a.txt": b"a"})


def test_a_service_that_runs_an_older_edition_is_not_asked(tmp_path):
    (module := tmp_path / "lane" / "job.py").parent.mkdir()
    module.touch()
    before = _source_version(str(tmp_path))
    (module.parent / "__pycache__").mkdir()
    assert _source_version(str(tmp_path)) == before
    os.utime(module, (1, 1))
    assert _source_version(str(tmp_path)) != before


def test_one_job_and_a_whole_submission_are_steered(served, server, tmp_path):
    def steer(*arguments):
        done = served.run(*arguments, "--json")
        assert done.returncode == 0, done
        return done.jobs

    urls = [server.add(f"/{name}.bin", DATA, hold_after=KIB) for name in ("red-fox", "red-hen")]
    fox, hen = (
        job["id"] for job in steer("get", *urls, "-o", tmp_path, "--priority", 4, "--detach")
    )
    assert [job["priority"] for job in steer("priority", fox[:6], "-5")] == [-5]
    found = steer("jobs", "--search", "HEN red")
    assert [(job["id"], job["priority"]) for job in found] == [(hen, 4)]
    assert [job["priority"] for job in steer("priority", "--group", hen, 7)] == [7, 7]
    paused = steer("pause", "--group", fox)
    assert [(job["status"], job["paused"]) for job in paused] == [("PENDING", True)] * 2
    assert "cancel it first" in served.run("forget", fox).stderr
    server.release()
    steer("resume", fox)
    served.wait_until(fox, "COMPLETED")
    assert [job["status"] for job in steer("cancel", "--group", fox)] == ["COMPLETED", "CANCELLED"]
    steer("retry", "--group", fox)
    assert tree(tmp_path) == {"red-fox.bin": DATA, "red-hen.bin": DATA}
    steer("forget", hen)
    steer("forget", "--group", fox, "--delete-files")
    assert (steer("jobs", "--search", "red-"), list(tree(tmp_path))) == ([], ["red-hen.bin"])


def test_output_that_cannot_be_written_fails_and_closed_output_does_not(served):
    for redirection, status in ((">/dev/full", 1), (">&-", 0)):
        shell = "sh", "-c", f'"$@" {redirection}', "sh"
        done = served.execute([*shell, *TUGLINE, "jobs", "--json"]).wait()
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done


def test_a_command_that_outlives_its_daemon_reports_once(served, server, tmp_path):
    command = served.spawn("get", server.add("/a.bin", DATA, hold_after=KIB), "-o", tmp_path)
    wait_for(lambda: "download a.bin" in command.stderr)
    served.service.signal(signal.SIGSTOP)  # Or it would kill the daemon's runners too.
    try:
        served.daemon.kill()
        server.release()
        assert (command.wait().returncode, command.stdout) == (0, f"{tmp_path / 'a.bin'}\n")
    finally:
        served.service.signal(signal.SIGCONT)
    served.daemon = daemon_of(served.service)
    wait_for(lambda: run(served, "jobs", cwd=tmp_path).was_handed_off)


def test_a_command_finishes_by_itself_when_the_service_goes(home, server):
    service, daemon = serving(home)
    command = home.spawn("get", server.add("/a.bin", DATA, hold_after=KIB), "--json")
    wait_for(lambda: "download a.bin" in command.stderr)
    assert daemon.children()
    assert not any("sqlite" in part.path for part in psutil.Process(command.pid).memory_maps())
    for runner in daemon.children():  # As systemd does, which signals the whole unit.
        runner.terminate()
    service.signal(signal.SIGTERM).wait()
    assert not (home.path / "run" / "commands.sock").exists()
    server.release()
    assert (command.wait().returncode, tree(home.cwd)) == (0, {"a.bin": DATA}), command
    assert [job["attempt"] for job in command.jobs] == [1]
    assert home.processes() == []

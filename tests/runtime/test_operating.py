"""What an operator meets: Flower, TLS, the help, and hints."""

import base64
import os
import pty
import re
import sqlite3
import subprocess
import sys

import pytest
import typer

import tugline
from app.cli.commands import COMMANDS
from app.cli.main import cli
from app.core.log import printable
from app.core.settings import load_settings
from tests.runtime.test_service import answers, http
from tests.support.home import TUGLINE
from tests.support.samples import SplitArchive
from tests.support.wait import wait_for


def test_flower_shows_failures_and_waits_and_the_callback_still_fires(home, server):
    service, client = home.up(), home.client()
    login = base64.b64encode(f"tugline:{home.settings().token()}".encode()).decode()
    wait_for(lambda: answers(service.flower_url, 401))

    def tasks():
        found = http(f"{service.flower_url}/api/tasks", Authorization=f"Basic {login}").json()
        return {(t["state"], t["exception"]) for t in found.values()}

    def listens():
        url = server.add(f"/{len(server.routes)}.txt", "")
        return client.wait(client.submit_downloads(url, home.out)) and tasks()

    wait_for(listens)
    first, *others = SplitArchive(server).urls
    server.route("/t.7z.001", lambda request: request.reply(404, "gone"))
    urls = [f"{first}?key=s3cret", *others]
    *_, extraction = client.submit_downloads(urls, home.out, password="s3cret")
    home.wait_until(extraction, "FAILED")
    busy = server.route("/busy.bin", lambda r: r.reply(429, "", {"Retry-After": "3600"}))
    client.submit_downloads(busy, home.out)

    def shown(state, pattern):
        return any(s == state and re.search(pattern, text or "") for s, text in tasks())

    wait_for(lambda: shown("FAILURE", r"t\.7z\.001: .*404.*NOT_FOUND"))
    wait_for(lambda: shown("FAILURE", r"t\.7z: .*PART_FAILED"))
    wait_for(lambda: shown("RETRY", r"busy\.bin: "))
    listed = [
        server.add(f"/list/{n}.bin", "x").replace("127.0.0.1", "localhost") for n in range(60)
    ]
    listed[40] = listed[40].replace("40.bin", "missing.bin")  # It is likely to fail in a batch.
    client.wait(client.submit_downloads(listed, home.out))
    wait_for(lambda: shown("FAILURE", r"missing\.bin: .*NOT_FOUND"))
    page = http(f"{service.flower_url}/api/tasks", Authorization=f"Basic {login}")
    assert b"s3cret" not in page.data


def test_a_failed_part_counts_toward_its_chord(home, server):
    home.start_workers("downloads", "extracts", reconciler=False)
    archive = SplitArchive(server)
    server.route("/t.7z.002", lambda request: request.reply(404, "gone"))
    *_, extraction = home.client().submit_downloads(archive.urls, home.out)
    assert home.wait_until(extraction, "FAILED").error.code == "PART_FAILED"
    assert "as the chord callback" in home.client().history(extraction)[1].message


def test_a_terminal_gets_the_login_link(home):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*TUGLINE, "web"], env=os.environ | home.env, stdout=theirs) as web:
        os.close(theirs)
        with open(ours) as screen:
            line = screen.readline()
        web.kill()
    assert line.strip().endswith(f"/login?token={home.settings().token()}")


def test_help_shows_no_python(capsys):
    group = typer.main.get_command(cli)
    for name in COMMANDS:
        group.main([name, "--help"], "tugline", standalone_mode=False)
    shown = capsys.readouterr().out
    assert "--max-height PIXELS" in shown
    assert re.findall(r"<[a-z]+[\[>]|x[<>]=", shown) == []


@pytest.mark.parametrize(("typed", "offered"), [("bac", "backup"), ("get --no-e", "--no-extract")])
def test_the_shell_completes(home, typed, offered):
    words = {"COMP_WORDS": f"tugline {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert home.run(env={"_TUGLINE_COMPLETE": "complete_bash", **words}).stdout.split() == [offered]


def test_a_misspelt_setting_gets_a_hint(monkeypatch, caplog):
    for name in ("TUGLINE_MAX_ATEMPTS", "TUGLINE_DISCORD_TOKEN", "TUGLINE_PORT_8470_TCP_ADDR"):
        monkeypatch.setenv(name, "1")
    load_settings()
    assert [message.rpartition(" ")[2] for message in caplog.messages] == [
        "TUGLINE_MAX_ATTEMPTS?",
        "DISCORD_TOKEN?",
    ]


def test_an_old_sqlite_is_refused(home, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(tugline.TuglineError, match=r"needs 3\.35"):
        home.client()


def test_remote_text_cannot_steer_a_terminal():
    assert printable("a\u202efdp.exe\u2066\x1b[2J") == "afdp.exe [2J"


def test_a_failed_demo_keeps_its_log(home):
    (home.cwd / "out" / "demo").mkdir(parents=True)
    (home.cwd / "out" / "demo" / "README.txt").write_text("in the way")
    done = home.run("demo", "-o", "out", env={"TMPDIR": str(home.cwd)})
    assert done.returncode == 1
    with open(re.search(r"Its log is (.*)", done.stderr)[1]) as log:
        assert "FILE_EXISTS" in log.read()


def test_every_exported_name_exists(home):
    script = "import tugline; [getattr(tugline, name) for name in tugline.__all__]"
    assert home.execute([sys.executable, "-c", script]).wait().returncode == 0

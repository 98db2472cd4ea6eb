"""Backing up, restoring, and moving a home folder."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

import tugline
from app.core.errors import InputError, TuglineError
from app.core.machine import process_id
from app.runtime.backups import back_up, restore
from tests.core.test_migrations import SAVED
from tests.core.test_migrations import restore as put_saved_database
from tests.support.manual import blocks
from tests.support.postgres import find_postgres
from tests.support.samples import tree, zipped


def names(path):
    with closing(sqlite3.connect(path)) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM jobs ORDER BY seq")]


def test_a_backup_taken_under_load_restores_whole_and_a_clean_stop_leaves_one_file(home, server):
    service, client, stop = home.up(), home.client(), threading.Event()
    token = home.settings().token()
    assert token not in service.stdout + service.stderr

    def submit():
        while not stop.wait(0.02):
            client.submit_downloads(server.add(f"/{len(server.routes)}.txt", "x"), home.out)

    client.wait(client.submit_downloads(server.add("/first.txt", "x"), home.out))
    (load := threading.Thread(target=submit)).start()
    try:
        assert home.run("backup", "b.db").returncode == 0
        refused = home.run("restore", "b.db")
    finally:
        stop.set()
        load.join()
    assert (refused.returncode, "already running" in refused.stderr) == (1, True)
    backup, everything = home.cwd / "b.db", [job.name for job in client.jobs(limit=None)][::-1]
    assert backup.stat().st_mode & 0o777 == 0o600
    assert os.listdir(home.cwd) == ["b.db"]
    client.close()
    service.signal(15).wait()
    assert names(shutil.copy(home.path / "tugline.db", home.folder)) == everything

    saved = names(backup)
    assert saved == everything[: len(saved)] != everything
    assert names(tugline.restore(backup, home=home.path)) == everything
    client.wait(client.jobs(limit=None), timeout=120)
    assert [(j.name, j.status) for j in client.jobs(limit=None)][::-1] == [
        (name, "COMPLETED") for name in saved
    ]


def test_a_bad_backup_or_a_database_in_use_changes_nothing(home):
    client, settings = home.client(), home.settings()
    client.submit_downloads([f"http://h.test/{n}.bin" for n in range(200)], home.out)
    good = back_up(settings, "good.db").read_bytes()
    for target, cause in (("good.db", "exists"), (settings.sqlite_file, "itself"), (".", "a file")):
        with pytest.raises(InputError, match=cause):
            back_up(settings, target)
    with pytest.raises(TuglineError, match="Another process is using"):
        restore(settings, "good.db")
    client.close()
    third = len(good) // 3
    for content in (b"", b"text" * 999, good[:third], good[:third] + bytes(third) + good[-third:]):
        Path("bad.db").write_bytes(content)
        with pytest.raises(InputError, match="Nothing was changed"):
            restore(settings, "bad.db")
    assert len(names(settings.sqlite_file)) == 200

    settings.sqlite_file.write_bytes(b"ruined" * 999)
    assert restore(settings, "good.db").read_bytes() == b"ruined" * 999
    assert len(client.jobs(limit=None)) == 200


def test_a_migration_first_keeps_the_database_as_it_was(home):
    counts = put_saved_database(SAVED[0], home)
    home.client()
    [kept] = (home.path / "backups").iterdir()
    with closing(sqlite3.connect(kept)) as connection:
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [("0004",)]
    assert len(names(kept)) == counts["jobs"]


def test_the_manuals_commands_back_postgresql_up(home, postgres):
    home.env["TUGLINE_DATABASE_URL"] = url = postgres.new_database().replace("+psycopg", "")
    [job] = home.client().submit_downloads("http://h.test/a.bin", home.out)
    with pytest.raises(InputError, match="pg_dump"):
        back_up(home.settings(), "b.db")
    dump, load = blocks("reference/upkeep.md", "sh")[1].splitlines()
    env = {"PATH": f"{find_postgres()}:{os.environ['PATH']}", "TUGLINE_DATABASE_URL": url}
    subprocess.run(dump, shell=True, check=True, env=env)
    home.client().cancel(job)
    home.client().close()
    subprocess.run(load, shell=True, check=True, env=env)
    assert home.client().job(job).status == "PENDING"


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "from before records"])
def test_a_moved_home_keeps_its_parts_and_results(home, server, recorded):
    _move_and_finish(home, server, recorded)


def test_a_moved_home_on_postgresql(home, server, postgres):
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
    _move_and_finish(home, server, True)


def _move_and_finish(home, server, recorded):
    urls = [server.add(f"/{n}", zipped({"é": n})) for n in ("a.bin", "m.zip", "b.bin")]
    beside = home.folder / "home-beside"
    saved, part, extraction, waiting = home.client().submit_downloads(urls, home.path / "output")
    [outside] = home.client().submit_downloads(urls[0], beside)
    home.finish([saved, part])
    home.client().close()
    if not recorded:
        (home.path / "place").unlink()
    new = home.path.rename(home.folder / 'new "é" 100%')
    home.env["TUGLINE_HOME"] = str(new)
    home.finish([extraction, waiting, outside])
    assert set(tree(new / "output")) == {"a.bin", "b.bin", "m/é"}
    assert home.client().job(saved).output == str(new / "output" / "a.bin")
    assert (os.listdir(beside), home.path.exists()) == (["a.bin"], False)


def test_the_manuals_unit_passes_systemds_check(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("missing: systemd")
    [unit] = blocks("how-to/service.md", "ini")
    path = tmp_path / "tugline.service"
    path.write_text(re.sub(r"ExecStart=\S+", f"ExecStart={shutil.which('env')}", unit))
    checked = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert (checked.returncode, "tugline" in checked.stdout + checked.stderr) == (0, False)


def test_a_backup_removes_the_draft_of_one_that_was_killed(home):
    home.client()
    ended = subprocess.Popen(["true"])
    ended.wait()
    dead, live = (
        home.cwd / f".tugline-backup+{process_id(pid).replace('/', '+')}+x"
        for pid in (ended.pid, os.getpid())
    )
    dead.touch()
    live.touch()
    back_up(home.settings(), home.cwd / "b.db")
    assert sorted(os.listdir(home.cwd)) == [live.name, "b.db"]


def test_pruning_gives_the_room_back(home):
    client, database = home.client(), home.settings().sqlite_file
    client.cancel(client.submit_downloads([f"http://h.test/{n}" for n in range(3000)], home.out))
    client.close()
    before = database.stat().st_size
    client.prune(timedelta(0))
    assert sum(file.stat().st_size for file in home.path.glob("tugline.db*")) < before / 3


def test_a_sqlite_home_moves_to_postgresql_and_finishes_there(home, server, postgres):
    client = home.client()
    assets = [{"id": "a", "urls": [server.add("/a.zip", zipped({"é": b"x"}))]}]
    home.finish(client.submit_release({"releaseId": "mod", "assets": assets}, home.out))
    home.finish(client.submit_downloads(server.add("/harbour.bin", "h"), home.out))
    waiting = client.submit_downloads(server.add("/waiting.bin", "w"), home.out)
    client.follow(server.url("/feed.xml"), home.out)
    client.config("limit_rate", "5M")

    def everything(client):
        return client.jobs(), client.files(), client.releases(), client.follows()

    before = everything(client)
    client.close()
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
    home.env["PGTZ"] = "Asia/Tokyo"
    assert f"tugline restore {home.path}/tugline.db" in home.run("status").stderr
    home.up().signal(signal.SIGTERM).wait()  # A service that has done nothing leaves it empty.
    assert (restored := home.run("restore", home.path / "tugline.db")).returncode == 0, restored
    moved = home.client()
    assert (everything(moved), moved.config("limit_rate")) == (before, client.config("limit_rate"))
    assert [Path(file.path).name for file in moved.files(search="harb")] == ["harbour.bin"]
    new = moved.submit_downloads(server.add("/new.bin", "n"), home.out)
    assert [job.status for job in moved.wait([*waiting, *new])] == ["COMPLETED"] * 2
    assert moved.verify("mod").ok
    again = home.run("restore", home.path / "tugline.db")
    assert (again.returncode, "must be empty" in again.stderr) == (2, True)
    assert "tugline restore" not in home.run("status").stderr


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved.stem)
def test_an_earlier_releases_backup_restores_into_postgresql(home, postgres, saved):
    counts = put_saved_database(saved, home)
    backup = home.settings().sqlite_file.rename(home.cwd / "old.db")
    home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
    restore(home.settings(), backup)
    for table, rows in (("jobs", "jobs"), ("fic_recs", "fic_recs"), ("fic_words", "fic_recs")):
        assert home.sql(f"SELECT count(*) FROM {table}") == [(counts[rows],)]
    assert counts["fic_recs"]

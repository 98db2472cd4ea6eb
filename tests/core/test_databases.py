"""Databases and brokers as operators have them: late, pooled, oddly encoded, or still in use."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest
import redis
from kombu import Connection

from app.core.errors import InputError, TuglineError
from app.core.machine import process_id
from app.core.settings import load_settings
from app.jobs.upkeep.heartbeats import WORKER, HeartbeatThread
from app.runtime.broker import free_port
from tests.core.test_migrations import SAVED
from tests.core.test_migrations import restore as put_saved_database
from tests.support.postgres import Postgres
from tests.support.samples import tree
from tests.support.wait import wait_for


def test_a_worker_and_a_reconciler_wait_for_the_database(home, postgres):
    home.start_broker()
    with Postgres("-F") as late:
        home.env["TUGLINE_DATABASE_URL"] = late.new_database()
        late.stop()
        parts = home.spawn("worker", "downloads"), home.spawn("reconcile")
        wait_for(lambda: all("Waiting for the database" in part.stderr for part in parts))
        late.start()
        wait_for(lambda: len(home.client().status().workers) == 2)
        mistyped = home.run("reconcile", env={"TUGLINE_DATABASE_URL": late.url("absent")})
        assert (mistyped.returncode, "does not exist" in mistyped.stderr) == (1, True)


def test_nothing_is_migrated_while_an_older_part_runs(home):
    put_saved_database(SAVED[0], home)
    older = home.execute(["sleep", "600"])
    with closing(sqlite3.connect(home.settings().sqlite_file)) as database:
        with database:
            database.execute(
                "INSERT INTO heartbeats (process, role, queues, concurrency, private, started_at,"
                " seen_at) VALUES (?1, 'worker', '[]', 1, 0, ?2, ?2)",
                [process_id(older.pid), f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}"],
            )
        with pytest.raises(TuglineError, match=rf"a worker on .* \(pid {older.pid}\)"):
            home.client()
        assert database.execute("SELECT * FROM alembic_version").fetchall() == [("0004",)]
    older.kill_all()
    assert home.client().jobs()


def test_a_worker_with_a_dead_workers_pid_is_listed_for_its_own_queue(any_home):
    db = any_home.client().store.db
    for queue in ("extracts", "media"):
        with db.write() as session:
            HeartbeatThread(db, process_id(), WORKER, queues=[queue]).beat(session.connection())
    assert [worker.queues for worker in any_home.client().status().workers] == [["media"]]


def test_pgbouncers_transaction_mode_works(home, postgres, server):
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("missing: PgBouncer")
    port, direct = free_port(), postgres.new_database()
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
        Path(settings.name).chmod(0o644)
        settings.write(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=tugline\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 5\nserver_round_robin = 1\n"
        )
        settings.flush()
        pooler = home.execute([program, *["-u", "nobody"] * (os.geteuid() == 0), settings.name])
        wait_for(lambda: "process up" in pooler.stderr)
        home.env["TUGLINE_DATABASE_URL"] = direct.replace(f":{postgres.port}/", f":{port}/")
        urls = [server.add(f"/{n}.bin", "x") for n in range(40)]
        done = home.run("get", *urls, "-o", home.out, "--json")
    assert {(job["status"], job["attempt"]) for job in done.jobs} == {("COMPLETED", 1)}
    assert len(tree(home.out)) == 40


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused(home, postgres, encoding):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {encoding} TEMPLATE template0 ENCODING {encoding}")
    home.env["TUGLINE_DATABASE_URL"] = postgres.url(encoding.lower())
    with pytest.raises(TuglineError, match=f"encoding is {encoding}, and Tugline needs UTF8"):
        home.client()


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("redis://:p%40@h?db=2", "redis://:p%40@h/2"),
        ("rediss://h/1?ssl_cert_reqs=CERT_NONE", "rediss://h/1?ssl_cert_reqs=none"),
        ("rediss://h?ssl_ca_certs=/a", "rediss://h/0?ssl_ca_certs=/a&ssl_cert_reqs=required"),
    ],
)
def test_a_broker_url_is_put_in_a_spelling_that_every_library_reads(given, read):
    assert load_settings({"broker_url": given}).broker_url == read
    assert Connection(read).hostname == "h"
    assert redis.ConnectionPool.from_url(read).make_connection().host == "h"


@pytest.mark.parametrize(
    "url",
    ["redis://h/jobs", "redis://h/0?x=1", "redis://h?ssl_ca_certs=a", "rediss://h?ssl_cert_reqs=y"],
)
def test_a_broker_url_that_cannot_work_is_refused_when_it_is_read(url):
    with pytest.raises(InputError, match="TUGLINE_BROKER_URL"):
        load_settings({"broker_url": url})

"""A private PostgreSQL server, started from whichever installation is found."""

import glob
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

import psycopg

from app.core.db import open_database
from app.core.settings import load_settings
from app.runtime.broker import free_port
from tests.support.wait import wait_for


def find_postgres():
    """The folder that holds `initdb`, or None."""
    on_path = shutil.which("initdb")
    candidates = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")), on_path]
    return next((Path(found).resolve().parent for found in candidates if found), None)


class Postgres:
    def __init__(self, *options):
        self._programs = find_postgres()
        self._options = options
        self._folder = Path(tempfile.mkdtemp(prefix="tugline-pg-"))
        # PostgreSQL refuses to run as root.
        self._as_user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._as_user:
            shutil.chown(self._folder, "nobody")
        self.port = free_port()
        initdb = [self._programs / "initdb", "-D", self._folder, "-U", "tugline", "-A", "trust"]
        initdb += ["-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, cwd="/", **self._as_user)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        command = [self._programs / "postgres", "-D", self._folder, "-p", str(self.port)]
        command += ["-h", "127.0.0.1", "-k", "", "-N", "300", *self._options]
        self._process = subprocess.Popen(
            command, stderr=subprocess.DEVNULL, cwd="/", **self._as_user
        )
        wait_for(self._answers, what="PostgreSQL to start")

    def stop(self):
        self._process.send_signal(signal.SIGQUIT)  # As in a crash: no checkpoint.
        self._process.wait()

    def url(self, database):
        return f"postgresql://tugline@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template1"):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def new_migrated_database(self):
        return self.new_database(self._migrated)

    @cached_property
    def _migrated(self):
        url = self.new_database()
        with tempfile.TemporaryDirectory() as home:
            open_database(load_settings({"home": home, "database_url": url})).close()
        return url.rpartition("/")[2]

    def _answers(self):
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

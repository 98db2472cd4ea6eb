"""One installation of Tugline in a temporary folder, driven as a user would."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock
from urllib.parse import quote

import psutil
from sqlalchemy import text

import tugline
from app.core.db import open_database
from app.core.settings import load_settings
from app.jobs.running.runner import run_job
from app.runtime.processes import kill_tree
from tests.support.broker import Broker
from tests.support.wait import wait_for

TUGLINE = [sys.executable, "-P", tugline.__file__]


@cache
def empty_database():
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings({"home": folder, "database_url": f"sqlite:///{folder}/empty.db"})
        open_database(settings).close()
        return settings.sqlite_file.read_bytes(), settings.sqlite_file.stat().st_mode


def copy_empty_database(settings):
    """Migrating for each test would take a sixth of the suite's time."""
    content, mode = empty_database()
    if settings.sqlite_file.parent == settings.ensure_home():
        settings.sqlite_file.write_bytes(content)
        settings.sqlite_file.chmod(mode)


class Command:
    """A running or finished process, whose output goes to files."""

    def __init__(self, arguments, env, cwd, logs):
        self._out, self._err = logs.with_suffix(".out"), logs.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [str(argument) for argument in arguments],
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self.pid = self.process.pid

    @property
    def returncode(self):
        return self.process.poll()

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def jobs(self):
        """The jobs in the document that `--json` printed."""
        return json.loads(self.stdout)["jobs"]

    def wait(self, timeout=120):
        self.process.wait(timeout)
        return self

    def signal(self, number):
        self.process.send_signal(number)
        return self

    def descendants(self):
        return psutil.Process(self.pid).children(recursive=True)

    def kill_all(self):
        """kill -9 of the process and of everything under it."""
        if self.returncode is None:
            kill_tree(self.pid)
        self.process.wait()

    def __repr__(self):
        return f"<exit {self.returncode}\n{self.stdout[-2000:]}\n{self.stderr[-4000:]}>"


class Home:
    """Change `env` before the first call of `client`, `run` or a `start_` method."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.path = self.folder / "home"
        self.out = self.folder / "out"
        self.cwd = self.folder / "cwd"
        self.cwd.mkdir(parents=True)
        self.env = {
            "TUGLINE_HOME": str(self.path),
            "TUGLINE_OUTPUT_DIR": str(self.out),
            "TUGLINE_RETRY_DELAY_S": "0",
            "TUGLINE_DOWNLOADS_CONCURRENCY": "4",
            "TUGLINE_EXTRACTS_CONCURRENCY": "1",
            "TUGLINE_PORT": "0",
            "TUGLINE_FLOWER_PORT": "0",
            # Nothing listens here, so a test that forgets its stand-in cannot reach the real site.
            "TUGLINE_AO3_BASE_URL": "http://127.0.0.1:9",
        }
        self.broker = None
        self._commands = []
        self._clients = {}

    def settings(self):
        with mock.patch.dict(os.environ, self.env):
            return load_settings()

    def client(self):
        """A client in this process, for the settings as they are now."""
        key = tuple(self.env.items())
        if key not in self._clients:
            settings = self.settings()
            if settings.sqlite_file and not settings.home.exists():
                copy_empty_database(settings)
            self._clients[key] = tugline.connect(**dict(settings))
        return self._clients[key]

    def work(self, job):
        """Run one attempt in this process, through the real runner; return the job after it."""
        client = self.client()
        run_job(client.store, getattr(job, "id", job))
        return client.job(job)

    def work_as(self, job, body):
        """`work`, with `body(context)` in place of the lane's own."""
        with mock.patch("app.jobs.running.runner.load", return_value=body):
            return self.work(job)

    def end_waits(self):
        """As if every retry delay and every host's hold had run out."""
        self.sql("UPDATE jobs SET next_attempt_after = NULL")
        self.sql("UPDATE busy_hosts SET held_until = slowed_at")

    def finish(self, jobs):
        """Run attempts in this process, in order, until the jobs end or have to wait."""
        finished = []
        for job in jobs:
            while run_job(self.client().store, job.id) == "PENDING":
                pass
            finished.append(self.client().job(job))
        return finished

    def sql(self, statement, **parameters):
        with self.client().store.db.write() as session:
            result = session.execute(text(statement), parameters)
            return result.all() if result.returns_rows else None

    def events(self, job):
        return [event.type for event in self.client().history(job)]

    def wait_until(self, job, status):
        wait_for(lambda: self.client().job(job).status == status, what=f"a job to be {status}")
        return self.client().job(job)

    def execute(self, arguments, env=None):
        logs = self.folder / f"command-{len(self._commands)}"
        environment = os.environ | self.env | (env or {})
        self._commands.append(Command(arguments, environment, self.cwd, logs))
        return self._commands[-1]

    def spawn(self, *arguments, env=None):
        return self.execute([*TUGLINE, *arguments], env)

    def run(self, *arguments, env=None):
        return self.spawn(*arguments, env=env).wait()

    def start_broker(self):
        if self.broker is None:
            self.broker = Broker()
            self.env["TUGLINE_BROKER_URL"] = self.broker.url
        return self.broker

    def start_workers(self, *queues, reconciler=True):
        """A broker, `tugline worker` and `tugline reconcile`. Call again for a second worker."""
        self.start_broker()
        client = self.client()
        if reconciler and not client.status().reconcilers:
            self.reconciler = self.spawn("reconcile")
        command = self.spawn("worker", *queues)

        def ready():
            assert command.returncode is None, command
            mine, status = {p.pid for p in command.descendants()}, client.status()
            beating = [worker for worker in status.workers if worker.pid in mine]
            return len(beating) == len(queues) and status.reconcilers >= reconciler

        wait_for(ready, what="the workers to start")
        return command

    def up(self, *arguments):
        """Start the service. The result has `url`, `login_url` and `flower_url`."""
        command = self.spawn("up", *arguments)
        wait_for(lambda: "Bot" in command.stdout or command.returncode is not None)
        assert command.returncode is None, command
        command.url = re.search(r"Dashboard +(\S+)", command.stdout)[1]
        command.login_url = f"{command.url}/login?token={quote(self.settings().token(), safe='')}"
        command.flower_url = re.search(r"Flower +(\S+)", command.stdout)[1]
        wait_for(lambda: all(queue.workers for queue in self.client().status().queues))
        return command

    def processes(self):
        """Every live process that was started for this home."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TUGLINE_HOME") == str(self.path):
                    found.append(process)
        return [process for process in found if process.pid != os.getpid()]

    def close(self):
        running = [command for command in self._commands if command.returncode is None]
        for command in running:
            command.kill_all()
        for record in self.path.glob("run/*.json"):
            shutil.rmtree(json.loads(record.read_text())["scratch"], ignore_errors=True)
        for client in self._clients.values():
            client.close()
        if self.broker:
            self.broker.stop()

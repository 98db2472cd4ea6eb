"""Runs real releases through the service while breaking it, then checks every promise."""

import itertools
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import psutil
import redis
from sqlalchemy import select, text

from app.jobs.models import Job, JobEvent
from app.jobs.sending.deliveries import BrokerUnavailable, Delivery, Ticket
from app.runtime.discovery import running_service
from tasks.dispatch import CeleryDispatcher
from tests.support.history import illegal_steps
from tests.support.samples import KIB, SplitArchive, noise, tree, under, zipped
from tests.support.wait import wait_for

LEASE_S = 2
SMALL_FILES = 40
HOLD = timedelta(seconds=1)
FAULTS = (
    "kill_pool_child",
    "kill_worker",
    "kill_reconciler",
    "kill_service",
    "flush_broker",
    "restart_broker",
    "freeze_worker",
    "duplicate_messages",
    "restart_database",
    "hold_host",
    "pause_job",
    "interrupt_submission",
)


class Chaos:
    def __init__(self, home, server, seed, postgres=None, without=None):
        """`without` names a safeguard for sabotage.py to switch off."""
        # Rescues use attempts, and here no job may fail for having been unlucky.
        home.env |= {"TUGLINE_LEASE_S": str(LEASE_S), "TUGLINE_MAX_ATTEMPTS": "100"}
        del home.env["TUGLINE_DOWNLOADS_CONCURRENCY"], home.env["TUGLINE_EXTRACTS_CONCURRENCY"]
        if postgres:
            home.env["TUGLINE_DATABASE_URL"] = postgres.new_database()
        self.home, self.server, self.postgres, self.without = home, server, postgres, without
        self.client = home.client()
        self.random = random.Random(seed)
        self.expected, self.job_ids = {}, []
        self.parents, self.paused, self.small_ids = [], [], []
        self.releases = itertools.count()
        self.start_service()

    def start_service(self):
        if self.without:
            script = Path(__file__).with_name("sabotage.py")
            self.service = self.home.execute([sys.executable, "-P", script, self.without, "up"])
        else:
            self.service = self.home.spawn("up")
        wait_for(lambda: "Bot" in self.service.stdout, what="the service to start")

    def run(self, jobs, faults, kinds=FAULTS):
        """Spread the releases between the faults, so that every fault finds work in flight."""
        rounds = (self.random.sample(kinds, len(kinds)) for _ in itertools.count())
        order = list(itertools.islice(itertools.chain.from_iterable(rounds), faults))
        for done, fault in enumerate(order, 1):
            while len(self.job_ids) < jobs * done / faults:
                self.submit_release()
                self.submit_unnamed_archive()
            self.submit_small_files()
            time.sleep(self.random.uniform(0, 0.6) * self.random.choice([0.2, 1]))
            with suppress(psutil.NoSuchProcess, redis.ConnectionError, BrokerUnavailable):
                getattr(self, fault)()
        self.client.resume(self.paused)

    def submit_release(self, rate=None):
        name = f"r{next(self.releases)}"
        rate = rate or self.random.randrange(60, 400) * KIB
        archive = SplitArchive(self.server, name, size=150 * KIB, rate=rate)
        # The server's two names are two hosts, which compete for the slots.
        host = self.random.choice(["127.0.0.1", "localhost"])
        urls = [url.replace("127.0.0.1", host) for url in archive.urls]
        manifest = {"releaseId": name, "assets": [{"id": "a", "urls": urls}]}
        self.submitted(
            self.client.submit_release(manifest, self.home.out, priority=self.priority())
        )
        self.expected |= under(f"{name}/a", archive.files)

    def submit_unnamed_archive(self):
        """Only its response says what it is, so its extraction is a child."""
        name, data = f"u{next(self.releases)}", noise(30 * KIB)
        headers = {"Content-Disposition": f'attachment; filename="{name}.zip"'}
        url = self.server.add(
            f"/{name}", zipped({"data.bin": data}), headers=headers, rate=100 * KIB
        )
        jobs = self.client.submit_downloads(url, self.home.out, priority=self.priority())
        self.parents += self.submitted(jobs)
        self.expected[f"{name}/data.bin"] = data

    def submit_small_files(self):
        """They run in batches, among which one file is slow. They do not count toward `jobs`."""
        name, slow = f"s{next(self.releases)}", self.random.randrange(SMALL_FILES)
        files = {f"{name}-{n}.bin": self.random.randbytes(4 * KIB) for n in range(SMALL_FILES)}
        urls = [
            self.server.add(f"/{file}", data, rate=8 * KIB if number == slow else None)
            for number, (file, data) in enumerate(files.items())
        ]
        jobs = self.client.submit_downloads(urls, self.home.out, priority=self.priority())
        self.small_ids += [job.id for job in jobs]
        self.expected |= files

    def priority(self):
        return self.random.choice([0, 0, 1, -1])

    def submitted(self, jobs):
        self.job_ids += [job.id for job in jobs]
        return jobs

    def part(self, title):
        def find():
            for child in psutil.Process(self.service.pid).children():
                with suppress(psutil.Error):
                    if title in " ".join(child.cmdline()):
                        return child
            return None

        return wait_for(find, what=title)

    def running(self, kind="%"):
        """(job id, fence, process) of each job that a live process holds."""
        query = "SELECT id, fence, worker FROM jobs WHERE status = 'IN_PROGRESS' AND kind LIKE :k"
        with self.client.store.db.read() as session:
            rows = session.execute(text(query), {"k": kind}).all()
        ours = {process.pid: process for process in self.service.descendants()}
        held = [(id_, fence, ours.get(int(w.rpartition("/")[2]))) for id_, fence, w in rows]
        return [entry for entry in held if entry[2]]

    def kill_pool_child(self):
        busy = [process for *_, process in self.running()]
        for victim in self.random.sample(busy, min(len(busy), 2)):
            victim.kill()

    def kill_worker(self):
        self.part(self.random.choice(["celeryd: downloads", "celeryd: extracts"])).kill()

    def kill_reconciler(self):
        self.part("tugline reconciler").kill()

    def kill_service(self):
        if self.random.random() < 0.5:
            self.service.kill_all()
        else:
            self.service.signal(signal.SIGKILL).wait()
        self.start_service()

    def flush_broker(self):
        with redis.Redis.from_url(self.broker_url()) as connection:
            connection.flushall()

    def restart_broker(self):
        self.part("-server").kill()

    def freeze_worker(self):
        """Until its job has been taken from it, unless it froze holding SQLite's write lock."""
        held = self.a_running_download()
        held[2].suspend()
        deadline = time.monotonic() + 3 * LEASE_S
        try:
            wait_for(lambda: held not in self.running() or time.monotonic() > deadline)
        finally:
            held[2].resume()

    def duplicate_messages(self):
        tickets = [Ticket(job.id, job.kind) for job in self.client.jobs(limit=20)]
        dispatcher = CeleryDispatcher(self.broker_url())
        try:
            dispatcher.send([Delivery(None, (ticket,)) for ticket in tickets * 2])
        finally:
            dispatcher.close()

    def restart_database(self):
        if self.postgres:
            self.postgres.stop()
            self.postgres.start()
        else:  # SQLite has no server. The nearest thing is being locked out for a whole lease.
            with self.client.store.db.write():
                time.sleep(LEASE_S + 0.5)

    def hold_host(self):
        """The host refuses until that is on record, since a fault may undo one refusal."""
        name, status = f"held{next(self.releases)}.txt", 429

        def answer(request):
            request.reply(status, name, {"Retry-After": HOLD.seconds})

        url = self.server.route(f"/{name}", answer)
        [job] = self.submitted(self.client.submit_downloads(url, self.home.out, priority=9))
        self.expected[name] = name.encode()
        wait_for(lambda: (job.id, "SNOOZED") in (event[1:] for event in self.events()))
        status = 200

    def pause_job(self):
        """It stays paused through the faults that follow, until this one comes round again."""
        self.client.priority(self.client.resume(self.paused), 3)
        self.paused = []
        while not self.paused:  # The one that was running may have finished since.
            jobs = self.client.pause([self.a_running_download()[0]])
            self.paused = [job.id for job in jobs if job.paused]

    def interrupt_submission(self):
        urls = [self.server.url(f"/never/{next(self.releases)}.bin") for _ in range(20)]
        script = Path(__file__).with_name("interrupted.py")
        killed = self.home.execute([sys.executable, "-P", script, self.home.out, *urls]).wait()
        assert killed.returncode == -signal.SIGKILL, killed

    def a_running_download(self):
        coming = "SELECT id FROM jobs WHERE kind = 'download' AND finished_at IS NULL"

        def find():
            with self.client.store.db.read() as session:
                is_any_coming = session.scalar(text(f"{coming} AND NOT paused"))
            if not is_any_coming:
                self.submit_release(rate=30 * KIB)
            return self.running("download")

        return wait_for(find)[0]

    def broker_url(self):
        return running_service(self.home.settings()).broker_url

    def events(self):
        return self.home.sql("SELECT id, job_id, type FROM job_events ORDER BY id")

    def broken_promises(self, patience_s=60):
        """Wait until the work is done or nothing has happened for `patience_s`, then stop."""
        count, since = 0, time.monotonic()
        unfinished = "SELECT id FROM jobs WHERE finished_at IS NULL OR needs_tidy"
        while self.home.sql(unfinished) and time.monotonic() - since < patience_s:
            if (now := len(self.events())) != count:
                count, since = now, time.monotonic()
            time.sleep(0.2)
        self.service.signal(signal.SIGTERM).wait()
        return [*self.check_jobs(), *self.check_scheduling(), *self.check_files()]

    def check_jobs(self):
        statuses = dict(self.home.sql("SELECT id, status FROM jobs"))
        history, completed_at, started_at = defaultdict(list), {}, {}
        for number, job_id, event in self.events():
            history[job_id].append(event)
            if event in ("COMPLETED", "STARTED"):
                (completed_at if event == "COMPLETED" else started_at).setdefault(job_id, number)
        for job_id in {*self.job_ids, *self.small_ids, *statuses}:
            if statuses.get(job_id) != "COMPLETED":
                yield f"lost: {job_id} is {statuses.get(job_id)} after {history[job_id]}"
            if illegal_steps(history[job_id]) or history[job_id].count("COMPLETED") > 1:
                yield f"settled twice: {job_id} went through {history[job_id]}"
        joins = "SELECT extract_job_id, download_job_id FROM extract_download_join"
        for extraction, part in self.home.sql(joins):
            if started_at.get(extraction, sys.maxsize) < completed_at.get(part, sys.maxsize):
                yield f"started early: {extraction} before {part}"

    def check_scheduling(self):
        for parent in self.parents:
            found = [(j.parent_id, j.trace_id) for j in self.client.children(parent)]
            if found != [(parent.id, parent.trace_id)]:
                yield f"wrong children: {parent.id} has {found}"
        for seen in self.server.requests:
            if seen.path.startswith("/never/"):
                yield f"ran from an interrupted submission: {seen.path}"
        with self.client.store.db.read() as session:
            events = session.execute(
                select(JobEvent, Job.host).join(Job).order_by(JobEvent.id)
            ).all()
        paused, held_until = set(), {}
        for event, host in events:
            # On PostgreSQL another job's claim can overlap the transaction that holds its host.
            held = event.job_id if self.postgres else host
            if event.type == "PAUSED":
                paused.add(event.job_id)
            elif event.type == "RESUMED":
                paused.discard(event.job_id)
            elif event.type == "SNOOZED" and "429" in event.message:
                held_until[held] = event.created_at + 0.9 * HOLD
            elif event.type == "STARTED" and event.job_id in paused:
                yield f"started while paused: {event.job_id}"
            elif event.type == "STARTED" and event.created_at < held_until.get(
                held, event.created_at
            ):
                yield f"started while its host was held: {event.job_id}"

    def check_files(self):
        found = tree(self.home.out)
        for name in found.keys() | self.expected.keys():
            if found.get(name) != self.expected.get(name):
                yield f"wrong output: {name}"
        for stray in [*self.home.out.rglob(".tugline*"), *self.home.path.glob("parts/*")]:
            yield f"stray file: {stray}"
        for process in self.home.processes():
            yield f"stray process: {process}"

    def summary(self):
        return dict(Counter(event for *_, event in self.events()))

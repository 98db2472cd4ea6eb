"""What the queue itself costs."""

import os
import random
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil
from celery import Celery

from app.runtime.discovery import running_service
from benchmarks.bench import (
    TUGLINE,
    Bench,
    Service,
    background,
    cpu_seconds,
    report,
    report_growth,
    require,
    run,
    wait_until,
    wait_until_idle,
)
from benchmarks.media import make_page
from benchmarks.site import TINY

BACKLOG = 2000


def latency(bench: Bench) -> None:
    """From the call of `submit_downloads` to the job's claim."""
    waits = []
    with bench.service() as service, bench.scratch() as out:
        for number in range(205):
            called = time.time()
            jobs = service.client.submit_downloads(f"{bench.site}/tiny/{number}.bin", out)
            time.sleep(0.05)
            [job] = service.client.wait(jobs)
            require(job.status == "COMPLETED", "a download failed")
            assert job.started_at
            waits.append(1000 * (job.started_at.timestamp() - called))
    waits = sorted(waits[5:])  # The first few load the client's libraries.
    median, p99 = statistics.median(waits), waits[int(len(waits) * 0.99)]
    figures = f"median {median:.1f} ms, p99 {p99:.1f} ms; polling {_polling_ms():.0f} ms"
    report("Submit to start, idle service", figures, "< 20, < 100", median < 20 and p99 < 100)


def backlog(bench: Bench) -> None:
    with _postgres() as database_url:
        for name, settings in (("SQLite", {}), ("PostgreSQL", {"database_url": database_url})):
            with bench.service(**settings) as service, _bare_worker(service) as bare:
                ours, same, least = bench.medians(
                    partial(_drain, bench, service, BACKLOG),
                    partial(_drain_bare, bench, bare, "same"),
                    partial(_drain_bare, bench, bare, "least"),
                    runs=None if name == "SQLite" else 1,
                )
            for work, theirs, has_target in (
                (f"2,000 tiny downloads, {name}", same, name == "SQLite"),
                ("  against a plain GET and write", least, False),
            ):
                rates = f"{BACKLOG / ours:.0f}/s; bare Celery {BACKLOG / theirs:.0f}/s"
                target = (">= 0.5", theirs / ours >= 0.5) if has_target else ("", None)
                report(work, f"{rates}; ratio {theirs / ours:.2f}", *target)


def backlog_growth(bench: Bench) -> None:
    def drain(scale: int) -> float:
        with bench.service() as service:
            return _drain(bench, service, BACKLOG // 2 * scale)

    report_growth("Backlog", drain)


def workers(bench: Bench) -> None:
    for slots in (1, 2, 4, 8, 16):
        with bench.service(downloads_concurrency=slots, host_connections=slots) as service:
            for number in range(200):
                if not (path := bench.www / f"{number}.bin").exists():
                    path.write_bytes(TINY)
            late, instant = (200 / _drain(bench, service, 200, mode) for mode in ("late", "tiny"))
        report(
            f"{slots} download slot(s)", f"{late:.0f}/s at 50 ms latency; {instant:.0f}/s at none"
        )


def start_up(bench: Bench) -> None:
    env = bench.env()

    def get(env: dict[str, str]) -> float:
        with bench.scratch() as out:
            took = run([TUGLINE, "get", f"{bench.site}/tiny/a.bin", "-o", out], env)
            require((out / "a.bin").read_bytes() == TINY, "the file differs")
            return took

    def first_get() -> float:
        with bench.scratch() as home:
            return get({"TUGLINE_HOME": str(home)})

    times = bench.medians(
        partial(run, [TUGLINE, "--help"], env),
        partial(run, [TUGLINE, "jobs"], env),
        partial(get, env),
        first_get,
    )
    works = ("tugline --help", "tugline jobs", "One file, cold start", "  in a new home folder")
    for work, took, most in zip(works, times, (0.3, 0.8, 2, 2), strict=True):
        report(work, f"{took:.2f} s", f"<= {most} s", took <= most)


def idle(bench: Bench) -> None:
    with bench.service(browser_idle_s=1) as service, bench.scratch() as out:
        _drain(bench, service, 100)
        _report_idle("The idle service", service, 300)
        service.client.wait(service.client.submit_media(make_page(bench), out))
        _report_idle("  after a page, its browser closed", service, 600)


def _report_idle(work: str, service: Service, most_mb: int) -> None:
    time.sleep(12)  # Until its pools have shrunk.
    before = cpu_seconds(service.process)
    time.sleep(15)
    share = (cpu_seconds(service.process) - before) / 15
    everything = [service.process, *service.process.children(recursive=True)]
    pss = sum(process.memory_full_info().pss for process in everything) / 1e6
    figures = f"{pss:.0f} MB PSS in {len(everything)} processes; {share:.1%} of a core"
    report(work, figures, f"<= {most_mb} MB, 1.5%", pss <= most_mb and share <= 0.015)


def recovery(bench: Bench) -> None:
    (bench.www / "long.bin").write_bytes(bytes(8 * 1024 * 1024))

    def rescue(service: Service, fault: str) -> float:
        client = service.client
        with bench.scratch() as out:
            [job] = client.submit_downloads(f"{bench.site}/slow/long.bin", out, limit_rate="2M")
            wait_until(lambda: client.job(job).bytes_done)
            pid = client.history(job)[-1].message.partition("pid ")[2].partition(")")[0]
            victim, started = psutil.Process(int(pid)), time.perf_counter()
            getattr(victim, fault)()
            wait_until(lambda: sum(e.type == "STARTED" for e in client.history(job)) == 2)
            took = time.perf_counter() - started
            if fault == "suspend":
                victim.resume()
            require(client.wait(job)[0].status == "COMPLETED", "the job failed")
            return took

    with bench.service() as service:
        # A frozen worker's job waits for the lease, which is the same every time.
        times = [*bench.medians(partial(rescue, service, "kill")), rescue(service, "suspend")]
    for what, took in zip(("killed", "frozen"), times, strict=True):
        report(f"A {what} worker's job runs again", f"{took:.1f} s", "<= 20 s", took <= 20)


def _polling_ms() -> float:
    """The median wait of a loop that looks for work once a second."""
    submitted: list[float] = []
    waits: list[float] = []
    for _ in range(40):
        threading.Timer(random.uniform(0, 3), lambda: submitted.append(time.monotonic())).start()
    while len(waits) < 40:
        time.sleep(1)
        while submitted:
            waits.append(time.monotonic() - submitted.pop())
    return 1000 * statistics.median(waits)


def _drain(bench: Bench, service: Service, count: int, mode: str = "tiny") -> float:
    with bench.scratch() as out:
        started = time.perf_counter()
        urls = [f"{bench.site}/{mode}/{number}.bin" for number in range(count)]
        jobs = service.client.wait(service.client.submit_downloads(urls, out))
        took = time.perf_counter() - started
        require(all(job.status == "COMPLETED" for job in jobs), "a download failed")
        _check_tiny(out, count)
        return took


def _drain_bare(bench: Bench, app: Celery, task: str) -> float:
    with bench.scratch() as out:
        started = time.perf_counter()
        for number in range(BACKLOG):
            app.send_task(task, (f"{bench.site}/tiny/{number}.bin", f"{out}/{number}.bin"))
        wait_until(lambda: len(os.listdir(out)) == BACKLOG, 0.05)
        took = time.perf_counter() - started
        wait_until(lambda: all(path.stat().st_size for path in out.iterdir()))
        _check_tiny(out, BACKLOG)
        return took


def _check_tiny(out: Path, count: int) -> None:
    require([path.read_bytes() for path in out.iterdir()] == [TINY] * count, "the files differ")


@contextmanager
def _bare_worker(service: Service) -> Iterator[Celery]:
    """Celery's defaults, with as many slots as ours, on another database of the same Redis."""
    found = running_service(service.client.settings)
    assert found
    url = found.broker_url.removesuffix("0") + "1"
    command = [sys.executable, "-m", "celery", "-A", "benchmarks.bare_celery", "worker"]
    command += ["--without-mingle", "-c", str(service.client.settings.downloads_concurrency)]
    with (
        background(command, {**service.env, "BARE_BROKER_URL": url}) as process,
        Celery(broker=url, set_as_current=False) as app,
    ):
        wait_until(process.children)
        wait_until_idle(process)
        yield app


@contextmanager
def _postgres() -> Iterator[str]:
    support: Any = import_module("tests.support.postgres")
    with support.Postgres() as server:
        yield server.new_database()

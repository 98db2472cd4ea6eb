"""What every benchmark needs: a site, fresh folders, a service, and ways to measure."""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

import tugline
from app.client import Client

MIB = 1024 * 1024
TUGLINE = str(Path(sys.executable).with_name("tugline"))

Command = Sequence[str | Path]
Environment = Mapping[str, str]


class WrongOutput(Exception):
    """A benchmark whose output is wrong has no time."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise WrongOutput(problem)


@dataclass
class Service:
    process: psutil.Process
    client: Client
    env: Environment


@dataclass
class Bench:
    folder: Path
    site: str
    runs: int
    scale: float
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    @property
    def www(self) -> Path:
        return self.folder / "www"

    def sized(self, full_size: int) -> int:
        return max(round(full_size * self.scale), 1)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        path = self.folder / f"run-{next(self._numbers)}"
        path.mkdir()
        try:
            yield path
        finally:
            shutil.rmtree(path)
            os.sync()  # So that one run's writes do not slow the next.

    def env(self, **settings: object) -> dict[str, str]:
        """A home whose database exists, as it does from a user's second command on."""
        home = self.folder / f"home-{next(self._numbers)}"
        env = {"TUGLINE_HOME": str(home), "TUGLINE_PORT": "0", "TUGLINE_FLOWER_PORT": "0"}
        env |= {f"TUGLINE_{name.upper()}": str(value) for name, value in settings.items()}
        run([TUGLINE, "jobs"], env)
        return env

    @contextmanager
    def service(self, extra: Environment | None = None, /, **settings: object) -> Iterator[Service]:
        env = {**self.env(**settings), **(extra or {})}
        with (
            background([TUGLINE, "up"], env) as process,
            tugline.connect(home=env["TUGLINE_HOME"], **settings) as client,
        ):
            wait_until(lambda: all(queue.workers for queue in client.status().queues))
            wait_until_idle(process)
            yield Service(process, client, env)

    def medians(self, *contenders: Callable[[], float], runs: int | None = None) -> list[float]:
        return [statistics.median(each) for each in self.rounds(*contenders, runs=runs)]

    def rounds(
        self, *contenders: Callable[[], float], runs: int | None = None
    ) -> list[list[float]]:
        """They take turns, starting with another each round, so that none has the best place."""
        times: list[list[float]] = [[] for _ in contenders]
        for first, step in itertools.product(range(runs or self.runs), range(len(contenders))):
            index = (first + step) % len(contenders)
            times[index].append(contenders[index]())
        return times


@contextmanager
def open_bench(runs: int, scale: float) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="tugline-bench-") as name:
        (www := Path(name, "www")).mkdir()
        with serving(www) as site:
            yield Bench(Path(name), site, runs, scale)


@contextmanager
def serving(www: Path, certificate: Path | None = None) -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.site", *map(str, filter(None, (www, certificate)))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as site:
        assert site.stdout
        try:
            scheme = "https" if certificate else "http"
            yield f"{scheme}://127.0.0.1:{site.stdout.readline().strip()}"
        finally:
            site.terminate()


def run(command: Command, env: Environment | None = None, cwd: Path | None = None) -> float:
    """Seconds from start to exit."""
    started = time.perf_counter()
    done = subprocess.run(command, env={**os.environ, **(env or {})}, cwd=cwd, capture_output=True)
    took = time.perf_counter() - started
    require(done.returncode == 0, f"{command[0]} failed: {done.stderr.decode()[-500:]}")
    return took


@contextmanager
def background(command: Command, env: Environment) -> Iterator[psutil.Process]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env={**os.environ, **env}, stdout=quiet, stderr=quiet) as child:
        try:
            yield psutil.Process(child.pid)
        finally:
            child.terminate()


def wait_until(condition: Callable[[], object], every_s: float = 0.02) -> None:
    deadline = time.monotonic() + 900
    while not condition():
        require(time.monotonic() < deadline, "it did not finish")
        time.sleep(every_s)


def cpu_seconds(root: psutil.Process) -> float:
    return sum(sum(p.cpu_times()[:2]) for p in (root, *root.children(recursive=True)))


def wait_until_idle(root: psutil.Process) -> None:
    def is_idle() -> bool:
        with suppress(psutil.NoSuchProcess):
            before = cpu_seconds(root)
            time.sleep(0.5)
            return cpu_seconds(root) - before < 0.06
        return False

    wait_until(is_idle)


class PeakMemory:
    """The highest resident size of any one process that we started, sampled ten times a second."""

    def __init__(self) -> None:
        self.megabytes = 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "PeakMemory":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(0.1):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    self.megabytes = max(self.megabytes, process.memory_info().rss / 1e6)


def report(work: str, figures: str, target: str = "", met: bool | None = None) -> None:
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{work:<46} {figures:<58} {target} {verdict}".rstrip(), flush=True)


def report_ratio(work: str, ours: float, peer: str, theirs: float, most: float | None) -> None:
    figures = f"{ours:.2f} s; {peer} {theirs:.2f} s; ratio {ours / theirs:.2f}"
    if most is None:
        report(work, figures)
    else:
        report(work, figures, f"<= {most}", ours / theirs <= most)


def report_growth(work: str, measure: Callable[[int], float]) -> None:
    """Run `measure` at one and ten times the size."""
    figures = []
    for scale in (1, 10):
        with PeakMemory() as peak:
            figures.append((measure(scale), peak))
    (small, small_peak), (large, large_peak) = figures
    times = f"{small:.1f} -> {large:.1f} s"
    report(f"{work}, 1x -> 10x", f"{times} ({large / small:.1f}x)", "<= 10x", large <= 10 * small)
    memory = f"{small_peak.megabytes:.0f} -> {large_peak.megabytes:.0f} MB"
    is_flat = large_peak.megabytes <= 1.25 * small_peak.megabytes
    report("  its largest process", memory, "<= 1.25x", is_flat)

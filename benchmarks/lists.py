"""Lists of small files, by command."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.bench import (
    TUGLINE,
    Bench,
    Command,
    Environment,
    cpu_seconds,
    report,
    report_ratio,
    require,
    run,
    serving,
    wait_until,
    wait_until_idle,
)
from benchmarks.nginx import make_certificate, nginx
from benchmarks.site import TINY

FILE_BYTES = 20_000

# A small parent process, since a child's peak memory starts at its parent's.
_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, file=sys.stderr)
"""


def https_list(bench: Bench) -> None:
    names = _make_files(bench, bench.sized(500))
    with bench.scratch() as keys:
        certificate = make_certificate(keys)
        with (
            serving(bench.www, certificate) as site,
            bench.service({"SSL_CERT_FILE": str(certificate)}) as service,
        ):
            fetch = partial(_fetch, bench, f"{site}/far", names)
            ours, theirs = bench.medians(
                partial(fetch, [TUGLINE, "get", "-i"], service.env),
                partial(
                    fetch, ["aria2c", "--no-conf", "-q", f"--ca-certificate={certificate}", "-i"]
                ),
            )
    report_ratio("500 files over HTTPS, 30 ms round trip", ours, "aria2c", theirs, 0.55)


def nginx_list(bench: Bench) -> None:
    names = _make_files(bench, bench.sized(2000))
    connections: dict[str, int] = {}
    with (
        nginx(bench) as (site, certificate, log),
        bench.service({"SSL_CERT_FILE": str(certificate)}) as service,
    ):

        def fetch(command: Command, env: Environment | None = None) -> float:
            log.write_text("")
            took = _fetch(bench, site, names, command, env)
            wait_until(lambda: len(log.read_text().split()) >= len(names))
            who, count = str(command[0]), len(set(log.read_text().split()))
            connections[who] = max(connections.get(who, 0), count)
            wait_until_idle(service.process)
            return took

        aria2 = ["aria2c", "--no-conf", "-q", "-j4", f"--ca-certificate={certificate}", "-i"]
        curl = ["curl", "-sfZ", "--remote-name-all", "--cacert", str(certificate), "-K"]
        ours, by_aria2, by_curl = bench.medians(
            partial(fetch, [TUGLINE, "get", "-i"], service.env),
            partial(fetch, aria2),
            partial(fetch, curl),
        )
    report_ratio("2,000 files from nginx over HTTPS", ours, "aria2c -j4", by_aria2, 1.0)
    report_ratio("  against the fastest peer", ours, "curl -Z", by_curl, None)
    figures = f"{connections[TUGLINE]}; aria2c -j4 {connections['aria2c']}"
    report("  the most connections in a run", figures, "<= 20", connections[TUGLINE] <= 20)


def long_list(bench: Bench) -> None:
    """With no service, so that each command's own process does all the work."""
    count, env, urls = bench.sized(100_000), bench.env(), bench.folder / "urls.txt"
    urls.write_text("".join(f"{bench.site}/tiny/{number}.bin\n" for number in range(count)))
    printed = bench.folder / "printed"

    def measure(status: str, *arguments: str | Path) -> str:
        """Return the id of one of the jobs."""
        with printed.open("w") as output:
            command = [sys.executable, "-c", _MEASURED, TUGLINE, *map(str, arguments)]
            done = subprocess.run(
                command, env=os.environ | env, stdout=output, stderr=subprocess.PIPE
            )
        require(done.returncode == 0, f"{arguments[0]} failed: {done.stderr.decode()[-500:]}")
        if "--json" in arguments:
            jobs = [(job["id"], job["status"]) for job in json.loads(printed.read_text())["jobs"]]
        else:
            jobs = [(row[0], row[2]) for row in map(str.split, printed.read_text().splitlines())]
        require([found for _, found in jobs] == [status] * count, f"{arguments[0]} missed a job")
        cpu_s, megabytes = map(float, done.stderr.split()[-2:])
        figures, is_met = (
            f"{cpu_s:.1f} s of CPU; {megabytes:.0f} MB",
            cpu_s <= 10 and megabytes <= 250,
        )
        report(f"100,000 URLs: {arguments[0]}", figures, "<= 10 s, 250 MB", is_met)
        return str(jobs[0][0])

    job_id = measure("PENDING", "get", "-i", urls, "-o", bench.folder, "--detach")
    measure("PENDING", "jobs", "--all", "--json")
    measure("CANCELLED", "cancel", "--group", job_id)
    measure("PENDING", "retry", "--group", job_id, "--detach")


def long_release(bench: Bench) -> None:
    def ms_a_file(count: int) -> float:
        urls = [f"{bench.site}/tiny/{number}.bin" for number in range(count)]
        manifest = {"releaseId": "r", "assets": [{"id": "a", "urls": urls}]}
        with bench.service() as service, bench.scratch() as out:
            before = cpu_seconds(service.process)
            jobs = service.client.wait(service.client.submit_release(manifest, out))
            used = cpu_seconds(service.process) - before
            require(all(job.status == "COMPLETED" for job in jobs), "a download failed")
            require(
                [p.read_bytes() for p in out.rglob("*.bin")] == [TINY] * count, "a file differs"
            )
        return 1000 * used / count

    short, long = ms_a_file(bench.sized(400)), ms_a_file(bench.sized(12_000))
    figures = f"{short:.1f} ms of 400; {long:.1f} ms of 12,000"
    report("The service's CPU for each file of a release", figures, "<= 2x", long <= 2 * short)


def one_file(bench: Bench) -> None:
    names = _make_files(bench, 1)
    with bench.service() as service:
        ours, theirs = bench.medians(
            partial(
                _fetch, bench, f"{bench.site}/fast", names, [TUGLINE, "get", "-i"], service.env
            ),
            partial(run, [sys.executable, "-c", "import sqlalchemy.orm"]),
            runs=3 * bench.runs,
        )
    report_ratio("One small file, service running", ours, "import sqlalchemy.orm", theirs, 0.5)


def _make_files(bench: Bench, count: int) -> list[str]:
    names = [f"list/{number}.bin" for number in range(count)]
    (bench.www / "list").mkdir(exist_ok=True)
    for name in names:
        (bench.www / name).write_bytes(random.Random(name).randbytes(FILE_BYTES))
    return names


def _fetch(
    bench: Bench, site: str, names: Sequence[str], command: Command, env: Environment | None = None
) -> float:
    urls = bench.folder / "urls.txt"
    line = "url = {}/{}\n" if command[0] == "curl" else "{}/{}\n"
    urls.write_text("".join(line.format(site, name) for name in names))
    with bench.scratch() as out:
        took = run([*command, urls], env, cwd=out)
        found = {path.name: path.read_bytes() for path in out.iterdir()}
    wanted = {Path(name).name: (bench.www / name).read_bytes() for name in names}
    require(found == wanted, "the files differ")
    return took

"""A folder behind nginx, beside rclone."""

import os
import random
import time
from functools import partial
from pathlib import Path

from benchmarks.bench import (
    TUGLINE,
    Bench,
    Command,
    PeakMemory,
    report,
    report_ratio,
    run,
    wait_until_idle,
)
from benchmarks.lists import FILE_BYTES
from benchmarks.nginx import nginx

_FILES_IN_A_FOLDER = 100


def folder(bench: Bench) -> None:
    source = _make_folder(bench, bench.sized(2000), FILE_BYTES)
    requests: dict[str, int] = {}
    with (
        nginx(bench) as (site, certificate, log),
        bench.service({"SSL_CERT_FILE": str(certificate)}) as service,
    ):

        def copy(command: Command, is_rerun: bool) -> float:
            with bench.scratch() as out:
                for _ in range(1 + is_rerun):
                    log.write_text("")
                    took = run([*command, out], service.env)
                    wait_until_idle(service.process)
                run(["diff", "-rq", source, out])
            requests[str(command[0])] = len(log.read_text().split())
            return took

        url = f"{site}/{source.name}/"
        rclone = ["rclone", "--config", "", "--ca-cert", str(certificate), "--http-url", url]
        commands = [TUGLINE, "get", "-r", url, "-o"], [*rclone, "copy", ":http:"]
        first = bench.medians(*(partial(copy, command, False) for command in commands))
        again = bench.medians(*(partial(copy, command, True) for command in commands))
    report_ratio("A folder of 2,000 files from nginx", first[0], "rclone copy", first[1], None)
    report_ratio("  again, unchanged", again[0], "rclone copy", again[1], 1.0)
    report("  its requests", f"{requests[TUGLINE]}; rclone copy {requests['rclone']}")


def folder_growth(bench: Bench) -> None:
    peaks = []
    for count in (bench.sized(10_000), bench.sized(100_000)):
        source = _make_folder(bench, count, 100)
        with (
            nginx(bench) as (site, certificate, _),
            bench.service({"SSL_CERT_FILE": str(certificate)}) as service,
            bench.scratch() as out,
        ):
            with PeakMemory() as peak:
                for _run in ("first", "unchanged"):
                    run([TUGLINE, "get", "-r", f"{site}/{source.name}/", "-o", out], service.env)
            run(["diff", "-rq", source, out])
        peaks.append(peak.megabytes)
    figures, is_flat = f"{peaks[0]:.0f} -> {peaks[1]:.0f} MB", peaks[1] <= 1.25 * peaks[0]
    report("Largest process, 10,000 -> 100,000 files", figures, "<= 1.25x", is_flat)


def _make_folder(bench: Bench, count: int, size: int) -> Path:
    """The files are a day old, as a mirror's mostly are."""
    root, yesterday = bench.www / f"folder-{count}-{size}", time.time() - 86_400
    for number in range(count):
        path = root / str(number // _FILES_IN_A_FOLDER) / f"{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(random.Random(number).randbytes(size))
        os.utime(path, (yesterday, yesterday))
    return root
